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

# The tables grow with the square of the range's logarithm.
_WIDEST_RANGE = 1e9
_STEP = math.log(2) / 2  # between neighbouring rates, and between neighbouring ages
_UPDATE_SHARES = (0.003, 0.01, 0.025, 0.06, 0.15, 0.4, 1.0)
_CHURNING_SHARES = (0.02, 0.035, 0.055, 0.08, 0.11, 0.15, 0.2, 0.28, 0.4, 0.6, 1.0)
# Fine, or a part that is wholly rewritten between visits would be taken for a larger, slower one.
_REWRITTEN_SHARES = (0.004, 0.01, *np.geomspace(0.02, 1, 22).round(3).tolist())
_RESTLESS_SHARES = (0.01, 0.04, 0.12)
_GROWTH_EDGES = np.array([0.38, 0.46, 0.55, 0.65, 0.75, 0.85, 0.93])
# Marks are told apart only as finely as the sketch's own noise allows.
_MARK_EDGES = np.array([1, 2, 3, 5, 8, 12, 18, 26, 36, 48, 62, 78, 94, 108, 120])
_BIN_OF_MARK = np.searchsorted(_MARK_EDGES, np.arange(256), side="right")
_ONES = np.ones(PROFILES)
_MARK_BINS = len(_MARK_EDGES) + 1
_BINS = _MARK_BINS + len(_GROWTH_EDGES) + 1
_UPDATES = np.array(sorted(set(np.round(1.25 ** np.arange(38)))))  # np.unique imports numpy.ma
_COUNTS = np.concatenate([[0], _UPDATES])
_LOG_WAYS = np.array([math.log(math.comb(HASHES, count)) for count in range(HASHES + 1)])

# The numbers below were tuned on traces; see docs/policy.md.
# What is left of a visit's evidence after each later visit, and after the page has doubled its age.
_MEMORY, _YOUTH_MEMORY = 0.99, 0.3
# Growth retells the updates that the single visits saw, so it counts for less.
_GROWTH_TRUST = 0.9
# Pages do what no candidate foresees, and one such visit must not rule any out.
_MARK_OUTLIERS, _GROWTH_OUTLIERS = 0.005, 0.05
# Standard deviations: of the logarithm of one update's size, of many updates', and of growth.
_UPDATE_SPREAD, _LEAST_SPREAD, _GROWTH_SPREAD = 0.4, 0.075, 0.12
# The prior. A rate's weight is a power of it, but for the two ends of the grid; so is a shape's of
# its update share, times a weight for its kind.
_RATE_POWER, _INSTANT_WEIGHT, _STATIC_WEIGHT = -0.07, 1.4, 6.0
_SHARE_POWER, _SCROLL_WEIGHT, _REWRITE_WEIGHT, _RESTLESS_WEIGHT = -0.03, 1.6, 0.6, 0.12


class Motion(StrEnum):
    CHURN = "churn"
    """Updates overwrite the same part of the page."""
    SCROLL = "scroll"
    """Each update adds an item and pushes out the oldest."""


class Shape(Struct, frozen=True):
    motion: Motion
    update_share: float
    changing_share: float
    restless_share: float = 0.0
    """A further part, which differs at every visit."""

    @property
    def prior_weight(self) -> float:
        weight = self.update_share**_SHARE_POWER
        if self.motion is Motion.SCROLL:
            return weight * (_RESTLESS_WEIGHT if self.restless_share else _SCROLL_WEIGHT)
        return weight * (_REWRITE_WEIGHT if self.update_share == self.changing_share else 1)

    def replaced(self, updates: np.ndarray) -> np.ndarray:
        """The share of the page that so many updates replace."""
        if self.motion is Motion.SCROLL:
            moved = np.minimum(updates * self.update_share, self.changing_share)
        else:
            kept = 1 - self.update_share / self.changing_share
            moved = self.changing_share * (1 - kept**updates)
        return np.minimum(moved + self.restless_share, 1)


SHAPES = (
    *(Shape(Motion.CHURN, changing, changing) for changing in _REWRITTEN_SHARES),
    *(Shape(Motion.CHURN, changing / 5, changing) for changing in _CHURNING_SHARES),
    *(
        Shape(Motion.SCROLL, update, changing)
        for changing in (0.4, 0.7, 1.0)
        for update in _UPDATE_SHARES
        if update * 2 < changing < update * 120 or (changing == 1 and update < 1)
    ),
    *(
        Shape(Motion.SCROLL, update, 1.0, restless)
        for restless in _RESTLESS_SHARES
        for update in (0.025, 0.15)
    ),
)


