"""Ending a visit: it is recorded, counted, and reported to the jobs that wanted it."""

import logging
from functools import partial

from msgspec.structs import replace

from ....refresh.site.events.walls import Testimony
from ...fetch.records import Cause, Failed, Redirected
from ...store.connection import Database
from ...store.crawl import pages, transitions
from ...store.crawl.visits import VisitOutcome
from ...store.records import PageRow, Role
from ...worker.messages import Rejected, Reread, Seen, Sketched
from ..context import Context
from ..corpus.failures import Problem
from ..corpus.frontier import is_retired
from ..corpus.guard import Guard
from ..corpus.holding.walls import Doubt
from ..corpus.outcomes import Occasion
from ..corpus.recorder import Recorder
from ..dispatch.tasks import Tasks
from ..dispatch.workers import Task
from ..jobs.tracker import Jobs
from .inquiries import Inquiries
from .redirects import Redirects, arrived

log = logging.getLogger(__name__)

_WORTH_A_RETRY = (Cause.CONNECTION, Cause.CUT_OFF, Cause.ROBOTS_UNAVAILABLE)
Ending = Seen | Rejected | Redirected | Failed


class ResultHandler:
    def __init__(
        self,
        db: Database,
        context: Context,
        tasks: Tasks,
        jobs: Jobs,
        recorder: Recorder,
        redirects: Redirects,
        guard: Guard,
    ) -> None:
        self._db, self._context, self._tasks, self._jobs = db, context, tasks, jobs
        self._recorder, self._redirects, self._guard = recorder, redirects, guard
        self._inquiries = Inquiries(db, context, tasks, jobs)

    def conclude_inquiries(self) -> bool:
        return self._inquiries.conclude()

    def pass_to_jobs(self, task: Task, page: PageRow) -> None:
        """Let running jobs take on the pages that the visit has queued."""
        self._jobs.inherit(None if task.first else page)

    def drop(self, task: Task, page: PageRow) -> None:
        self._tasks.end(task)
        self._jobs.finish(page, None)

    def gather(self, task: Task, page: PageRow, piece: Sketched) -> Seen | Failed | None:
        return self._guard.run(page, partial(self._tasks.gather, task, piece))

    def keep_reread(self, page: PageRow, reread: Reread) -> Failed | None:
        done = self._guard.run(page, partial(self._recorder.reread, page, reread))
        return done if isinstance(done, Failed) else None

    def record(
        self, task: Task, page: PageRow, outcome: Ending, time: float, reread: Reread | None = None
    ) -> None:
        self._tasks.end(task)
        page = transitions.record_crashes(self._db, page, 0)
        at = Occasion(task.split.time if task.split else time, task.rank, task.form, reread)
        self._record(task, page, outcome, at)

    def _resume(
        self, task: Task, doubted: PageRow, outcome: Ending, at: Occasion, testimony: Testimony
    ) -> None:
        page = pages.get(self._db, doubted.id)
        assert page is not None
        if is_retired(page) or page.version != doubted.version:
            self._jobs.finish(page, None)
        else:
            self._record(task, page, outcome, replace(at, testimony=testimony))

    def _record(self, task: Task, page: PageRow, outcome: Ending, at: Occasion) -> None:
        if isinstance(outcome, Seen) and not (outcome.text or outcome.links or at.reread):
            done = self._apply(task, page, outcome, at)
        else:
            done = self._guard.run(page, partial(self._apply, task, page, outcome, at))
        if isinstance(done, Doubt):
            self._inquiries.doubt(done, partial(self._resume, task, done.page, outcome, at))
            return
        after, verdict = self._recorder.failed(page, done, at) if isinstance(done, Failed) else done
        if verdict is not None and (
            verdict is not VisitOutcome.UNCHANGED or page.role is Role.FEED
        ):
            text = outcome.text if isinstance(outcome, Seen) else None
            self._guard.run(page, partial(self._recorder.learn, page, after, text))
        self.pass_to_jobs(task, page)
        if verdict is None:
            return
        self._context.counts[f"visits.{verdict.label}"] += after.role is Role.PAGE
        _log(after, verdict)
        self._inquiries.hear(page, verdict in (VisitOutcome.UNCHANGED, VisitOutcome.CHANGED))
        transient = verdict is VisitOutcome.FAILED and _is_transient(outcome)
        if transient and (again := self._jobs.retry_at(after)) and self._tasks.hold(after, again):
            return
        # Whoever asks for a re-crawl may just have edited the page, so an earlier fetch won't do.
        if not self._jobs.recrawls(page, since=task.sent_at):
            self._jobs.finish(replace(after, id=page.id), verdict)

    def _apply(
        self, task: Task, page: PageRow, outcome: Ending, at: Occasion
    ) -> tuple[PageRow, VisitOutcome | None] | Doubt:
        if isinstance(outcome, Failed):
            return self._recorder.failed(page, outcome, at)
        if isinstance(outcome, Rejected):
            return self._recorder.rejected(page, outcome, at)
        if isinstance(outcome, Redirected):
            ended = self._redirects.forward(task, page, outcome)
            if isinstance(ended, Problem):
                return self._recorder.problem(page, ended, at)
            return (ended, VisitOutcome.SKIPPED) if ended else (page, None)
        if task.download:
            outcome = replace(outcome, download=task.download)
        if task.redirect:
            outcome = arrived(task.redirect, outcome)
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
