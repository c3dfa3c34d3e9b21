"""The time of day at which a page changes, and when that makes it best to visit.

A rhythm is one daily peak of some strength. Each page gathers evidence for a grid of rhythms. Its
site keeps the mix of rhythms that its pages turned out to have, which is a new page's prior.
"""

import cmath
import math
from functools import cache

import numpy as np
from msgspec import Struct

DAY = 86400.0

_SLOTS = 48
_PEAKS = 16
_CONCENTRATIONS = (0.6, 1.4, 3.0)
_STRENGTHS = 16
_PLANS_PER_OCTAVE = 8
_SHORTEST_PLAN, _LONGEST_PLAN = DAY / 12, DAY * 16
R = dict(memory=0.995, flat=0.5, site=0.7, rate=0.02, unit=0.03, temper=0.7, on=1)


class Rhythm(Struct, frozen=True):
    strength: float = 0.0
    """From 0, changes at any hour alike, to 1, all at one moment: their mean resultant length."""
    peak: float = 0.0
    """Seconds after midnight UTC."""


def _activity(concentration: float, peak: float = 0.0) -> np.ndarray:
    """A von Mises curve of mean 1 over the slots of a day."""
    curve = np.exp(concentration * np.cos(_ANGLES - 2 * math.pi * peak))
    return curve / curve.mean()


def _lead(activity: np.ndarray) -> np.ndarray:
    """Days by which a clock that runs at this activity is ahead, at each slot's edges."""
    lead = np.concatenate([[0], np.cumsum(activity - 1)]) / _SLOTS
    return lead - lead[:-1].mean()


_ANGLES = 2 * math.pi * (np.arange(_SLOTS) + 0.5) / _SLOTS
_CANDIDATES = np.array(
    [_activity(0)]
    + [_activity(each, peak / _PEAKS) for each in _CONCENTRATIONS for peak in range(_PEAKS)]
)
_LEADS = np.array([_lead(activity) for activity in _CANDIDATES]).T * DAY
_RESULTANTS = _CANDIDATES @ np.exp(1j * _ANGLES) / _SLOTS
_EDGES = np.linspace(0, DAY, _SLOTS + 1)
_COUNT = len(_CANDIDATES)


def _prior():
    p = np.full(_COUNT, (1 - R["flat"]) / (_COUNT - 1))
    p[0] = R["flat"]
    return p


def _leads_at(time: float) -> np.ndarray:
    slot, part = divmod(time % DAY / DAY * _SLOTS, 1)
    low = int(slot) % _SLOTS
    return _LEADS[low] * (1 - part) + _LEADS[low + 1] * part


def _vector(packed: bytes | None, default: np.ndarray, dtype: str) -> np.ndarray:
    if packed is None or len(packed) != _COUNT * np.dtype(dtype).itemsize:
        return default
    return np.frombuffer(packed, dtype).astype(float)


def weigh_visit(
    hours: bytes, start: float, end: float, divergence: float, waits: np.ndarray, curve: np.ndarray
) -> bytes:
    """Add to a page's evidence that it diverged so far between two times, given its curve."""
    spans = np.maximum(end - start + _leads_at(end) - _leads_at(start), 1e-9)
    expected = np.interp(spans, waits, curve) * np.minimum(spans / waits[0], 1) + 1e-9
    # A quasi-Poisson likelihood, in which `unit` of divergence counts as one event.
    unit = R["unit"] + R["temper"] * 0.1 * expected[0]
    evidence = _vector(hours, np.zeros(_COUNT), "<f2") * R["memory"]
    evidence += (
        divergence * np.log(expected + 0.05 * expected[0])
        - expected * (1)
        - divergence * 0.05 * expected[0] / (expected + 0.05 * expected[0]) * 0
    ) / unit
    return np.maximum(evidence - evidence.max(), -30).astype("<f2").tobytes()


def believe(hours: bytes, site: bytes | None) -> np.ndarray:
    """The probability of each candidate rhythm, from a page's evidence and its site's mix."""
    prior = _prior()
    prior = R["site"] * _vector(site, prior, "<f4") + (1 - R["site"]) * prior
    belief = prior * np.exp(_vector(hours, np.zeros(_COUNT), "<f2"))
    return belief / belief.sum()


