"""A page as CommonMark, with GitHub's tables. Whatever the page said stays text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from .findings import Block, BlockType
from .text.cells import split_cells
from .text.table_headers import with_implied_headers

_PARAGRAPH = Block(BlockType.PARAGRAPH)
_INLINE_MARKUP = re.compile(r"[\\`*\[\]<|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENING_MARKUP = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[-+=#>]))")
_BACKTICKS = re.compile(r"`+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")

_Line = tuple[str, Block]


def to_markdown(title: str | None, passages: Sequence[str], blocks: Sequence[Block] = ()) -> str:
    """Without a block for each passage, as in a version stored before those, all are paragraphs."""
    if len(blocks) != len(passages):
        blocks = [_PARAGRAPH] * len(passages)
    blocks = with_implied_headers(passages, blocks)
    lines = [(_CONTROL.sub(" ", text), block) for text, block in zip(passages, blocks, strict=True)]
    if title:
        heading = (_CONTROL.sub(" ", title), Block(BlockType.HEADING, level=1))
        if lines and lines[0][0] == heading[0]:
            lines[0] = heading
        elif not any(text == title and block.level == 1 for text, block in lines):
            lines.insert(0, heading)
    runs = groupby(lines, key=lambda line: (line[1].type, line[1].table))
    return "\n".join(f"{_written(kind, list(run))}\n" for (kind, _), run in runs)


def _written(kind: BlockType, run: list[_Line]) -> str:
    match kind:
        case BlockType.HEADING:
            return "\n\n".join(_heading(text, block.level or 2) for text, block in run)
        case BlockType.LIST_ITEM:
            return "\n".join(_items(run))
        case BlockType.QUOTE:
            return "\n>\n".join(f"> {_line(text)}" for text, _ in run)
        case BlockType.CODE:
            return _fenced("\n".join(text for text, _ in run))
        case BlockType.TABLE_ROW:
            return _table(run)
        case _:
            return "\n\n".join(_line(text) for text, _ in run)


def _inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text.strip())


def _line(text: str) -> str:
    return _OPENING_MARKUP.sub(r"\g<0>\\", _inline(text))


def _heading(text: str, level: int) -> str:
    return "#" * level + " " + _inline(text).replace("#", r"\#")


def _items(run: list[_Line]) -> Iterator[str]:
    markers: list[str] = []
    for text, block in run:
        depth = min((block.level or 1) - 1, len(markers))
        previous = "".join(markers[depth : depth + 1]).rstrip(".- ")
        markers[depth:] = [f"{int(previous or 0) + 1}. " if block.ordered else "- "]
        yield " " * sum(map(len, markers[:-1])) + markers[-1] + _line(text)


def _fenced(code: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, _BACKTICKS.findall(code)), default=0))
    return f"{fence}\n{code}\n{fence}"


def _table(run: list[_Line]) -> str:
    rows = [[_inline(cell) for cell in split_cells(text)] for text, _ in run]
    if len(rows[0]) == 1 and run[1:] and run[1][1].header and len(rows[1]) > 1:
        return f"{_line(split_cells(run[0][0])[0])}\n\n{_table(run[1:])}"
    width = max(map(len, rows))
    # A table must have a header, and readers fill out the shorter rows below it.
    header = rows.pop(0) if run[0][1].header else []
    header += [""] * (width - len(header))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *rows))
