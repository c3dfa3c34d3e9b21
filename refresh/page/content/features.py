"""What the block classifier sees of a page: numbers that mean the same in any language.

The columns are the classifier's inputs, in order: after any change here, train it again.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..html.outline import CONTROL, ICON, MEDIA, SENTENCE, Box, Outline, TextBlock
from ..html.zones import Zone

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]
Column = NDArray[Any]

_TAG_GROUPS = ("p", "h1", "h2", "h3 h4", "h5 h6", "li", "tr td th", "dd dt", "div", "pre")
_GROUP_OF_TAG = {tag: n for n, group in enumerate(_TAG_GROUPS) for tag in group.split()}
_ENCLOSING = {"article": 1, "main": 2, "blockquote": 4, "figure": 8, "header": 16, "li": 32}
_ENCLOSING |= {"table": 64, "form": 128, "section": 256}
_NAMED_CONTENT, _CAPTION = 512, 1024
_ENDINGS = {
    **dict.fromkeys(".\N{ARABIC FULL STOP}\N{IDEOGRAPHIC FULL STOP}", 1),
    **dict.fromkeys("!?\N{ARABIC QUESTION MARK}", 2),
    **dict.fromkeys("\"”»“'’)", 3),
    ":": 4,
    "…": 5,
}
_STYLES = {"<em>": 1, "<i>": 1, "<small>": 1, "<b>": 2, "<strong>": 2}
_DIRECTION_MARKS = "\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}\N{POP DIRECTIONAL FORMATTING} "
_LEVELS = 3


class PageView(NamedTuple):
    outline: Outline
    zones: Sequence[Zone]
    headline: int | None
    is_hub: bool
    is_article: bool
    """Whether its head says so."""


class BlockFeatures:
    """A row for each block. Boxes are ranges of blocks, so a sum over one is a subtraction."""

    def __init__(self, view: PageView) -> None:
        self.view = view
        self.blocks = blocks = view.outline.blocks
        self._count = len(blocks)
        self._boxes = _outermost_first(blocks)
        self._zone = np.array(view.zones)
        self._size = np.array([block.size for block in blocks], np.float32)
        self._linked = np.array([block.linked for block in blocks], np.float32)
        self._slot = np.unique([block.box.path for block in blocks], return_inverse=True)[1]
        places = self._places()
        self._place = np.array([places[id(block.box)] for block in blocks])
        unlinked = self._size - self._linked
        self._prose = unlinked * (unlinked >= SENTENCE) * np.where(self._zone <= 1, 1, 0.1)
        self.candidates = (self._zone <= Zone.TEASERS) | (
            (self._zone == Zone.CHROME) & (self._by_slot(unlinked * (unlinked >= SENTENCE)) > 250)
        )

    def shape(self) -> Floats:
        """Sizes, links, punctuation and position: of the block, its like and its surroundings."""
        view, size, linked, prose = self.view, self._size, self._linked, self._prose
        tag, ending, commas, stops, parts, dated, after, styled, repeats = self._own().T
        marks, depth = self._place[:, 0], self._place[:, 1]
        ones, index = np.ones(self._count), np.arange(self._count)
        headline = -1 if view.headline is None else view.headline
        has_headline = headline >= 0
        is_heading = (tag >= 1) & (tag <= 4)
        local = [_log(size), linked / size, ending == 1, is_heading, tag == 0, self._zone > 0]
        columns = [
            *local,
            *(tag == n for n in range(1, len(_TAG_GROUPS))),
            *(ending == n for n in range(2, 6)),
            *(self._zone == zone for zone in (Zone.DOUBTFUL, Zone.TEASERS, Zone.CHROME)),
            *((marks & (1 << n)) > 0 for n in range(11)),
            *((after & bit) > 0 for bit in (MEDIA, CONTROL, ICON)),
            *(_shifted((after & bit) > 0, 1) for bit in (MEDIA, CONTROL)),
            *(_log(commas), _log(stops), _log(parts), _log(depth)),
            *(dated, styled == 1, styled == 2, styled == 3, _log(repeats - 1)),
            *(linked > 0, linked > 0.9 * size, size < 15, size >= SENTENCE),
            index == headline,
            index < headline,
            has_headline * _log(np.abs(index - headline)),
            index / self._count,
            *(ones * flag for flag in (has_headline, view.is_hub, view.is_article)),
            ones * _log(prose.sum()),
            ones * _log(self._count),
            ones * linked.sum() / size.sum(),
            *(_shifted(column, step) for step in (-1, 1) for column in local),
            *(_shifted(self._slot + 1, step) == self._slot + 1 for step in (-1, 1)),
            *(_shifted(_log(size), step) for step in (-2, 2)),
        ]
        alike, held = self._by_slot(ones), self._by_slot(size)
        columns += [_log(alike), _log(held / alike), self._by_slot(linked) / held]
        columns += [self._by_slot(ending == 1) / alike, self._by_slot(repeats > 1) / alike]
        for start, end in self._ranges():
            count, text = end - start, _within(size, start, end)
            columns += [_log(count), _log(text), _within(linked, start, end) / text]
            columns += [_within((after & bit) > 0, start, end) / count for bit in (MEDIA, CONTROL)]
            columns += [index == start, index == end - 1, (start <= headline) & (headline < end)]
        return _stacked([*columns, *self._standing(prose)])

    def context(self, chances: Floats) -> Floats:
        """Where each block stands among those that a first look took for content."""
        size, ones = self._size, np.ones(self._count)
        mass = chances * size
        columns = [
            chances,
            *(_shifted(chances, step) for step in (-3, -2, -1, 1, 2, 3)),
            self._by_slot(chances) / self._by_slot(ones),
            self._by_slot(mass) / self._by_slot(size),
            ones * _log(mass.sum()),
            ones * mass.sum() / size.sum(),
        ]
        index = np.arange(self._count)
        near = [(np.maximum(index - 8, 0), index + 1), (index, np.minimum(index + 9, self._count))]
        for start, end in (*self._ranges(), *near):
            columns.append(_within(mass, start, end) / _within(size, start, end))
            columns.append(_within(chances, start, end) / (end - start))
        return _stacked([*columns, *self._standing(mass * chances)])

    def names(self, weights: Mapping[str, float]) -> Floats:
        """What is known of the words in the names of the block's element, and of those round it."""
        of_role: dict[int, tuple[float, float, float]] = {}

        def weigh(words: tuple[str, ...]) -> tuple[float, float, float]:
            if (found := of_role.get(id(words))) is None:
                known = [weights[word] for word in words if word in weights] or [0.0]
                found = of_role[id(words)] = (sum(known), min(known), max(known))
            return found

        of_box = {id(None): (0.0,) * 9}
        for box in self._boxes:
            total, least, most = weigh(box.role.words)
            outer = of_box[id(box.parent)]
            of_box[id(box)] = (
                *(total, least, outer[0], outer[2]),
                *(total + outer[4], total + outer[5] * 0.7),
                *(min(least, outer[6]), max(most, outer[7]), min(least, outer[8] * 0.8)),
            )
        rows = [
            (*of_box[id(block.box)], weigh(block.styled.words)[0] if block.styled else 0.0)
            for block in self.blocks
        ]
        return np.arcsinh(np.array(rows, np.float32))

    def _own(self) -> Indexes:
        repeats = Counter(block.text for block in self.blocks)
        rows = []
        for block in self.blocks:
            text, style = block.text.rstrip(_DIRECTION_MARKS), block.styled
            rows.append(
                (
                    _GROUP_OF_TAG.get(block.box.tag, -1),
                    5 if text.endswith("...") else _ENDINGS.get(text[-1:], 0),
                    text.count(",") + text.count("\N{ARABIC COMMA}"),
                    text.count(". "),
                    len(block.parts),
                    bool(block.datetime or block.box.role.is_stamp or (style and style.is_stamp)),
                    block.after,
                    _STYLES.get(style.words[0], 3) if style else 0,
                    repeats[block.text],
                )
            )
        return np.array(rows)

    def _places(self) -> dict[int, tuple[int, ...]]:
        """For each box: the kinds of box round it, its depth, and the next wider ranges."""
        places = {id(None): (0, 0, *(0, self._count) * _LEVELS)}
        for box in self._boxes:
            outer = places[id(box.parent)]
            marks = outer[0] | _ENCLOSING.get(box.tag, 0)
            marks |= _NAMED_CONTENT * box.is_content | _CAPTION * box.role.is_caption
            start, end = box.start, min(box.end, self._count)
            if end - start > 1 and (start, end) != outer[2:4]:
                places[id(box)] = (marks, outer[1] + 1, start, end, *outer[2:-2])
            else:
                places[id(box)] = (marks, *outer[1:])
        return places

    def _ranges(self) -> list[tuple[Indexes, Indexes]]:
        return [(self._place[:, 2 * n + 2], self._place[:, 2 * n + 3]) for n in range(_LEVELS)]

    def _standing(self, weight: Column) -> list[Column]:
        """How each block lies towards the bulk of the page's `weight`."""
        share = (weight + 1e-6) / (weight + 1e-6).sum()
        before, index = np.cumsum(share) - share, np.arange(self._count)
        after = np.maximum(1 - before - share, 0)
        of_slot = self._by_slot(share)
        is_main = of_slot == of_slot.max()
        first, last = np.flatnonzero(is_main)[[0, -1]]
        columns = [np.sqrt(share), np.sqrt(before.clip(0)), np.sqrt(after), np.sqrt(of_slot)]
        columns += [is_main, _log(np.maximum(first - index, 0)), _log(np.maximum(index - last, 0))]
        columns += [index == last, index == first]
        columns += [np.sqrt(_within(share, *span).clip(0)) for span in self._ranges()]
        depth = self._place[:, 1]
        columns.append(np.arcsinh(depth - depth[first]))
        starts, ends = self._place[:, 2::2].ravel(), self._place[:, 3::2].ravel()
        held = _within(share, starts, ends)
        for least in (0.5, 0.8, 0.95):
            # The smallest box that holds that much.
            best = np.argmin(np.where(held >= least, ends - starts, self._count + 1))
            start, end = (starts[best], ends[best]) if held[best] >= least else (0, self._count)
            columns += [index < start, index >= end]
        return columns

    def _by_slot(self, values: Column) -> Column:
        return np.bincount(self._slot, values.astype(np.float64))[self._slot].astype(np.float64)


def _outermost_first(blocks: Sequence[TextBlock]) -> list[Box]:
    boxes: dict[int, Box] = {}
    for block in blocks:
        box, unseen = block.box, list[Box]()
        while box is not None and id(box) not in boxes:
            unseen.append(box)
            box = box.parent
        for box in reversed(unseen):
            boxes[id(box)] = box
    return list(boxes.values())


def _log(values: ArrayLike) -> Column:
    return np.log1p(values)


def _within(values: Column, start: Indexes, end: Indexes) -> Column:
    before = np.zeros(len(values) + 1)
    np.cumsum(values, out=before[1:])
    return before[end] - before[start]


def _shifted(values: Column, step: int) -> Column:
    """Each block's neighbour's value, and zero past the page's ends."""
    moved = np.zeros_like(values)
    if step > 0:
        moved[:-step] = values[step:]
    else:
        moved[-step:] = values[:step]
    return moved


def _stacked(columns: Sequence[Column]) -> Floats:
    return np.array(columns, np.float32).T
