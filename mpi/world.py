"""Entering and leaving the MPI job, and the wire between its ranks."""

import contextlib
import os
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .deadline import killed_after
from .environment import Launch, Launcher
from .farm import FarmError
from .process import MASTERS_SIGNALS, die_with_parent, exit_now
from .timing import FarmTimeouts
from .wire import Doorbell, Watch

if TYPE_CHECKING:
    from mpi4py.MPI import Message, Request

# MPI offers nothing to sleep on, and its blocking calls spin. So a rank naps for a share of the
# time for which it has had no work: a message is late by at most that share of the gap before it.
_NAP_SHARE = 0.25
_SHORTEST_NAP = 0.001
_LONGEST_NAP = 0.05
# Each look takes the GIL from a worker that is computing.
_OCCUPIED_NAP = 0.02

_REMEDIES = {
    Launcher.HYDRA: "use the mpiexec that is installed beside refreshd",
    Launcher.OPEN_MPI: "use the mpiexec that is installed beside refreshd, "
    "or put Open MPI's libmpi on the library path",
    Launcher.SLURM: "use `srun --mpi=pmi2`, or the mpiexec that is installed beside refreshd",
}


class World:
    """This process's membership of the job, which it can take up only once."""

    def __init__(self, launch: Launch, timing: FarmTimeouts) -> None:
        _configure(launch)
        self._name = f"refreshd: rank {launch.rank}"
        self._timing = timing
        remedy = _REMEDIES[launch.launcher]
        if launch.launcher is Launcher.HYDRA:
            # If its proxy is killed, nothing else would end this rank.
            die_with_parent()
        late = (
            f"{self._name}: the ranks did not all meet within {timing.start:g} s: "
            "check that every machine runs refreshd, and that no firewall parts them"
        )
        try:
            with _keeping_signal_handlers(), killed_after(timing.start, late):
                import mpi4py

                # Left to itself, mpi4py finalizes at exit, and waits there for ranks that are lost.
                mpi4py.rc.finalize = False
                mpi4py.rc.thread_level = "serialized"
                from mpi4py import MPI

                # MPI connects lazily. This proves the network, and that all have their memory.
                meeting = MPI.COMM_WORLD.Ibarrier()
                while not meeting.Test():
                    time.sleep(_SHORTEST_NAP)
        except (ImportError, RuntimeError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise FarmError(
                f"started by {launch.launcher.value}, but no MPI library for it loads "
                f"({cause}): {remedy}"
            ) from None
        _unlink_shared_memory()
        self._mpi = MPI
        self._ranks = MPI.COMM_WORLD
        if self._ranks.size != launch.size:
            raise FarmError(
                f"{launch.launcher.value} started {launch.size} ranks, but {MPI.get_vendor()[0]} "
                f"sees {self._ranks.size}, so the launcher does not match the library: {remedy}"
            )
        self.bell = Doorbell()
        self._status = MPI.Status()
        self._sending: list[Request] = []
        self._receiving: defaultdict[int, deque[tuple[Request, bytearray]]] = defaultdict(deque)
        self._busy_at = time.monotonic()
        self._napping = 0.0

    def send(self, rank: int, frame: bytes) -> None:
        # The request holds a reference to the frame for as long as MPI reads from it.
        request = self._ranks.Isend(frame, rank)
        if not request.Test():
            self._sending.append(request)

    def exchange(self) -> list[tuple[int, bytes | None]]:
        self._napping = 0.0
        if self._sending:
            self._mpi.Request.Testsome(self._sending)
            self._sending = [request for request in self._sending if request]
        # A probe that finds nothing may itself pull a message in, which the next one then finds.
        while message := self._probe() or self._probe():
            buffer = bytearray(self._status.Get_count())
            self._receiving[self._status.source].append((message.Irecv(buffer), buffer))
        arrivals: list[tuple[int, bytes | None]] = []
        for rank, pending in list(self._receiving.items()):
            while pending and pending[0][0].Test():
                arrivals.append((rank, bytes(pending.popleft()[1])))
            if not pending:
                del self._receiving[rank]
        return arrivals

    def watch(self, occupied: bool = False) -> Watch:
        idle = time.monotonic() - self._busy_at
        in_transit = self._sending or self._receiving
        least = _OCCUPIED_NAP if occupied and not in_transit else _SHORTEST_NAP
        self._napping = min(max(idle * _NAP_SHARE, least), _LONGEST_NAP)
        return Watch([], self._napping)

    def hurry(self) -> None:
        self._busy_at = time.monotonic()
        if self._napping > 2 * _SHORTEST_NAP:
            self._napping = 0.0
            self.bell.ring()

    def finalize(self) -> None:
        """Leave together with every other rank. If one fails to, exit, which ends the job."""
        with killed_after(self._timing.leave, f"{self._name}: MPI did not shut down"):
            self._mpi.Request.Waitall(self._sending)
            self._mpi.Finalize()

    def abort(self, status: int) -> NoReturn:
        """Have the launcher kill every rank, and exit with `status`."""
        late = f"{self._name}: the launcher did not end the job"
        with killed_after(self._timing.leave, late), open(os.devnull, "wb") as nowhere:
            # The cause has been logged. MPI's account of the call would only bury it.
            os.dup2(nowhere.fileno(), 2)
            self._ranks.Abort(status)
        exit_now(status)

    def _probe(self) -> "Message | None":
        return self._ranks.Improbe(status=self._status)


def _configure(launch: Launch) -> None:
    """Set defaults for the MPI library, which the user's own environment overrides."""
    # UCX would otherwise take SIGHUP, to turn on its debug log.
    defaults = {"UCX_DEBUG_SIGNO": "0"}
    if launch.launcher is Launcher.OPEN_MPI:
        defaults["MPI4PY_MPIABI"] = "openmpi"
    if launch.neighbours == launch.size:
        # Shared memory is enough, so no rank needs to listen on the network.
        defaults |= {"UCX_TLS": "self,sm", "OMPI_MCA_btl": "^tcp", "OMPI_MCA_mtl": "^ofi"}
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


@contextlib.contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """Put back the handlers that an MPI library replaces behind Python's back."""
    yield
    if threading.current_thread() is threading.main_thread():
        for number in MASTERS_SIGNALS:
            if (handler := signal.getsignal(number)) is not None:
                signal.signal(number, handler)


def _unlink_shared_memory() -> None:
    """MPICH removes its segment only at a clean exit. With no name, it goes with the last rank."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            if (path := line.split()[-1]).startswith(b"/dev/shm/mpich_shm_"):
                os.unlink(path)
