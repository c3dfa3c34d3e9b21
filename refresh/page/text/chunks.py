"""Cutting a page into pieces to embed, so that an edit leaves the other pieces as they were.

Each place where the text may be cut has a priority, from its kind and a hash of the words beside
it. It is cut if it has the highest priority within `reach` characters on both sides. So cuts are
more than `reach` apart, and an edit bears only on those within `reach` of it: one on each side at
most, which with their neighbours bound three chunks. A stretch that is left too long is cut as
well, and that alone can cost more.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from ..findings import Block, BlockType
from .table_headers import with_implied_headers

DEFAULT_CHARS = 1000
FEWEST_CHARS = 100

# As shares of the size that is asked for.
_REACH = 0.45
_LONGEST = 2.0
# A priority rests on so few characters that most edits leave it alone.
_OPENING = 16
# What each chunk repeats is bounded, or a hostile page would multiply itself.
_HEADER_ROWS = 3
_LONGEST_HEADER_ROW = 4000
_LONGEST_HEADING = 500

_CLOSERS = "\"'»«”“’)\\]\N{RIGHT-TO-LEFT MARK}\N{LEFT-TO-RIGHT MARK}"
_STOPS = "!?…\N{ARABIC QUESTION MARK}\N{ARABIC FULL STOP}"
_PAUSES = ",;:\N{ARABIC COMMA}\N{ARABIC SEMICOLON}"
# Where text that is too long is cut: each is tried on what the one before left too long.
_BREAKS = (
    # A full stop after a lone letter, as in the Arabic for "Dr.", or a list's number, ends nothing.
    re.compile(
        rf"(?:[{_STOPS}]|\.(?<!\s[^\W\d]\.)(?<!^\w\.)(?<!\.[^\W\d]\.))[{_CLOSERS}]*\s+(?=\S)"
    ),
    re.compile(rf"[{_PAUSES}]\s+(?=\S)"),
    re.compile(r"\s+(?=\S)"),
    # So long a run without a space is no prose, and is cut by offsets, but not before a mark.
    re.compile(r"(?s).{40}(?=\w)"),
    re.compile(r"(?s).{40}(?=.)"),
)
# Ranks of places; those within a passage count down from below these.
_BETWEEN_ROWS, _BETWEEN_PASSAGES = 1, 2
_PARAGRAPH = Block(BlockType.PARAGRAPH)


class TextChunk(Struct, frozen=True):
    id: str
    headings: list[str]
    text: str
    lines: list[int]
    """The passages that it holds, whole or in part, by their index."""
    page: int | None
    """The page of a document on which its first passage begins."""


class _Piece(NamedTuple):
    """Text that is never cut, and the rank of the place before it."""

    line: int
    start: int
    end: int
    rank: int


def split_page(
    page_id: int, passages: Sequence[str], blocks: Sequence[Block], size: int = DEFAULT_CHARS
) -> list[TextChunk]:
    """Without a block for each passage, as in a version stored before those, all are paragraphs."""
    if len(blocks) != len(passages):
        blocks = [_PARAGRAPH] * len(passages)
    blocks = with_implied_headers(passages, blocks)
    paths, headers = _heading_paths(passages, blocks), _table_headers(passages, blocks)
    repeats: Counter[str] = Counter()
    chunks = []
    for section in _sections(blocks):
        pieces = list(_pieces(passages, blocks, section, headers, size))
        repeated = {headers[line] for line in section if line in headers}
        extra = max((sum(len(passages[n]) + 1 for n in rows) for rows in repeated), default=0)
        longest = size * _LONGEST - min(extra, size / 2)
        for first, last in pairwise(_cuts(passages, pieces, size, longest)):
            lines, text = _joined(passages, headers, pieces[first], pieces[last - 1])
            if not text:
                continue
            own = range(pieces[first].line, pieces[last - 1].line + 1)
            body = next((n for n in own if blocks[n].type is not BlockType.HEADING), own[0])
            name = xxh3_128_hexdigest(f"{page_id}\n{repeats[text]}\n{text}".encode())
            repeats[text] += 1
            chunks.append(TextChunk(name, list(paths[body]), text, lines, blocks[own[0]].page))
    return chunks


def _joined(
    passages: Sequence[str], headers: dict[int, range], head: _Piece, tail: _Piece
) -> tuple[list[int], str]:
    """The lines and the text from one piece to another, with the header that its rows lack."""
    lines = list(range(head.line, tail.line + 1))
    texts = [passages[line] for line in lines]
    texts[-1] = texts[-1][: tail.end]
    texts[0] = texts[0][head.start :]
    row = next((line for line in lines if line in headers), None)
    if row is not None:
        at, lacking = row - head.line, [line for line in headers[row] if line < head.line]
        lines[at:at], texts[at:at] = lacking, [passages[line] for line in lacking]
    return lines, "\n".join(texts).strip()


def _sections(blocks: Sequence[Block]) -> Iterator[range]:
    """Each begins at a heading. Headings with nothing between them stay together."""
    is_heading = [block.type is BlockType.HEADING for block in blocks]
    starts = [n for n, found in enumerate(is_heading) if not n or (found and not is_heading[n - 1])]
    return (range(start, end) for start, end in pairwise([*starts, len(blocks)]))


def _heading_paths(passages: Sequence[str], blocks: Sequence[Block]) -> list[tuple[str, ...]]:
    """For each passage, the headings above it, and itself if it is one."""
    by_level: dict[int, str] = {}
    paths, path = [], ()
    for text, block in zip(passages, blocks, strict=True):
        if block.type is BlockType.HEADING:
            level = block.level or 2
            by_level = {outer: name for outer, name in by_level.items() if outer < level}
            by_level[level] = text[:_LONGEST_HEADING]
            path = tuple(by_level.values())
        paths.append(path)
    return paths


def _table_headers(passages: Sequence[str], blocks: Sequence[Block]) -> dict[int, range]:
    """For each row of a table, the rows above it that name its columns."""
    rows = [line for line, block in enumerate(blocks) if block.type is BlockType.TABLE_ROW]
    headers = {}
    for _, table in groupby(rows, lambda line: blocks[line].table):
        header = range(0)
        for count, line in enumerate(table):
            headers[line] = header
            leads = count < _HEADER_ROWS and (not header or line == header.stop)
            if leads and blocks[line].header and len(passages[line]) <= _LONGEST_HEADER_ROW:
                header = range(header.start if header else line, line + 1)
    return headers


def _pieces(
    passages: Sequence[str],
    blocks: Sequence[Block],
    section: range,
    headers: dict[int, range],
    size: int,
) -> Iterator[_Piece]:
    for line in section:
        text = passages[line]
        if blocks[line].type is BlockType.TABLE_ROW:
            within = line > 0 and blocks[line - 1].table == blocks[line].table
            rank = _BETWEEN_ROWS if within else _BETWEEN_PASSAGES
            under_header = headers[line] and headers[line].stop == line
            yield _Piece(line, 0, len(text), -len(_BREAKS) if under_header else rank)
        else:
            yield from _broken(text, _Piece(line, 0, len(text), _BETWEEN_PASSAGES), size, 0)


def _broken(text: str, piece: _Piece, size: int, depth: int) -> Iterator[_Piece]:
    line, start, end, rank = piece
    if end - start <= size:
        yield piece
        return
    for stop in (*(found.end() for found in _BREAKS[depth].finditer(text, start, end)), end):
        yield from _broken(text, _Piece(line, start, stop, rank), size, depth + 1)
        start, rank = stop, -depth


def _cuts(
    passages: Sequence[str], pieces: Sequence[_Piece], size: int, longest: float
) -> list[int]:
    """The pieces at which chunks begin, and then the number of pieces."""
    if sum(map(len, passages[pieces[0].line : pieces[-1].line + 1])) + len(pieces) <= size + 1:
        return [0, len(pieces)]
    places, offsets, priorities = [], [], []
    offset, before = 0, 0
    for index, (line, start, end, rank) in enumerate(pieces):
        text = passages[line]
        whole = xxh3_64_intdigest(text[start:end].encode())
        if index and rank > -len(_BREAKS):
            opening = xxh3_64_intdigest(text[start : start + _OPENING].encode())
            places.append(index)
            offsets.append(offset)
            priorities.append((rank, opening, (whole + 3 * before) % 2**64))
        offset += end - start + (end == len(text))
        before = whole
    # The section's ends outrank all, so that no chunk beside them is short.
    edge = (_BETWEEN_PASSAGES + 1, 0, 0)
    places, offsets = [0, *places, len(pieces)], [0, *offsets, offset]
    priorities = [edge, *priorities, edge]

    reach = size * _REACH
    peaks = [n for n in range(1, len(places) - 1) if _is_peak(n, offsets, priorities, reach)]
    cuts = [0]
    for peak in (*peaks, len(places) - 1):
        while offsets[peak] - offsets[cuts[-1]] > longest and peak - cuts[-1] > 1:
            cuts.append(_forced_cut(cuts[-1], peak, offsets, priorities, size, longest))
        cuts.append(peak)
    return [places[cut] for cut in cuts]


_Priority = tuple[int, int, int]


def _is_peak(place: int, offsets: list[int], priorities: list[_Priority], reach: float) -> bool:
    offset, priority = offsets[place], priorities[place]
    for step in (-1, 1):
        other = place + step
        # The edges, which outrank it, end the walk.
        while abs(offsets[other] - offset) <= reach:
            if priorities[other] >= priority:
                return False
            other += step
    return True


def _forced_cut(
    first: int,
    last: int,
    offsets: list[int],
    priorities: list[_Priority],
    size: int,
    longest: float,
) -> int:
    """Where to cut a stretch that is too long and has no peak."""
    start, reach = offsets[first], size * _REACH
    low = bisect_left(offsets, start + reach, first + 1, last)
    high = bisect_right(offsets, min(start + longest, offsets[last] - reach), low, last)
    if low == high:
        return max(first + 1, low - 1)

    def preference(place: int) -> tuple[int, ...]:
        # The lowest lies far from the peaks, so it stays the choice when one of them moves.
        rank, opening, whole = priorities[place]
        return rank, -opening, -whole, -abs(offsets[place] - start - size)

    return max(range(low, high), key=preference)
