"""The geometry of a page's plot. Places are percentages from the top left, so that it scales."""

import numpy as np
from msgspec import Struct

from ..config.settings import DAY
from ..reports.schedule import FittedCurve

_SAMPLES = 80
_FURTHEST = 2
_MOST_STEPS = 5
_TIME_STEPS = (
    *(0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30),
    *(minutes * 60 for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * 3600 for hours in (1, 2, 3, 6, 12)),
    *(days * DAY for days in (1, 2, 5, 10, 15, 30, 50, 100, 200, 500)),
)
_SHARE_STEPS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25)


class Dot(Struct, frozen=True):
    x: float
    y: float
    age: float
    divergence: float


class Plot(Struct, frozen=True):
    time_ticks: list[tuple[float, float]]  # place and value
    share_ticks: list[tuple[float, float]]
    curve: str  # as SVG's `points`
    curve_end: float
    observed: list[Dot]
    next_visit: float


def plot(curve: FittedCurve, interval: float) -> Plot:
    fitted_until = max(curve.fitted[-1][0], interval)
    # A long run without change is one far point, which would squeeze the rest into a corner.
    observed = [point for point in curve.observed if point[0] <= _FURTHEST * fitted_until]
    times = _ticks(max([1.25 * interval, *(age for age, _ in observed)]), _TIME_STEPS)
    # Closer together near zero, where the curve bends most.
    ages = min(times[-1], fitted_until) * np.linspace(0, 1, _SAMPLES) ** 2
    fitted = _along(curve, ages)
    highest = max([float(fitted.max()), *(divergence for _, divergence in observed)])
    shares = _ticks(max(highest, 0.01), _SHARE_STEPS)

    def dot(age: float, divergence: float) -> Dot:
        x, y = 100 * age / times[-1], 100 * (1 - divergence / shares[-1])
        return Dot(round(x, 2), round(y, 2), age, divergence)

    line = map(dot, ages.tolist(), fitted.tolist())
    return Plot(
        time_ticks=[(dot(time, 0).x, time) for time in times],
        share_ticks=[(dot(0, share).y, share) for share in shares],
        curve=" ".join(f"{point.x},{point.y}" for point in line),
        curve_end=dot(float(ages[-1]), 0).x,
        observed=[dot(*point) for point in observed],
        next_visit=dot(interval, 0).x,
    )


def _ticks(reach: float, steps: tuple[float, ...]) -> list[float]:
    """Round values from zero, the last of them at or past `reach`."""
    step = next((step for step in steps if step * _MOST_STEPS >= reach), reach / _MOST_STEPS)
    return [step * index for index in range(max(int(np.ceil(reach / step - 1e-9)), 1) + 1)]


def _along(curve: FittedCurve, ages: np.ndarray) -> np.ndarray:
    """Between its points the scheduler reads the curve on logarithmic scales; so does this."""
    knots, values = np.maximum(np.array(curve.fitted).T, 1e-12)
    logs = np.interp(np.log(np.maximum(ages, knots[0])), np.log(knots), np.log(values))
    return np.exp(logs) * np.minimum(ages / knots[0], 1)
