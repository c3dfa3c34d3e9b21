"""Moving a visit to a better time of day: after a page's busy hours, and out of its idle ones."""

import math
from functools import lru_cache

import numpy as np

from .rhythm import DAY, FLAT, HOURS, activity_of

_SLOTS = 2 * HOURS
_SLOT = DAY / _SLOTS
_PLANS_PER_OCTAVE = 6
# In slots. Shorter waits need no plan, and to longer ones the time of day hardly matters.
_SHORTEST_PLAN, _LONGEST_PLAN = 3, 8 * _SLOTS
_INDEX = np.arange(_SLOTS)
W = dict(steps=3, keep=0.3, long=8)


def aligned(hours: bytes, start: float, interval: float) -> float:
    """The best wait from `start`, for a page that would wait `interval` if it had no rhythm."""
    slots = interval / _SLOT
    if hours == FLAT or slots > W["long"] * _SLOTS:
        return interval
    position = start % DAY / _SLOT
    if slots < _SHORTEST_PLAN:
        return _brief_wait(hours, position, slots) * _SLOT
    slot = round(position)
    level = round(math.log2(slots) * _PLANS_PER_OCTAVE)
    wait = _planned_wait(hours, slot % _SLOTS, level) + slot - position
    # Spread over the slot, so that pages of one rhythm do not fall due at the same instant.
    return (wait + (math.log2(slots) * _PLANS_PER_OCTAVE - level + 0.5) * W["keep"]) * _SLOT


@lru_cache(4096)
def _paces(hours: bytes) -> list[float]:
    return np.sqrt(activity_of(hours)).repeat(2).tolist()


def _brief_wait(hours: bytes, position: float, slots: float) -> float:
    """Where waits are short against the day, visits go as the square root of the activity."""
    paces, at = _paces(hours), position
    while (room := (int(at) + 1 - at) * (pace := paces[int(at) % _SLOTS])) < slots:
        slots, at = slots - room, int(at) + 1
    return at + slots / pace - position


@lru_cache(64)
def _choices(level: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    interval = 2 ** (level / _PLANS_PER_OCTAVE)
    middle = round(interval)
    waits = np.arange(max(1, middle - _SLOTS // 2), middle + _SLOTS // 2)
    apart = np.abs(np.subtract.outer(_INDEX, _INDEX))
    blur = np.exp(-((np.minimum(apart, _SLOTS - apart) / interval) ** 2) * 3)
    return (
        waits,
        (waits - interval) ** 2 / 2,
        (_INDEX[:, None] + waits) % _SLOTS,
        blur / blur[0].sum(),
    )


@lru_cache(16384)
def _planned_wait(hours: bytes, slot: int, level: int) -> int:
    """The slots to wait after a visit in `slot`, by dynamic programming over the next few visits.

    Let lead(t) be how far the page's clock is ahead at time t. With divergence growing as that
    clock runs, a wait w from t costs (w − interval)² / 2 − w · lead(t) in staleness and fetches
    together, apart from terms that are the same for every schedule.
    """
    interval = 2 ** (level / _PLANS_PER_OCTAVE)
    waits, straying, landing, blur = _choices(level)
    activity = activity_of(hours).repeat(2)
    lead = (activity - 1).cumsum() - (activity - 1)
    lead -= lead.sum() / _SLOTS
    # Beyond the visits planned, the square-root rule stands in for the cost.
    pace = np.sqrt(blur @ activity)
    mean_pace = pace.sum() / _SLOTS
    value = (lead - (pace - mean_pace) * interval).cumsum() - lead / 2
    cost = straying - (lead[:, None] + (mean_pace - 1) * interval) * waits
    for _ in range(round(W["steps"])):
        value = (cost + value[landing]).min(axis=1)
    return int(waits[(cost[slot] + value[landing[slot]]).argmin()])
