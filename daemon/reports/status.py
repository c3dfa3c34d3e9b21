"""The state of a store and its daemon as a whole. Its cost grows with sites, not with pages."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from math import ceil

from msgspec import Struct

from ...refresh.page.findings import Verdict
from ..config.settings import Settings
from ..config.shards import WHOLE, parse_shard, remembered_shard
from ..reading.times import rfc3339
from ..sinks.sync.standing import SinkStanding, sink_standings
from ..sinks.watches.alerts import WatchStanding, standings
from ..sinks.webhooks import SinkBacklog, backlog
from ..store import meta
from ..store.connection import Database
from ..store.content import cursors
from ..store.crawl import counters, runtime
from ..store.database import snapshot
from ..store.format_2 import reads_documents
from ..store.records import Why
from .budget import BudgetReport, Freshness, budget_report, freshness
from .coordinator import CoordinatorReport, CoordinatorState, coordinator_report, limits_in_force
from .obstacles import Obstacles, obstacles
from .patterns import PatternReport, worthless_patterns
from .signals import SignalReport, signal_reports
from .sites import Counts, SiteReport, SiteState, count_states, site_reports, span, total_counts
from .unreachable import unreachable_pages

_LISTED = 20
_SLOW_HOSTS_NAMED = 3
_LOW_DISK = 500_000_000


class Concern(StrEnum):
    STALLED = "stalled"
    BUDGET = "budget"  # too small for max_interval
    DELAY = "delay"  # a host's is too long for max_interval
    DELAYS = "delays"  # so are those of further hosts
    DISK = "disk"
    DOCUMENTS = "documents"  # off, because the store was upgraded
    DAEMON = "daemon"  # in the coordinator's own words


class Notice(Struct, frozen=True):
    kind: Concern
    message: str
    host: str | None = None
    amount: float | None = None  # fetches a day needed, seconds needed, hosts, or bytes free


class Disk(Struct, frozen=True):
    store_bytes: int
    free_bytes: int


class StatusReport(Struct, frozen=True):
    time: str
    store: str
    store_id: str
    cursor: int
    coordinator: CoordinatorReport
    warnings: list[Notice]
    totals: Counts
    budget: BudgetReport
    freshness: Freshness | None
    site_states: dict[SiteState, int]
    sites: list[SiteReport]  # all of a few; of many, the first that need attention
    webhooks: list[SinkBacklog]
    starved: Obstacles
    needs_javascript: Obstacles
    disk: Disk
    counters: dict[str, int]
    watches: list[WatchStanding]
    patterns: list[PatternReport]  # the worthless ones that hold back most
    signals: list[SignalReport]  # the first few that tell of changes
    unreachable: int  # pages of the copy that are failing, or whose site is down
    sinks: list[SinkStanding]
    shard: str | None  # the budget is then this shard's share


def status_report(db: Database, settings: Settings, now: float) -> StatusReport:
    webhooks = backlog(settings.store, settings) if settings.webhooks else []
    disk = _disk(settings.store)
    shard = parse_shard(remembered_shard(settings.store))
    with snapshot(db):
        coordinator = coordinator_report(db, settings.store, now)
        limits = limits_in_force(db, settings)
        totals = total_counts(db)
        budget = budget_report(db, limits, totals.revisited, coordinator, now)
        sites = site_reports(db, settings, now)
        notable = (s for s in sites if len(sites) <= _LISTED or s.needs_attention)
        return StatusReport(
            time=rfc3339(now),
            store=settings.store,
            store_id=meta.store_id(db),
            cursor=cursors.latest(db),
            coordinator=coordinator,
            warnings=[
                *_coordinator_notices(db, coordinator, now),
                *_interval_notices(budget, sites),
                *_disk_notices(disk),
                *_document_notices(db, settings),
            ],
            totals=totals,
            budget=budget,
            freshness=freshness(db, limits) if totals.revisited else None,
            site_states=count_states(sites),
            sites=list(notable)[:_LISTED],
            webhooks=webhooks,
            starved=obstacles(db, Why.SUPPRESSED),
            needs_javascript=obstacles(db, Verdict.NEEDS_JAVASCRIPT),
            disk=disk,
            counters=counters.read(db),
            unreachable=unreachable_pages(sites),
            watches=standings(db, settings.store, settings.watches, now),
            patterns=worthless_patterns(db, settings),
            signals=signal_reports(db, settings)[:_LISTED],
            sinks=sink_standings(db, settings.store, settings.sinks),
            shard=None if shard == WHOLE else str(shard),
        )


def _coordinator_notices(
    db: Database, coordinator: CoordinatorReport, now: float
) -> Iterator[Notice]:
    said = runtime.read(db)
    if said is None or coordinator.state is CoordinatorState.STOPPED:
        return
    if coordinator.state is CoordinatorState.STALLED:
        silence = now - said.time
        message = f"the coordinator holds the store, but has not reported for {span(silence)}"
        yield Notice(Concern.STALLED, message, amount=silence)
    yield from (Notice(Concern.DAEMON, warning) for warning in said.warnings)


def _document_notices(db: Database, settings: Settings) -> Iterator[Notice]:
    if settings.crawl.documents is None and not reads_documents(db, None):
        message = (
            "links to PDFs and office files are not followed, since this store was upgraded;"
            " set crawl.documents to true or false"
        )
        yield Notice(Concern.DOCUMENTS, message)


def _interval_notices(budget: BudgetReport, sites: list[SiteReport]) -> Iterator[Notice]:
    limit = f"max_interval ({span(budget.max_interval)}) cannot be kept"
    if budget.least_fetches_per_day > budget.fetches_per_day:
        needed = ceil(budget.least_fetches_per_day)
        message = (
            f"{limit}: that takes {needed:,} fetches a day, and the budget is "
            f"{budget.fetches_per_day:,.10g}. Raise refresh.fetches_per_day or refresh.max_interval"
        )
        yield Notice(Concern.BUDGET, message, amount=needed)
    slow = sorted((site for site in sites if site.too_slow), key=lambda site: -site.round_time)
    for site in slow[:_SLOW_HOSTS_NAMED]:
        message = (
            f"{limit} on {site.host}: at its delay of {span(site.delay)}, one visit to each of "
            f"its {site.counts.revisited:,} pages takes {span(site.round_time)}"
        )
        yield Notice(Concern.DELAY, message, site.host, site.round_time)
    if others := len(slow[_SLOW_HOSTS_NAMED:]):
        message = f"{limit} on {others:,} more of the hosts, because of their delay"
        yield Notice(Concern.DELAYS, message, amount=others)


def _disk_notices(disk: Disk) -> Iterator[Notice]:
    if disk.free_bytes < _LOW_DISK:
        message = f"only {disk.free_bytes / 1e6:.0f} MB are free on the store's disk"
        yield Notice(Concern.DISK, message, amount=disk.free_bytes)


def _disk(folder: str) -> Disk:
    used = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # the daemon's files come and go
                used += os.path.getsize(os.path.join(parent, name))
    return Disk(used, shutil.disk_usage(folder).free)
