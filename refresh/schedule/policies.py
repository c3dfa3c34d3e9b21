"""Re-crawl policies. Each says what a visit is worth; the budget decides how much is enough."""

import importlib
import math
from typing import Protocol, runtime_checkable

import numpy as np

from .curves import KNOTS, Curve
from .history import History

# Tuned on traces; see docs/policy.md.
_RISK, _CURIOSITY, _HOPE = 0.005, 1.6, 7.0
_HOPE_VISITS, _HOPE_ROOM = 10, 5
# Slopes of log D against log t: at which a curve counts as level, and as plainly growing.
_LEVEL, _GROWING = 0.005, 0.33
_NEXT_RISE = np.minimum(np.arange(KNOTS), KNOTS - 2)


@runtime_checkable
class Policy(Protocol):
    def worth(self, history: History, curve: Curve) -> np.ndarray:
        """What a visit is worth after each of `curve.waits`, in seconds.

        The page is visited once that, times its weight, reaches a threshold common to all pages.
        So only the comparison between pages matters, and any positive scale will do.
        """
        ...


class PolicyError(ValueError):
    """The policy cannot be found, or does not keep to the interface."""


class CurvePolicy:
    """Olston and Pandey's utility of the fitted curve, with allowances for a wrong fit."""

    def worth(self, history: History, curve: Curve) -> np.ndarray:
        waits, visits = curve.waits, history.visits.sum()
        # However well a page has behaved, it may yet change its ways: the likelier, the more
        # briefly it has been watched.
        risk = _RISK * waits**2 / (history.watched + waits)
        # An early visit also teaches, which pays at every later one.
        curiosity = 1 + _CURIOSITY / (1 + visits)
        changes = np.count_nonzero(history.divergences)
        hope = changes / (visits + _HOPE_VISITS) * _probing(curve) if changes else 0.0
        return (curve.utility + risk + hope) * curiosity


def _probing(curve: Curve) -> np.ndarray:
    """A page that is always found changed may be worth following closely, and only a visit before
    its curve levels off can show that. There is no room for one near the shortest interval."""
    waits = curve.waits
    rises = np.log(curve.divergence[1:] / curve.divergence[:-1])
    slopes = np.maximum(rises.take(_NEXT_RISE), 0) / math.log(waits[1] / waits[0])
    telling = slopes / (slopes + _LEVEL) / (1 + slopes / _GROWING)
    return _HOPE * curve.doubt * telling * (waits / (waits + _HOPE_ROOM * waits[0])) ** 2


class BoundPolicy:
    """Olston and Pandey's bound-based rule, which fits nothing.

    The last profile brackets the divergence between two step curves, and so the utility between
    two bounds. The interval doubles if the upper bound is under the threshold, halves if the lower
    bound is over it, and otherwise stays.
    """

    def worth(self, history: History, curve: Curve) -> np.ndarray:
        if not len(history.rows):
            return curve.waits / 8
        interval = history.spans[-1] / history.visits[-1]
        divergence = history.divergences[-1]
        ages, divergences = history.profile()
        earlier = ages < interval * 0.75
        halfway = min(float(divergences[earlier].mean()), divergence) if earlier.any() else None
        upper = interval * (divergence if halfway is None else divergence - halfway / 2)
        lower = 0.0 if halfway is None else interval * (divergence - halfway) / 2
        floor = curve.waits * 1e-6
        steps = np.array([0.45, 0.5, 0.95, 1.05, 1.9, 2.0]) * interval
        return floor + np.interp(curve.waits, steps, [0, 0, lower, upper, upper, interval * 2])


class PoissonPolicy:
    """Cho and Garcia-Molina: a page is fresh or not, and changes at its likeliest Poisson rate."""

    def worth(self, history: History, curve: Curve) -> np.ndarray:
        rates = np.geomspace(0.1 / curve.waits[-1], 2 / curve.waits[0], 64)
        changed = history.divergences > 0
        # One imagined visit of each outcome keeps the estimate finite.
        typical = history.watched / history.visits.sum() if len(changed) else curve.waits[-8]
        quiet = history.spans[~changed].sum() + typical / 2
        spans = np.append(history.spans[changed], typical / 2)
        likelihood = np.log(-np.expm1(-np.outer(spans, rates))).sum(axis=0) - rates * quiet
        rate = rates[likelihood.argmax()]
        expected = rate * curve.waits
        return (-np.expm1(-expected) - expected * np.exp(-expected)) / rate


class AdaptivePolicy:
    """Nutch's rule at its shipped rates. The threshold sets the shortest interval."""

    def worth(self, history: History, curve: Curve) -> np.ndarray:
        multiple = 4.0
        for visits, divergence in zip(history.visits, history.divergences, strict=True):
            multiple = min(max(multiple * (0.8 if divergence else 1.4**visits), 1), 256)
        return curve.waits / multiple


class UniformPolicy:
    """The same interval for every page of the same weight."""

    def worth(self, history: History, curve: Curve) -> np.ndarray:
        return curve.waits


POLICIES: dict[str, type[Policy]] = {
    "curve": CurvePolicy,
    "bound": BoundPolicy,
    "poisson": PoissonPolicy,
    "adaptive": AdaptivePolicy,
    "uniform": UniformPolicy,
}


def load_policy(name: str) -> Policy:
    """A built-in policy, or the user's own as `module:Class`."""
    if name in POLICIES:
        return POLICIES[name]()
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise PolicyError(f"unknown policy {name!r}: use {', '.join(POLICIES)} or module:Class")
    try:
        policy = getattr(importlib.import_module(module), attribute)()
    except Exception as error:  # the user's code may raise anything
        raise PolicyError(f"cannot load policy {name!r}: {error}") from error
    if not isinstance(policy, Policy):
        raise PolicyError(f"policy {name!r} has no method worth(history, curve)")
    return policy
