"""How each site is doing: which are stale, blocked, failing or silent, and why."""

import math
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from ...refresh.status import Status
from ..config.settings import DAY, FetchSettings, RefreshSettings, Settings
from ..config.sites import site_settings
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import sites
from ..store.database import writer_pid
from ..store.queries import health
from ..store.queries.health import Tally
from ..store.records import Role, SiteRow
from .coordinator import limits_in_force
from .site_events import Held, SiteEvent, only_a_wall, site_events

_DEFAULT_DELAY = FetchSettings().delay
_TRIED = (Status.FAILING, Status.FAILED, Status.GONE, Status.SKIPPED)
_LEAST_GRACE = 5.0
_LONGEST_QUIET = _RESTYLED_FOR = 7 * DAY


class SiteState(StrEnum):
    """From the most pressing to the least."""

    BLOCKED = "blocked"
    FAILING = "failing"
    MISSING = "missing"  # so many pages are missing that none is called gone
    STALE = "stale"  # visits are long overdue
    EMPTY = "empty"  # all its pages were skipped, or are gone
    RESTYLED = "restyled"  # an edit of its template is held back
    SILENT = "silent"  # it answers, and has long had nothing new
    PAUSED = "paused"
    OK = "ok"


class Counts(Struct, frozen=True):
    """URLs by status. Feeds and sitemaps are counted apart from pages."""

    pages: int  # in the current copy: stored, or failing with their good copy kept
    failing: int
    queued: int
    failed: int
    skipped: int
    gone: int
    removed: int
    feeds: int
    sitemaps: int

    @property
    def revisited(self) -> int:
        return self.pages + self.feeds + self.sitemaps


class SiteReport(Struct, frozen=True):
    host: str
    state: SiteState
    reason: str | None
    counts: Counts
    overdue: int  # visits that are late by more than the grace
    late_by: float  # of the oldest of them
    delay: float
    round_time: float  # what one visit to each of its pages takes at that delay
    too_slow: bool  # a round takes longer than max_interval
    succeeded_at: str | None
    changed_at: str | None
    waits_until: str | None
    held_back: list[SiteEvent] = []

    @property
    def needs_attention(self) -> bool:
        return self.state is not SiteState.OK or self.too_slow or bool(self.held_back)


def site_reports(db: Database, settings: Settings, now: float) -> list[SiteReport]:
    """Every site that is tracked or paused, those in the worst state first."""
    tallies, limits = health.site_tallies(db), limits_in_force(db, settings)
    running = writer_pid(settings.store) is not None
    reports = [
        _report(
            db, site if running else _at_next_run(site, settings), tallies[site.id], limits, now
        )
        for site in sites.every(db)
        if not site.removed
        and (site.paused or any(status != Status.REMOVED for _, status in tallies[site.id]))
    ]
    order = list(SiteState)
    return sorted(reports, key=lambda report: (order.index(report.state), -report.counts.pages))


def total_counts(db: Database) -> Counts:
    return _counts(health.total_tally(db))


def count_states(reports: Iterable[SiteReport]) -> dict[SiteState, int]:
    found = Counter(report.state for report in reports)
    return {state: found[state] for state in SiteState}


def span(seconds: float) -> str:
    """A length of time, rounded, as the settings write it."""
    units = (("d", DAY), ("h", 3600), ("m", 60))
    unit, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("s", 1))
    return f"{seconds / size:.2g}{unit}" if seconds < 10 * size else f"{seconds / size:.0f}{unit}"


def _counts(tally: Tally) -> Counts:
    def copies(role: Role) -> int:
        return tally[role, Status.STORED] + tally[role, Status.FAILING]

    return Counts(
        pages=copies(Role.PAGE),
        failing=tally[Role.PAGE, Status.FAILING],
        queued=tally[Role.PAGE, Status.QUEUED],
        failed=tally[Role.PAGE, Status.FAILED],
        skipped=tally[Role.PAGE, Status.SKIPPED],
        gone=tally[Role.PAGE, Status.GONE],
        removed=tally[Role.PAGE, Status.REMOVED],
        feeds=copies(Role.FEED),
        sitemaps=copies(Role.SITEMAP),
    )


