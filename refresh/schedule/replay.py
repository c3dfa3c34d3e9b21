"""Replaying a trace through the scheduler and the budget, as the daemon drives them."""

import heapq
import math
import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec import Struct

from .budget import FALL, NEAR_DEADLINE, RISE, SAMPLE, Budget, Forecast, Sample
from .rhythm import DAY
from .scheduler import Observation, Scheduler
from .trace import Trace, TracedPage, TraceVersion

# As in the daemon: the pages that steering looks at, how far the threshold falls or rises before
# every page is timed again, and how near max_interval a page goes before all others.
_FORECASTS = 16
# Later days pay for a first crawl that overspends, as far as max_interval lets them.
_NOTABLE_EXCESS, _ROUND_MARGIN = 0.02, 1.2


class ReplayResult(Struct, frozen=True):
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
    copy: TraceVersion | None = None
    history: bytes | None = None
    outlook: bytes = b""
    due: float = math.inf


def replay(
    trace: Trace,
    scheduler: Scheduler,
    fetches_per_day: float,
    crawl_first: bool = True,
    progress: Callable[[float], object] = lambda share: None,
) -> ReplayResult:
    """The scheduler sees only what its visits saw.

    With `crawl_first`, the pages of the trace's first day (or max_interval) are fetched as they
    become known, as by `refreshd crawl`: counted, but not held back. Other new pages compete for
    the budget. `progress` is told the share of the trace that is done.
    """
    opening = min(DAY, scheduler.max_interval) if crawl_first else 0.0
    going_round = _ROUND_MARGIN * len(trace.pages) * DAY / scheduler.max_interval
    allowed = min(
        max(_after_opening(trace, fetches_per_day, opening), going_round), fetches_per_day
    )
    return _Replay(trace, scheduler, allowed, trace.start + opening).run(progress)


def _after_opening(trace: Trace, fetches_per_day: float, opening: float) -> float:
    """The daily budget, less what a first crawl would notably overspend of the whole trace's."""
    crawled = sum(page.times[0] < trace.start + opening for page in trace.pages)
    whole, rest = ((trace.end - trace.start - skipped) / DAY for skipped in (0, opening))
    if rest <= 0 or crawled / fetches_per_day + rest <= whole * (1 + _NOTABLE_EXCESS):
        return fetches_per_day
    return max((fetches_per_day * whole - crawled) / rest, fetches_per_day / 4)


