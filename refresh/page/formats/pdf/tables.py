"""Tables that ruled lines draw."""

from bisect import bisect
from itertools import pairwise

import numpy as np
from msgspec import Struct

from .sheet import Rule, Sheet, Word, rows_of

# In points.
_TOUCHING = 3.0
# More lines than this are a map or a chart.
_MOST_RULES = 1000
# A frame round columns of prose is no table.
_MOST_LINES_IN_A_ROW = 14


class Table(Struct, frozen=True):
    left: float
    right: float
    top: float
    rows: list[list[list[Word]]]
    """The words of each cell, with cells from left to right."""


def ruled_tables(sheet: Sheet) -> list[Table]:
    """The sheet's tables, whose words it gives up."""
    level, upright = _joined(sheet.level_rules), _joined(sheet.upright_rules)
    if not level or not upright or len(level) + len(upright) > _MOST_RULES:
        return []
    tables = []
    # Small ones first, since a table may stand inside the page's frame.
    for across, down in sorted(_grids(level, upright), key=lambda grid: _span(grid[1])):
        if table := _table(across, down, sheet.words):
            taken = {id(word) for row in table.rows for cell in row for word in cell}
            sheet.words = [word for word in sheet.words if id(word) not in taken]
            tables.append(table)
    return tables


def _span(rules: list[Rule]) -> float:
    return max(rule.end for rule in rules) - min(rule.start for rule in rules)


def _joined(rules: list[Rule]) -> list[Rule]:
    """Borders are drawn a cell at a time."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules, key=lambda rule: rule.at):
        if tracks and rule.at - tracks[-1][0].at < _TOUCHING:
            tracks[-1].append(rule)
        else:
            tracks.append([rule])
    joined = []
    for track in tracks:
        first, *rest = sorted(track, key=lambda rule: rule.start)
        start, end = first.start, first.end
        for rule in rest:
            if rule.start > end + _TOUCHING:
                joined.append(Rule(track[0].at, start, end))
                start = rule.start
            end = max(end, rule.end)
        joined.append(Rule(track[0].at, start, end))
    return joined


def _grids(level: list[Rule], upright: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """The groups of rules that touch one another."""
    y, left, right = np.array([(r.at, r.start, r.end) for r in level]).T[:, :, None]
    x, top, bottom = np.array([(r.at, r.start, r.end) for r in upright]).T[:, None, :]
    touch = np.maximum(np.maximum(left - x, x - right), np.maximum(top - y, y - bottom)) < _TOUCHING
    grids, waiting = [], touch.any(axis=1)
    while waiting.any():
        across = np.arange(len(level)) == waiting.argmax()
        while True:
            down = touch[across].any(axis=0)
            reached = touch[:, down].any(axis=1)
            if (reached == across).all():
                break
            across = reached
        waiting &= ~across
        grids.append(
            ([level[i] for i in across.nonzero()[0]], [upright[i] for i in down.nonzero()[0]])
        )
    return grids


def _table(across: list[Rule], down: list[Rule], words: list[Word]) -> Table | None:
    left, right = min(rule.start for rule in across), max(rule.end for rule in across)
    top, bottom = min(rule.start for rule in down), max(rule.end for rule in down)
    edges = sorted({top, bottom, *(rule.at for rule in across)})
    inside = [word for word in words if left < (word.left + word.right) / 2 < right]
    inner = [rule for rule in down if left + _TOUCHING < rule.at < right - _TOUCHING]
    rows = []
    for above, below in pairwise(edges):
        held = [word for word in inside if above <= word.y - 0.3 * word.size < below]
        walls = sorted({rule.at for rule in inner if rule.start < (above + below) / 2 < rule.end})
        cells: list[list[Word]] = [[] for _ in range(len(walls) + 1)]
        for word in held:
            cells[bisect(walls, (word.left + word.right) / 2)].append(word)
        if held:
            rows.append(cells)
    tall = [
        sum(map(len, row))
        for row in rows
        if max(len(rows_of(cell)) for cell in row) > _MOST_LINES_IN_A_ROW
    ]
    if tall and len(rows) - len(tall) < 4 * len(tall):
        return None
    return Table(left, right, top, rows) if any(len(row) > 1 for row in rows) else None
