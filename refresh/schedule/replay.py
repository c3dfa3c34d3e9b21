"""Replaying a trace through the scheduler and the budget, as the daemon drives them."""

import heapq
import math
import random
from collections import deque
from dataclasses import dataclass, field

from msgspec import Struct

from .budget import Budget, Forecast, Sample
from .rhythm import DAY
from .scheduler import Observation, Scheduler
from .trace import Trace, TracedPage, Version

_SAMPLE, _SWEEP = 1000, 5000
_FORECASTS = 16


class Outcome(Struct, frozen=True):
    visits: dict[str, list[float]]
    """The times at which each URL was fetched."""
    fetches: int
    fetches_per_day: float
    fetches_per_page_day: float
    staleness: float
    """The mean Jaccard distance between copy and live page, over pages and time."""
    forecast: Forecast
    """The mean of what the budget foresaw, as `status` would have shown it."""
    state_bytes: int
    """The most that the scheduler kept for any page."""


@dataclass
class _Page:
    id: int
    traced: TracedPage
    site: str
    visits: list[float] = field(default_factory=list)
    copy: Version | None = None
    history: bytes | None = None
    outlook: bytes = b""
    due: float = math.inf


def replay(trace: Trace, scheduler: Scheduler, fetches_per_day: float) -> Outcome:
    """The scheduler sees only what its visits saw.

    The pages of the trace's first day (or max_interval) are fetched as they become known, as by
    `refreshd crawl`: counted, but not held back. Later ones compete for the budget.
    """
    return _Replay(trace, scheduler, fetches_per_day).run()


class _Replay:
    def __init__(self, trace: Trace, scheduler: Scheduler, fetches_per_day: float) -> None:
        self._trace, self._scheduler = trace, scheduler
        self._budget = Budget(scheduler, fetches_per_day, trace.start)
        self._pages = [
            _Page(index, page, page.url.split("://")[-1].partition("/")[0])
            for index, page in enumerate(trace.pages)
        ]
        self._unknown = deque(self._pages)
        self._frontier: deque[_Page] = deque()
        self._stored: list[_Page] = []
        self._queue: list[tuple[float, int]] = []
        self._rhythms: dict[str, bytes | None] = {}
        self._random = random.Random(0)
        self._swept = 0
        self._forecasts: list[Forecast] = []
        self._state_bytes = 0

    def run(self) -> Outcome:
        trace, budget = self._trace, self._budget
        opening_ends = trace.start + min(DAY, self._scheduler.max_interval)
        now = next_steer = trace.start
        while now <= trace.end:
            while self._unknown and self._unknown[0].traced.times[0] <= now:
                if now < opening_ends:
                    self._visit(self._unknown.popleft(), now)
                else:
                    self._frontier.append(self._unknown.popleft())
            if now >= next_steer:
                self._steer(now)
                next_steer = now + budget.steer_every(len(self._stored))
            while budget.available(now) and (page := self._choose(now)):
                self._visit(page, now)
            work = now if self._frontier else self._queue[0][0] if self._queue else math.inf
            arrival = self._unknown[0].traced.times[0] if self._unknown else math.inf
            now = min(next_steer, arrival, max(work, now + budget.wait(now)))
        return self._outcome()

    def _choose(self, now: float) -> _Page | None:
        due = self._first_due(now)
        if self._frontier and (
            due is None
            or self._budget.discovery_gain(len(self._stored))
            >= self._scheduler.gain(due.outlook, now, 1.0)
        ):
            return self._frontier.popleft()
        return due

    def _first_due(self, now: float) -> _Page | None:
        while self._queue and self._queue[0][0] <= now:
            due, page_id = self._queue[0]
            page = self._pages[page_id]
            if due == page.due and self._next_visit(page) <= now:
                return page
            heapq.heappop(self._queue)
            if due == page.due:
                self._retime(page)
        return None

    def _visit(self, page: _Page, now: float) -> None:
        live, copy = page.traced.version_at(now), page.copy
        changed = copy is None or live.digest != copy.digest
        observation = Observation(now, page.traced.signature(live) if changed else None)
        rhythm = self._rhythms.get(page.site)
        fit = self._scheduler.observe(page.history, observation, rhythm)
        self._rhythms[page.site] = self._scheduler.learn_rhythm(rhythm, fit)
        self._budget.spend(now, 1, int(copy is not None))
        if copy is None:
            self._stored.append(page)
        page.copy, page.history, page.outlook = live, fit.history, fit.outlook
        page.visits.append(now)
        self._state_bytes = max(self._state_bytes, len(fit.history) + len(fit.outlook))
        self._retime(page)

    def _steer(self, now: float) -> None:
        stored, before = self._stored, (self._budget.threshold, self._scheduler.stretch)
        chosen = stored if len(stored) <= _SAMPLE else self._random.sample(stored, _SAMPLE)
        sample: Sample = [(page.outlook, 1.0) for page in chosen]
        self._budget.steer(now, sample, len(stored))
        start, end = self._trace.start, self._trace.end
        if now >= start + (end - start) * (len(self._forecasts) + 0.5) / _FORECASTS:
            self._forecasts.append(self._budget.forecast(sample, len(stored)))
        if len(stored) > _SWEEP or before != (self._budget.threshold, self._scheduler.stretch):
            for _ in range(min(len(stored), _SWEEP)):
                self._swept = (self._swept + 1) % len(stored)
                self._retime(stored[self._swept])
        if len(self._queue) > 4 * len(stored):
            self._queue = sorted((page.due, page.id) for page in stored)

    def _next_visit(self, page: _Page) -> float:
        return self._scheduler.next_visit(page.outlook, self._budget.threshold, 1.0, page.id)

    def _retime(self, page: _Page) -> None:
        due = self._next_visit(page)
        if due != page.due:
            page.due = due
            heapq.heappush(self._queue, (due, page.id))

    def _outcome(self) -> Outcome:
        trace = self._trace
        fetches = sum(len(page.visits) for page in self._pages)
        stale = sum(page.traced.stale_seconds(page.visits, trace.end) for page in self._pages)
        forecasts = self._forecasts or [self._budget.forecast([], len(self._stored))]
        means = (
            sum(getattr(each, name) for each in forecasts) / len(forecasts)
            for name in Forecast.__struct_fields__
        )
        return Outcome(
            visits={page.traced.url: page.visits for page in self._pages},
            fetches=fetches,
            fetches_per_day=fetches * DAY / (trace.end - trace.start),
            fetches_per_page_day=fetches * DAY / trace.page_seconds,
            staleness=stale / trace.page_seconds,
            forecast=Forecast(*means),
            state_bytes=self._state_bytes,
        )
