"""Lines joined into paragraphs, across columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, pairwise

from msgspec import Struct

from ...findings import Block, BlockType
from ..file_text import Part, table_rows
from .layout import MARKER, Column, Line

_ENDS_A_SENTENCE = re.compile(r"[.!?:\u061f\u06d4…][\"”»)\]]*$")
_ENDS_A_CLAUSE = re.compile(r"[.!?:;,\u060c\u061b\u061f\u06d4…][\"”»)\]]*$")
_BULLET = re.compile(r"[•●○◦▪■] ?")
_HYPHENATED = re.compile(r"[a-zà-ÿ]{2}-$")
_LONGEST_HEADING = 160
_LEVELS = 6


class _Placed(Struct, frozen=True):
    """A line, and how it stands among its neighbours."""

    line: Line
    page: int
    starts_column: bool
    starts_block: bool
    """Whether extra space, or another size of type, parts it from the line above."""
    indent: float
    room: float
    """What is left free at its end."""
    is_justified: bool


def paragraphs(columns: list[Column]) -> Iterator[Part]:
    leading = _usual_leading(columns)
    groups: list[list[_Placed]] = []
    for column in columns:
        for placed in _place(column, leading):
            if groups and _continues(groups[-1], placed):
                groups[-1].append(placed)
            else:
                groups.append([placed])
    sizes: Counter[int] = Counter()
    for column in columns:
        for line in column.lines:
            sizes[round(line.size)] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > 1.12 * body), reverse=True)
    bold = sum(len(line.text) for column in columns for line in column.lines if line.bold)
    tables = count(1)
    for group in groups:
        if group[0].line.cells:
            yield from table_rows((row.line.cells for row in group), next(tables), group[0].page)
        else:
            yield _part(group, body, larger, 2 * bold < sizes.total())


def _is_alike(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) <= 0.12 * one.size and not one.cells and not other.cells


def _usual_leading(columns: list[Column]) -> float:
    """The step between the lines of a paragraph, in ems. Steps between paragraphs are larger."""
    steps = sorted(
        (below.y - above.y) / above.size
        for column in columns
        for above, below in pairwise(column.lines)
        if _is_alike(above, below)
        and above.right - above.left > 0.6 * (column.right - column.left)
        and not _ENDS_A_SENTENCE.search(above.text)
    )
    return min(steps[len(steps) // 2], 2.6) if steps else 1.6


def _place(column: Column, leading: float) -> Iterator[_Placed]:
    blocks: list[list[Line]] = []
    for line in column.lines:
        above = blocks[-1][-1] if blocks else None
        # A sentence that runs on may do so after a line that a taller font has pushed down.
        slack = 1.15 if above and _ENDS_A_SENTENCE.search(above.text) else 1.45
        if above and _is_alike(above, line) and line.y - above.y < slack * leading * line.size:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    for block in blocks:
        em = block[0].size
        left, right = min(line.left for line in block), max(line.right for line in block)
        ends = [line.left - left if line.right_to_left else right - line.right for line in block]
        flush = sum(end < 0.2 * em for end in ends)
        is_justified = flush > 1 and 2 * flush >= len(block) and right - left > 12 * em
        wrapped = sum(
            end < 0.2 * (right - left) and not _ENDS_A_SENTENCE.search(line.text)
            for end, line in zip(ends, block, strict=True)
        )
        # A text box or a quotation has margins of its own, which only its full lines show.
        if not is_justified and not (right - left > 14 * em and wrapped >= max(len(block) / 2, 2)):
            ends = [
                line.left - column.left if line.right_to_left else column.right - line.right
                for line in block
            ]
        for line, end in zip(block, ends, strict=True):
            indent = right - line.right if line.right_to_left else line.left - left
            starts_column = line is column.lines[0]
            yield _Placed(
                line, column.page, starts_column, line is block[0], indent, end, is_justified
            )


def _continues(group: list[_Placed], placed: _Placed) -> bool:
    last = group[-1]
    above, line, em = last.line, placed.line, placed.line.size
    if line.cells:
        return not line.starts_table
    if not _is_alike(above, line) or (placed.starts_block and not placed.starts_column):
        return False
    if last.room > line.first_word + 1.5 * em or _BULLET.match(line.text):
        return False
    if MARKER.match(line.text) and (
        _ENDS_A_CLAUSE.search(above.text) or MARKER.match(group[0].line.text)
    ):
        # A wrapped item may go on with a dash or a number, but then it hangs.
        return placed.indent > group[0].indent + em / 2 and not placed.starts_block
    if not _ENDS_A_SENTENCE.search(above.text):
        return above.bold == line.bold or last.room < 2 * em
    is_indented = len(group) > 1 and placed.indent > last.indent + em / 2
    is_short = last.room > (em / 2 if last.is_justified else line.first_word + em / 2)
    return not (placed.starts_column or is_indented or is_short or above.bold != line.bold)


def _before(line: str, following: str) -> str:
    """The line as it joins the next: with a space, or without the hyphen of a broken word."""
    is_one_word = _HYPHENATED.search(line[-3:]) and following[:1].islower()
    return line[:-1] if is_one_word else f"{line} "


def _part(group: list[_Placed], body: int, larger: list[int], bold_stands_out: bool) -> Part:
    first, page = group[0].line, group[0].page
    lines = [placed.line.text for placed in group]
    text = "".join(map(_before, lines, lines[1:])) + lines[-1]
    if bullet := _BULLET.match(text):
        return Part(text[bullet.end() :], Block(BlockType.LIST_ITEM, 1, page))
    size = round(first.size)
    if len(text) <= _LONGEST_HEADING and any(map(str.isalpha, text)) and not text.endswith("."):
        is_bold = bold_stands_out and size >= body and all(placed.line.bold for placed in group)
        if size in larger or (is_bold and len(group) <= 2):
            level = larger.index(size) if size in larger else len(larger)
            return Part(text, Block(BlockType.HEADING, min(level + 1, _LEVELS), page))
    return Part(text, Block(BlockType.PARAGRAPH, page=page))