class _Replay:
    def __init__(
        self, trace: Trace, scheduler: Scheduler, fetches_per_day: float, opening_ends: float
    ) -> None:
        self._trace, self._scheduler, self._opening_ends = trace, scheduler, opening_ends
        self._budget = Budget(scheduler, fetches_per_day, trace.start)
        self._seconds_a_fetch = DAY / fetches_per_day
        self._pages = [
            _Page(index, page, page.url.split("://")[-1].partition("/")[0])
            for index, page in enumerate(trace.pages)
        ]
        self._unknown = deque(self._pages)
        self._frontier: deque[_Page] = deque()
        self._stored: list[_Page] = []
        self._queue: list[tuple[float, int]] = []
        self._rhythms: dict[str, bytes | None] = {}
        self._swept = (math.inf, 1.0)
        self._bids: list[tuple[float, float, int]] = []
        self._bids_expire = 0.0
        self._forecasts: list[Forecast] = []
        self._state_bytes = 0

    def run(self, progress: Callable[[float], object]) -> ReplayResult:
        trace, budget = self._trace, self._budget
        now = next_steer = trace.start
        while now <= trace.end:
            while self._unknown and self._unknown[0].traced.times[0] <= now:
                if now < self._opening_ends:
                    self._visit(self._unknown.popleft(), now)
                else:
                    self._frontier.append(self._unknown.popleft())
            if now >= next_steer:
                self._steer(now)
                progress((now - trace.start) / (trace.end - trace.start))
                next_steer = now + budget.steer_every(len(self._stored))
            while budget.available(now) and (page := self._choose(now)):
                self._visit(page, now)
            due = self._queue[0][0] if self._queue else math.inf
            work = now if self._frontier or self._bids else due
            arrival = self._unknown[0].traced.times[0] if self._unknown else math.inf
            now = min(next_steer, arrival, max(work, now + budget.wait(now)))
        return self._outcome()

    def _choose(self, now: float) -> _Page | None:
        """The new or due page with the highest gain."""
        due = []
        while self._queue and self._queue[0][0] <= now:
            due.append(self._pages[heapq.heappop(self._queue)[1]])
        if len(due) == 1 and not (self._bids or self._frontier):
            self._bids.append((0.0, now, due[0].id))  # it has no rival
        else:
            self._gather_bids(due, now)
        while self._bids:
            gain, _, page_id = self._bids[0]
            page = self._pages[page_id]
            if self._frontier and self._budget.discovery_gain(len(self._stored)) >= -gain:
                break
            heapq.heappop(self._bids)
            if self._next_visit(page) <= now:
                return page
            self._retime(page)
        return self._frontier.popleft() if self._frontier else None

    def _gather_bids(self, due: list[_Page], now: float) -> None:
        if now >= self._bids_expire:
            # A page gains worth as it waits. A long queue moves slowly, and is sorted less often.
            self._bids = sorted(self._bid(self._pages[bid[2]], now) for bid in self._bids)
            self._bids_expire = now + len(self._bids) / 4 * self._seconds_a_fetch
        for page in due:
            heapq.heappush(self._bids, self._bid(page, now))

    def _bid(self, page: _Page, now: float) -> tuple[float, float, int]:
        scheduler, last = self._scheduler, page.visits[-1]
        if scheduler.stretch <= 1 and now - last > NEAR_DEADLINE * scheduler.max_interval:
            return -math.inf, last, page.id
        # Lateness counts too, so that no page starves.
        least = self._budget.threshold * (now - last) / max(page.due - last, scheduler.min_interval)
        return -max(scheduler.gain(page.outlook, now, 1.0), least), last, page.id

    def _visit(self, page: _Page, now: float) -> None:
        live, copy = page.traced.version_at(now), page.copy
        changed = copy is None or live.digest != copy.digest
        # A trace has no dates of publication, but a page that appears in mid-trace is new.
        born = page.traced.times[0]
        published = born if born >= self._opening_ends and born > self._trace.start else None
        signature = page.traced.signature(live) if changed else None
        observation = Observation(now, signature, published=published)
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
        stored = self._stored
        chosen = stored if len(stored) <= SAMPLE else random.Random(0).sample(stored, SAMPLE)
        sample: Sample = [(page.outlook, 1.0) for page in chosen]
        self._budget.steer(now, sample, len(stored))
        start, end = self._trace.start, self._trace.end
        if now >= start + (end - start) * (len(self._forecasts) + 0.5) / _FORECASTS:
            self._forecasts.append(self._budget.forecast(sample, len(stored)))
        basis = (self._budget.threshold, self._scheduler.stretch)
        if not all(FALL < new / old < RISE for new, old in zip(basis, self._swept, strict=True)):
            self._swept, self._queue, self._bids = basis, [], []
            for page in stored:
                self._retime(page)

    def _next_visit(self, page: _Page) -> float:
        return self._scheduler.next_visit(page.outlook, self._budget.threshold, 1.0, page.id)

    def _retime(self, page: _Page) -> None:
        page.due = self._next_visit(page)
        heapq.heappush(self._queue, (page.due, page.id))

    def _outcome(self) -> ReplayResult:
        trace = self._trace
        fetches = sum(len(page.visits) for page in self._pages)
        stale = sum(page.traced.stale_seconds(page.visits, trace.end) for page in self._pages)
        forecasts = self._forecasts or [self._budget.forecast([], len(self._stored))]
        means = (
            sum(getattr(each, name) for each in forecasts) / len(forecasts)
            for name in Forecast.__struct_fields__
        )
        return ReplayResult(
            visits={page.traced.url: page.visits for page in self._pages},
            fetches=fetches,
            fetches_per_day=fetches * DAY / (trace.end - trace.start),
            fetches_per_page_day=fetches * DAY / trace.page_seconds,
            staleness=stale / trace.page_seconds,
            forecast=Forecast(*means),
            state_bytes=self._state_bytes,
        )
