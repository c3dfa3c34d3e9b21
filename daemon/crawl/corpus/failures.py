"""Recording a visit that brought no copy, for the page and for its site."""

import random
from collections.abc import Iterator
from http import HTTPStatus

from msgspec import Struct

from ....refresh.lifecycle import (
    Circumstances,
    Setback,
    Standing,
    after_setback,
    is_outage,
    second_thought,
)
from ....refresh.page.findings import Verdict
from ....refresh.status import Status
from ...fetch.records import Cause, Failed
from ...store.crawl import pages
from ...store.crawl.visits import VisitOutcome
from ...store.records import EventKind, Found, PageRow, Trouble, Why
from ...worker.messages import Rejected
from ..context import Context
from .copies import Copies
from .site_states import SiteState, SiteStates

_UNWANTED = {
    Cause.ROBOTS_DISALLOWED,
    Cause.UNSUPPORTED_TYPE,
    Cause.OUT_OF_SCOPE,
    Cause.ADDRESS_REFUSED,
}
_VERDICTS = {
    Verdict.NOT_FOUND: Setback.MISSING,
    Verdict.NOINDEX: Setback.WITHDRAWN,
    Verdict.UNSUPPORTED: Setback.UNWANTED,
    Verdict.TOO_COMPLEX: Setback.LASTING,
}
_WITHOUT_COPY = {Verdict.EMPTY: Setback.UNWANTED, Verdict.NEEDS_JAVASCRIPT: Setback.UNWANTED}
_REFUSALS_TO_BACK_OFF = 3
_LONGEST_BACKOFF = 6 * 3600.0
_WITNESSES = 2
_DEAD_LINKS_IN_A_ROW = 20


class Problem(Struct, frozen=True):
    setback: Setback
    cause: str
    reason: str
    refusal: bool = False  # the site turns us away as a whole


def of_failure(failed: Failed) -> Problem:
    if failed.cause in _UNWANTED:
        return Problem(Setback.UNWANTED, failed.cause, failed.reason)
    setback = Setback.PASSING if failed.transient else Setback.LASTING
    return Problem(setback, failed.cause, failed.reason)


def of_rejection(page: PageRow, rejected: Rejected) -> Problem:
    status, verdict = rejected.reply.status, rejected.verdict
    cause, reason = verdict or Why.HTTP, rejected.reason
    if verdict in (Verdict.BLOCKED, Verdict.MAINTENANCE):
        if status != HTTPStatus.OK:
            kind = "a bot challenge" if verdict is Verdict.BLOCKED else "a maintenance page"
            reason = f"{reason}: {kind}"
        return Problem(Setback.PASSING, cause, reason, refusal=True)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return Problem(Setback.PASSING, cause, reason, refusal=True)
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return Problem(Setback.MISSING, Verdict.NOT_FOUND, reason)
    if status >= 500 or status == HTTPStatus.REQUEST_TIMEOUT:
        return Problem(Setback.PASSING, Why.HTTP, reason)
    if verdict is None or status >= 300:
        shut_out = status == HTTPStatus.FORBIDDEN and (page.depth == 0 or page.status.has_copy)
        return Problem(Setback.LASTING, Why.HTTP, reason, refusal=shut_out)
    if verdict in _WITHOUT_COPY and not page.status.has_copy:
        return Problem(_WITHOUT_COPY[verdict], cause, reason)
    return Problem(_VERDICTS.get(verdict, Setback.PASSING), cause, reason)