def pool(site: bytes | None, hours: bytes) -> bytes:
    """Move a site's mix of rhythms toward one page's: a step of online expectation-maximisation."""
    mix = _vector(site, _prior(), "<f4")
    return (mix + R["rate"] * (believe(hours, site) - mix)).astype("<f4").tobytes()


def mean_rhythm(belief: np.ndarray) -> Rhythm:
    strength, angle = cmath.polar(complex(belief @ _RESULTANTS))
    return Rhythm(strength * R["on"], angle / (2 * math.pi) % 1 * DAY)


def own_spans(belief: np.ndarray, spans: np.ndarray, end: float) -> np.ndarray:
    """Consecutive spans up to `end`, on a clock that runs fast in the page's busy hours."""
    times = np.concatenate([[0], np.cumsum(spans)])
    times += end - times[-1]
    leads = np.interp(times % DAY, _EDGES, _LEADS @ belief)
    return spans + (leads[1:] - leads[:-1]) * R["on"]


def own_wait(rhythm: Rhythm, start: float, end: float) -> float:
    """The seconds from `start` to `end` on the page's own clock."""
    lead = _lead_of_strength(round(rhythm.strength * _STRENGTHS))
    first, last = (int((time - rhythm.peak) % DAY / DAY * _SLOTS + 0.5) for time in (start, end))
    return max(end - start + float(lead[last] - lead[first]) * DAY, (end - start) / 20)


def aligned(rhythm: Rhythm, start: float, interval: float) -> float:
    """The best wait from `start`, for a page that would wait `interval` if it had no rhythm."""
    strength = round(rhythm.strength * _STRENGTHS)
    if strength == 0 or interval > _LONGEST_PLAN:
        return interval
    position = (start - rhythm.peak) % DAY / DAY * _SLOTS
    slot = int(position + 0.5)
    if interval < _SHORTEST_PLAN:
        # A wait short against the day goes as one over the square root of the activity.
        return min(interval * _brief_plan(strength)[slot % _SLOTS], interval + _SHORTEST_PLAN * 2)
    level = round(math.log2(interval / DAY) * _PLANS_PER_OCTAVE)
    planned = 2 ** (level / _PLANS_PER_OCTAVE) * DAY
    wait = (_plan(strength, level)[slot % _SLOTS] + slot - position) * DAY / _SLOTS
    return wait + (interval - planned) * 0.1


@cache
def _activity_of_strength(strength: int) -> np.ndarray:
    length = min(strength / _STRENGTHS, 0.9)
    # Banerjee's approximation of the concentration that has this mean resultant length.
    return _activity(length * (2 - length**2) / (1 - length**2))


@cache
def _lead_of_strength(strength: int) -> np.ndarray:
    return _lead(_activity_of_strength(strength))


@cache
def _brief_plan(strength: int) -> list[float]:
    return (_activity_of_strength(strength) ** -0.5).tolist()


@cache
def _plan(strength: int, level: int) -> list[int]:
    """For a visit in each slot, how many slots to wait: the best endless schedule, by iteration.

    With divergence growing as the page's clock runs, a wait w from time t costs, up to constants,
    (w − interval)² / 2 − w · lead(t) in staleness and fetches together.
    """
    interval = 2 ** (level / _PLANS_PER_OCTAVE)
    middle = round(interval * _SLOTS)
    waits = np.arange(max(1, middle - _SLOTS), middle + _SLOTS)
    days = waits / _SLOTS
    cost = (days - interval) ** 2 / 2 - days * _lead_of_strength(strength)[:-1, None]
    landing = (np.arange(_SLOTS)[:, None] + waits) % _SLOTS
    # The cost per day of the best schedule is unknown too; it is what makes the values settle.
    value, daily = np.zeros(_SLOTS), 0.0
    choice = np.zeros(_SLOTS, int)
    for _ in range(60):
        total = cost - daily * days + value[landing]
        choice = total.argmin(axis=1)
        change = total.min(axis=1) - value
        daily += 0.5 * change.mean() / days[choice].mean()
        value += 0.5 * (change - change.mean())
    return waits[choice].tolist()
