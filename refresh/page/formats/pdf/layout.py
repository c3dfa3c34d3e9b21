"""A sheet's words as columns of lines, in reading order."""

import math
import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from msgspec import Struct

from .bidi import class_of, reading_order
from .sheet import Rule, Sheet, Word, rows_of
from .tables import Table, ruled_tables

# In ems: the narrowest gutter, that between cells, and the narrowest column of prose.
_GUTTER, _CELL_GAP, _COLUMN = 0.6, 1.0, 9.0
_DEEPEST = 30
_TATWEEL = "\N{ARABIC TATWEEL}"
# It stretches words to fill the line. At a word's end it is spelling, as after a Hijri year.
_STRETCH = re.compile(f"{_TATWEEL}+(?=[\u064b-\u0652]*[\u0621-\u064a\u066e-\u06d3])")
MARKER = re.compile(r"[-–—•●○◦▪■*·]|\(?(?:\d{1,3}(?:\.\d+)*|[^\W\d]ـ?) ?[-–.)]")


class Line(Struct, frozen=True):
    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    right_to_left: bool = True
    first_word: float = 0.0
    """Its width."""
    cells: tuple[str, ...] = ()
    """If it is a table's row."""
    starts_table: bool = False


class Column(Struct, frozen=True):
    page: int
    left: float
    right: float
    lines: list[Line]


class _Gutter(Struct, frozen=True):
    left: float
    right: float
    first: int
    end: int
    """`first` and `end` are the rows that it runs through, as a slice."""


