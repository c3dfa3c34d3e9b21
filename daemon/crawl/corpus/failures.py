"""Recording a visit that brought no copy, for the page and for its site."""

import logging
import random
from collections.abc import Iterator
from http import HTTPStatus

from msgspec import Struct
from msgspec.structs import replace

from ....refresh.lifecycle import (
    Circumstances,
    Failure,
    Standing,
    after_failure,
    is_outage,
    next_retry,
    probe_time,
)
from ....refresh.page.findings import Verdict
from ....refresh.site.events.siblings import weigh_loss
from ....refresh.site.events.walls import Acceptance
from ....refresh.status import Status
from ...fetch.records import Cause, Failed
from ...store.connection import Database
from ...store.crawl import job_queue, pages, scans, siblings, sites, transitions
from ...store.crawl.visits import VisitOutcome
from ...store.records import EventKind, Found, PageRow, Trouble, Why
from ...worker.messages import Rejected
from ..context import Context
from .copies import Copies
from .site_states import SiteState, SiteStates

log = logging.getLogger(__name__)

_UNWANTED = {
    Cause.ROBOTS_DISALLOWED,
    Cause.UNSUPPORTED_TYPE,
    Cause.OUT_OF_SCOPE,
    Cause.ADDRESS_REFUSED,
}
_VERDICTS = {
    Verdict.NOT_FOUND: Failure.MISSING,
    Verdict.NOINDEX: Failure.WITHDRAWN,
    Verdict.UNSUPPORTED: Failure.UNWANTED,
    Verdict.TOO_COMPLEX: Failure.LASTING,
    Verdict.ENCRYPTED: Failure.LASTING,
    Verdict.NEEDS_OCR: Failure.LASTING,
}
_WITHOUT_COPY = {Verdict.EMPTY: Failure.UNWANTED, Verdict.NEEDS_JAVASCRIPT: Failure.UNWANTED}
_REFUSALS_TO_BACK_OFF = 3
_LONGEST_BACKOFF = 6 * 3600.0
_PROBES = 2
_MOST_CRASHES = 3
_DEAD_LINKS_IN_A_ROW = 20


class Problem(Struct, frozen=True):
    kind: Failure
    cause: str
    reason: str
    refusal: bool = False  # the site turns us away as a whole


def of_failure(failed: Failed) -> Problem:
    if failed.cause in _UNWANTED:
        return Problem(Failure.UNWANTED, failed.cause, failed.reason)
    kind = Failure.PASSING if failed.transient else Failure.LASTING
    return Problem(kind, failed.cause, failed.reason)


def of_rejection(page: PageRow, rejected: Rejected) -> Problem:
    status, verdict = rejected.reply.status, rejected.verdict
    cause, reason = verdict or Why.HTTP, rejected.reason
    if verdict in (Verdict.BLOCKED, Verdict.MAINTENANCE):
        if status != HTTPStatus.OK:
            kind = "a bot challenge" if verdict is Verdict.BLOCKED else "a maintenance page"
            reason = f"{reason}: {kind}"
        return Problem(Failure.PASSING, cause, reason, refusal=True)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return Problem(Failure.PASSING, cause, reason, refusal=True)
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return Problem(Failure.MISSING, Verdict.NOT_FOUND, reason)
    if status >= 500 or status == HTTPStatus.REQUEST_TIMEOUT:
        return Problem(Failure.PASSING, Why.HTTP, reason)
    if verdict is None or status >= 300:
        shut_out = status == HTTPStatus.FORBIDDEN and (page.depth == 0 or page.status.has_copy)
        return Problem(Failure.LASTING, Why.HTTP, reason, refusal=shut_out)
    if verdict in _WITHOUT_COPY and not page.status.has_copy:
        return Problem(_WITHOUT_COPY[verdict], cause, reason)
    return Problem(_VERDICTS.get(verdict, Failure.PASSING), cause, reason)