class Failures:
    def __init__(self, context: Context, lanes: SiteStates, copies: Copies) -> None:
        self._context, self._db, self._lanes, self._copies = context, context.db, lanes, copies
        self._chance = random.Random()

    def record(self, page: PageRow, problem: Problem) -> tuple[PageRow, VisitOutcome]:
        if page.found is Found.GUESS and not page.status.has_copy:
            if problem.setback is not Setback.PASSING or page.failures:
                problem = Problem(Setback.UNWANTED, Why.NO_SITEMAP, f"no sitemap: {problem.reason}")
        elif problem.refusal:
            self._refused(self._lanes[page.site_id], problem.reason)

        before = Standing(page.status, page.failures, page.sightings, page.missing_since)
        after = after_setback(before, problem.setback, self._circumstances(page, problem))
        lane = self._lanes[page.site_id]
        lane.let_go += page.status is Status.QUEUED and after.missing_since is not None
        lane.shaken |= page.status.has_copy
        if not after.status.has_copy:
            gone = after.status is Status.GONE
            self._copies.unlist(page, EventKind.GONE if gone else EventKind.REMOVED)
        outcome = VisitOutcome.SKIPPED if after.status is Status.SKIPPED else VisitOutcome.FAILED
        if after.status is Status.GONE:
            outcome = VisitOutcome.GONE if page.status is not Status.GONE else VisitOutcome.SKIPPED
        empty = problem.cause == Verdict.EMPTY and after.status is Status.SKIPPED
        page = pages.update(
            self._db,
            page,
            status=after.status,
            failures=after.failures,
            sightings=after.sightings,
            # An empty answer may be a slip, though it is no reason to hurry back.
            missing_since=self._context.now if empty else after.missing_since,
            due=after.due,
            fixed=1,
            cause=problem.cause,
            reason=problem.reason,
        )
        return page, outcome

    def recover(self, lane: SiteState, time: float) -> None:
        """The site has given a good answer. Pages that were let go in an outage get another try."""
        site = lane.site
        if lane.shaken or lane.let_go >= _DEAD_LINKS_IN_A_ROW or site.trouble or site.missing_run:
            self._db.execute(
                "UPDATE pages INDEXED BY pages_site SET due = ? WHERE site_id = ?"
                " AND status = 'failed' AND due IS NULL AND missing_since >= ?",
                (self._context.now, site.id, site.succeeded_at or 0),
            )
        site.succeeded_at, site.missing_run, site.trouble, site.reason = time, 0, None, None
        lane.refusals, lane.let_go, lane.shaken = 0, 0, False

    def reconsider(self) -> Iterator[None]:
        """Try again, at ever longer intervals, pages that were let go."""
        longest = self._context.settings.refresh.max_interval
        where = (
            "due IS NULL AND missing_since IS NOT NULL AND status IN ('failed', 'skipped', 'gone')"
        )
        for batch in pages.batches(self._db, 2000, where):
            now = self._context.now
            for page in batch:
                since = page.fetched_at or page.found_at
                if second_thought(page.missing_since or now, since, longest) <= now:
                    pages.update(self._db, page, due=now, fixed=1)
                    self._lanes.wake(self._lanes[page.site_id])
            yield

    def set_aside(self, page: PageRow, reason: str) -> None:
        due = self._context.now + self._context.settings.refresh.max_interval
        status = Status.FAILING if page.status.has_copy else Status.FAILED
        pages.update(
            self._db, page, status=status, cause=Why.SET_ASIDE, reason=reason, due=due, fixed=1
        )

    def _circumstances(self, page: PageRow, problem: Problem) -> Circumstances:
        refresh, outage, alone = self._context.settings.refresh, False, False
        if page.listed and problem.setback in (Setback.MISSING, Setback.WITHDRAWN):
            outage, alone = self._weigh_loss(page)
        return Circumstances(
            self._context.now,
            refresh.min_interval,
            refresh.max_interval,
            self._chance.random(),
            seed=page.found is Found.SEED,
            news=page.found is Found.NEWS,
            outage=outage,
            alone=alone,
        )

    def _weigh_loss(self, page: PageRow) -> tuple[bool, bool]:
        """Whether the whole site seems lost, and whether no other page has answered meanwhile."""
        lane = self._lanes[page.site_id]
        site, first = lane.site, page.sightings == 0
        site.missing_run += first
        self._lanes.touch(lane)
        (missing,) = self._db.execute(
            "SELECT count(*) FROM pages INDEXED BY pages_missing"
            " WHERE site_id = ? AND sightings > 0 AND status = 'failing'",
            (site.id,),
        ).fetchone()
        missing += first
        outage = is_outage(missing, pages.count_copies(self._db, site.id), site.missing_run)
        alone = (site.succeeded_at or 0) <= (page.missing_since or self._context.now)
        if outage:
            site.trouble = Trouble.MISSING
            site.reason = f"{missing:,} pages are missing at once, so their copies are kept"
        elif alone and not first:
            self._call_witnesses(lane)
        return outage, alone

    def _call_witnesses(self, lane: SiteState) -> None:
        """Bring forward visits that will tell whether the rest of the site is there."""
        where = "WHERE site_id = ? AND status = 'stored' ORDER BY depth LIMIT ?"
        for witness in pages.select(self._db, where, lane.site.id, _WITNESSES):
            pages.update(self._db, witness, due=self._context.now, fixed=1)

    def _refused(self, lane: SiteState, reason: str) -> None:
        lane.site.trouble, lane.site.reason = Trouble.BLOCKED, reason
        lane.refusals += 1
        self._lanes.touch(lane)
        if (doublings := lane.refusals - _REFUSALS_TO_BACK_OFF) >= 0:
            longest = min(_LONGEST_BACKOFF, self._context.settings.refresh.max_interval)
            wait = min(max(self._lanes.delay(lane), 1.0) * 2 ** min(doublings, 20), longest)
            self._lanes.hold(lane, self._context.now + wait * self._chance.uniform(0.75, 1.25))