def is_right_to_left(words: list[Word]) -> bool:
    """A third is enough: Arabic text quotes more Latin than the other way round."""
    classes = [class_of(word.units[len(word.units) // 2]) for word in words]
    return 2 * classes.count("R") >= classes.count("L") and "R" in classes


def line_text(words: list[Word], right_to_left: bool) -> str:
    units = [unit for word in words for unit in (" ", *word.units)][1:]
    text = reading_order(units, right_to_left)
    return _STRETCH.sub("", text) if _TATWEEL in text else text


def columns_of(sheet: Sheet) -> list[Column]:
    columns = _Layout(sheet).columns()
    for words in sheet.sideways:
        columns += _Layout(Sheet(sheet.number, sheet.height, sheet.width, words)).columns()
    return columns


class _Layout:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._right_to_left = is_right_to_left(sheet.words)
        self._em = median(word.size for word in sheet.words) if sheet.words else 0.0
        self._tables: dict[int, Table] = {}

    def columns(self) -> list[Column]:
        sheet = self._sheet
        tables = ruled_tables(sheet)
        words = list(sheet.words)
        for table in tables:
            # A table takes its place in the flow as one wide word.
            words.append(Word(table.left, table.right, table.top + self._em, 0.1 * self._em))
            self._tables[id(words[-1])] = table
        if not words:
            return []
        left, right = _extent(words)
        # A page of short lines does not show its far margin, which is most often like the near one.
        margin = max(min(left, sheet.width - right), 0)
        return list(self._cut(rows_of(words), min(left, margin), max(right, sheet.width - margin)))

    def _cut(
        self, rows: list[list[Word]], left: float, right: float, depth: int = 0
    ) -> Iterator[Column]:
        if not rows:
            return
        for gutter in _gutters(rows, _GUTTER * self._em) if depth < _DEEPEST else ():
            sides = _sides(rows[gutter.first : gutter.end], gutter)
            if self._are_columns(sides):
                yield from self._cut(rows[: gutter.first], left, right, depth + 1)
                for side in reversed(sides) if self._right_to_left else sides:
                    yield from self._cut(rows_of(side), *_extent(side), depth + 1)
                yield from self._cut(rows[gutter.end :], left, right, depth + 1)
                return
            if found := self._unruled_table(rows, gutter):
                first, end, lines = found
                yield from self._cut(rows[:first], left, right, depth + 1)
                yield Column(self._sheet.number, left, right, lines)
                yield from self._cut(rows[end:], left, right, depth + 1)
                return
        lines = [line for row in rows for line in self._lines(row, *_extent_of_rows(rows))]
        yield Column(self._sheet.number, left, right, lines)

    def _are_columns(self, sides: tuple[list[Word], list[Word]]) -> bool:
        """Whether these stand side by side, and one at least is running text."""
        if min(right - left for left, right in map(_extent, sides)) < _COLUMN * self._em:
            return False
        one, other = sorted(map(rows_of, sides), key=len)
        facing = sum(any(abs(a[0].y - b[0].y) < 1.2 * self._em for b in other) for a in one)
        if 2 * facing < len(one) or len(other) < 3:
            return False
        prose = [self._is_prose(rows) for rows in (one, other)]
        is_aligned = all(any(abs(a[0].y - b[0].y) < 1 for b in other) for a in one)
        # Terms and their definitions share their baselines, and only one side is prose.
        return all(prose) or (any(prose) and (not is_aligned or 2 * len(one) < len(other)))

    def _is_prose(self, rows: list[list[Word]]) -> bool:
        """Whether many of its lines are several words, without a hole, that fill a column."""
        runs = [
            run
            for row in rows
            for run in _runs(row, 1.5 * self._em)
            if len(run) > 2 and run[-1].right - run[0].left > _COLUMN * self._em
        ]
        widest = max((run[-1].right - run[0].left for run in runs), default=0)
        full = sum(run[-1].right - run[0].left > 0.8 * widest for run in runs)
        return full >= 0.4 * len(rows)

    def _unruled_table(
        self, rows: list[list[Word]], gutter: _Gutter
    ) -> tuple[int, int, list[Line]] | None:
        straddling = [
            index
            for index in range(gutter.first, gutter.end)
            if rows[index][0].left < gutter.left and rows[index][-1].right > gutter.right
        ]
        if len(straddling) < 3 or gutter.right - gutter.left < _CELL_GAP * self._em:
            return None
        first, end = straddling[0], straddling[-1] + 1
        words = [word for row in rows[first:end] for word in row]
        if 3 * len(straddling) < end - first or any(id(word) in self._tables for word in words):
            return None
        stacks = _runs(sorted(words, key=lambda word: word.left), _CELL_GAP * self._em)
        if len(stacks) == 2 and self._is_a_list(stacks[-1 if self._right_to_left else 0]):
            return None
        walls = [stack[0].left for stack in stacks[1:]]
        lines = []
        for group in self._records(rows[first:end], walls):
            cells: list[list[Word]] = [[] for _ in stacks]
            for word in group:
                cells[bisect(walls, word.left)].append(word)
            lines.append(self._row(cells, not lines))
        return first, end, lines

    def _is_a_list(self, stack: list[Word]) -> bool:
        return all(MARKER.fullmatch(line_text(row, self._right_to_left)) for row in rows_of(stack))

    def _records(self, rows: list[list[Word]], walls: list[float]) -> list[list[Word]]:
        """A table's rows, of which each may take several lines."""
        left, right = _extent_of_rows(rows)
        rules: list[Rule] = self._sheet.level_rules
        ruled = sorted({r.at for r in rules if r.start < right and r.end > left})
        between = [list(g) for _, g in groupby(rows, key=lambda row: bisect(ruled, row[0].y))]
        if len(between) > 2 and max(map(len, between)) <= 4:
            return [[word for row in group for word in row] for group in between]
        steps = [below[0].y - above[0].y for above, below in pairwise(rows)]
        records = [list(rows[0])]
        for step, row in zip(steps, rows[1:], strict=True):
            filled = {bisect(walls, word.left) for word in row}
            is_partial = len(filled) <= (len(walls) + 1) / 2
            if step < 0.9 * self._em or (is_partial and step < 0.95 * max(steps)):
                records[-1] += row
            else:
                records.append(list(row))
        return records

    def _row(self, cells: list[list[Word]], is_first: bool) -> Line:
        texts = [
            " ".join(line_text(row, self._direction(row)) for row in rows_of(cell))
            for cell in (reversed(cells) if self._right_to_left else cells)
        ]
        words = [word for cell in cells for word in cell]
        place = (*_extent(words), words[0].y, self._em)
        return Line(" ".join(texts), *place, cells=tuple(texts), starts_table=is_first)

    def _direction(self, words: list[Word]) -> bool:
        classes = {class_of(unit) for word in words for unit in word.units}
        if "R" in classes:
            return self._right_to_left or is_right_to_left(words)
        return self._right_to_left and "L" not in classes

    def _lines(self, row: list[Word], left: float, right: float) -> Iterator[Line]:
        if words := [word for word in row if id(word) not in self._tables]:
            start, end = _extent(words)
            is_flush_right = right - end < self._em < start - left
            right_to_left = self._direction(words) or (self._right_to_left and is_flush_right)
            usual = sorted(words, key=lambda word: word.size)[len(words) // 2]
            first = words[-1 if right_to_left else 0]
            yield Line(
                line_text(words, right_to_left),
                start,
                end,
                usual.y,
                usual.size,
                all(word.bold for word in words if len(word.units) > 1) and usual.bold,
                right_to_left,
                first.right - first.left,
            )
        for word in row:
            if table := self._tables.get(id(word)):
                yield from (self._row(cells, cells is table.rows[0]) for cells in table.rows)


def _gutters(rows: list[list[Word]], narrowest: float) -> list[_Gutter]:
    """The upright strips of white with text on both sides, the tallest first."""
    found = []
    running: dict[tuple[float, float], int] = {}
    for index, row in enumerate([*rows, [Word(-math.inf, math.inf, 0, 0)]]):
        edges = [edge for run in _runs(row, narrowest) for edge in _extent(run)]
        white = list(zip([-math.inf, *edges[1::2]], [*edges[::2], math.inf], strict=True))
        onward: dict[tuple[float, float], int] = {}
        for (left, right), first in [*running.items(), ((-math.inf, math.inf), index)]:
            parts = [(max(left, start), min(right, end)) for start, end in white]
            parts = [part for part in parts if part[1] - part[0] >= narrowest]
            for part in parts:
                onward.setdefault(part, first)
            if not parts and math.isfinite(right - left) and index - first > 2:
                found.append(_Gutter(left, right, first, index))
        running = onward
    return sorted(found, key=lambda gutter: (gutter.first - gutter.end, gutter.left - gutter.right))


def _sides(rows: list[list[Word]], gutter: _Gutter) -> tuple[list[Word], list[Word]]:
    words = [word for row in rows for word in row]
    middle = (gutter.left + gutter.right) / 2
    return [w for w in words if w.left < middle], [w for w in words if w.left >= middle]


def _runs(words: list[Word], gap: float) -> list[list[Word]]:
    """Words, taken from left to right, parted wherever this much white is between them."""
    runs: list[list[Word]] = []
    reach = -math.inf
    for word in words:
        if not runs or word.left - reach >= gap:
            runs.append([])
        runs[-1].append(word)
        reach = max(reach, word.right)
    return runs


def _extent(words: list[Word]) -> tuple[float, float]:
    return min(word.left for word in words), max(word.right for word in words)


def _extent_of_rows(rows: list[list[Word]]) -> tuple[float, float]:
    return min(row[0].left for row in rows), max(row[-1].right for row in rows)
