"""A page's worth and divergence at a few waits: all that is needed to time it at any threshold."""

import math
import struct
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from .curves import KNOTS, Curve
from .rhythm import DAY, FLAT, HOURS, unevenness

_HEAD = struct.Struct(f"<dff{HOURS}sB")
_WHOLE = struct.Struct(f"{_HEAD.format}{KNOTS}h{KNOTS}h")
_RECORD = np.dtype(
    [
        ("last_visit", "<f8"),
        ("log_first", "<f4"),
        ("log_step", "<f4"),
        ("hours", "u1", HOURS),
        ("revisits", "u1"),
        ("worth", "<i2", KNOTS),
        ("divergence", "<i2", KNOTS),
    ]
)
# Worth and divergence are kept as logarithms, in fixed point.
_SCALE = 512
_LOG_RANGE = 60

OUTLOOK_BYTES = _WHOLE.size


class Outlook(Struct, frozen=True):
    last_visit: float
    log_first: float
    log_step: float
    hours: bytes
    revisits: int
    worths: tuple[int, ...]
    divergences: tuple[int, ...]

    def wait_for(self, worth: float) -> float:
        """The wait after which a visit is worth this much."""
        target = math.log(max(worth, 1e-300)) * _SCALE
        knot = min(max(bisect_left(self.worths, target), 1), KNOTS - 1)
        low, high = self.worths[knot - 1 : knot + 1]
        position = knot - 1 + (target - low) / (high - low)
        return math.exp(self.log_first + self.log_step * min(max(position, -KNOTS), 2 * KNOTS))

    def worth(self, wait: float) -> float:
        return self._read(self.worths, wait)

    def divergence(self, wait: float) -> float:
        return min(self._read(self.divergences, wait), 1.0)

    def _read(self, values: tuple[int, ...], wait: float) -> float:
        if wait <= 0:
            return 0.0
        position = (math.log(wait) - self.log_first) / self.log_step
        knot = min(max(int(position), 0), KNOTS - 2)
        value = values[knot] + (values[knot + 1] - values[knot]) * (position - knot)
        return math.exp(min(value / _SCALE, _LOG_RANGE))


def pack_outlook(
    last_visit: float, hours: bytes, revisits: int, curve: Curve, worth: np.ndarray
) -> bytes:
    first, step = math.log(curve.waits[0]), math.log(curve.waits[1] / curve.waits[0])
    head = _HEAD.pack(last_visit, first, step, hours or FLAT, min(revisits, 255))
    logs = np.log(np.maximum(np.concatenate([worth, curve.divergence]), math.exp(-_LOG_RANGE)))
    points = (np.minimum(logs, _LOG_RANGE) * _SCALE).astype("<i2")
    # Worth must rise strictly, so that every threshold has one wait.
    points[:KNOTS] = np.maximum.accumulate(points[:KNOTS]) + np.arange(KNOTS)
    return head + points.tobytes()


def unpack_outlook(packed: bytes) -> Outlook:
    last_visit, first, step, hours, revisits, *points = _WHOLE.unpack(packed)
    worths, divergences = tuple(points[:KNOTS]), tuple(points[KNOTS:])
    return Outlook(last_visit, first, step, hours, revisits, worths, divergences)


class Outlooks:
    """Many weighted outlooks, read together."""

    def __init__(self, sample: Sequence[tuple[bytes, float]]) -> None:
        records = np.frombuffer(b"".join(outlook for outlook, _ in sample), _RECORD)
        self.weights = np.maximum([weight for _, weight in sample], 1e-12)
        self._first = records["log_first"].astype(float)
        self._step = records["log_step"].astype(float)
        self._worths = records["worth"] / _SCALE + np.log(self.weights)[:, None]
        self._divergences = records["divergence"] / _SCALE
        self.last_visits, self.revisits = records["last_visit"], records["revisits"]
        self._hours = records["hours"]
        self._pages = np.arange(len(sample))

    def log_worth_range(self) -> tuple[float, float]:
        return float(self._worths[:, 0].min()), float(self._worths[:, -1].max())

    def most_soon_worth(self) -> float:
        """The most that a visit to any of the pages is worth after the shortest interval."""
        return math.exp(self._worths[:, 0].max())

    def log_worths(self, waits: np.ndarray) -> np.ndarray:
        return self._read(self._worths, waits[:, None])[:, 0]

    def waits_for(self, log_worth: float) -> np.ndarray:
        knot = np.minimum((self._worths[:, 1:] < log_worth).sum(axis=1), KNOTS - 2)
        low, high = self._worths[self._pages, knot], self._worths[self._pages, knot + 1]
        position = np.minimum(
            np.maximum(knot + (log_worth - low) / (high - low), -KNOTS), 2 * KNOTS
        )
        return np.exp(self._first + self._step * position)

    def mean_divergences(self, waits: np.ndarray) -> np.ndarray:
        """Each page's divergence, averaged over its wait."""
        moments = waits[:, None] * (np.arange(16) + 0.5) / 16
        even = np.exp(np.minimum(self._read(self._divergences, moments), 0)).mean(axis=1)
        # Keeping to a rhythm saves some hours of staleness, which count for less in a long wait.
        return even * (1 - unevenness(self._hours) / np.maximum(waits / DAY, 1))

    def _read(self, values: np.ndarray, waits: np.ndarray) -> np.ndarray:
        position = (np.log(waits) - self._first[:, None]) / self._step[:, None]
        knot = np.clip(position.astype(int), 0, KNOTS - 2)
        low = np.take_along_axis(values, knot, axis=1)
        high = np.take_along_axis(values, knot + 1, axis=1)
        return low + (high - low) * (position - knot)
