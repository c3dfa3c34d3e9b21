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

_LEAST_REVISIT_SHARE, _LEAST_DISCOVERY_SHARE = 0.25, 0.03
# Where max_interval cannot be kept anyway, going round all pages takes only this much of the
# budget, so that front pages do not wait as long as archives.
_ROUND_SHARE = 0.6
# A budget that would let every page be visited at min_interval cannot be used up. Quiet pages then
# wait up to so many min_intervals, and pages worth this share of the best do not wait at all.
_AMPLE, _AMPLE_INTERVALS, _AMPLE_WORTH = 1.05, 8, 0.5
# In horizons: how long spending is remembered, to tell revisits from the rest.
_MEMORY = 1 / 4
# What is put by for busy hours: a share of all that was earned, up to a share of one window's.
_THRIFT, _RESERVE = 0.03, 0.25
# The feedback: how hard a surplus pushes at once, how fast it shifts the lasting correction, the
# horizons over which it is smoothed, and the logarithm of the largest correction.
_GAIN, _INTEGRAL_GAIN, _SMOOTHING, _MOST_CORRECTION = 1.5, 0.3, 0.25, 0.7
_EAGERNESS, _EAGER_TURNOVERS = 0.4, 4
# Where the sites cannot take the budget, the share of what they can that is planned for: with more,
# a queue builds up and evens out the intervals.
_USABLE = 0.8
_LONG_TURNOVER = 3  # windows

# For those who keep due times: the daemon and a replay. How many pages steering looks at; how far
# the threshold moves before every page is timed again (a rise needs no sweep, but for the times
# that users are shown); and the share of max_interval after which a page goes before all others.
SAMPLE = 1000
FALL, RISE = 0.9, 1.5
NEAR_DEADLINE = 0.85


class Forecast(Struct, frozen=True):
    staleness: float
    staleness_at_half: float
    staleness_at_double: float
    least_fetches_per_day: float
    """What visiting every page within max_interval takes."""
    most_fetches_per_day: float
    """What visiting every page at min_interval takes."""


class _Steering(Struct):
    threshold: float
    stretch: float = 1.0
    population: int = 0
    running: float = 0.0
    """Seconds for which the budget has been steered, over all runs."""
    balance: float = 0.0
    """Requests earned and not spent."""
    surplus: float = 0.0
    """The balance above the reserve, smoothed, as a share of one horizon's requests."""
    correction: float = 0.0
    """The logarithm of how many more visits the outlooks promise than really happen."""
    queueing: float = 0.0
    """Seconds for which revisits have been waiting for the allowance."""
    revisit_rate: float = 0.0
    other_rate: float = 0.0


