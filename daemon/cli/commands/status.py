"""`refreshd status`: totals, budget, freshness, and the health of hosts and workers."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import click

from ....refresh.urls.display import display_host, display_url
from ...reports.coordinator import CoordinatorState
from ...reports.sites import span
from ...reports.status import StatusReport, status_report
from ...sinks.watches.alerts import standing_lines
from ...store.database import reading
from ..invocation import Invocation, common_options
from ..sections import say_sections
from ..terminal import say, say_json

_WORKERS_LISTED = 12


@click.command("status")
@common_options
def command(invocation: Invocation) -> None:
    """Totals, budget, estimated staleness, and the health of hosts and workers."""
    with reading(invocation.settings.store) as db:
        now = time.time()
        report = status_report(db, invocation.settings, now)
    if invocation.json:
        say_json(report)
        return
    sections = {
        "Store": _store(report),
        "Daemon": _coordinator(report, now),
        "Pages": _totals(report),
        "Budget": _budget(report),
        "Staleness": _staleness(report),
        "Workers": _workers(report),
        "Hosts": _hosts(report),
        "Signals": _signals(report),
        "Webhooks": _webhooks(report),
        "Sinks": (f"{sink.url}: {sink.summary}" for sink in report.sinks),
        "Watches": (line for watch in report.watches for line in standing_lines(watch)),
        "Suppressed": _suppressed(report),
        "JavaScript": _scripted(report),
    }
    say_sections(sections)
    for notice in report.warnings:
        say(f"\nWarning: {display_host(notice.message)}")


def _store(report: StatusReport) -> Iterator[str]:
    used, free = _size(report.disk.store_bytes), _size(report.disk.free_bytes)
    yield f"{report.store}: {used}, with {free} free; changes up to cursor {report.cursor}"
    if report.shard:
        yield f"shard {report.shard}: the pages, hosts and budget below are its share"


def _coordinator(report: StatusReport, now: float) -> Iterator[str]:
    def since(time: str) -> str:
        return span(max(now - datetime.fromisoformat(time).timestamp(), 0))

    said = report.coordinator
    if said.state is CoordinatorState.STOPPED:
        yield "not running" + (f"; last active {since(said.heard_at)} ago" if said.heard_at else "")
        return
    what = said.state if said.daemon else f"none, but a one-shot command is {said.state}"
    age = f", started {since(said.started_at)} ago" if said.started_at else ""
    yield f"{what} (process {said.pid or 'unknown'}{age})"


def _totals(report: StatusReport) -> Iterator[str]:
    totals = report.totals
    failing = f" ({totals.failing:,} failing, their copies kept)" if totals.failing else ""
    names = ("queued", "failed", "skipped", "gone", "removed")
    others = "".join(f", {getattr(totals, n):,} {n}" for n in names if getattr(totals, n))
    yield f"{totals.pages:,} stored{failing}{others}"
    if totals.feeds or totals.sitemaps:
        yield f"feeds: {totals.feeds:,}, sitemaps: {totals.sitemaps:,}"
    for prefix, label in (("visits.", "visits"), ("refused.", "links refused")):
        counts = [item for item in Counter(report.counters).most_common() if item[1]]
        if named := [f"{n:,} {k.removeprefix(prefix)}" for k, n in counts if k.startswith(prefix)]:
            yield f"{label}: {', '.join(named)}"


def _budget(report: StatusReport) -> Iterator[str]:
    budget = report.budget
    allowed = budget.fetches_per_day
    yield (
        f"{budget.spent_last_day:,} of {allowed:,.10g} requests spent in the last 24 hours "
        f"({budget.spent_last_day / allowed:.0%})"
    )
    if (pace := budget.pace_per_day) is not None:
        burst = ", which the budget allows only for a while" if pace > 1.1 * allowed else ""
        yield f"now at a pace of {pace:,.0f} a day ({pace / allowed:.0%}){burst}"
    intervals = f"{span(budget.min_interval)} to {span(budget.max_interval)}"
    yield f"policy {budget.policy}, with intervals from {intervals}"


def _staleness(report: StatusReport) -> Iterator[str]:
    if report.unreachable:
        share = report.unreachable / report.totals.pages
        yield (
            f"unknown for {report.unreachable:,} of {report.totals.pages:,} pages ({share:.0%}), "
            "which cannot be reached; the estimate leaves that out"
        )
    if fresh := report.freshness:
        yield (
            f"{fresh.staleness:.2%} estimated; half the budget would give "
            f"{fresh.staleness_at_half:.2%}, twice the budget {fresh.staleness_at_double:.2%}"
        )
        budget = report.budget
        if 0.5 < (share := budget.least_fetches_per_day / budget.fetches_per_day) <= 1:
            yield (
                f"keeping max_interval takes {share:.0%} of the budget, and half the budget would "
                "give it up; a longer max_interval may be fresher"
            )
        if 2 * budget.fetches_per_day > budget.most_fetches_per_day:
            yield "twice the budget could not all be used within min_interval"
    else:
        yield "no estimate yet under these settings"


def _workers(report: StatusReport) -> Iterator[str]:
    said = report.coordinator
    if said.state is CoordinatorState.STOPPED:
        return
    rate = report.budget.requests_per_minute
    making = "" if rate is None else f"; requests a minute: {rate:,.{1 if rate < 10 else 0}f}"
    yield f"{len(said.workers)} alive, {said.workers_lost} lost since the start{making}"
    for worker in said.workers[:_WORKERS_LISTED]:
        yield (
            f"rank {worker.rank} on {worker.machine}: hosts {worker.sites:,}, "
            f"tasks in flight {worker.tasks:,}, done {worker.results:,}"
        )
    if hidden := len(said.workers[_WORKERS_LISTED:]):
        yield f"and {hidden} more; --json lists them all"


def _hosts(report: StatusReport) -> Iterator[str]:
    states = [f"{count:,} {state}" for state, count in report.site_states.items() if count]
    yield ", ".join(states) or "none; add one with `refreshd add URL`"
    width = max((len(display_host(site.host)) for site in report.sites), default=0)
    for site in report.sites:
        why = site.reason or ("its delay is too long for max_interval" if site.too_slow else "")
        stored = f"{site.counts.pages:>7,} stored"
        yield f"{display_host(site.host):<{width}}  {site.state:<8} {stored}  {why}".rstrip()
        yield from (f"  {e.summary}" for e in site.held_back if e.summary != site.reason)
    if any(site.held_back for site in report.sites):
        yield "`refreshd accept HOST` takes what is held back as true"
    if report.sites and len(report.sites) < sum(report.site_states.values()):
        yield "the dashboard lists every host: `refreshd serve`"


def _signals(report: StatusReport) -> Iterator[str]:
    for signal in report.signals:
        yield display_url(signal.url)
        yield f"  {signal.summary}"


def _webhooks(report: StatusReport) -> Iterator[str]:
    for hook in report.webhooks:
        behind = f"{hook.behind:,} events behind" if hook.behind else "up to date"
        error = f"; last error: {hook.last_error}" if hook.last_error else ""
        yield f"{hook.url}: {behind}{error}"


def _suppressed(report: StatusReport) -> Iterator[str]:
    if report.starved.urls:
        yield f"URLs skipped because their pattern yields no new text: {report.starved.urls:,}"
    for each in report.patterns:
        yield f"{each.skipped:,} like {display_url(each.pattern)}: {each.summary}"
    explained = {each.host for each in report.patterns}
    for site in report.starved.worst:
        if site.host not in explained:
            yield f"{site.urls:,} like {', '.join(map(display_url, site.patterns))}"
    if report.patterns:
        yield "always_fetch in [[sites]] overrules a pattern"


def _scripted(report: StatusReport) -> Iterator[str]:
    if report.needs_javascript.urls:
        yield f"pages that need JavaScript and were not rendered: {report.needs_javascript.urls:,}"
    for site in report.needs_javascript.worst:
        yield f"{site.urls:,} on {display_host(site.host)}, such as {display_url(site.example)}"


def _size(count: int) -> str:
    unit, factor = ("GB", 1e9) if count >= 1e9 else ("MB", 1e6)
    return f"{count / factor:,.1f} {unit}"
