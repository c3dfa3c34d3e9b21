"""Why a page's next visit is when it is, with what the scheduler has learned of the page."""

from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from math import isclose

from msgspec import Struct
from msgspec.structs import replace

from ...refresh.schedule.budget import FALL, Budget
from ...refresh.schedule.curves import Parameters
from ...refresh.schedule.explanation import Behaviour, Explanation, Reason, summarise
from ...refresh.schedule.policies import POLICIES
from ...refresh.schedule.scheduler import Scheduler
from ...refresh.status import Status
from ..config.settings import Settings
from ..store import meta
from ..store.connection import Database
from ..store.crawl import signals, visits
from ..store.crawl.signals import is_coverable
from ..store.crawl.visits import VisitOutcome
from ..store.records import PageRow, SiteRow, StateRow
from .coordinator import coordinator_report, limits_in_force
from .signals import signal_mode

# A visit is not called late for the moment that it spends in a worker's queue.
_LATE_AFTER = 5.0
_NEAR_DEADLINE = 0.85
# Its tables take a third of a second to make, and the dashboard asks again and again.
_built = lru_cache(maxsize=1)(Scheduler)


class Override(StrEnum):
    """What sets the next visit where the policy does not."""

    QUEUED = "queued"
    RETRY = "retry"
    CONFIRM = "confirm"
    RECHECK = "recheck"
    HINTED = "hinted"
    POLLED = "polled"
    REQUESTED = "requested"
    NEVER = "never"


class Hold(StrEnum):
    """What stands in the way of the next visit."""

    PAUSED = "paused"
    NO_DAEMON = "no_daemon"
    HOST_WAITS = "host_waits"
    LATE = "late"


_WORDS = {
    Override.QUEUED: "It waits for its first visit, in order of importance.",
    Override.RETRY: (
        "The last visit failed, so it is tried again; the wait grows with each failure."
    ),
    Override.CONFIRM: "It seemed to be missing. The copy stays until a later visit confirms that.",
    Override.RECHECK: "It is checked now and then, in case it comes back.",
    Override.HINTED: "A feed or sitemap says that it changed, so its visit was brought forward.",
    Override.POLLED: (
        "The site tells of its news here, so it is polled: less often, the longer it has had none."
    ),
    Override.REQUESTED: "A visit was asked for, so it does not wait for the policy.",
    Override.NEVER: "No visit is planned.",
    Hold.PAUSED: "Its host is paused: nothing is fetched until `refreshd resume`.",
    Hold.NO_DAEMON: "No daemon is running, so the visit waits for one, or for `refreshd recrawl`.",
    Hold.HOST_WAITS: "The whole host is being left alone for now, which delays the visit.",
    Hold.LATE: "The visit is late: it waits for the budget, or for its turn at the host.",
}
_COVERED = " The site tells of changes to it, so visits are spot checks, at {:.0%} of its weight."


class FittedCurve(Struct, frozen=True):
    """Points are (seconds since a base version, divergence from it)."""

    behaviour: Behaviour
    parameters: Parameters
    revisits: int
    changes: int
    busiest_hour: int | None  # UTC
    link_boost: float
    observed: list[tuple[float, float]]
    fitted: list[tuple[float, float]]


class NextVisit(Struct, frozen=True):
    summary: str
    reason: str  # a Reason or an Override
    hold: Hold | None = None
    interval: float | None = None  # from the last good visit to the next visit
    staleness: float | None = None  # the divergence to expect of the copy now
    staleness_at_visit: float | None = None
    curve: FittedCurve | None = None
    spot_weight: float | None = None  # the share of its weight left, where signals cover it


NO_VISIT = NextVisit(_WORDS[Override.NEVER], Override.NEVER)


