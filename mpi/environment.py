"""What a launcher's environment variables say about the job. Nothing here imports MPI."""

import enum
import os
from collections.abc import Mapping
from typing import NamedTuple


class Launcher(enum.Enum):
    HYDRA = "MPICH's mpiexec"
    OPEN_MPI = "Open MPI's mpiexec"
    SLURM = "srun"


# Not a msgspec Struct: every command asks for this, and `--help` has no time for that import.
class Launch(NamedTuple):
    rank: int
    size: int
    launcher: Launcher = Launcher.HYDRA
    neighbours: int | None = None
    """The ranks on this machine, this one included, where the launcher tells."""


# Slurm numbers its batch, extern and interactive shells from here up; real steps are below.
_FIRST_SPECIAL_STEP = 0xFFFFFFF0
_LAUNCHERS_PREFIXES = ("PMI_", "PMIX_", "OMPI_", "MPI_LOCAL", "SLURM_STEP", "SLURM_PROCID")


def launched(environment: Mapping[str, str] = os.environ) -> Launch | None:
    """This process's place in an MPI job, or None if it was started in the ordinary way."""

    def number(name: str) -> int | None:
        text = environment.get(name, "")
        return int(text) if text.isdecimal() else None

    def read(launcher: Launcher, rank: str, size: str, neighbours: str) -> Launch | None:
        place, total = number(rank), number(size)
        if place is None or total is None or place >= total:
            return None
        return Launch(place, total, launcher, number(neighbours))

    ompi = "OMPI_COMM_WORLD_"
    if launch := read(Launcher.OPEN_MPI, f"{ompi}RANK", f"{ompi}SIZE", f"{ompi}LOCAL_SIZE"):
        return launch
    # srun sets PMI_RANK too, and an mpiexec inside an allocation inherits Slurm's variables.
    pmi = read(Launcher.HYDRA, "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS")
    step = number("SLURM_STEP_ID")
    in_step = step is not None and step < _FIRST_SPECIAL_STEP
    if pmi and (pmi.neighbours or not in_step):
        return pmi
    # A shell opened with `srun --pty` is a step, but what is typed into it is not its task.
    if not in_step or "SLURM_PTY_PORT" in environment:
        return None
    launch = read(Launcher.SLURM, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "MPI_LOCALNRANKS")
    if launch and number("SLURM_STEP_NUM_NODES") == 1:
        return launch._replace(neighbours=launch.size)
    return launch or pmi


def without_launcher(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment for a child, which must not take itself for a rank or for the service."""
    return {
        name: value
        for name, value in environment.items()
        if not name.startswith(_LAUNCHERS_PREFIXES) and name != "NOTIFY_SOCKET"
    }
