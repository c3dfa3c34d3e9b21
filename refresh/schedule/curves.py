"""Fitting a page's divergence curve: the posterior mean over a grid of churn and scroll curves.

A candidate curve is a Poisson rate of updates and a shape, which says how far n updates move the
page. Least squares would read a few quiet visits as "never changes"; weighing every candidate by
its likelihood keeps the doubt, and the doubt is what brings a quiet page back for a visit.
"""

import math
from enum import StrEnum
from functools import cached_property

import numpy as np
from msgspec import Struct

from .history import PROFILES, History
from .sketch import HASHES

KNOTS = 24

_STEP = math.log(2) / 2  # between neighbouring rates, and between neighbouring ages
_UPDATE_SHARES = (0.003, 0.01, 0.025, 0.06, 0.15, 0.4, 1.0)
_CHANGING_SHARES = (0.01, 0.04, 0.12, 0.25, 0.5, 0.75, 1.0)
# Marks are told apart only as finely as the sketch's own noise allows.
_MARK_EDGES = np.array([1, 2, 3, 5, 8, 12, 18, 26, 36, 48, 62, 78, 94, 108, 120])
_BIN_OF_MARK = np.searchsorted(_MARK_EDGES, np.arange(256), side="right")
_UPDATES = np.unique(np.round(1.25 ** np.arange(38)))

P = dict(
    memory=0.97,
    outlier=0.01,
    spread=0.6,
    lag=0.3,
    static=3.0,
    instant=3.0,
    full=2.0,
    tilt=0.0,
    stilt=0.0,
    floor=0.15,
)


class Motion(StrEnum):
    CHURN = "churn"
    """Updates overwrite the same part of the page."""
    SCROLL = "scroll"
    """Each update adds an item and pushes out the oldest."""


class Shape(Struct, frozen=True):
    motion: Motion
    update_share: float
    changing_share: float

    def replaced(self, updates: np.ndarray) -> np.ndarray:
        """The share of the page that so many updates replace."""
        if self.motion is Motion.SCROLL:
            return np.minimum(updates * self.update_share, self.changing_share)
        return self.changing_share * (1 - (1 - self.update_share / self.changing_share) ** updates)


SHAPES = tuple(
    Shape(motion, update, changing)
    for changing in _CHANGING_SHARES
    for update in sorted({min(share, changing) for share in _UPDATE_SHARES})
    for motion in Motion
    if update * 120 > changing or changing == 1
    if motion is Motion.CHURN or (changing >= 0.5 and update * 3 < changing)
)


class Curve(Struct, frozen=True):
    """What is expected of a page at each of `waits` seconds after its last visit."""

    waits: np.ndarray
    divergence: np.ndarray
    utility: np.ndarray
    """U(t) = t·D(t) − ∫D: the staleness that a visit saves, in divergence-seconds."""
    weights: np.ndarray
    """The posterior probability of each candidate."""


class Parameters(Struct, frozen=True):
    """The middle of the posterior, for people to read."""

    motion: Motion
    update_interval: float
    update_share: float
    changing_share: float


