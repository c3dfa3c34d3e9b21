"""What was spent against what is allowed, and how fresh that keeps the copy."""

from msgspec import Struct

from ..config.settings import DAY, RefreshSettings
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import runtime
from ..store.queries import health
from .coordinator import CoordinatorReport, CoordinatorState, limits_of

_LATELY, _HOUR = 300, 3600
# Seconds a bar and the number of bars, from the shortest view to the longest.
_VIEWS = ((60, 15), (60, 60), (600, 36), (1800, 48))


class BudgetReport(Struct, frozen=True):
    policy: str
    min_interval: float
    max_interval: float
    fetches_per_day: float
    spent_last_day: int
    pace_per_day: float | None  # over the running daemon's last hour
    requests_per_minute: float | None  # over the last five minutes of whatever runs
    least_fetches_per_day: float  # what max_interval needs
    most_fetches_per_day: float  # what min_interval allows


class Freshness(Struct, frozen=True):
    """The expected mean divergence of the copy from the live pages, from 0 to 1."""

    staleness: float
    staleness_at_half: float
    staleness_at_double: float


class Activity(Struct, frozen=True):
    start: str
    seconds: int
    requests: int
    changes: int


def budget_report(
    db: Database,
    limits: RefreshSettings,
    revisited: int,
    coordinator: CoordinatorReport,
    now: float,
) -> BudgetReport:
    pace = throughput = None
    if coordinator.state is CoordinatorState.RUNNING and (said := runtime.read(db)):
        throughput = round(_rate(db, said, _LATELY, now) * 60, 2)
        pace = round(_rate(db, said, _HOUR, now) * DAY) if said.daemon else None
    return BudgetReport(
        limits.policy,
        limits.min_interval,
        limits.max_interval,
        limits.fetches_per_day,
        health.requests(db, now - DAY + 60, now),
        pace,
        throughput,
        revisited * DAY / limits.max_interval,
        revisited * DAY / limits.min_interval,
    )


def freshness(db: Database, limits: RefreshSettings) -> Freshness | None:
    """The coordinator's forecast, unless it was made under other limits."""
    said = runtime.read(db)
    if said is None or said.forecast is None or limits_of(said, limits) != limits:
        return None
    forecast = said.forecast
    return Freshness(forecast.staleness, forecast.staleness_at_half, forecast.staleness_at_double)


def activity(db: Database, now: float) -> list[Activity]:
    """Requests and changes up to now, in the shortest view that holds the last day's work."""
    minutes = health.activity(db, now - DAY, now)
    reach = now - minutes[0][0] if minutes else 0
    step, bars = next((view for view in _VIEWS if view[0] * (view[1] - 1) >= reach), _VIEWS[-1])
    first = int(now // step) - bars + 1
    sums = [[0, 0] for _ in range(bars)]
    for start, requests, changes in minutes:
        if (bar := start // step - first) >= 0:
            sums[bar][0] += requests
            sums[bar][1] += changes
    return [Activity(rfc3339((first + bar) * step), step, *sums[bar]) for bar in range(bars)]


def _rate(db: Database, said: runtime.Runtime, window: float, now: float) -> float:
    """Requests a second over the window, or over as much of it as this run has lasted."""
    since = (now - window) // 60 * 60
    if said.started_at > since:
        # Activity is kept by the minute, and the first may hold an earlier run's requests.
        return said.requests / max(said.time - said.started_at, 1)
    return health.requests(db, since, now) / (now - since)
