"""Spending a number of fetches a day where they buy the most freshness."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec import Struct

from .allowance import Allowance, Ledger
from .outlook import Outlooks
from .rhythm import DAY
from .scheduler import Scheduler

Sample = Sequence[tuple[bytes, float]]

_LEAST_REVISIT_SHARE = 0.25
# Where max_interval cannot be kept anyway, going round all pages takes only this much of the
# budget, so that front pages do not wait as long as archives.
_ROUND_SHARE = 0.6
# In windows: how long spending is remembered, to tell revisits from the rest.
_MEMORY = 1 / 8
B = dict(gain=0.5, integral=0.3, level=0.5, smooth=0.5)


class Forecast(Struct, frozen=True):
    staleness: float
    staleness_at_half: float
    staleness_at_double: float
    least_fetches_per_day: float
    """What visiting every page within max_interval takes."""
    most_fetches_per_day: float
    """What visiting every page at min_interval takes."""


class _State(Struct, frozen=True):
    ledger: Ledger
    threshold: float
    stretch: float
    correction: float
    revisit_rate: float
    other_rate: float


class Budget:
    """Limits requests, and steers the threshold so that revisits use what is left for them."""

    def __init__(
        self, scheduler: Scheduler, fetches_per_day: float, now: float, state: bytes | None = None
    ) -> None:
        self._scheduler = scheduler
        self._rate = fetches_per_day / DAY
        self._window = min(DAY, scheduler.max_interval)
        saved = _load(state)
        self._allowance = Allowance(self._rate, self._window, now, saved.ledger if saved else None)
        self.threshold = saved.threshold if saved else scheduler.min_interval / 10
        scheduler.stretch = saved.stretch if saved else 1.0
        self._correction = saved.correction if saved else 0.0
        self._revisit_rate = saved.revisit_rate if saved else 0.0
        self._other_rate = saved.other_rate if saved else 0.0
        self._counted = self._steered = 0.0
        self._level = B["level"]

    def available(self, now: float) -> int:
        """How many requests may be made now."""
        return self._allowance.available(now)

    def wait(self, now: float) -> float:
        """Seconds to let pass before asking again; zero if a request is available."""
        return self._allowance.wait(now)

    def spend(self, now: float, requests: int, revisits: int) -> None:
        """Count requests, of which so many were scheduled revisits. Negative numbers refund."""
        self._allowance.spend(now, requests)
        self._fade()
        each = 1 / (self._window * _MEMORY)
        self._revisit_rate = max(self._revisit_rate + revisits * each, 0.0)
        others = self._other_rate + (requests - revisits) * each
        self._other_rate = min(max(others, 0.0), self._rate)

    def steer(self, now: float, sample: Sample, population: int) -> None:
        """Set the threshold from a random sample of (outlook, weight) of `population` pages."""
        self._allowance.advance(now)
        self._fade()
        windows = (self._allowance.clock - self._steered) / self._window
        self._steered = self._allowance.clock
        if not sample:
            return
        level = self._allowance.tokens / self._allowance.capacity
        self._level += (level - self._level) * -math.expm1(-windows / B["smooth"])
        surplus = self._level - B["level"]
        left = max(self._rate - self._other_rate, self._rate * _LEAST_REVISIT_SHARE)
        target = left * math.exp(self._correction + B["gain"] * surplus)
        self._scheduler.stretch = self._stretch(self._rate, population)
        pages = Outlooks(sample)
        self.threshold = math.exp(self._log_threshold(pages, target / max(population, 1)))
        if (
            population / self._scheduler.max_interval
            < left
            < population / self._scheduler.min_interval
        ):
            self._correction = min(
                max(self._correction + B["integral"] * surplus * windows, -0.5), 0.5
            )

    def steer_every(self, population: int) -> float:
        """Seconds between calls of `steer`: a fraction of the time in which pages turn over."""
        turnover = max(population / self._rate, self._scheduler.min_interval * 4)
        return min(turnover / 8, self._window / 12)

    def discovery_gain(self, population: int) -> float:
        """The worth of fetching a new page of weight 1, comparable with `Scheduler.gain`.

        A missing page is wholly stale, so fetching it saves about one mean interval of staleness.
        It is worth nothing while revisits have less than their least share, so that any page that
        is due goes first.
        """
        if self._revisit_rate < self._other_rate * _LEAST_REVISIT_SHARE / (
            1 - _LEAST_REVISIT_SHARE
        ):
            return 0.0
        interval = min(max(population, 1) / self._rate, self._scheduler.max_interval)
        return max(interval, 2 * self.threshold)

    def forecast(self, sample: Sample, population: int) -> Forecast:
        """The weighted mean staleness to expect of this budget, of half and of twice as much."""
        scheduler = self._scheduler
        least, most = (
            population * DAY / each for each in (scheduler.max_interval, scheduler.min_interval)
        )
        if not sample:
            return Forecast(0.0, 0.0, 0.0, least, most)
        pages = Outlooks(sample)
        now, half, double = (
            self._staleness(pages, population, self._rate * k) for k in (1, 0.5, 2)
        )
        return Forecast(now, half, double, least, most)

    def dump(self) -> bytes:
        state = _State(
            self._allowance.ledger(),
            self.threshold,
            self._scheduler.stretch,
            self._correction,
            self._revisit_rate,
            self._other_rate,
        )
        return msgspec.msgpack.encode(state)

    def _fade(self) -> None:
        kept = math.exp((self._counted - self._allowance.clock) / (self._window * _MEMORY))
        self._counted = self._allowance.clock
        self._revisit_rate *= kept
        self._other_rate *= kept

    def _stretch(self, rate: float, population: int) -> float:
        needed = population / self._scheduler.max_interval / rate
        return needed / _ROUND_SHARE if needed > 1 else 1.0

    def _log_threshold(self, pages: Outlooks, rate_per_page: float) -> float:
        low, high = pages.log_worth_range()
        low, high = low - 1, high + 1
        for _ in range(13):
            middle = (low + high) / 2
            if np.mean(1 / self._scheduler.waits(pages, middle)) > rate_per_page:
                low = middle
            else:
                high = middle
        return high

    def _staleness(self, pages: Outlooks, population: int, rate: float) -> float:
        left = max(rate - self._other_rate, rate * _LEAST_REVISIT_SHARE) / max(population, 1)
        waits = self._scheduler.waits(pages, self._log_threshold(pages, left))
        waits *= max(np.mean(1 / waits) / left, 1)
        return float(np.average(pages.mean_divergences(waits), weights=pages.weights))


def _load(state: bytes | None) -> _State | None:
    try:
        return msgspec.msgpack.decode(state, type=_State) if state else None
    except msgspec.DecodeError:
        return None
