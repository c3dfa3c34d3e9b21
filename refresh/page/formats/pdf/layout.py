"""A sheet's words as columns of lines, in reading order."""

import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from msgspec import Struct
from pyarabic import araby

from .bidi import class_of, reading_order
from .sheet import Rule, Sheet, Word, rows_of
from .tables import Table, ruled_tables

# In ems: the narrowest gutter, that between cells, and the narrowest column of prose.
_GUTTER, _CELL_GAP, _COLUMN = 0.6, 1.0, 9.0
_DEEPEST = 30
_DOTLESS_SEAT = araby.ALEF_MAKSURA + araby.HAMZA_ABOVE
# Many fonts draw the ligature for "Allah" without its alef, which is then a glyph of its own.
_SECOND_ALEF = re.compile(f"{araby.ALEF}(?={araby.ALEF}{araby.LAM}{araby.LAM}\\W*{araby.HEH})")
# It stretches words to fill the line. At a word's end it is spelling, as after a Hijri year.
_STRETCH = re.compile(
    f"(?<!{araby.TATWEEL}){araby.TATWEEL}++(?=[\u064b-\u0652]*[\u0621-\u064a\u066e-\u06d3])"
)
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
    # Fonts draw a hamza apart from its seat.
    text = unicodedata.normalize("NFC", text.replace(_DOTLESS_SEAT, araby.YEH_HAMZA))
    return _SECOND_ALEF.sub("", _STRETCH.sub("", text))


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
        rows = rows_of(words)
        # A page of short lines does not show its far margin, which is most often like the near one.
        if sum(row[-1].right - row[0].left > 0.9 * (right - left) for row in rows) < 4:
            margin = max(min(left, sheet.width - right), 0)
            left, right = min(left, margin), max(right, sheet.width - margin)
        return list(self._cut(rows, left, right))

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
        extent = _extent_of_rows(rows)
        lines = [line for row in rows for line in self._lines(row, *extent)]
        yield Column(self._sheet.number, left, right, lines)

    def _are_columns(self, sides: tuple[list[Word], list[Word]]) -> bool:
        """Whether each side is read to its end before the other, unlike the cells of a table."""
        one, other = sorted(map(rows_of, sides), key=len)
        baselines = sorted(row[0].y for row in other)
        distances = [_distance_to_nearest(row[0].y, baselines) for row in one]
        if 2 * sum(distance < 1.2 * self._em for distance in distances) < len(one):
            return False
        prose = [self._is_prose(rows) for rows in (one, other)]
        is_aligned = max(distances) < 1
        turns = _turns_in_drawing(sides)
        if turns is not None and turns <= 1:
            # A few programs draw a table column by column.
            is_table = is_aligned and len(one) > 3 and not any(prose)
            return not is_table and (len(one) > 1 or all(prose))
        if len(one) < 3:
            return False
        # Terms and their definitions share their baselines, and only one side is prose.
        return all(prose) or (turns is None and any(prose) and not is_aligned)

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
        stacks = _stacks(words, rows[first][0].y + self._em / 2, _GUTTER * self._em)
        if len(stacks) < 2 or (len(stacks) == 2 and self._is_a_list(stacks[-self._right_to_left])):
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
        # A line that fills most columns is a row. The others go with the nearer of those.
        full = [
            index
            for index, row in enumerate(rows)
            if 2 * len({bisect(walls, word.left) for word in row}) > len(walls) + 1
        ]
        starts = [0]
        for above, below in pairwise(full):
            steps = {i: rows[i][0].y - rows[i - 1][0].y for i in range(above + 1, below + 1)}
            longest = max(steps.values())
            starts.append(max(i for i in steps if steps[i] > 0.9 * longest))
        if 3 * len(full) < len(rows):
            starts = list(range(len(rows)))
        return [
            [word for row in rows[start:end] for word in row]
            for start, end in pairwise([*starts, len(rows)])
        ]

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
        # A speck on a scan closes no gutter.
        solid = [word for word in row if word.right - word.left > 0.25 * word.size]
        edges = [edge for run in _runs(solid, narrowest) for edge in _extent(run)]
        white = list(zip([-math.inf, *edges[1::2]], [*edges[::2], math.inf], strict=True))
        onward: dict[tuple[float, float], int] = {}
        for (left, right), first in [*running.items(), ((-math.inf, math.inf), index)]:
            met = white[bisect(edges, left) // 2 : bisect(edges, right) // 2 + 1]
            parts = [(max(left, start), min(right, end)) for start, end in met]
            parts = [part for part in parts if part[1] - part[0] >= narrowest]
            for part in parts:
                onward.setdefault(part, first)
            if not parts and math.isfinite(right - left) and index - first > 1:
                found.append(_Gutter(left, right, first, index))
        running = onward
    return sorted(found, key=lambda gutter: (gutter.first - gutter.end, gutter.left - gutter.right))


def _sides(rows: list[list[Word]], gutter: _Gutter) -> tuple[list[Word], list[Word]]:
    words = [word for row in rows for word in row]
    middle = (gutter.left + gutter.right) / 2
    return [w for w in words if w.left < middle], [w for w in words if w.left >= middle]


def _distance_to_nearest(y: float, baselines: list[float]) -> float:
    below = bisect(baselines, y)
    return min(abs(y - other) for other in baselines[max(below - 1, 0) : below + 1])


def _turns_in_drawing(sides: tuple[list[Word], list[Word]]) -> int | None:
    """How often the drawing crossed from one side to the other. None after OCR."""
    drawn = sorted((w.drawn, at) for at in (0, 1) for w in sides[at] if w.drawn is not None)
    return sum(one[1] != other[1] for one, other in pairwise(drawn)) if drawn else None


def _stacks(words: list[Word], below_header: float, gap: float) -> list[list[Word]]:
    """A table's columns. A centred heading may stand clear of the short cells under it."""
    stacks: list[list[Word]] = []
    for stack in _runs(sorted(words, key=lambda word: word.left), gap):
        kinds = [{word.y < below_header for word in each} for each in (*stacks[-1:], stack)]
        if kinds in ([{True}, {False}], [{False}, {True}]):
            stacks[-1] += stack
        else:
            stacks.append(stack)
    return stacks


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
