import subprocess
import sys

import pytest

from refreshd.mpi.environment import Launch, Launcher, launched, without_launcher
from refreshd.mpi.farm import FarmError
from refreshd.mpi.timing import SCALE_VARIABLE, FarmTimeouts

HYDRA = {"PMI_RANK": "2", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "2"}
OPEN_MPI = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "3"}
STEP = {"SLURM_STEP_ID": "0", "SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "8"}


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, None),
        (HYDRA, Launch(2, 4, Launcher.HYDRA, 2)),
        (OPEN_MPI, Launch(1, 3, Launcher.OPEN_MPI)),
        (STEP, Launch(1, 8, Launcher.SLURM)),
        (STEP | {"PMI_RANK": "1", "PMI_SIZE": "8"}, Launch(1, 8, Launcher.SLURM)),
        (STEP | {"SLURM_STEP_NUM_NODES": "1"}, Launch(1, 8, Launcher.SLURM, 8)),
        pytest.param(STEP | HYDRA, Launch(2, 4, Launcher.HYDRA, 2), id="mpiexec in an allocation"),
        pytest.param({"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, None, id="batch script"),
        pytest.param(STEP | {"SLURM_PTY_PORT": "4000"}, None, id="srun --pty"),
        ({"PMI_RANK": "x", "PMI_SIZE": "2"}, None),
        ({"PMI_RANK": "2", "PMI_SIZE": "2"}, None),
    ],
)
def test_place_in_the_job_is_read_from_the_launchers_variables(environment, expected):
    assert launched(environment) == expected


def test_child_of_a_rank_is_neither_a_rank_nor_the_service():
    kept = without_launcher(HYDRA | OPEN_MPI | STEP | {"NOTIFY_SOCKET": "/s", "LANG": "C"})
    assert kept == {"LANG": "C"}


def test_mpi_is_not_loaded_without_a_launcher():
    script = (
        "import sys; from refreshd.mpi.launch import *; meet_ranks(); release_ranks(0);"
        "sys.exit('mpi4py' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_worker_stops_before_its_work_is_given_away_and_faults_show_within_30_seconds():
    timing = FarmTimeouts()
    assert timing.trust + 2 * timing.heartbeat < timing.silence < timing.orphan
    assert timing.orphan + 2 * timing.heartbeat < 30


@pytest.mark.parametrize("text", ["fast", "0", "nan", "-1"])
def test_bad_timeout_scale_is_named(monkeypatch, text):
    monkeypatch.setenv(SCALE_VARIABLE, text)
    with pytest.raises(FarmError, match=SCALE_VARIABLE):
        FarmTimeouts.from_environment()