class CurveFitter:
    """Candidates for pages visited between `shortest` and `longest` seconds apart."""

    def __init__(self, shortest: float, longest: float) -> None:
        self.waits = np.geomspace(shortest, max(longest, shortest * 2), KNOTS)
        octaves = math.log(self.waits[-1] / shortest)
        self._ages = shortest / 4 * np.exp(_STEP * np.arange(round(octaves / _STEP) + 9))
        rates = np.exp(-_STEP * np.arange(round(octaves / _STEP) + 10)) / shortest
        # The first stands for a part that differs on every request, the last for a static page.
        self._rates = np.concatenate([[1e5 / shortest], rates, [rates[-1] / 30]])

    def fit(self, history: History, spans: np.ndarray) -> Curve:
        """`spans` are those of the history's rows, on the page's own clock."""
        belief = self._log_prior
        if len(spans):
            belief = belief + self._evidence(history, spans)
        weights = np.exp(np.maximum(belief - belief.max(), -40))
        weights /= weights.sum()
        divergence, utility = (weights @ self._curves).astype(float).reshape(2, KNOTS)
        return Curve(self.waits, divergence, utility, weights)

    def parameters(self, curve: Curve) -> Parameters:
        weights = curve.weights.reshape(len(self._rates), len(SHAPES))
        rate = self._rates[np.searchsorted(np.cumsum(weights.sum(axis=1)), 0.5)]
        shape = SHAPES[int(weights.sum(axis=0).argmax())]
        return Parameters(shape.motion, float(1 / rate), shape.update_share, shape.changing_share)

    def _evidence(self, history: History, spans: np.ndarray) -> np.ndarray:
        visits, marks = history.visits, history.rows["marks"]
        since = visits.sum() - np.cumsum(visits)
        m = P["memory"]
        trust = m**since * (1 - m**visits) / (1 - m)
        ages, seen = spans / visits, marks[:, 0]
        if len(spans) > 1:
            # Older bases tell churn from scroll. They retell the same updates, so count for less.
            ends = np.concatenate([[0], np.cumsum(spans)])
            lag = min(PROFILES, len(spans))
            changed = seen[lag - 1 :] > 0
            ages = np.concatenate([ages, (ends[lag:] - ends[:-lag])[changed]])
            trust = np.concatenate([trust, P["lag"] * trust[lag - 1 :][changed]])
            seen = np.concatenate([seen, marks[lag - 1 :, lag - 1][changed]])
        steps = np.log(np.maximum(ages / self._ages[0], 1)) / _STEP + 0.5
        nearest = np.minimum(steps.astype(int), len(self._ages) - 1)
        return trust.astype(np.float32) @ self._log_likelihood[nearest, _BIN_OF_MARK[seen]]

    @cached_property
    def _log_prior(self) -> np.ndarray:
        rates = (self._rates / self._rates[1]) ** P["tilt"]
        rates[0], rates[-1] = P["instant"], P["static"] * rates[-2]
        shapes = np.array(
            [
                (P["full"] if shape.changing_share >= 0.5 else 1) * shape.update_share ** P["stilt"]
                for shape in SHAPES
            ]
        )
        return np.log(np.outer(rates, shapes)).ravel().astype(np.float32)

    @cached_property
    def _log_likelihood(self) -> np.ndarray:
        """Indexed by age, bin of the mark seen, and candidate."""
        updates = _update_counts(np.outer(self._ages, self._rates))
        marks = np.stack([_mark_chances(shape) for shape in SHAPES], axis=-1)
        chances = np.tensordot(updates, marks, 1).transpose(0, 2, 1, 3)
        bins = chances.shape[1]
        # Pages do what no candidate foresees, and one such visit must not rule a candidate out.
        chances = chances.reshape(len(self._ages), bins, -1) + P["outlier"] / bins
        return np.ascontiguousarray(np.log(chances), np.float32)

    @cached_property
    def _curves(self) -> np.ndarray:
        """For each candidate, D and then U at every knot."""
        fine = 4
        lead = np.geomspace(self.waits[0] / 1e7, self.waits[0], 48, endpoint=False)
        times = np.concatenate([lead, np.geomspace(*self.waits[[0, -1]], (KNOTS - 1) * fine + 1)])
        moved = np.array([[0, *_divergence(shape.replaced(_UPDATES))] for shape in SHAPES])
        divergence = _update_counts(np.outer(self._rates, times)) @ moved.T
        # U(t) is also the integral of s·dD(s), which does not cancel to rounding noise.
        middles = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2])
        utility = np.cumsum(np.diff(divergence, axis=1, prepend=0) * middles[:, None], axis=1)
        both = np.concatenate([curve[:, len(lead) :: fine] for curve in (divergence, utility)], 1)
        both = np.maximum(both, 1e-15)
        return np.ascontiguousarray(both.transpose(0, 2, 1).reshape(-1, 2 * KNOTS), np.float32)


def _divergence(replaced: np.ndarray) -> np.ndarray:
    return 2 * replaced / (1 + replaced)


def _update_counts(expected: np.ndarray) -> np.ndarray:
    """Poisson chances of no update and of about each of `_UPDATES`, along a new last axis."""
    counts = np.concatenate([[0], _UPDATES])
    mean = np.minimum(expected, counts[-1])[..., None]
    log_factorials = np.array([math.lgamma(count + 1) for count in counts])
    # Large counts are sampled more coarsely than the Poisson spreads, so it is widened to match.
    log_chances = (counts * np.log(mean) - mean - log_factorials) / np.maximum(mean / 30, 1)
    chances = np.exp(np.maximum(log_chances, -60)) * np.gradient(counts)
    return chances / chances.sum(axis=-1, keepdims=True)


def _mark_chances(shape: Shape) -> np.ndarray:
    """The chance of each bin of marks after no update, and after each of `_UPDATES`."""
    # Updates differ in size, and the more of them there are the more that evens out.
    deviations = np.linspace(-2.5, 2.5, 11)
    spread = np.hypot(P["spread"] / np.sqrt(_UPDATES), P["floor"])
    replaced = shape.replaced(_UPDATES)[:, None] * np.exp(spread[:, None] * deviations)
    differing = np.minimum(_divergence(replaced), 0.99)[..., None]
    hashes = np.arange(HASHES + 1)
    ways = np.array([math.log(math.comb(HASHES, count)) for count in range(HASHES + 1)])
    binomial = np.exp(ways + hashes * np.log(differing) + (HASHES - hashes) * np.log1p(-differing))
    bell = np.exp(-(deviations**2) / 2)
    by_mark = np.tensordot(binomial, bell / bell.sum(), (1, 0))
    chances = np.zeros((len(_UPDATES) + 1, len(_MARK_EDGES) + 1))
    chances[0, 0] = 1
    chances[1:, 1:] = np.add.reduceat(by_mark, _MARK_EDGES - 1, axis=1)
    return chances
