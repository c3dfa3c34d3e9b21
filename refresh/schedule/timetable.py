"""Moving a visit to a better time of day: after a page's busy hours, and out of its idle ones.

Let lead(t) be how far the page's own clock is ahead at time t, and `interval` what it would wait if
it had no rhythm. With divergence growing as its clock runs, a wait w from time t costs

    (w − interval)² / 2 − w · lead(t)

in staleness and fetches together, apart from terms that are the same for every schedule. Times
here are in slots of half an hour.
"""

import math
from functools import lru_cache

import numpy as np

from .rhythm import DAY, FLAT, HOURS, activity_of

_SLOTS = 2 * HOURS
_SLOT = DAY / _SLOTS
_BRIEF, _LONG = 3, 1.5 * _SLOTS
# To longer waits than this the time of day hardly matters.
_LONGEST = 8 * _SLOTS
_LEVELS_PER_OCTAVE = 6
_VISITS_AHEAD = 3
# Of a slot: pages of one rhythm must not all fall due at the same instant.
_SPREAD = 0.3

_INDEX = np.arange(_SLOTS)
_AROUND = np.arange(-_SLOTS // 2, _SLOTS // 2)
# Turns the activity of each hour into the lead, of mean zero, at the start of each slot.
_LEADS = (np.tri(_SLOTS, k=-1) - _INDEX[:, None] / _SLOTS).reshape(_SLOTS, HOURS, 2).sum(axis=2)
_LEADS -= _LEADS.mean(axis=0)


def aligned(hours: bytes, start: float, interval: float) -> float:
    """The best wait from `start`, in seconds."""
    slots, position = interval / _SLOT, start % DAY / _SLOT
    if hours == FLAT or slots > _LONGEST:
        return interval
    if slots < _BRIEF:
        return _brief_wait(hours, position, slots) * _SLOT
    slot, exact_level = round(position), math.log2(slots) * _LEVELS_PER_OCTAVE
    if slots > _LONG:
        wait, within = _long_wait(hours, slot % _SLOTS, round(slots)), slots - round(slots)
    else:
        level = round(exact_level)
        wait, within = _planned_wait(hours, slot % _SLOTS, level), exact_level - level
    return (slot + wait + (within + 0.5) * _SPREAD - position) * _SLOT


def _brief_wait(hours: bytes, position: float, slots: float) -> float:
    """Where waits are short against the day, visits go as the square root of the activity."""
    activity, at = activity_of(hours), position
    while True:
        pace = math.sqrt(activity[int(at) % _SLOTS // 2])
        room = (int(at) + 1 - at) * pace
        if room >= slots:
            return at + slots / pace - position
        slots, at = slots - room, int(at) + 1


@lru_cache(4096)
def _long_wait(hours: bytes, slot: int, interval: int) -> int:
    """Within half a day either way, taking the wait after this one to be `interval`."""
    lead = _LEADS @ activity_of(hours)
    ahead = lead.take(_AROUND + (slot + interval), mode="wrap")
    return interval + int(_AROUND[(_AROUND**2 / 2 - interval * ahead).argmin()])


@lru_cache(4096)
def _planned_wait(hours: bytes, slot: int, level: int) -> int:
    """By dynamic programming over the next few visits."""
    interval = 2 ** (level / _LEVELS_PER_OCTAVE)
    waits, straying, landing, blur = _choices(level)
    activity = activity_of(hours)
    lead, pace = _LEADS @ activity, np.sqrt(blur @ activity)
    mean_pace = pace.sum() / _SLOTS
    # Beyond the visits planned, the square-root rule stands in for the cost.
    value = (lead - (pace - mean_pace) * interval).cumsum() - lead / 2
    cost = straying - waits * (lead + (mean_pace - 1) * interval)
    for _ in range(_VISITS_AHEAD):
        value = np.minimum.reduce(cost + value.take(landing))
    return int(waits[(cost[:, slot] + value.take(landing[:, slot])).argmin(), 0])


@lru_cache(64)
def _choices(level: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The waits to try, in a column; what each costs by its length; the slot in which it ends,
    from each slot; and weights that average the hours' activity over about one wait."""
    interval = 2 ** (level / _LEVELS_PER_OCTAVE)
    waits = round(interval) + _AROUND
    waits = waits[waits > 0, None]
    apart = np.abs(np.subtract.outer(_INDEX, _INDEX))
    blur = np.exp(-3 * (np.minimum(apart, _SLOTS - apart) / interval) ** 2)
    blur = (blur / blur[0].sum()).reshape(_SLOTS, HOURS, 2).sum(axis=2)
    return waits, (waits - interval) ** 2 / 2, (_INDEX + waits) % _SLOTS, blur
