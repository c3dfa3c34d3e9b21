"""Letting reports gather while the workers have enough to do.

A commit, and a segment of the search index, cost far less for each page when many share them.
"""

import math
import time

from msgspec import Struct

from ....mpi.farm import Farm, Joined, Lost, Message
from ...worker.messages import Report, Unexamined
from ...worker.reports import unpack_report
from ..dispatch.workers import WorkerPool

# In seconds. A worker without a task may be given one in the next turn, so it is not kept long.
_LONGEST, _LONGEST_IF_IDLE = 0.3, 0.02
# Of a worker's backlog. The rest has to last until the turn has ended and its new tasks arrive.
_SHARE = 0.4
# Results. More would save little, and so many at once show that the coordinator is behind.
_ENOUGH = 64


class Reported(Struct, frozen=True):
    worker: int
    report: Report


Arrival = Joined | Lost | Reported


def next_batch(farm: Farm, pool: WorkerPool, timeout: float) -> list[Arrival]:
    """Wait up to `timeout` for news, and then for more, as long as no worker would run dry."""
    batch: list[Arrival] = []
    end, results = math.inf, 0
    while events := farm.poll(timeout):
        now = time.monotonic()
        if not batch:
            all_busy = all(worker.tasks for worker in pool.workers.values())
            end = now + (_LONGEST if all_busy else _LONGEST_IF_IDLE)
        for event in events:
            if isinstance(event, Message):
                event = Reported(event.worker, unpack_report(event.payload))
                results += len(event.report.results)
            batch.append(event)
            end = min(end, now + _patience(event))
        if results >= _ENOUGH or (timeout := end - time.monotonic()) <= 0:
            break
    return batch


def _patience(arrival: Arrival) -> float:
    if not isinstance(arrival, Reported):
        return 0.0
    outcomes = (result.outcome for result in arrival.report.results)
    for_idle_worker = any(isinstance(o, Unexamined) and not o.needs_stored for o in outcomes)
    return 0.0 if for_idle_worker else _SHARE * arrival.report.backlog
