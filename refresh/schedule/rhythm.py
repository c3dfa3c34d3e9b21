"""The hours of the day in which a page changes.

A rhythm is a page's activity in each hour (UTC), with a mean of 1, kept as a byte an hour. It gives
the page a clock of its own, which runs fast in busy hours and all but stops at night. A site has a
rhythm too, the running mean of its pages', and a page keeps to that until it shows otherwise.
"""

import numpy as np

DAY = 86400.0
HOURS = 24
HOUR = DAY / HOURS

_ONE, _STEPS_PER_OCTAVE = 160, 20
_ACTIVITY_OF_BYTE = 2 ** ((np.arange(256) - _ONE) / _STEPS_PER_OCTAVE)
_BYTE_EDGES = np.sqrt(_ACTIVITY_OF_BYTE[1:] * _ACTIVITY_OF_BYTE[:-1])
FLAT = bytes([_ONE] * HOURS)

_STARTS = np.arange(HOURS) * HOUR
R = dict(
    k1=8.0,
    k2=1.5,
    width=3.0,
    rate=0.02,
    iters=2,
    phi=0.05,
    phin=3.0,
    site=0.9,
    floor=0.1,
    power=1.0,
    on=1,
)
_NOTABLE = 1.5


def _kernel() -> np.ndarray:
    if _K.get("w") != R["width"]:
        _K.update(
            w=R["width"],
            k=np.exp(
                R["width"] * (np.cos(2 * np.pi * np.subtract.outer(_STARTS, _STARTS) / DAY) - 1)
            ),
        )
    return _K["k"]


_K = {}


def activity_of(hours: bytes) -> np.ndarray:
    activity = _ACTIVITY_OF_BYTE[np.frombuffer(hours, np.uint8)]
    return activity * (HOURS / activity.sum())


def _packed(activity: np.ndarray) -> bytes:
    return _BYTE_EDGES.searchsorted(activity).astype(np.uint8).tobytes()


def _of_site(site: bytes | None) -> np.ndarray:
    return np.frombuffer(site, "<f4") if site and len(site) == 4 * HOURS else np.ones(HOURS)


def _exposure(times: np.ndarray) -> np.ndarray:
    """The seconds of each hour of the day that lie between consecutive times."""
    days, into = np.divmod(times[:, None], DAY)
    passed = np.minimum(np.maximum(into - _STARTS, 0), HOUR) + days * HOUR
    return passed[1:] - passed[:-1]


class Diary:
    """A page's spans between visits, which end at `end`, laid over the hours of the day."""

    def __init__(self, hours: bytes, site: bytes | None, spans: np.ndarray, end: float) -> None:
        self._prior = _of_site(site) * R["site"] + (1 - R["site"])
        self._activity = activity_of(hours) if len(hours) == HOURS else self._prior
        times = np.concatenate([[0], spans.cumsum()])
        self._exposure = _exposure(times + (end % DAY - times[-1]))
        self.own_spans = np.maximum(self._exposure @ self._activity, 1e-9)
        """The spans on the page's own clock."""

    def learn(
        self, seen: np.ndarray, visits: np.ndarray, waits: np.ndarray, curve: np.ndarray
    ) -> bytes:
        """The rhythm that better explains the divergences seen, given the page's curve."""
        activity, own = self._activity, self.own_spans
        if not R["on"]:
            return FLAT
        if not seen.any():
            return _packed(self._prior)
        slopes = np.maximum(np.diff(curve) / np.diff(waits), 0)
        middles = np.sqrt(waits[1:] * waits[:-1])
        K = _kernel()
        for _ in range(round(R["iters"])):
            each = own / visits
            expected = np.interp(each, waits, curve) * visits + 1e-6
            slope = np.interp(each, middles, slopes)
            scale = seen.sum() / expected.sum()
            expected *= scale
            noise = (((seen - expected) ** 2).sum() + R["phi"] * R["phin"] * expected.mean()) / (
                expected.sum() + R["phin"] * expected.mean()
            )
            slope *= scale / noise
            exposed = slope @ self._exposure
            found = (slope * seen / expected) @ self._exposure * activity
            broad = (K @ found + R["k1"] * self._prior) / (K @ exposed + R["k1"])
            activity = (found + R["k2"] * broad) / (exposed + R["k2"])
            activity *= HOURS / activity.sum()
            own = self._exposure @ activity
        return _packed(activity)


def pool(site: bytes | None, hours: bytes) -> bytes:
    """Move a site's rhythm toward one of its pages'."""
    mean = _of_site(site)
    return (mean + R["rate"] * (activity_of(hours) - mean)).astype("<f4").tobytes()


def own_wait(hours: bytes, start: float, end: float) -> float:
    """The seconds from `start` to `end` on the page's own clock."""
    if hours == FLAT:
        return end - start
    return float(_exposure(np.array([start, end]))[0] @ activity_of(hours))


def unevenness(hours: np.ndarray) -> np.ndarray:
    """For each row of packed hours, the share of staleness that timing visits by them saves."""
    activity = _ACTIVITY_OF_BYTE[hours]
    return 1 - np.sqrt(activity).mean(axis=1) ** 2 / activity.mean(axis=1)


def busiest_hour(hours: bytes) -> int | None:
    """None where no hour stands out."""
    activity = activity_of(hours)
    return int(activity.argmax()) if activity.max() >= _NOTABLE else None
