"""The hard limit on requests: how many may be made now.

Two limits hold together. A token bucket fills at the budget's rate, so what a quiet night saves can
be spent on a busy day. A log of the last window keeps every window within 5% of its share.
"""

import math

import numpy as np
from msgspec import Struct

_BINS = 120
_TOLERANCE = 1.05
# As shares of one window's requests: what may be saved up, and what a start or a pause grants.
_SAVINGS, _BURST = 0.5, 0.015
# However much is spent at once, this share of the rate is left for the rest of the window.
_TRICKLE = 0.25
# A longer silence, as a share of the window, is taken for a clock that jumped.
_LONGEST_SILENCE = 0.1


class Ledger(Struct, frozen=True):
    """What an allowance needs in order to go on after a restart."""

    time: float
    window: float
    tokens: float
    into_bin: float
    spent: list[int]


class Allowance:
    def __init__(self, rate: float, window: float, now: float, ledger: Ledger | None) -> None:
        self.rate, self.window = rate, window
        share = rate * window
        self.capacity = max(share * _SAVINGS, 2.0)
        self.burst = max(share * _BURST, 1.0)
        self._limit = max(math.floor(share * _TOLERANCE), math.ceil(share))
        self._bin = window / _BINS
        self._spent = np.zeros(_BINS + 1, int)  # newest first
        self._reserved = np.floor(np.arange(_BINS, -1, -1) * self._bin * rate * _TRICKLE)
        self._into_bin = 0.0
        self._time = self._expected = now
        self.tokens = self.burst
        self.clock = 0.0
        """Seconds that have really passed since the start, as far as can be told."""
        if ledger is not None:
            self._resume(ledger, max(now - ledger.time, 0.0))
        self._room = self._measure_room()

    def available(self, now: float) -> int:
        self.advance(now)
        return max(0, min(math.floor(self.tokens + 1e-9), self._room))

    def wait(self, now: float) -> float:
        """Seconds until a request is available, or until it is worth asking again."""
        if self.available(now):
            return 0.0
        for_room = self._bin - self._into_bin if self._room < 1 else 0.0
        # Unix times are too coarse to add much less than a microsecond to.
        wait = max((1 - self.tokens) / self.rate, for_room) + 1e-6
        self._expected = now + wait
        return wait

    def spend(self, now: float, requests: int) -> None:
        self.advance(now)
        # A one-shot crawl may spend far ahead. The log answers for that, for one window only.
        self.tokens = min(max(self.tokens - requests, -self.burst), self.capacity)
        if requests >= 0:
            self._spent[0] += requests
            self._room -= requests
            return
        refunded = np.minimum(np.cumsum(self._spent), -requests)
        self._spent -= np.diff(refunded, prepend=0)
        self._room = self._measure_room()

    def advance(self, now: float) -> None:
        elapsed, late = max(now - self._time, 0.0), now - self._expected
        self._time, self._expected = now, now
        if min(elapsed, late) > self.window * _LONGEST_SILENCE:
            # Nothing was fetched meanwhile, and perhaps no time passed: the log stays as it is.
            self._refill_after_pause(elapsed)
            elapsed = self._bin
        else:
            self.tokens = min(self.tokens + elapsed * self.rate, self.capacity)
        self.clock += elapsed
        bins, self._into_bin = divmod(self._into_bin + elapsed, self._bin)
        if bins:
            empty = np.zeros(min(int(bins), _BINS + 1), int)
            self._spent = np.concatenate([empty, self._spent])[: _BINS + 1]
            self._room = self._measure_room()

    def ledger(self) -> Ledger:
        return Ledger(self._time, self.window, self.tokens, self._into_bin, self._spent.tolist())

    def _resume(self, ledger: Ledger, downtime: float) -> None:
        self.tokens = min(max(ledger.tokens, -self.burst), self.capacity)
        self._refill_after_pause(downtime)
        self._into_bin = (ledger.into_bin + downtime) % self._bin
        for index, requests in enumerate(ledger.spent):
            middle = ledger.into_bin + downtime + (index - 0.5) * ledger.window / _BINS
            place = max(math.ceil((middle - self._into_bin) / self._bin), 0)
            if place <= _BINS:
                self._spent[place] += requests

    def _refill_after_pause(self, pause: float) -> None:
        """Everything is overdue after a long pause, so savings would all go in one stampede."""
        earned = min(self.tokens + pause * self.rate, self.burst)
        long = pause > self.window * _LONGEST_SILENCE
        self.tokens = earned if long else max(earned, self.tokens)

    def _measure_room(self) -> int:
        """What can be spent now, so that no window that holds this moment passes the limit."""
        return int(self._limit - (self._spent.cumsum() + self._reserved).max())