class Failures:
    def __init__(self, db: Database, context: Context, sites: SiteStates, copies: Copies) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._copies = copies
        self._chance = random.Random()

    def record(self, page: PageRow, problem: Problem) -> tuple[PageRow, VisitOutcome]:
        if page.found is Found.GUESS and not page.status.has_copy:
            if problem.kind is not Failure.PASSING or page.failures:
                problem = Problem(Failure.UNWANTED, Why.NO_SITEMAP, f"no sitemap: {problem.reason}")
        elif problem.refusal:
            self._refused(self._sites[page.site_id], problem.reason)

        before = Standing(page.status, page.failures, page.sightings, page.missing_since)
        after = after_failure(before, problem.kind, self._circumstances(page, problem))
        site = self._sites[page.site_id]
        site.given_up += page.status is Status.QUEUED and after.missing_since is not None
        site.copy_failed |= page.status.has_copy
        if not after.status.has_copy:
            gone = after.status is Status.GONE
            self._copies.unlist(page, EventKind.GONE if gone else EventKind.REMOVED)
        outcome = VisitOutcome.SKIPPED if after.status is Status.SKIPPED else VisitOutcome.FAILED
        if after.status is Status.GONE:
            outcome = VisitOutcome.GONE if page.status is not Status.GONE else VisitOutcome.SKIPPED
        if problem.cause in (Verdict.EMPTY, Why.WALL) and after.status is Status.SKIPPED:
            # It may be a slip, or a wall that will fall, though that is no reason to hurry back.
            after = replace(after, missing_since=self._context.now)
        page = transitions.record_failure(self._db, page, after, problem.cause, problem.reason)
        return page, outcome

    def recover(self, site: SiteState, time: float) -> None:
        """The site has given a good answer. Pages given up in an outage get another try."""
        row = site.row
        if (
            site.copy_failed
            or site.given_up >= _DEAD_LINKS_IN_A_ROW
            or row.trouble
            or row.missing_run
        ):
            transitions.retry_given_up(self._db, row.id, row.succeeded_at or 0, self._context.now)
        row.succeeded_at, row.missing_run, row.trouble, row.reason = time, 0, None, None
        site.refusals, site.given_up, site.copy_failed = 0, 0, False
        self._sites.changed(site)

    def reconsider(self) -> Iterator[None]:
        """Try again, at ever longer intervals, pages that were given up."""
        longest = self._context.settings.refresh.max_interval
        for batch in scans.given_up(self._db):
            now = self._context.now
            for page in batch:
                since = page.fetched_at or page.found_at
                if next_retry(page.missing_since or now, since, longest) <= now:
                    transitions.force_due(self._db, page, now)
            yield

    def count_crash(self, page: PageRow, reason: str) -> bool:
        """A worker was lost while it had the page. Say whether the page may be tried again."""
        page = transitions.record_crashes(self._db, page, page.strikes + 1)
        wanted = page.status.has_copy or page.status in (Status.QUEUED, Status.FAILED)
        if page.strikes < _MOST_CRASHES or not wanted:
            return True
        reason = f"set aside: its worker was lost {page.strikes} times ({reason})"
        log.warning("%s is %s", page.url, reason)
        due = self._context.now + self._context.settings.refresh.max_interval
        status = Status.FAILING if page.status.has_copy else Status.FAILED
        after = Standing(status, page.failures, page.sightings, page.missing_since, due)
        transitions.record_failure(self._db, page, after, Why.SET_ASIDE, reason)
        return False

    def _circumstances(self, page: PageRow, problem: Problem) -> Circumstances:
        refresh, outage, alone = self._context.settings.refresh, False, False
        if page.listed and problem.kind in (Failure.MISSING, Failure.WITHDRAWN):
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
        """Whether the site or a part of it seems lost, and whether no page can vouch for it."""
        site, now = self._sites[page.site_id], self._context.now
        accepted = sites.learned(self._db, site.id, Acceptance).covering(page.fetched_at or 0)
        if "losses" not in site.rules.hold_back or accepted.losses:
            return False, False
        row, first = site.row, page.sightings == 0
        row.missing_run += first
        self._sites.changed(site)
        missing = scans.count_missing(self._db, row.id) + first
        outage = is_outage(missing, pages.count_copies(self._db, row.id), row.missing_run)
        alone = (row.succeeded_at or 0) <= (page.missing_since or now)
        own, others = siblings.around(self._db, page)
        own = replace(own, missing_since=page.missing_since or now)
        # A re-crawl may come to the missing pages last in one run, and first in the next.
        in_job = bool(job_queue.jobs_of(self._db, page.id))
        loss = weigh_loss(own, others, in_job * self._context.settings.refresh.min_interval)
        if (loss.outage or loss.alone) and not (first and loss.plain):
            self._ask(loss.unasked[:_PROBES])
        if outage := outage or loss.outage:
            row.trouble = Trouble.MISSING
            row.reason = f"{missing:,} pages are missing at once, so their copies are kept"
        elif alone and not first:
            self._probe_site(site)
        return outage, alone or loss.alone

    def _ask(self, page_ids: list[int]) -> None:
        refresh = self._context.settings.refresh
        due = probe_time(self._context.now, refresh.min_interval, refresh.max_interval)
        for other in filter(None, (pages.get(self._db, page_id) for page_id in page_ids)):
            transitions.force_due(self._db, other, min(other.due or due, due))

    def _probe_site(self, site: SiteState) -> None:
        """Bring forward visits that will tell whether the rest of the site is there."""
        for other in scans.nearest_stored(self._db, site.id, _PROBES):
            transitions.force_due(self._db, other, self._context.now)

    def _refused(self, site: SiteState, reason: str) -> None:
        site.row.trouble, site.row.reason = Trouble.BLOCKED, reason
        site.refusals += 1
        self._sites.changed(site)
        if (doublings := site.refusals - _REFUSALS_TO_BACK_OFF) >= 0:
            longest = min(_LONGEST_BACKOFF, self._context.settings.refresh.max_interval)
            wait = min(max(site.delay, 1.0) * 2 ** min(doublings, 20), longest)
            self._sites.hold(site, self._context.now + wait * self._chance.uniform(0.75, 1.25))
