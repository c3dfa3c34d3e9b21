"""Taking in workers' results: each ends its visit, or sends it on to its next step."""

import logging
import sqlite3
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from ...fetch.records import Cause, Failed, Redirected, Returned
from ...store.crawl import pages, sites
from ...store.crawl.visits import VisitOutcome
from ...store.records import PageRow, Role
from ...worker.messages import Rejected, Report, Result, Seen, Sketched, Unexamined
from ..corpus.collection import Collection
from ..corpus.failures import Problem
from ..corpus.frontier import is_retired
from ..corpus.recorder import Occasion
from ..dispatch.leases import Leases
from ..dispatch.tasks import Tasks
from ..dispatch.workers import Task, WorkerHandle, WorkerPool
from ..jobs.tracker import Jobs
from ..maintenance.reindexing import Reindexing
from . import redirects, splitting
from .site_updates import SiteUpdates

log = logging.getLogger(__name__)

_WORTH_A_RETRY = (Cause.CONNECTION, Cause.CUT_OFF, Cause.ROBOTS_UNAVAILABLE)
_RETURN_PAUSE = 0.05
Ending = Seen | Rejected | Redirected | Failed
Done = TypeVar("Done")


class ResultHandler:
    def __init__(
        self,
        collection: Collection,
        crew: WorkerPool,
        leases: Leases,
        tasks: Tasks,
        jobs: Jobs,
        reindexing: Reindexing,
    ) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._collection, self._lanes = collection, collection.lanes
        self._recorder, self._timing = collection.recorder, collection.timing
        self._crew, self._leases, self._tasks = crew, leases, tasks
        self._jobs, self._reindexing = jobs, reindexing
        self._contacts = SiteUpdates(collection)

    def report(self, hand: WorkerHandle, report: Report) -> None:
        hand.backlog = report.backlog
        for host, model in report.models.items():
            self._keep_model(hand, host, model)
        for result in report.results:
            hand.results += 1
            if task := self._crew.take_back(result.id):
                self._lanes.wake(task.lane)
                if not task.lane.fetching:
                    self._leases.rest(task.lane)
                self._take(task, result)
        self._crew.offer_help(hand)
        self._leases.invite(hand)

    def _keep_model(self, hand: WorkerHandle, host: str, model: bytes) -> None:
        lane = self._lanes.find(host)
        # Those who only help with a site would overwrite what its holder has learned.
        if lane and not lane.site.removed and self._leases.holders.get(lane, hand) is hand:
            sites.put_record(self._db, lane.site.id, "model", self._context.now, model)
            lane.model_stamp += 1
            hand.briefed[lane] = (lane.model_stamp, hand.briefed[lane][1])

    def _take(self, task: Task, result: Result) -> None:
        page = pages.get(self._db, task.page_id)
        assert page is not None
        if result.time > self._context.now:  # the clock went back while it was out
            result = replace(result, time=self._context.now)
        if result.contact:
            self._contacts.note(task, page, result)
            self._jobs.inherit(None if task.first else page)
        outcome = result.outcome
        if task.ended:
            return
        if task.reindex:
            self._tasks.end(task)
            finish = partial(self._reindexing.record, page, result, task.rank)
            self._reindexing.finish(page, self._or_undo(page, finish))
        elif is_retired(page):
            self._tasks.end(task)
            self._jobs.finish(page, None)
        elif isinstance(outcome, Returned):
            self._tasks.end(task)
            task.lane.granted = False
            task.home.held[page.id] = self._context.now + _RETURN_PAUSE
        elif isinstance(outcome, Unexamined):
            fresh, task.download = (outcome.reply, outcome.download), outcome.download
            self._tasks.examine(task, page, fresh, result.time, outcome.needs_stored)
        elif isinstance(outcome, Sketched):
            history = pages.state(self._db, page.id).history
            gather = partial(splitting.gather, task, outcome, self._timing.scheduler, history)
            if whole := self._or_undo(page, gather):
                self._record(task, page, whole, result.time)
        else:
            if result.reread:
                done = self._or_undo(page, partial(self._recorder.reread, page, result.reread))
                outcome = done if isinstance(done, Failed) else outcome
            if isinstance(outcome, Seen) and outcome.text and outcome.text.unsketched:
                splitting.scatter(self._crew, task, outcome, result.time)
            else:
                self._record(task, page, outcome, result.time)

    def _record(self, task: Task, page: PageRow, outcome: Ending, time: float) -> None:
        self._tasks.end(task)
        page = pages.update(self._db, page, strikes=0)
        at = Occasion(task.split.time if task.split else time, task.rank, task.form)
        if isinstance(outcome, Seen) and outcome.text is None and outcome.links is None:
            done = self._apply(task, page, outcome, at)
        else:
            done = self._or_undo(page, partial(self._apply, task, page, outcome, at))
        after, verdict = self._recorder.failed(page, done, at) if isinstance(done, Failed) else done
        self._jobs.inherit(None if task.first else page)
        if verdict is None:
            return
        self._context.counts[f"visits.{verdict.label}"] += after.role is Role.PAGE
        _log(after, verdict)
        if verdict is VisitOutcome.FAILED and _is_transient(outcome) and self._jobs.retry(after):
            return
        # Whoever asks for a re-crawl may just have edited the page, so an earlier fetch won't do.
        if not self._jobs.recrawls(page, since=task.jobs_begun):
            self._jobs.finish(replace(after, id=page.id), verdict)

    def _or_undo(self, page: PageRow, step: Callable[[], Done]) -> Done | Failed:
        """A fault of ours on one page must cost only that page, or each restart would meet it."""
        self._db.execute("SAVEPOINT visit")
        try:
            done = step()
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            log.exception("the visit to %s could not be recorded", page.url)
            self._db.execute("ROLLBACK TO visit")
            self._collection.recover()
            done = Failed(f"internal error: {type(error).__name__}", Cause.INTERNAL, False)
        self._db.execute("RELEASE visit")
        return done

    def _apply(
        self, task: Task, page: PageRow, outcome: Ending, at: Occasion
    ) -> tuple[PageRow, VisitOutcome | None]:
        if isinstance(outcome, Failed):
            return self._recorder.failed(page, outcome, at)
        if isinstance(outcome, Rejected):
            return self._recorder.rejected(page, outcome, at)
        if isinstance(outcome, Redirected):
            ended = redirects.forward(self._collection, task, page, outcome)
            if isinstance(ended, Problem):
                return self._recorder.setback(page, ended, at)
            return (ended, VisitOutcome.SKIPPED) if ended else (page, None)
        if task.download:
            outcome = replace(outcome, download=task.download)
        if task.hop:
            outcome = redirects.arrived(task.hop, outcome)
        if outcome.text is None and not page.status.has_copy:
            return page, None  # it was removed and added again while the visit was out
        return self._recorder.seen(page, outcome, at)


def _log(page: PageRow, outcome: VisitOutcome) -> None:
    news = page.role is Role.PAGE and outcome in (VisitOutcome.CHANGED, VisitOutcome.GONE)
    reason = f": {page.reason}" if page.reason else ""
    log.log(logging.INFO if news else logging.DEBUG, "%s %s%s", outcome.label, page.url, reason)


def _is_transient(outcome: Ending) -> bool:
    """Whether asking again in a moment may help."""
    if isinstance(outcome, Rejected):
        status = outcome.reply.status
        return status == 429 or outcome.retry_after or (status >= 500 and outcome.verdict is None)
    return isinstance(outcome, Failed) and outcome.cause in _WORTH_A_RETRY
