"""A rank other than 0. It cannot be replaced, so it runs its next worker in the same process."""

import os
import signal
import sys
import threading

import psutil

from .environment import Launch
from .farm import FarmError
from .peer import Peer, outgrown
from .process import ONE_BLAS_THREAD, exit_now, release_memory
from .timing import FarmTimeouts
from .world import World


class _Hung(BaseException):
    """Unwinds a hung worker. Not an Exception, so that the worker's own handlers let it pass."""


class _Rank(Peer):
    def __init__(
        self, rank: int, world: World, entry: str, version: str, timing: FarmTimeouts
    ) -> None:
        super().__init__(world, entry, version, timing)
        self._rank = rank
        signal.signal(signal.SIGUSR2, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        if self._link and self._link.outlasted() is not None:
            raise _Hung

    def _on_hang(self) -> None:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

    def _before_worker(self) -> None:
        """A process rarely gives memory back, and then only a restart of the job will do."""
        if outgrown(psutil.Process(), self._max_bytes):
            release_memory()
        if reason := outgrown(psutil.Process(), self._max_bytes):
            self._on_end(f"{reason}, and a rank cannot be replaced")

    def _on_silence(self, seconds: float) -> None:
        self._end(f"nothing heard from rank 0 for {seconds:.0f} s")

    def _on_end(self, trouble: str | None) -> None:
        if trouble:
            _complain(self._rank, trouble)
            exit_now(1)


def serve(launch: Launch, entry: str, version: str) -> int:
    os.environ.update(ONE_BLAS_THREAD)
    try:
        timing = FarmTimeouts.from_environment()
        world = World(launch, timing)
    except FarmError as error:
        # The launcher may kill rank 0 before it has said the same, and it may be this machine only.
        _complain(launch.rank, str(error))
        return 1
    _Rank(launch.rank, world, entry, version, timing).serve()
    world.finalize()
    if any(not each.daemon for each in threading.enumerate() if each != threading.main_thread()):
        exit_now(0)
    return 0


def _complain(rank: int, trouble: str) -> None:
    sys.stderr.write(f"refreshd: rank {rank}: {trouble}\n")
