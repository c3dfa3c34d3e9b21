"""Which character a glyph's outline looks like, for fonts whose maps are wrong or missing.

A small neural network over the directions of the outline. benchmarks/pdf_models.py trains it.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from fontTools.pens.basePen import BasePen
from numpy.typing import NDArray

from .font_program import FontProgram

OTHER = "\N{REPLACEMENT CHARACTER}"
"""The class of what is none of the characters that the network knows."""

Points = NDArray[np.complex128]
_DIRECTIONS = 8
_SAMPLES = 160
_MOST_POINTS = 5000


class _Polygons(BasePen):
    def __init__(self) -> None:
        super().__init__(None)
        self.contours: list[list[complex]] = []

    def _moveTo(self, pt: tuple[float, float]) -> None:
        self.contours.append([complex(*pt)])

    def _lineTo(self, pt: tuple[float, float]) -> None:
        self.contours[-1].append(complex(*pt))

    def _qCurveToOne(self, pt1: tuple[float, float], pt2: tuple[float, float]) -> None:
        a, b, c = self.contours[-1][-1], complex(*pt1), complex(*pt2)
        self.contours[-1] += ((a + 2 * b + c) / 4, c)

    def _curveToOne(
        self, pt1: tuple[float, float], pt2: tuple[float, float], pt3: tuple[float, float]
    ) -> None:
        a, b, c, d = self.contours[-1][-1], complex(*pt1), complex(*pt2), complex(*pt3)
        self.contours[-1] += (
            (8 * a + 12 * b + 6 * c + d) / 27,
            (a + 6 * b + 12 * c + 8 * d) / 27,
            d,
        )


def outline(program: FontProgram, glyph: str) -> list[Points]:
    """Closed polygons, in ems. There are none if the glyph is blank or damaged."""
    pen = _Polygons()
    try:
        program.draw(glyph, pen)
    except Exception:
        return []
    if sum(map(len, pen.contours)) > _MOST_POINTS:
        return []
    closed = [np.array([*points, points[0]]) for points in pen.contours]
    return [points for points in closed if abs(_area(points)) > 1e-5]


def features(contours: list[Points], advance: float) -> NDArray[np.float32]:
    """The whole glyph, its largest part, and the dots or signs above and below that part."""
    areas = [_area(points) for points in contours]
    largest = int(np.argmax(np.abs(areas)))
    if areas[largest] < 0:
        contours, areas = [points[::-1] for points in contours], [-area for area in areas]
    body = contours[largest][:-1]
    groups: list[list[int]] = [[largest], [], []]
    for index, points in enumerate(contours):
        if index != largest and areas[index] > 0:
            centre = points.mean()
            nearest = body[np.argmin(abs(body.real - centre.real) + 0.2 * abs(body - centre))]
            groups[1 if centre.imag > nearest.imag else 2].append(index)
    holes = [area for area in areas if area < 0]
    parts = [_directions(contours, 5), [advance, len(holes) / 2, -10 * sum(holes)]]
    for group, grid in zip(groups, (4, 2, 2), strict=True):
        parts.append(_directions([contours[index] for index in group], grid))
        parts.append([len(group) == count for count in (1, 2, 3)])
        parts.append([np.sqrt(sum(areas[index] for index in group) / areas[largest])])
    return np.concatenate(parts).astype(np.float32)


def _area(points: Points) -> float:
    return float((points[:-1].conj() @ points[1:]).imag / 2)


def _directions(contours: list[Points], grid: int) -> NDArray[np.float64]:
    """How much of the outline runs each way in each part of its box, and that box."""
    if not contours:
        return np.zeros(grid * grid * _DIRECTIONS + 5)
    starts = np.concatenate([points[:-1] for points in contours])
    steps = np.concatenate([points[1:] for points in contours]) - starts
    lengths = np.abs(steps)
    ends = lengths.cumsum()
    along = (np.arange(_SAMPLES) + 0.5) * ends[-1] / _SAMPLES
    edge = ends.searchsorted(along)
    places = starts[edge] + steps[edge] * (1 - (ends[edge] - along) / lengths[edge])
    left, bottom = starts.real.min(), starts.imag.min()
    width, height = starts.real.max() - left, starts.imag.max() - bottom

    def spread(shares: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.maximum(1 - abs(shares[:, None] * (grid - 1) - np.arange(grid)), 0)

    across, up = spread((places.real - left) / width), spread((places.imag - bottom) / height)
    turn = np.angle(steps[edge])[:, None] * _DIRECTIONS / (2 * np.pi) - np.arange(_DIRECTIONS)
    ways = np.maximum(1 - abs((turn + _DIRECTIONS / 2) % _DIRECTIONS - _DIRECTIONS / 2), 0)
    counts = (across[:, :, None] * up[:, None, :]).reshape(_SAMPLES, -1).T @ ways
    box = [2 * width, 2 * height, 3 * bottom, 2 * (bottom + height), np.log(width / height) / 2]
    return np.concatenate([np.sqrt(counts.ravel() / _SAMPLES) * grid, box])


@cache
def _network() -> dict[str, NDArray]:
    with files(str(__package__)).joinpath("shapes.npz").open("rb") as file, np.load(file) as stored:
        return dict(stored)


@cache
def _layers() -> list[tuple[NDArray, NDArray]]:
    network = _network()
    return [(network[f"w{n}"] * network[f"scale{n}"], network[f"b{n}"]) for n in range(3)]


def log_chances(contours: list[Points], advance: float) -> dict[str, float]:
    """For each text that the network knows, the log of the chance that this glyph is it."""
    values = features(contours, advance)
    for weights, bias in _layers()[:-1]:
        values = np.maximum(values @ weights + bias, 0)
    weights, bias = _layers()[-1]
    values = values @ weights + bias
    values -= np.logaddexp.reduce(values)
    return dict(zip(_network()["texts"].tolist(), values.tolist(), strict=True))