class Curve(Struct, frozen=True):
    """What is expected of a page at each of `waits` seconds after its last visit."""

    waits: np.ndarray
    divergence: np.ndarray
    utility: np.ndarray
    """U(t) = t·D(t) − ∫D: the staleness that a visit saves, in divergence-seconds."""
    doubt: np.ndarray
    """The standard deviation of the utility over the candidates."""
    weights: np.ndarray
    """The posterior probability of each candidate."""


class Parameters(Struct, frozen=True):
    """The likeliest shape at its median rate, for people to read."""

    motion: Motion
    update_interval: float
    update_share: float
    changing_share: float


class CurveFitter:
    """Candidates for pages visited between `shortest` and `longest` seconds apart."""

    def __init__(self, shortest: float, longest: float) -> None:
        shortest = max(shortest, longest / _WIDEST_RANGE)
        self.waits = np.geomspace(shortest, max(longest, shortest * 2), KNOTS)
        octaves = math.log(self.waits[-1] / shortest)
        self._ages = shortest / 4 * np.exp(_STEP * np.arange(round(octaves / _STEP) + 9))
        self._age_edges = np.sqrt(self._ages[1:] * self._ages[:-1])
        rates = np.exp(-_STEP * np.arange(round(octaves / _STEP) + 10)) / shortest
        # The first stands for a part that differs on every request, the last for a static page.
        self._rates = np.concatenate([[1e5 / shortest], rates, [rates[-1] / 30]])

    def fit(self, history: History, spans: np.ndarray) -> Curve:
        """`spans` are those of the history's rows, on the page's own clock."""
        belief = self._log_prior
        if len(spans):
            belief = belief + self._evidence(history, spans)
        weights = np.exp(np.maximum(belief - belief.max(), -25))
        weights /= weights.sum()
        divergence, share, square = (weights @ self._curves).astype(float).reshape(3, KNOTS)
        doubt = np.sqrt(np.maximum(square - share**2, 0)) * self.waits
        return Curve(self.waits, divergence, share * self.waits, doubt, weights)

    def parameters(self, curve: Curve) -> Parameters:
        weights = curve.weights.reshape(len(self._rates), len(SHAPES))
        likeliest = int(weights.sum(axis=0).argmax())
        shape, below = SHAPES[likeliest], weights[:, likeliest].cumsum()
        rate = self._rates[below.searchsorted(below[-1] / 2)]
        return Parameters(shape.motion, float(1 / rate), shape.update_share, shape.changing_share)

    def _evidence(self, history: History, spans: np.ndarray) -> np.ndarray:
        visits, marks = history.visits, history.rows["marks"]
        counted = visits.cumsum()
        trust = _MEMORY ** (counted[-1] - counted) * (1 - _MEMORY**visits) / (1 - _MEMORY)
        if history.age_when_found >= 0:
            # An article is edited most when it is new, so its youth says less and less about it.
            ends = history.spans.cumsum()
            trust *= np.maximum(1 - (ends[-1] - ends) / history.age, 0) ** -math.log2(_YOUTH_MEMORY)
        ages, bins = spans / visits, _BIN_OF_MARK[marks[:, 0]]
        if len(spans) > 1:
            rows, growth_ages, growth = _growth(marks, spans)
            ages = np.concatenate([ages, growth_ages])
            bins = np.concatenate([bins, _MARK_BINS + _GROWTH_EDGES.searchsorted(growth)])
            trust = np.concatenate([trust, _GROWTH_TRUST * trust[rows]])
        weights = np.bincount(self._age_edges.searchsorted(ages) * _BINS + bins, trust)
        cells = weights.nonzero()[0]
        return weights[cells].astype(np.float32) @ self._log_likelihood[cells]

    @cached_property
    def _log_prior(self) -> np.ndarray:
        rates = (self._rates / self._rates[1]) ** _RATE_POWER
        rates[0], rates[-1] = _INSTANT_WEIGHT, _STATIC_WEIGHT * rates[-2]
        shapes = [shape.prior_weight for shape in SHAPES]
        return np.log(np.outer(rates, shapes)).ravel().astype(np.float32)

    @cached_property
    def _log_likelihood(self) -> np.ndarray:
        """A row for each age and bin of what was seen, and a column for each candidate."""
        expected = np.outer(self._ages, self._rates)
        marks = np.stack([_mark_chances(shape) for shape in SHAPES], axis=-1)
        table = np.empty((len(self._ages), _BINS, len(self._rates), len(SHAPES)), np.float32)
        for age, updates in enumerate(expected):
            chances = np.tensordot(_update_counts(updates), marks, 1).transpose(1, 0, 2)
            table[age, :_MARK_BINS] = chances + _MARK_OUTLIERS / _MARK_BINS
        for index, shape in enumerate(SHAPES):
            table[:, _MARK_BINS:, :, index] = _growth_chances(shape, expected).transpose(1, 0, 2)
        return np.log(table, out=table).reshape(len(self._ages) * _BINS, -1)

    @cached_property
    def _curves(self) -> np.ndarray:
        """For each candidate: D, U / t and the square of that, at every knot."""
        fine = 4
        lead = np.geomspace(self.waits[0] / 1e7, self.waits[0], 48, endpoint=False)
        rest = np.geomspace(self.waits[0], self.waits[-1], (KNOTS - 1) * fine + 1)
        times = np.concatenate([lead, rest])
        moved = np.array([_divergence(shape.replaced(_COUNTS)) for shape in SHAPES])
        divergence = _update_counts(np.outer(self._rates, times)) @ moved.T
        # U(t) is also the integral of s·dD(s), which does not cancel to rounding noise.
        middles = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2])
        utility = np.cumsum(np.diff(divergence, axis=1, prepend=0) * middles[:, None], axis=1)
        knots = slice(len(lead), None, fine)
        # The floor keeps products clear of subnormal numbers, which are slow.
        share = np.maximum(utility[:, knots] / self.waits[:, None], 1e-12)
        table = np.concatenate([np.maximum(divergence[:, knots], 1e-12), share, share**2], axis=1)
        return np.ascontiguousarray(table.transpose(0, 2, 1).reshape(-1, 3 * KNOTS), np.float32)