def _at_next_run(site: SiteRow, settings: Settings) -> SiteRow:
    """A delay that the user has set counts, though the last run may not have had it."""
    delay = site_settings(settings, site.host).delay
    if delay is None and settings.fetch.delay != _DEFAULT_DELAY:
        delay = settings.fetch.delay
    return replace(site, delay=max(site.delay, delay or 0))


def _report(
    db: Database, site: SiteRow, tally: Tally, limits: RefreshSettings, now: float
) -> SiteReport:
    counts = _counts(tally)
    # The geometric mean of the bounds suits any time scale: about eight hours by default.
    grace = max(_LEAST_GRACE, math.sqrt(limits.min_interval * limits.max_interval))
    overdue, oldest = health.overdue(db, site.id, now - grace)
    late_by = now - oldest if overdue else 0.0
    quiet = (site.succeeded_at or 0) - (site.changed_at or now)

    events = site_events(db, site.id, counts.pages, counts.failing, now - _RESTYLED_FOR)
    pressing = {event.kind: event.summary for event in reversed(events) if event.site_wide}

    state, reason = SiteState.OK, None
    if site.paused:
        state, reason = SiteState.PAUSED, "held by `refreshd pause`"
    elif Held.WALL in pressing:
        state, reason = SiteState.BLOCKED, pressing[Held.WALL]
    elif site.trouble:
        state, reason = SiteState(site.trouble), site.reason
    elif Held.LOSS in pressing:
        state, reason = SiteState.MISSING, pressing[Held.LOSS]
    elif counts.failing * 2 > counts.pages:
        state, reason = SiteState.FAILING, health.first_reason(db, site.id, Status.FAILING)
    elif counts.failed and not counts.pages:
        state, reason = SiteState.FAILING, health.first_reason(db, site.id, Status.FAILED)
    elif (counts.skipped or counts.gone) and not counts.pages:
        status = Status.GONE if counts.gone else Status.SKIPPED
        state, reason = SiteState.EMPTY, health.first_reason(db, site.id, status)
    elif not counts.pages and (unread := _unread(site, tally)):
        state, reason = SiteState.FAILING, unread
    elif wall := only_a_wall(db, site.id, counts.pages):
        state, reason = SiteState.BLOCKED, wall
    elif overdue:
        state, reason = SiteState.STALE, f"{overdue:,} overdue, by up to {span(late_by)}"
    elif Held.EDIT in pressing:
        state, reason = SiteState.RESTYLED, pressing[Held.EDIT]
    elif counts.pages and quiet > min(limits.max_interval, _LONGEST_QUIET):
        state, reason = SiteState.SILENT, f"answers, but nothing new or changed in {span(quiet)}"

    round_time = counts.revisited * site.delay
    return SiteReport(
        host=site.host,
        state=state,
        reason=reason,
        counts=counts,
        overdue=overdue,
        late_by=late_by,
        delay=site.delay,
        round_time=round_time,
        too_slow=round_time > limits.max_interval,
        succeeded_at=rfc3339(site.succeeded_at),
        changed_at=rfc3339(site.changed_at),
        waits_until=rfc3339(site.next_allowed) if site.next_allowed > now + site.delay else None,
        held_back=events,
    )


def _unread(site: SiteRow, tally: Tally) -> str | None:
    """Why a site without pages has given nothing, if it has been asked."""
    if any(count for (_, status), count in tally.items() if status == Status.STORED):
        return None
    if site.failures or any(tally[role, status] for role in Role for status in _TRIED):
        return site.reason or "none of its pages, feeds or sitemaps can be read"
    return None