def timing(
    db: Database,
    settings: Settings,
    site: SiteRow,
    page: PageRow,
    state: StateRow,
    weight: float,
    now: float,
) -> NextVisit:
    override = _override(page)
    hold = None if override is Override.NEVER else _hold(db, settings, site, page, now)
    held = f" {_WORDS[hold]}" if hold else ""
    if not (page.status.has_copy and state.history and page.outlook and page.due is not None):
        override = override or Override.REQUESTED
        return NextVisit(_WORDS[override] + held, override, hold)

    scheduler, threshold = _scheduler(db, settings, now)
    model = signals.get(db, site.id)
    kept = model.weight(page.dated_by, signal_mode(settings, site)) if is_coverable(page) else 1.0
    today = scheduler.explain(state.history, page.outlook, threshold, weight * kept, page.id)
    due = max(page.due, today.last_visit)
    if override is None and due < today.next_visit:
        if page.hinted_at is not None or page.id in model.rechecks:
            override = Override.HINTED
        elif page.id in model.sources and _is_early(due, today):
            override = Override.POLLED
    spot_weight = kept if kept < 1 and override is None else None
    covered = _COVERED.format(spot_weight) if spot_weight else ""
    facts = replace(
        today,
        next_visit=due,
        reason=_reason_for(due, today, scheduler),
        expected_divergence=scheduler.staleness(page.outlook, due),
    )
    return NextVisit(
        summary=(_WORDS[override] if override else summarise(facts)) + covered + held,
        reason=override or facts.reason,
        hold=hold,
        interval=facts.next_visit - facts.last_visit,
        staleness=scheduler.staleness(page.outlook, now),
        staleness_at_visit=facts.expected_divergence,
        curve=FittedCurve(
            facts.behaviour,
            facts.parameters,
            facts.revisits,
            facts.changes,
            facts.busiest_hour,
            facts.link_boost,
            sorted(facts.observed + _quiet_visits(state, facts)),
            facts.curve,
        ),
        spot_weight=spot_weight,
    )


def _is_early(due: float, today: Explanation) -> bool:
    """Whether the visit is sooner than a threshold that has since risen a little would explain."""
    return due - today.last_visit < FALL * (today.next_visit - today.last_visit)


def _quiet_visits(state: StateRow, facts: Explanation) -> list[tuple[float, float]]:
    """Single visits that saw no change, where the history has merged them into runs."""
    read = (VisitOutcome.NEW, VisitOutcome.CHANGED, VisitOutcome.UNCHANGED)
    good = (visit for visit in visits.read(state.visits) if visit.outcome in read)
    gaps = (b.time - a.time for a, b in pairwise(good) if b.outcome is VisitOutcome.UNCHANGED)
    known = [age for age, divergence in facts.observed if not divergence]
    return [
        (gap, 0.0)
        for gap in gaps
        if gap > 0 and not any(isclose(gap, age, rel_tol=1e-3) for age in known)
    ]


def _override(page: PageRow) -> Override | None:
    if page.status is Status.QUEUED:
        return Override.QUEUED
    if page.due is None:
        return Override.NEVER
    if page.status in (Status.GONE, Status.SKIPPED):
        return Override.RECHECK
    if page.status is not Status.STORED:
        return Override.CONFIRM if page.sightings else Override.RETRY
    return Override.REQUESTED if page.fixed else None


def _hold(
    db: Database, settings: Settings, site: SiteRow, page: PageRow, now: float
) -> Hold | None:
    if site.paused:
        return Hold.PAUSED
    if not coordinator_report(db, settings.store, now).scheduling:
        return Hold.NO_DAEMON
    if site.next_allowed > max(page.due or now, now) + site.delay + _LATE_AFTER:
        return Hold.HOST_WAITS
    return Hold.LATE if page.due is not None and page.due < now - _LATE_AFTER else None


def _scheduler(db: Database, settings: Settings, now: float) -> tuple[Scheduler, float]:
    """The coordinator's scheduler and threshold, as it last saved them."""
    limits = limits_in_force(db, settings)
    # An outlook already holds its policy's verdict, so a reader need not load a user's own code.
    policy = limits.policy if limits.policy in POLICIES else "uniform"
    scheduler = _built(policy, limits.min_interval, limits.max_interval)
    budget = Budget(scheduler, limits.fetches_per_day, now, meta.get(db, "budget"))
    return scheduler, budget.threshold


def _reason_for(due: float, facts: Explanation, scheduler: Scheduler) -> Reason:
    """Pages are re-timed lazily, so the stored time may come from an earlier threshold."""
    wait, wait_now = due - facts.last_visit, facts.next_visit - facts.last_visit
    if abs(wait - wait_now) <= 0.01 * wait_now:
        return facts.reason
    if wait <= 1.01 * scheduler.min_interval:
        return Reason.MIN_INTERVAL
    if scheduler.stretch > 1:
        if wait > scheduler.max_interval:
            return Reason.OVER_BUDGET
    elif wait >= _NEAR_DEADLINE * scheduler.max_interval:
        return Reason.MAX_INTERVAL
    elif facts.reason is Reason.SPARE_BUDGET:
        return facts.reason
    return Reason.WORTH if facts.revisits else Reason.FIRST_REVISIT
