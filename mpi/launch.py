"""The way into the farm. Every command passes through here, so the rest is imported on demand.

launch = launched()
if launch and launch.rank > 0:
    sys.exit(serve_rank(ENTRY, VERSION))
status = 1
try:
    meet_ranks()
    status = run_command()  # which may call open_farm(ENTRY, ...), once under MPI
finally:
    release_ranks(status)
"""

import functools
from typing import TYPE_CHECKING

from .environment import Launch, launched

if TYPE_CHECKING:
    from .farm import Farm
    from .job import MpiJob
    from .timing import FarmTimeouts

__all__ = ["Launch", "launched", "meet_ranks", "open_farm", "release_ranks", "serve_rank"]


def meet_ranks() -> None:
    """Rank 0's first call: the other ranks spin until it is made. Without MPI it does nothing."""
    launch = launched()
    if launch and launch.rank == 0 and launch.size > 1:
        from .process import interrupt_held

        # MPI cannot be entered twice, so an interrupt has to wait until it is known to be up.
        with interrupt_held():
            _job(launch)


def open_farm(
    entry: str,
    workers: int,
    max_worker_bytes: int,
    version: str,
    timing: "FarmTimeouts | None" = None,
) -> "Farm":
    """Start workers that each call `entry`, a "module:function", with their link.

    Under a launcher they are the ranks, and `workers` is ignored. Otherwise they are that many
    local processes, or for 0 a thread. They join as they become ready.
    """
    from .hosts import ProcessHost, ThreadHost
    from .master import Master
    from .timing import FarmTimeouts
    from .wire import Doorbell, SocketWire

    timing = timing or FarmTimeouts.from_environment()
    launch = launched()
    if launch and launch.size > 1:
        return _job(launch).open(entry, max_worker_bytes, version, timing)
    wire = SocketWire(Doorbell())
    ranks = [0] if launch else range(1, workers + 1)
    hosts = [ProcessHost(rank, wire, entry, version, max_worker_bytes) for rank in ranks]
    master = Master(hosts or [ThreadHost(0, wire, entry, version)], wire.bell, version, timing)
    return master.start()


def serve_rank(entry: str, version: str) -> int:
    """Work for rank 0 until it closes the farm, and return the exit status."""
    from .process import ignore_masters_signals

    ignore_masters_signals()
    from .rank import serve

    launch = launched()
    if not launch or launch.rank == 0:
        raise RuntimeError("serve_rank is for the ranks of an MPI job other than 0")
    return serve(launch, entry, version)


def release_ranks(status: int) -> None:
    """Rank 0's last call, whether or not it opened a farm. Without MPI it does nothing.

    If ranks are stuck it does not return: the job is aborted, and exits with `status`.
    """
    launch = launched()
    if launch and launch.rank == 0 and launch.size > 1:
        from .farm import FarmError

        try:
            _job(launch).finish(status)
        except FarmError:
            return  # MPI did not start, so no rank is waiting, and each has said why


@functools.cache
def _job(launch: Launch) -> "MpiJob":
    from .job import MpiJob

    return MpiJob(launch)
