"""Rank 0's charge of the MPI job: the other ranks must be let go, however rank 0 ends."""

import atexit
import logging
import os

from .environment import Launch
from .farm import FarmError
from .hosts import Host, ProcessHost
from .master import Master
from .timing import FarmTimeouts
from .wire import SocketWire
from .world import World

log = logging.getLogger(__name__)

# Up to this many ranks, the coordinator has too little to do to fill a core.
_SMALL_WORLD = 4


class MpiJob:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._timing = FarmTimeouts.from_environment()
        self._world = World(launch, self._timing)
        self._master: Master | None = None
        self._status = 1
        self._finalized = False
        atexit.register(self.finish)

    def open(self, entry: str, max_worker_bytes: int, version: str, timing: FarmTimeouts) -> Master:
        if self._master:
            raise FarmError("the ranks of an MPI job can serve only one farm")
        bell = self._world.bell
        hosts = self._other_ranks(max_worker_bytes)
        if has_core_to_spare(self._launch):
            hosts.append(ProcessHost(0, SocketWire(bell), entry, version, max_worker_bytes))
        self._master = Master(hosts, bell, version, timing, self._closed)
        return self._master.start()

    def finish(self, status: int | None = None) -> None:
        """Let the ranks go. If some do not answer, abort the job, and with it this process."""
        if status is not None:
            self._status = status
        if not self._master:
            hosts = self._other_ranks(None)
            self._master = Master(hosts, self._world.bell, "", self._timing, self._closed)
        self._master.close(self._status)
        if not self._finalized:
            log.warning("some ranks did not stop, so the launcher is told to kill them")
            self._world.abort(self._status)

    def _other_ranks(self, max_bytes: int | None) -> list[Host]:
        return [Host(rank, self._world, max_bytes) for rank in range(1, self._launch.size)]

    def _closed(self, status: int, all_left: bool) -> None:
        self._status = status
        if all_left:
            self._finalized = True
            self._world.finalize()


def has_core_to_spare(launch: Launch) -> bool:
    """Whether rank 0 should run a worker too."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return launch.size <= _SMALL_WORLD or (launch.neighbours or launch.size) < (cores or 1)
