"""Recovering from a lost worker, or from a run that ended without a word."""

import logging

from ...store import meta
from ...store.crawl import job_queue, pages, runtime
from ...store.crawl.visits import VisitOutcome
from ...store.records import PageRow
from ..corpus.collection import Collection
from ..dispatch.leases import Leases
from ..dispatch.tasks import Tasks
from ..dispatch.workers import WorkerHandle, WorkerPool
from ..jobs.tracker import Jobs
from ..maintenance.reindexing import Reindexing

log = logging.getLogger(__name__)

STRIKES = 3
_CLOCK_SLACK = 60.0


def resume(collection: Collection, daemon: bool) -> None:
    """Clear what the last run left behind."""
    db, now, lanes = collection.context.db, collection.context.now, collection.lanes
    job_queue.clear(db)
    for page in pages.select(db, "WHERE id IN (SELECT page_id FROM flights)"):
        _strike(collection, page, "the job died")
    db.execute("DELETE FROM flights")
    last = runtime.read(db)
    if last and last.time > now + _CLOCK_SLACK:
        log.warning("the clock is %.0f s behind the last run", last.time - now)
        lanes.shift(now - last.time)
        collection.timing.distrust()
    killed = meta.get(db, "running")
    for lane in lanes:
        site = lane.site
        gap = max(lanes.delay(lane), site.delay if site.delay > site.pace else 0)
        if not daemon:
            # Someone who runs a command wants the site tried now, unless it asked for time.
            site.next_allowed = max(min(site.next_allowed, now + gap), site.asked_until)
            lane.ready_at, site.failures = site.next_allowed, 0
        if killed:
            lanes.hold(lane, now + gap)
    meta.put(db, "running", True)


class Losses:
    def __init__(
        self,
        collection: Collection,
        crew: WorkerPool,
        leases: Leases,
        tasks: Tasks,
        jobs: Jobs,
        reindexing: Reindexing,
    ) -> None:
        self._collection, self._crew, self._leases = collection, crew, leases
        self._tasks, self._jobs, self._reindexing = tasks, jobs, reindexing

    def lose(self, hand: WorkerHandle, reason: str) -> None:
        log.warning("worker %d on %s is lost: %s", hand.rank, hand.machine, reason)
        self._crew.lost += 1
        self.release(hand, reason)
        del self._crew.hands[hand.id]
        for lane in self._collection.lanes:
            self._collection.lanes.wake(lane)

    def release(self, hand: WorkerHandle, blame: str | None = None) -> None:
        """Take back all that a worker holds, so that it is done again."""
        context = self._collection.context
        busy = set(hand.busy)
        for order_id in [key for key, (_, held, _) in self._crew.out.items() if held is hand]:
            task = self._crew.take_back(order_id)
            if task is None or task.ended:
                continue
            self._tasks.end(task)
            page = pages.get(context.db, task.page_id)
            assert page is not None
            again = blame is None or _strike(self._collection, page, blame)
            if task.reindex:
                self._reindexing.abandon(page, again)
            elif not again:
                self._jobs.finish(pages.get(context.db, page.id) or page, VisitOutcome.FAILED)
        self._leases.revoke(hand, busy)


def _strike(collection: Collection, page: PageRow, reason: str) -> bool:
    """Count a loss against a page, and say whether it may be tried again."""
    page = pages.update(collection.context.db, page, strikes=page.strikes + 1)
    if page.strikes < STRIKES or not (page.status.has_copy or page.status in ("queued", "failed")):
        return True
    reason = f"set aside: its worker was lost {page.strikes} times ({reason})"
    log.warning("%s is %s", page.url, reason)
    collection.setbacks.set_aside(page, reason)
    return False
