"""Recovering from a lost worker, or from a run that ended without a word."""

import logging

from ...store import meta
from ...store.connection import Database
from ...store.crawl import in_flight, job_queue, pages, runtime
from ...store.crawl.visits import VisitOutcome
from ..corpus.failures import Failures
from ..corpus.site_states import SiteStates
from ..corpus.timing import Timing
from ..dispatch.tasks import Tasks
from ..dispatch.workers import WorkerHandle, WorkerPool
from ..jobs.tracker import Jobs
from ..maintenance.reindexing import Reindexing

log = logging.getLogger(__name__)

_CLOCK_SLACK = 60.0


def resume(
    db: Database, now: float, sites: SiteStates, timing: Timing, failures: Failures, daemon: bool
) -> None:
    """Clear what the last run left behind."""
    job_queue.clear(db)
    for page_id in in_flight.drop_all(db):
        if page := pages.get(db, page_id):
            failures.count_crash(page, "the job died")
    last = runtime.read(db)
    if last and last.time > now + _CLOCK_SLACK:
        log.warning("the clock is %.0f s behind the last run", last.time - now)
        sites.shift(now - last.time)
        timing.distrust()
    killed = meta.get(db, "running")
    for site in sites:
        row = site.row
        gap = max(site.delay, row.delay if row.delay > row.pace else 0)
        if not daemon:
            # Someone who runs a command wants the site tried now, unless it asked for time.
            row.next_allowed = max(min(row.next_allowed, now + gap), row.asked_until)
            site.ready_at, row.failures = row.next_allowed, 0
        if killed:
            sites.hold(site, now + gap)
    meta.put(db, "running", True)


class Losses:
    def __init__(
        self,
        db: Database,
        pool: WorkerPool,
        tasks: Tasks,
        jobs: Jobs,
        reindexing: Reindexing,
        failures: Failures,
    ) -> None:
        self._db, self._pool, self._tasks = db, pool, tasks
        self._jobs, self._reindexing, self._failures = jobs, reindexing, failures

    def lose(self, worker: WorkerHandle, reason: str) -> None:
        log.warning("worker %d on %s is lost: %s", worker.rank, worker.machine, reason)
        self._pool.lost += 1
        self.release(worker, reason)
        del self._pool.workers[worker.id]

    def release(self, worker: WorkerHandle, blame: str | None = None) -> None:
        """Take back all that a worker holds, so that it is done again."""
        for task in self._tasks.release(worker):
            page = pages.get(self._db, task.page_id)
            assert page is not None
            again = blame is None or self._failures.count_crash(page, blame)
            if task.reindex:
                self._reindexing.abandon(page, again)
            elif not again:
                self._jobs.finish(pages.get(self._db, page.id) or page, VisitOutcome.FAILED)