class _State(Struct, frozen=True):
    ledger: Ledger
    steering: _Steering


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
        self._state = saved.steering if saved else _Steering(scheduler.min_interval / 10)
        scheduler.stretch = self._state.stretch
        self._counted = self._steered = 0.0
        self._only_revisits = False  # since the last steer

    @property
    def threshold(self) -> float:
        """What a visit must be worth."""
        return self._state.threshold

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
        state, each = self._state, 1 / (self._horizon(self._state.population) * _MEMORY)
        state.balance -= requests
        self._only_revisits &= requests <= revisits
        state.revisit_rate = max(state.revisit_rate + revisits * each, 0.0)
        others = state.other_rate + (requests - revisits) * each
        state.other_rate = min(max(others, 0.0), self._rate)

    def steer(self, now: float, sample: Sample, population: int, reach: float = math.inf) -> None:
        """Set the threshold from a random sample of (outlook, weight) of `population` pages.

        The outlooks say which threshold gives which rate of visits. Feedback mends their error.
        `reach` is how many requests a second the sites can take between them.
        """
        self._allowance.advance(now)
        self._fade()
        state = self._state
        elapsed, self._steered = self._allowance.clock - self._steered, self._allowance.clock
        state.population = population = max(population, len(sample))
        if not sample:
            state.balance = 0.0
            return
        self._settle(now, elapsed)
        rate = self._rate
        if reach < rate:
            rate = reach * _USABLE
            # What is unspent cannot be spent. Asking for more would only make every page due.
            state.balance, state.surplus = min(state.balance, 0.0), min(state.surplus, 0.0)
            state.correction = min(state.correction, 0.0)
        push = math.exp(state.correction + _GAIN * state.surplus + self._eagerness())
        pages = Outlooks(sample)
        log_threshold, state.stretch = self._plan(pages, population, rate, push)
        if (ceiling := self._log_ceiling(pages, population, now)) < log_threshold:
            log_threshold, state.queueing = ceiling, 0.0
        state.threshold, self._scheduler.stretch = math.exp(log_threshold), state.stretch

    def steer_every(self, population: int) -> float:
        """Seconds between calls of `steer`."""
        return min(self._horizon(population) / 8, self._window / 12)

    def discovery_gain(self, population: int) -> float:
        """The worth of fetching a new page of weight 1, comparable with `Scheduler.gain`.

        A missing page is wholly stale, so fetching it saves about one mean interval of staleness.
        It is worth nothing while revisits have less than their least share, so that any page that
        is due goes first, and is beyond price while revisits leave it next to nothing.
        """
        revisits, others = self._state.revisit_rate, self._state.other_rate
        if revisits < (revisits + others) * _LEAST_REVISIT_SHARE:
            return 0.0
        if others < revisits * _LEAST_DISCOVERY_SHARE:
            return math.inf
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
        return msgspec.msgpack.encode(_State(self._allowance.ledger(), self._state))

    def _horizon(self, population: int) -> float:
        """The seconds over which spending is evened out.

        It grows to a whole window, so that a daily rhythm is not taken for an error. It is never
        under the time in which the pages turn over: a new threshold moves every page's due time
        at once, so that quicker feedback would overshoot.
        """
        settled = min(self._window, self._state.running / 4)
        return max(population / self._rate, settled, self._scheduler.min_interval * 2)

    def _fade(self) -> None:
        state, memory = self._state, self._horizon(self._state.population) * _MEMORY
        kept = math.exp((self._counted - self._allowance.clock) / memory)
        self._counted = self._allowance.clock
        state.revisit_rate *= kept
        state.other_rate *= kept

    def _settle(self, now: float, elapsed: float) -> None:
        """Compare what was earned with what was spent since the last steer."""
        state, allowance = self._state, self._allowance
        state.running += elapsed
        horizon = self._horizon(state.population)
        share, horizons = self._rate * horizon, min(elapsed / horizon, 1.0)
        balance = max(state.balance + self._rate * elapsed, -min(allowance.burst, share))
        state.balance = min(balance, allowance.capacity, share)
        # Only over days is there a rhythm, for which visits must be able to go on time.
        daily = min(horizon / DAY, 1.0)
        reserve = daily * self._rate * min(state.running * _THRIFT, self._window * _RESERVE)
        surplus = (state.balance - reserve) / share
        state.surplus += (surplus - state.surplus) * min(elapsed / (horizon * _SMOOTHING), 1.0)
        if self._only_revisits and surplus > 0:
            # The frontier has run dry, and what it took is free at once.
            state.other_rate /= 4
        self._only_revisits = True
        error = _INTEGRAL_GAIN * surplus * horizons + (balance - state.balance) / share
        queueing = allowance.tokens < 1 and state.other_rate < self._rate / 2
        state.queueing = state.queueing + elapsed if queueing else 0.0
        if state.queueing > self._window / 2:
            # This is no rush hour: too much is due, and the balance cannot show how much.
            error -= _INTEGRAL_GAIN * horizons * daily
        if self._is_ample(self._rate, state.population):
            state.balance = state.surplus = state.correction = 0.0
        elif error < 0 or allowance.available(now):
            # While the allowance holds visits back, asking for more would only lengthen the queue.
            correction = max(state.correction + error, -_MOST_CORRECTION)
            state.correction = min(correction, _MOST_CORRECTION)

    def _eagerness(self) -> float:
        """At first most waits lengthen at every visit, so the outlooks promise too many visits.

        Over days, feedback makes up for that. A run of seconds would be over too soon.
        """
        horizon = self._horizon(self._state.population)
        turnovers = self._state.running * self._rate / self._state.population
        return _EAGERNESS * math.exp(-turnovers / _EAGER_TURNOVERS) * max(1 - horizon / DAY, 0.0)

    def _log_ceiling(self, pages: Outlooks, population: int, now: float) -> float:
        """The highest threshold that still makes enough pages due in the coming window.

        Pages that were crawled together would else leave the budget idle for much of a long
        turnover, and then all fall due at once.
        """
        if population / self._rate < _LONG_TURNOVER * self._window:
            return math.inf
        wanted = self._for_revisits(self._rate) * self._window / 2 / population * len(pages.weights)
        return float(
            np.sort(self._scheduler.log_thresholds(pages, now + self._window))[-1 - int(wanted)]
        )

    def _is_ample(self, rate: float, population: int) -> bool:
        return rate > _AMPLE * population / self._scheduler.min_interval

    def _for_revisits(self, rate: float) -> float:
        return max(rate - self._state.other_rate, rate * _LEAST_REVISIT_SHARE)

    def _plan(
        self, pages: Outlooks, population: int, rate: float, push: float
    ) -> tuple[float, float]:
        """The logarithm of the threshold, and the stretch, for a budget of `rate` a second."""
        scheduler = self._scheduler
        if self._is_ample(rate, population):
            stretch = min(_AMPLE_INTERVALS * scheduler.min_interval / scheduler.max_interval, 1.0)
            return math.log(pages.most_soon_worth() * _AMPLE_WORTH), stretch
        needed = population / scheduler.max_interval / rate
        stretch = needed / _ROUND_SHARE if needed > 1 else 1.0
        wanted = self._for_revisits(rate) * push / population * len(pages.weights)
        low, high = pages.log_worth_range()
        low, high = low - 1, high + 1
        while high - low > 0.005:
            middle = (low + high) / 2
            if (1 / scheduler.waits(pages, middle, stretch)).sum() > wanted:
                low = middle
            else:
                high = middle
        return high, stretch

    def _staleness(self, pages: Outlooks, population: int, rate: float) -> float:
        waits = self._scheduler.waits(pages, *self._plan(pages, population, rate, 1.0))
        waits *= max(np.mean(1 / waits) * population / self._for_revisits(rate), 1)
        return float(np.average(pages.mean_divergences(waits), weights=pages.weights))


def _load(state: bytes | None) -> _State | None:
    try:
        return msgspec.msgpack.decode(state, type=_State) if state else None
    except msgspec.DecodeError:
        return None
