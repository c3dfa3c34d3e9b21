"""Finding the addresses in a spreadsheet saved as CSV, whatever its delimiter and columns."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

DELIMITERS = "\t;,|\N{ARABIC SEMICOLON}\N{ARABIC COMMA}"
_WRAPPING = (
    "\"'<>\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"
    "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}"
    "\N{LEFT-POINTING DOUBLE ANGLE QUOTATION MARK}\N{RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK}"
    " \t\N{NO-BREAK SPACE}"
)
# Best first: a sheet may have both a "site" column, of names, and a "URL" column.
_HEADINGS = Path(__file__).with_name("seed_headings.txt").read_text("utf-8").split()
# Stricter than a URL parser, to which "1.5" is an IP address and "notes" a host.
_ADDRESS = re.compile(
    r"""[a-z][a-z0-9+]*://. | https?:
      | (?://)? (?: (?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.? | localhost | [\w-]+(?=:\d)(?<!\d)
                  | \d+\.\d+\.\d+\.\d+ | \[[0-9a-f:.]+\] ) (?::\d+)? (?:[/?#]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_SAMPLE = 200


class SeedEntry(NamedTuple):
    line: int
    text: str
    doubt: str | None = None  # why the text cannot be taken as it stands


class _Row(NamedTuple):
    line: int
    cells: list[str]


def unwrapped(text: str) -> str:
    """Without the quotation marks, spaces and last comma of an item copied from some list."""
    return text.strip().rstrip(",;\N{ARABIC COMMA}").strip(_WRAPPING)


def looks_like_url(text: str) -> bool:
    return bool(_ADDRESS.match(text))


def is_heading(text: str) -> bool:
    words = _words(text)
    return 0 < len(words) <= 2 and not looks_like_url(text) and _rank(text) < len(_HEADINGS)


def table_entries(lines: list[str], is_sheet: bool, delimiters: str) -> list[SeedEntry]:
    """The address column of each row; nothing if the lines are not a table."""
    if declared := re.match(r'"?sep=(.)"?\W*$', lines[0], re.IGNORECASE):  # Excel's hint
        lines, delimiters, is_sheet = ["", *lines[1:]], declared[1], True
    sample = [line for line in lines if line.strip()][:_SAMPLE]
    delimiter = max(delimiters, key=lambda candidate: _fit(_rows(sample, candidate)))
    rows = _rows(lines, delimiter)
    columns = Counter(n for row in rows for n, cell in enumerate(row.cells) if looks_like_url(cell))
    if not columns or not any(len(row.cells) > 1 for row in rows):
        return []
    start = next(n for n, row in enumerate(rows) if any(map(looks_like_url, row.cells)))
    header, column = _address_column(rows[:start], columns)
    if header is not None and not _heads(rows[header], rows[start:], is_sheet):
        header = None
    if header is None and not _is_table(rows[start:], delimiter, is_sheet):
        return []
    body = rows if header is None else rows[header + 1 :]
    heading = None if header is None else rows[header].cells
    return [
        _entry(row, column, heading, delimiter)
        for row in body
        if row.cells != heading and not is_heading(" ".join(row.cells))
    ]


def _rows(lines: list[str], delimiter: str) -> list[_Row]:
    rows = []
    number = 0
    while number < len(lines):
        # A quoted cell may span lines, but a stray quotation mark must cost only its own.
        following = (lines[n] for n in range(number, min(number + 50, len(lines))))
        reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error:
            cells, length = lines[number].split(delimiter), 1
        cells = [unwrapped(cell) for cell in cells]
        if any(cell.strip("-:") for cell in cells):  # neither empty nor a rule under the header
            rows.append(_Row(number + 1, cells))
        number += length
    return rows


def _fit(rows: list[_Row]) -> int:
    """How well a delimiter cuts rows of one width, with an address or a heading in a cell."""
    widths = Counter(
        len(row.cells)
        for row in rows
        if len(row.cells) > 1 and any(looks_like_url(c) or is_heading(c) for c in row.cells)
    )
    return max(widths.values(), default=0)


def _address_column(above: list[_Row], columns: Counter[int]) -> tuple[int | None, int]:
    """The header's place among the rows above the data, if there is one, and the column."""
    full = [column for column, count in columns.items() if 2 * count >= max(columns.values())]
    headed = [
        (_rank(row.cells[column]), -place, -columns[column], column)
        for place, row in enumerate(above)
        for column in full
        if len(row.cells) > max(column, 1) and row.cells[column]
    ]
    if not headed:
        return None, columns.most_common(1)[0][0]
    _, place, _, column = min(headed)
    return -place, column


def _heads(header: _Row, rows: list[_Row], is_sheet: bool) -> bool:
    """A title with a comma in it, above a plain list, is no header."""
    filled = sum(len(row.cells) > 1 for row in rows)
    return 2 * filled > len(rows) or (is_sheet and any(map(is_heading, header.cells)))


def _is_table(rows: list[_Row], delimiter: str, is_sheet: bool) -> bool:
    """Without a header, "https://a.example/0,7,1.html" is one address and not three cells."""
    split = [row.cells for row in rows if len(row.cells) > 1]
    if 2 * len(split) <= len(rows) or all(all(map(looks_like_url, cells)) for cells in split):
        return False
    if is_sheet or delimiter == "\t":
        return True
    if all(sum("://" in cell for cell in cells) > 1 for cells in split):
        return False
    return any(
        not re.match(r"(?:\w+://)?[^/:]+(?::\d+)?/.*[^/]$", first) or " " in second or not second
        for first, second, *_ in split
    )


def _entry(row: _Row, column: int, heading: list[str] | None, delimiter: str) -> SeedEntry:
    text = row.cells[column] if column < len(row.cells) else ""
    addresses = [cell for cell in row.cells if looks_like_url(cell)]
    if text and not looks_like_url(text) and len(addresses) == 1 and "://" in addresses[0]:
        return SeedEntry(row.line, addresses[0])  # an unquoted delimiter in a name shifted the row
    if not text and len(row.cells) > 1:
        return SeedEntry(row.line, next(filter(None, row.cells)), "it is not in the address column")
    if len(row.cells) == 1:
        return SeedEntry(row.line, row.cells[0])
    if heading and any(row.cells[len(heading) :]) and not text.endswith("/"):
        doubt = f"the row has more cells than the header; quote a cell that holds {delimiter!r}"
        return SeedEntry(row.line, text, doubt)
    if re.search(r"\shttps?://", text):
        return SeedEntry(row.line, text, "the cell holds several addresses; give each a row")
    return SeedEntry(row.line, text)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _rank(heading: str) -> int:
    known = (_HEADINGS.index(word) for word in _words(heading) if word in _HEADINGS)
    return min(known, default=len(_HEADINGS))
