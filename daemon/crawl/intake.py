"""Taking in workers' results: each ends its visit, or sends it on to its next step."""

import logging
import math
import sqlite3

from msgspec.structs import replace

from ...refresh.lifecycle import Setback
from ...refresh.page.urls import site_of
from ...refresh.schedule.sketch import merge
from ...refresh.status import Status
from ..config.filters import exclusion
from ..fetch.records import Cause, Failed, Redirected, Returned
from ..store import pages, sites
from ..store.records import Found, Page, Role, Why
from ..store.visits import Outcome
from ..worker.messages import Rejected, Report, Result, Seen, Sketch, Sketched, Unexamined
from ..worker.observation import observation
from .collection import Collection
from .contacts import Contacts
from .crew import Crew, Hand, Split, Task
from .jobs import Jobs
from .lanes import Hop
from .leases import Leases
from .recorder import Occasion
from .reindexing import Reindexing
from .setbacks import Problem
from .tasks import Tasks

log = logging.getLogger(__name__)

MAX_HOPS = 5
_WORTH_A_RETRY = (Cause.CONNECTION, Cause.CUT_OFF, Cause.ROBOTS_UNAVAILABLE)
_RETURN_PAUSE = 0.05


class Intake:
    def __init__(
        self,
        collection: Collection,
        crew: Crew,
        leases: Leases,
        tasks: Tasks,
        jobs: Jobs,
        reindexing: Reindexing,
    ) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._collection, self._lanes = collection, collection.lanes
        self._recorder, self._discovery = collection.recorder, collection.discovery
        self._crew, self._leases, self._tasks = crew, leases, tasks
        self._jobs, self._reindexing = jobs, reindexing
        self._contacts = Contacts(self._context, self._lanes, collection.timing, self._discovery)

    def report(self, hand: Hand, report: Report) -> None:
        hand.backlog = report.backlog
        for host, model in report.models.items():
            self._keep_model(hand, host, model)
        for result in report.results:
            hand.results += 1
            if task := self._crew.take_back(result.id):
                self._lanes.wake(task.lane)
                if not task.lane.fetching:
                    self._leases.rest(task.lane)
                self._result(task, result)
        self._crew.offer_help(hand)

    def _keep_model(self, hand: Hand, host: str, model: bytes) -> None:
        lane = self._lanes.find(host)
        # Those who only help with a site would overwrite what its holder has learned.
        if lane and not lane.site.removed and self._leases.holders.get(lane, hand) is hand:
            sites.put_record(self._db, lane.site.id, "model", self._context.now, model)
            lane.model_stamp += 1
            hand.briefed[lane] = (lane.model_stamp, hand.briefed[lane][1])

    def _result(self, task: Task, result: Result) -> None:
        page = pages.get(self._db, task.page_id)
        assert page is not None
        if result.time > self._context.now:  # the clock went back while it was out
            result = replace(result, time=self._context.now)
        if result.contact:
            self._contacts.note(task, page, result)
            self._pass_on_discoveries(page, task)
        outcome = result.outcome
        if task.ended:
            return
        if task.reindex:
            self._tasks.end(task)
            self._reindexing.finish(page, result, task.rank)
        elif page.status is Status.REMOVED or page.is_alias:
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
            self._gather(task, page, outcome)
        else:
            if result.reread:
                self._recorder.reread(page, result.reread)
            if isinstance(outcome, Seen) and outcome.text and outcome.text.unsketched:
                self._scatter(task, outcome, result.time)
            else:
                self._record(task, page, outcome, result.time)

    def _record(
        self, task: Task, page: Page, outcome: Seen | Rejected | Redirected | Failed, time: float
    ) -> None:
        self._tasks.end(task)
        page = pages.update(self._db, page, strikes=0)
        at = Occasion(task.split.time if task.split else time, task.rank, task.form)
        if isinstance(outcome, Seen) and outcome.text is None and outcome.links is None:
            after, verdict = self._apply(task, page, outcome, at)
        else:
            after, verdict = self._apply_or_undo(task, page, outcome, at)
        self._pass_on_discoveries(page, task)
        if verdict is None:
            return
        self._context.counts[f"visits.{verdict.label}"] += after.role is Role.PAGE
        level = logging.INFO if verdict in (Outcome.CHANGED, Outcome.GONE) else logging.DEBUG
        if after.role is Role.PAGE or level == logging.DEBUG:
            log.log(
                level,
                "%s %s%s",
                verdict.label,
                after.url,
                f": {after.reason}" if after.reason else "",
            )
        if verdict is Outcome.FAILED and _is_transient(outcome) and self._jobs.retry(after):
            return
        self._jobs.finish(replace(after, id=page.id), verdict)

    def _apply_or_undo(
        self, task: Task, page: Page, outcome: Seen | Rejected | Redirected | Failed, at: Occasion
    ) -> tuple[Page, Outcome | None]:
        """A fault of ours on one page must cost only that page, or each restart would meet it."""
        self._db.execute("SAVEPOINT visit")
        try:
            recorded = self._apply(task, page, outcome, at)
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            log.exception("the visit to %s could not be recorded", page.url)
            self._db.execute("ROLLBACK TO visit")
            self._collection.recover()
            failed = Failed(f"internal error: {type(error).__name__}", Cause.INTERNAL, False)
            recorded = self._recorder.failed(page, failed, at)
        self._db.execute("RELEASE visit")
        return recorded

    def _apply(
        self, task: Task, page: Page, outcome: Seen | Rejected | Redirected | Failed, at: Occasion
    ) -> tuple[Page, Outcome | None]:
        if isinstance(outcome, Failed):
            return self._recorder.failed(page, outcome, at)
        if isinstance(outcome, Rejected):
            return self._recorder.rejected(page, outcome, at)
        if isinstance(outcome, Redirected):
            return self._redirect(task, page, outcome, at)
        if task.download:
            outcome = replace(outcome, download=task.download)
        if hop := task.hop:
            permanent = hop.permanent and (outcome.reply.permanent or outcome.reply.url == hop.url)
            outcome = replace(outcome, reply=replace(outcome.reply, permanent=permanent))
        if outcome.text is None and not page.status.has_copy:
            return page, Outcome.SKIPPED  # it was removed and added again while the visit was out
        return self._recorder.seen(page, outcome, at)

    def _redirect(
        self, task: Task, page: Page, to: Redirected, at: Occasion
    ) -> tuple[Page, Outcome | None]:
        """Send a visit on to the site that it was redirected to, under that site's own lease."""
        seeding, site = self._collection.seeding, site_of(to.url)
        count = task.hop.count + 1 if task.hop else 1
        permanent = to.permanent and (task.hop is None or task.hop.permanent)
        if count > MAX_HOPS or to.url == task.visit.url:
            problem = Problem(Setback.LASTING, Cause.REDIRECT_LOOP, "it redirects in a loop")
            return self._recorder.setback(page, problem, at)
        if page.found is Found.SEED and (permanent or not page.status.has_copy):
            seeding.land(page.url, to.url)
        reason = exclusion(self._context.settings, site, to.url, use_include=False)
        if reason or not seeding.scope.covers(to.url, site):
            reason = f"it redirects to {to.url}: {reason or 'that is out of scope'}"
            return self._recorder.setback(
                page, Problem(Setback.UNWANTED, Cause.OUT_OF_SCOPE, reason), at
            )
        twin = pages.find(self._db, to.url)
        if twin and twin.id != page.id and not page.fetched_at:
            reason = f"it redirects to {to.url}"
            if twin.status is Status.QUEUED:
                self._discovery.queued.append(replace(twin, depth=min(twin.depth, page.depth)))
            return self._collection.moves.merge(page, twin, Why.REDIRECT, reason), Outcome.SKIPPED
        lane = self._lanes.open(site)
        lane.hops.append(Hop(page.id, page.site_id, to.url, count, permanent))
        task.home.held[page.id] = math.inf
        self._lanes.wake(lane)
        return page, None

    def _scatter(self, task: Task, seen: Seen, time: float) -> None:
        """Have a very large page sketched in pieces, one for each worker."""
        assert seen.text is not None
        passages, hands = seen.text.unsketched, list(self._crew.hands.values())
        size = math.ceil(len(passages) / len(hands))
        pieces = [passages[start : start + size] for start in range(0, len(passages), size)]
        task.split = Split(seen, time, len(pieces))
        for hand, piece in zip(hands, pieces, strict=False):
            order = Sketch(self._crew.new_id(), piece, seen.text.language)
            self._crew.give(hand, task, order.id, order, fetch=False)

    def _gather(self, task: Task, page: Page, sketched: Sketched) -> None:
        split = task.split
        assert split is not None and split.seen.text is not None
        split.signatures.append(sketched.signature)
        if len(split.signatures) < split.pieces:
            return
        text = replace(split.seen.text, signature=merge(split.signatures), unsketched=())
        history = pages.state(self._db, page.id).history
        novel = split.seen.links.novel if split.seen.links and history else 0
        seen = observation(split.time, text, novel)
        fit = self._collection.timing.scheduler.observe(history, seen, task.home.site.rhythm)
        self._record(task, page, replace(split.seen, text=text, fit=fit), split.time)

    def _pass_on_discoveries(self, page: Page, task: Task) -> None:
        if queued := self._discovery.queued:
            self._jobs.inherit(page, not task.first, queued)
            queued.clear()


def _is_transient(outcome: Seen | Rejected | Redirected | Failed) -> bool:
    """Whether asking again in a moment may help."""
    if isinstance(outcome, Rejected):
        status = outcome.reply.status
        return status == 429 or outcome.retry_after or (status >= 500 and outcome.verdict is None)
    return isinstance(outcome, Failed) and outcome.cause in _WORTH_A_RETRY
