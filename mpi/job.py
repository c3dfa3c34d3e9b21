"""Rank 0's charge of the MPI job: the other ranks must be let go, however rank 0 ends."""

import atexit
import logging
import os

from .environment import Launch
from .farm import FarmError
from .hosts import Host, ProcessHost
from .master import Master
from .timing import Timing
from .wire import SocketWire
from .world import World

log = logging.getLogger(__name__)

# Up to this many ranks, the coordinator has too little to do to fill a core.
_SMALL_WORLD = 4


class Job:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._timing = Timing()
        self._entered = False
        self._world: World | None = None
        self._master: Master | None = None
        self._status = 1

    def open(self, entry: str, max_worker_bytes: int, version: str, timing: Timing) -> Master:
        self._timing = timing
        world = self._enter()
        hosts = [Host(rank, world, max_worker_bytes) for rank in range(1, self._launch.size)]
        if has_core_to_spare(self._launch):
            hosts.append(ProcessHost(0, SocketWire(world.bell), entry, version, max_worker_bytes))
        self._master = Master(hosts, world.bell, version, timing, self._closed).start()
        return self._master

    def finish(self, status: int | None = None) -> None:
        """Let the ranks go. If some do not answer, abort the job, and with it this process."""
        if status is not None:
            self._status = status
        if not self._entered:
            # They are waiting inside MPI's start-up, which ends only when rank 0 takes part.
            world = self._enter()
            hosts = [Host(rank, world) for rank in range(1, self._launch.size)]
            self._master = Master(hosts, world.bell, "", self._timing, self._closed)
        if self._master:
            self._master.close(self._status)
        if self._world:
            log.warning("some ranks did not stop, so the launcher is told to kill them")
            self._world.abort(self._status, self._timing.leave)

    def _enter(self) -> World:
        if self._entered:
            raise FarmError("the ranks of an MPI job can serve only one farm")
        self._entered = True
        self._world = World(self._launch)
        atexit.register(self.finish)
        return self._world

    def _closed(self, status: int, all_left: bool) -> None:
        self._status = status
        if self._world and all_left:
            world, self._world = self._world, None
            world.finalize(self._timing.leave)


def has_core_to_spare(launch: Launch) -> bool:
    """Whether rank 0 should run a worker too."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return launch.size <= _SMALL_WORLD or (launch.neighbours or launch.size) < (cores or 1)
