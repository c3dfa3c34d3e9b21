"""The hours of the day in which a page changes.

A rhythm is a page's activity in each hour (UTC), with a mean of 1, kept as a byte an hour. It gives
the page a clock of its own, which runs fast in busy hours and all but stops at night. A site has a
rhythm too, the running mean of its pages', and a page keeps to that until it shows otherwise.
"""

from functools import lru_cache

import numpy as np

DAY = 86400.0
HOURS = 24
HOUR = DAY / HOURS

_ONE, _STEPS_PER_OCTAVE = 160, 20
_ACTIVITY_OF_BYTE = 2 ** ((np.arange(256) - _ONE) / _STEPS_PER_OCTAVE)
_BYTE_EDGES = np.sqrt(_ACTIVITY_OF_BYTE[1:] * _ACTIVITY_OF_BYTE[:-1])
FLAT = bytes([_ONE] * HOURS)

_ONES = np.ones(HOURS)
_STARTS = np.arange(HOURS) * HOUR
# Neighbouring hours, about two either way, lend each other their evidence.
_NEARNESS = np.exp(3 * (np.cos(2 * np.pi * np.subtract.outer(_STARTS, _STARTS) / DAY) - 1))
# In updates seen: how firmly those few hours keep to the site's rhythm, and one hour to those few.
_SITE_PULL, _NEIGHBOUR_PULL = 5.0, 1.7
# The variance of a divergence over its mean, until some visits have measured it.
_USUAL_NOISE, _USUAL_NOISE_VISITS = 0.05, 3
_QUIET_NOISE = 0.6
_SITE_TRUST, _SITE_LEARNING_RATE = 0.9, 0.025
_NOTABLE = 1.5


@lru_cache(2048)
def activity_of(hours: bytes) -> np.ndarray:
    activity = _ACTIVITY_OF_BYTE.take(np.frombuffer(hours, np.uint8))
    activity *= HOURS / (activity @ _ONES)
    activity.flags.writeable = False
    return activity


def _packed(activity: np.ndarray) -> bytes:
    return _BYTE_EDGES.searchsorted(activity).astype(np.uint8).tobytes()


def _of_site(site: bytes | None) -> np.ndarray:
    return np.frombuffer(site, "<f4") if site and len(site) == 4 * HOURS else _ONES


def _exposure(times: np.ndarray) -> np.ndarray:
    """The seconds of each hour of the day that lie between consecutive times."""
    days, into = np.divmod(times[:, None], DAY)
    passed = np.minimum(np.maximum(into - _STARTS, 0), HOUR) + days * HOUR
    return passed[1:] - passed[:-1]


class Diary:
    """A page's spans between visits, which end at `end`, laid over the hours of the day."""

    def __init__(self, hours: bytes, site: bytes | None, spans: np.ndarray, end: float) -> None:
        self._prior = _of_site(site) * _SITE_TRUST + (1 - _SITE_TRUST)
        self._activity = activity_of(hours) if len(hours) == HOURS else self._prior
        times = np.concatenate([[0], spans.cumsum()])
        self._spans = spans
        self._exposure = _exposure(times + (end % DAY - times[-1]))
        self.own_spans = np.maximum(self._exposure @ self._activity, 1e-9)
        """The spans on the page's own clock."""

    def learn(
        self, seen: np.ndarray, visits: np.ndarray, waits: np.ndarray, curve: np.ndarray
    ) -> bytes:
        """The rhythm after one step of expectation-maximisation (Richardson and Lucy's).

        Each span's divergence is shared out among its hours by their activity, and an hour's new
        activity is what it was given over what the page's curve expects of it.
        """
        total, changes = seen.sum(), np.count_nonzero(seen)
        if not changes:
            return _packed(self._prior)
        each = self.own_spans / visits
        expected = np.interp(each, waits, curve) * visits + 1e-6
        scale = total / expected.sum()
        expected *= scale

        misses, unseen = seen - expected, _USUAL_NOISE_VISITS * total / len(seen)
        noise = (misses @ misses + _USUAL_NOISE * unseen) / (total + unseen)
        # Or a few quiet visits would be explained away as idle hours, and then seem no noise.
        noise += _QUIET_NOISE * total / changes * (1 - changes / visits.sum())
        # Where the curve has levelled off, a span says nothing of its hours.
        slopes = np.maximum(curve[1:] - curve[:-1], 0) / (waits[1:] - waits[:-1])
        middles = np.sqrt(waits[1:] * waits[:-1])
        weights = np.interp(np.maximum(each, self._spans / visits), middles, slopes) * (
            scale / noise
        )

        exposed = weights @ self._exposure
        found = (weights * seen / expected) @ self._exposure * self._activity
        near = (_NEARNESS @ found + _SITE_PULL * self._prior) / (_NEARNESS @ exposed + _SITE_PULL)
        activity = (found + _NEIGHBOUR_PULL * near) / (exposed + _NEIGHBOUR_PULL)
        return _packed(activity * (HOURS / activity.sum()))


def pool(site: bytes | None, hours: bytes) -> bytes:
    """Move a site's rhythm toward one of its pages'."""
    mean = _of_site(site)
    return (mean + _SITE_LEARNING_RATE * (activity_of(hours) - mean)).astype("<f4").tobytes()


def own_wait(hours: bytes, start: float, end: float) -> float:
    """The seconds from `start` to `end` on the page's own clock."""
    if hours == FLAT:
        return end - start
    activity = activity_of(hours).tolist()

    def clock(time: float) -> float:
        hour, into = divmod(time % DAY, HOUR)
        return time // DAY * DAY + sum(activity[: int(hour)]) * HOUR + activity[int(hour)] * into

    return max(clock(end) - clock(start), 0.0)


def unevenness(hours: np.ndarray) -> np.ndarray:
    """For each row of packed hours, the share of staleness that timing visits by them saves."""
    activity = _ACTIVITY_OF_BYTE[hours]
    return 1 - np.sqrt(activity).mean(axis=1) ** 2 / activity.mean(axis=1)


def busiest_hour(hours: bytes) -> int | None:
    """None where no hour stands out."""
    activity = activity_of(hours)
    # Visits cannot tell the hours between them apart, so of a level peak the middle is given.
    hour = int((activity * (_NEARNESS @ activity)).argmax())
    return hour if activity[hour] >= _NOTABLE else None
