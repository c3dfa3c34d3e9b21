"""What the block classifier sees of a page: numbers that mean the same in any language.

The columns are the classifier's inputs, in order: after any change here, train it again.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..html.outline import CONTROL, ICON, MEDIA, SENTENCE, Outline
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
# Compared with a column, each of these gives a column for each of its values.
_TAGS, _OTHER_ENDINGS, _STYLE_KINDS, _MARK_BITS, _PASSED_BITS, _ZONES, _BULKS = (
    np.array(values)[:, None]
    for values in (
        range(1, len(_TAG_GROUPS)),
        range(2, 6),
        (1, 2, 3),
        [1 << n for n in range(11)],
        (MEDIA, CONTROL, ICON),
        (Zone.DOUBTFUL, Zone.TEASERS, Zone.CHROME),
        (0.5, 0.8, 0.95),
    )
)
_NEIGHBOURS = np.array([0, -3, -2, -1, 1, 2, 3])[:, None]


class PageView(NamedTuple):
    outline: Outline
    zones: Sequence[Zone]
    headline: int | None
    is_hub: bool
    is_article: bool
    """Whether its head says so."""


class BlockFeatures:
    """A row for each block. Boxes are ranges of blocks, so a sum over one is a subtraction.

    A call to numpy costs more than a page's worth of arithmetic, so like columns are made together,
    as the rows of one array.
    """

    def __init__(self, view: PageView) -> None:
        self.view = view
        self.blocks = blocks = view.outline.blocks
        self._count = count = len(blocks)
        self._index = np.arange(count)
        self._zone = np.fromiter(view.zones, np.intp, count)
        self._size = np.array([block.size for block in blocks], np.float32)
        self._linked = np.array([block.linked for block in blocks], np.float32)
        slots: dict[int, int] = {}
        self._slot = np.array([slots.setdefault(block.slot, len(slots)) for block in blocks])
        places = self._places()
        place = _table([places[id(block.box)] for block in blocks], np.intp)
        self._marks, self._depth = place[:2]
        # Of the boxes round each block, a row for each level.
        self._start, self._end = place[2::2], place[3::2]
        self._alike, self._slot_size = (
            np.bincount(self._slot)[self._slot],
            self._by_slot(self._size),
        )
        unlinked = self._size - self._linked
        sentences = unlinked * (unlinked >= SENTENCE)
        self._prose = sentences * np.where(self._zone <= 1, 1, 0.1)
        self.candidates = (self._zone <= Zone.TEASERS.value) | (
            (self._zone == Zone.CHROME.value) & (self._by_slot(sentences) > 250)
        )

    def shape(self) -> Floats:
        """Sizes, links, punctuation and position: of the block, its like and its surroundings."""
        view, size, linked, index = self.view, self._size, self._linked, self._index
        own = self._own()
        tag, ending, dated, after, styled, repeats = own[3:]
        headline = -1 if view.headline is None else view.headline
        has_headline, is_heading = headline >= 0, (tag >= 1) & (tag <= 4)
        local = np.array(
            [np.log1p(size), linked / size, ending == 1, is_heading, tag == 0, self._zone > 0]
        )
        passed = (after & _PASSED_BITS) > 0
        of_page = np.array(
            [
                *(has_headline, view.is_hub, view.is_article),
                *(np.log1p(self._prose.sum()), np.log1p(self._count), linked.sum() / size.sum()),
            ]
        )
        slot, alike, held = self._slot + 1, self._alike, self._slot_size
        start, end = self._start, self._end
        count = end - start
        text, links, media, controls = _within(np.array([size, linked, *passed[:2]]), start, end)
        of_boxes = [np.log1p(count), np.log1p(text), links / text, media / count, controls / count]
        of_boxes += [index == start, index == end - 1, (start <= headline) & (headline < end)]
        return self._stacked(
            local,
            *(tag == _TAGS, ending == _OTHER_ENDINGS, self._zone == _ZONES),
            *((self._marks & _MARK_BITS) > 0, passed, _shifted(passed[:2], 1)),
            *(np.log1p(own[:3]), np.log1p(self._depth)),
            *(dated, styled == _STYLE_KINDS, np.log1p(repeats - 1)),
            *(linked > 0, linked > 0.9 * size, size < 15, size >= SENTENCE),
            *(index == headline, index < headline),
            has_headline * np.log1p(np.abs(index - headline)),
            index / self._count,
            of_page.repeat(self._count),
            *(_shifted(local, -1), _shifted(local, 1)),
            *(_shifted(slot, -1) == slot, _shifted(slot, 1) == slot),
            *(_shifted(local[0], -2), _shifted(local[0], 2)),
            *(np.log1p(alike), np.log1p(held / alike), self._by_slot(linked) / held),
            *(self._by_slot(ending == 1) / alike, self._by_slot(repeats > 1) / alike),
            np.array(of_boxes).swapaxes(0, 1),
            *self._standing(self._prose),
        )

    def context(self, chances: Floats) -> Floats:
        """Where each block stands among those that a first look took for content."""
        size, index = self._size, self._index
        mass = chances * size
        padded = np.zeros(self._count + 6, chances.dtype)
        padded[3:-3] = chances
        start = np.array([*self._start, np.maximum(index - 8, 0), index])
        end = np.array([*self._end, index + 1, np.minimum(index + 9, self._count)])
        masses, sizes, likely = _within(np.array([mass, size, chances]), start, end)
        return self._stacked(
            padded[index + 3 + _NEIGHBOURS],
            self._by_slot(chances) / self._alike,
            self._by_slot(mass) / self._slot_size,
            np.array([np.log1p(mass.sum()), mass.sum() / size.sum()]).repeat(self._count),
            np.array([masses / sizes, likely / (end - start)]).swapaxes(0, 1),
            *self._standing(mass * chances),
        )

    def names(self, weights: Mapping[str, float]) -> Floats:
        """What is known of the words in the names of the block's element, and of those round it."""
        of_role: dict[int, tuple[float, float, float]] = {}

        def weigh(words: tuple[str, ...]) -> tuple[float, float, float]:
            known = [weights[word] for word in words if word in weights] or [0.0]
            found = of_role[id(words)] = (sum(known), min(known), max(known))
            return found

        of_box = {id(None): (0.0,) * 9}
        for box in reversed(self.view.outline.boxes):
            total, least, most = of_role.get(id(words := box.role.words)) or weigh(words)
            parent, _, grandparent, _, summed, fading, lowest, highest, low = of_box[id(box.parent)]
            of_box[id(box)] = (
                total,
                least,
                parent,
                grandparent,
                total + summed,
                total + fading * 0.7,
                least if least < lowest else lowest,
                most if most > highest else highest,
                least if least < low * 0.8 else low * 0.8,
            )
        inline = [
            (of_role.get(id(role.words)) or weigh(role.words))[0] if (role := b.styled) else 0.0
            for b in self.blocks
        ]
        boxed = _table([of_box[id(block.box)] for block in self.blocks], np.float32)
        return np.arcsinh(self._stacked(boxed, np.array(inline)))

    def _own(self) -> Indexes:
        repeats = Counter([block.text for block in self.blocks])
        rows = []
        for block in self.blocks:
            text, style = block.text.rstrip(_DIRECTION_MARKS), block.styled
            rows.append(
                (
                    text.count(",") + text.count("\N{ARABIC COMMA}"),
                    text.count(". "),
                    len(block.parts),
                    _GROUP_OF_TAG.get(block.box.tag, -1),
                    5 if text[-3:] == "..." else _ENDINGS.get(text[-1:], 0),
                    1
                    if block.datetime or block.box.role.is_stamp or (style and style.is_stamp)
                    else 0,
                    block.after,
                    _STYLES.get(style.words[0], 3) if style else 0,
                    repeats[block.text],
                )
            )
        return _table(rows, np.intp)

    def _places(self) -> dict[int, tuple[int, ...]]:
        """For each box: the kinds of box round it, its depth, and the next wider ranges."""
        count = self._count
        places = {id(None): (0, 0, *(0, count) * _LEVELS)}
        for box in reversed(self.view.outline.boxes):
            place = places[id(box.parent)]
            if box.tag in _ENCLOSING or box.is_content or box.role.is_caption:
                marks = _NAMED_CONTENT * box.is_content | _CAPTION * box.role.is_caption
                place = (place[0] | _ENCLOSING.get(box.tag, 0) | marks, *place[1:])
            start, end = box.start, box.end if box.end < count else count
            if end - start > 1 and (start != place[2] or end != place[3]):
                place = (place[0], place[1] + 1, start, end, *place[2:-2])
            places[id(box)] = place
        return places

    def _standing(self, weight: Column) -> list[Column]:
        """How each block lies towards the bulk of the page's `weight`."""
        index, weight = self._index, weight + 1e-6
        share = weight / weight.sum()
        before = share.cumsum() - share
        of_slot = self._by_slot(share)
        is_main = of_slot == of_slot.max()
        first, last = is_main.nonzero()[0][[0, -1]].tolist()
        held = _within(share[None], self._start, self._end)[0]
        # The smallest box that holds half of it, and those that hold more.
        starts, ends = self._start.T.ravel(), self._end.T.ravel()
        holds = held.T.ravel() >= _BULKS
        best = np.where(holds, ends - starts, self._count + 1).argmin(1)[:, None]
        is_found = holds.any(1, keepdims=True)
        outside = np.array([index < starts[best], index >= ends[best]]) & is_found
        return [
            np.sqrt(np.maximum([share, before, 1 - before - share, of_slot], 0)),
            is_main,
            np.log1p(np.maximum([first - index, index - last], 0)),
            *(index == last, index == first),
            np.sqrt(np.maximum(held, 0)),
            np.arcsinh(self._depth - self._depth[first]),
            outside.swapaxes(0, 1),
        ]

    def _by_slot(self, values: Column) -> Column:
        return np.bincount(self._slot, values)[self._slot]

    def _stacked(self, *columns: Column) -> Floats:
        """Each argument is a column, or an array of them."""
        return np.concatenate(columns, axis=None, dtype=np.float32).reshape(-1, self._count).T


def _table(rows: Sequence[Sequence[float]], dtype: type[np.number[Any]]) -> Column:
    """The columns of these rows."""
    return np.fromiter(chain.from_iterable(rows), dtype).reshape(len(rows), -1).T


def _within(columns: Column, start: Indexes, end: Indexes) -> Column:
    """For each of the columns, its sums over these ranges."""
    before = np.zeros((len(columns), columns.shape[1] + 1))
    columns.cumsum(1, out=before[:, 1:])
    return before.take(end, 1) - before.take(start, 1)


def _shifted(values: Column, step: int) -> Column:
    """Each block's neighbour's value, and zero past the page's ends."""
    moved = np.zeros(values.shape, values.dtype)
    if step > 0:
        moved[..., :-step] = values[..., step:]
    else:
        moved[..., -step:] = values[..., :step]
    return moved