def _growth(marks: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Divergence adds up over several visits if the page scrolls, and not if it churns.

    For each row that ends a whole profile of changes: its index, the profile's mean span, and the
    divergence across the profile as a share of the sum of its steps.
    """
    lag = min(PROFILES, len(spans))
    window, steps = _ONES[:lag], marks[:, 0] - 1.0
    first = (np.correlate(steps > 0, window) == lag).nonzero()[0]
    last = first + (lag - 1)
    growth = (marks[last, lag - 1] - 1.0) / np.correlate(steps, window)[first]
    # A new page's shorter profile is scaled to what a whole one would show.
    return last, np.correlate(spans, window)[first] / lag, growth ** math.log(PROFILES, lag)


def _divergence(replaced: np.ndarray) -> np.ndarray:
    return 2 * replaced / (1 + replaced)


def _update_counts(expected: np.ndarray) -> np.ndarray:
    """Poisson chances of no update and of about each of `_UPDATES`, along a new last axis."""
    mean = np.minimum(expected, _COUNTS[-1])[..., None]
    log_factorials = np.array([math.lgamma(count + 1) for count in _COUNTS])
    # Large counts are sampled more coarsely than the Poisson spreads, so it is widened to match.
    log_chances = (_COUNTS * np.log(mean) - mean - log_factorials) / np.maximum(mean / 30, 1)
    chances = np.exp(np.maximum(log_chances, -60)) * np.gradient(_COUNTS)
    return chances / chances.sum(axis=-1, keepdims=True)


def _mark_chances(shape: Shape) -> np.ndarray:
    """The chance of each bin of marks after each of `_COUNTS` updates."""
    # Updates differ in size, and the more of them there are the more that evens out.
    deviations = np.linspace(-2.5, 2.5, 11)
    spread = np.hypot(_UPDATE_SPREAD / np.sqrt(np.maximum(_COUNTS, 1)), _LEAST_SPREAD)
    replaced = shape.replaced(_COUNTS)[:, None] * np.exp(spread[:, None] * deviations)
    differing = np.clip(_divergence(replaced), 1e-9, 0.99)[..., None]
    hashes = np.arange(HASHES + 1)
    binomial = np.exp(
        _LOG_WAYS + hashes * np.log(differing) + (HASHES - hashes) * np.log1p(-differing)
    )
    bell = np.exp(-(deviations**2) / 2)
    by_mark = np.tensordot(binomial, bell / bell.sum(), (1, 0))
    chances = np.zeros((len(_COUNTS), _MARK_BINS))
    chances[:, 1:] = np.add.reduceat(by_mark, _MARK_EDGES - 1, axis=1)
    if not shape.restless_share:
        chances[0] = np.arange(_MARK_BINS) == 0
    return chances


def _growth_chances(shape: Shape, expected: np.ndarray) -> np.ndarray:
    """For each bin, along a new first axis: the divergence across three visits that each saw a
    change, as a share of the three divergences' sum."""
    updates = expected if shape.restless_share else expected / -np.expm1(-expected)
    growth = _divergence(shape.replaced(3 * updates)) / _divergence(shape.replaced(updates)) / 3
    edges = np.concatenate([[0.29], _GROWTH_EDGES, [1.03]])
    middles = (edges[1:] + edges[:-1])[:, None, None] / 2
    bell = np.exp(-(((middles - growth) / _GROWTH_SPREAD) ** 2) / 2)
    return bell / bell.sum(axis=0) + _GROWTH_OUTLIERS / len(middles)
