"""Finding the row that names a table's columns, where the page does not mark it."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from msgspec.structs import replace

from ...arabic.fold import ascii_digits
from ..findings import Block, BlockType
from .cells import split_cells

_LONGEST_LABEL = 80
# As a share of a usual row's length.
_TERSE = 0.7
# So that a long table costs no more than a short one, and its later rows have no say.
_ROWS_READ = 15
_DIGIT = re.compile(r"\d")
# Of the Gregorian or the Hijri calendar, or a span such as 2023/24.
_YEAR = re.compile(r"(?<![\d.,])(?:1[349]|20)\d\d(?:[-/]\d{2,4})?(?![\d.,])")


def with_implied_headers(passages: Sequence[str], blocks: Sequence[Block]) -> Sequence[Block]:
    rows = [line for line, block in enumerate(blocks) if block.type is BlockType.TABLE_ROW]
    if not rows:
        return blocks
    marked = list(blocks)
    for _, table in groupby(rows, lambda line: blocks[line].table):
        lines = list(table)[:_ROWS_READ]
        cells = [split_cells(ascii_digits(passages[line])) for line in lines]
        # A title may stand alone in a row above it.
        at = int(len(cells[0]) == 1)
        if not any(blocks[line].header for line in lines[at:]) and _names_columns(cells[at:]):
            marked[lines[at]] = replace(blocks[lines[at]], header=True)
    return marked


def _names_columns(rows: list[list[str]]) -> bool:
    if len(rows) < 3:
        return False
    first, *below = rows
    # The corner above the rows' own labels is often empty.
    if len(first) < 2 or not all(first[1:]) or max(map(len, first)) > _LONGEST_LABEL:
        return False
    if any(_DIGIT.search(_YEAR.sub("", cell)) for cell in first):
        return False
    columns = [[row[n] for row in below if n < len(row)] for n in range(len(first))]
    has_figures = False
    for label, column in zip(first, columns, strict=True):
        recurs = label and column.count(label) > 1
        if recurs or (_YEAR.search(label) and _mostly(_YEAR, column)):
            return False
        has_figures |= _mostly(_DIGIT, column)
    # Two columns of words are as likely to be names and their values.
    is_terse = len("".join(first)) < _TERSE * median(len("".join(row)) for row in below)
    return has_figures or (len(first) > 2 and is_terse)


def _mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return sum(bool(pattern.search(cell)) for cell in cells) > len(cells) / 2
