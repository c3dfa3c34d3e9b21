"""The status report for Prometheus. No series is per host, so their number stays small."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from flask import Blueprint, Response
from msgspec.structs import asdict
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ..reports.coordinator import CoordinatorState
from ..reports.status import Concern, StatusReport
from ..store.crawl.visits import VisitOutcome
from .reader import reader

metrics = Blueprint("metrics", __name__)

Family = type[GaugeMetricFamily] | type[CounterMetricFamily]


@metrics.get("/metrics")
def expose() -> Response:
    body = generate_latest(_Report(reader().status()))
    return Response(body, content_type="text/plain; version=0.0.4; charset=utf-8")


class _Report(Collector):
    def __init__(self, report: StatusReport) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        for part in (_health, _copy, _spending):
            yield from part(self._report)


def _health(report: StatusReport) -> Iterator[Metric]:
    said = report.coordinator
    yield _gauge("daemon_up", "Whether a daemon runs and reports.", said.scheduling)
    if said.heard_at:
        heard = datetime.fromisoformat(said.heard_at).timestamp()
        yield _gauge("last_report_timestamp_seconds", "When a coordinator last reported.", heard)
    yield _gauge("workers", "Workers alive.", len(said.workers))
    tasks = sum(worker.tasks for worker in said.workers)
    yield _gauge("tasks_in_hand", "Tasks that workers hold.", tasks)
    if said.state is not CoordinatorState.STOPPED:
        yield _counter("workers_lost", "Workers lost since the start.", said.workers_lost)
    kinds = [notice.kind for notice in report.warnings]
    warnings = {kind.value: kinds.count(kind) for kind in Concern}
    yield _by("kind", GaugeMetricFamily, "warnings", "Warnings in force.", warnings)
    states = {state.value: count for state, count in report.site_states.items()}
    yield _by("state", GaugeMetricFamily, "sites", "Sites, by state.", states)
    yield _gauge("store_bytes", "Size of the store.", report.disk.store_bytes)
    yield _gauge("disk_free_bytes", "Free space on the store's disk.", report.disk.free_bytes)
    # By position in the settings, since a receiver's URL may be a secret.
    behind = {str(number): hook.behind for number, hook in enumerate(report.webhooks, 1)}
    yield _by("webhook", GaugeMetricFamily, "webhook_backlog", "Events not yet sent.", behind)
    sinks = {str(number): sink for number, sink in enumerate(report.sinks, 1)}
    unwritten = {number: sink.pages_behind for number, sink in sinks.items()}
    yield _by("sink", GaugeMetricFamily, "sink_backlog_pages", "Pages not yet written.", unwritten)
    up = {number: int(sink.last_error is None) for number, sink in sinks.items()}
    yield _by("sink", GaugeMetricFamily, "sink_up", "Whether its last write went well.", up)
    failing = {w.name: sum(bool(each.last_error) for each in w.channels) for w in report.watches}
    meaning = "Channels whose last message failed."
    yield _by("watch", GaugeMetricFamily, "watch_failing_channels", meaning, failing)


def _copy(report: StatusReport) -> Iterator[Metric]:
    totals = asdict(report.totals)
    yield _gauge("pages", "Pages in the current copy.", report.totals.pages)
    listings = {"feed": totals.pop("feeds"), "sitemap": totals.pop("sitemaps")}
    totals["stored"] = totals.pop("pages") - totals["failing"]
    yield _by("status", GaugeMetricFamily, "urls", "Known URLs of pages, by status.", totals)
    yield _by("role", GaugeMetricFamily, "listings", "Feeds and sitemaps followed.", listings)
    yield _gauge("starved_urls", "URLs of suppressed patterns.", report.starved.urls)
    scripted = report.needs_javascript.urls
    yield _gauge("javascript_urls", "Pages that need JavaScript.", scripted)
    yield _counter("events", "Events in the change feed: its latest cursor.", report.cursor)
    if fresh := report.freshness:
        by_budget = {
            "current": fresh.staleness,
            "half": fresh.staleness_at_half,
            "double": fresh.staleness_at_double,
        }
        yield _by("budget", GaugeMetricFamily, "staleness_ratio", "Estimated staleness.", by_budget)


def _spending(report: StatusReport) -> Iterator[Metric]:
    budget, counters = report.budget, report.counters
    yield _gauge("budget_requests", "Requests allowed a day.", budget.fetches_per_day)
    yield _gauge("budget_spent_requests", "Requests in the last day.", budget.spent_last_day)
    needed = budget.least_fetches_per_day
    yield _gauge("budget_needed_requests", "Requests a day that max_interval takes.", needed)
    yield _counter("requests", "Requests made.", counters.get("requests", 0))
    yield _counter("fetched_bytes", "Decoded bytes fetched.", counters.get("bytes.fetched", 0))
    yield _counter("farm_bytes", "Bytes sent to the coordinator.", counters.get("bytes.farm", 0))
    visits = {each.label: counters.get(f"visits.{each.label}", 0) for each in VisitOutcome}
    yield _by("outcome", CounterMetricFamily, "visits", "Visits, by outcome.", visits)
    refused = {
        name.removeprefix("refused."): count
        for name, count in counters.items()
        if name.startswith("refused.")
    }
    yield _by("cause", CounterMetricFamily, "links_refused", "Links not admitted.", refused)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"refreshd_{name}", meaning, value=float(value))


def _counter(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"refreshd_{name}", meaning, value=value)


def _by(label: str, kind: Family, name: str, meaning: str, values: Mapping[str, float]) -> Metric:
    family = kind(f"refreshd_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
