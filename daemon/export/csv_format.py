"""CSV that a spreadsheet opens as Arabic, and in which it finds no formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import msgspec

from ..reading.json_lines import json_line
from ..reading.records import ExportedPage

# Excel's limit, in UTF-16 units. It spills a longer cell over the rows below.
CELL_LIMIT = 32_767
_FLAG_COLUMN = ExportedPage.__struct_fields__.index("store_id") + 1
_FORMULA = re.compile(r"\A(?=[\t\r]|\s*[=+\-@＝＋－＠])")
# Where the list separator is a semicolon, as in many Arabic locales, Excel disregards our quotes,
# and starts a cell after each semicolon and line break. A mere dash or sign is left alone there.
_INNER_FORMULA = re.compile(
    r"""(?<=[;\t\r\n])(?=[ "]*(?:=|[+\-@][^\n;]{0,200}?[A-Za-z.\d][(|!]))"""
)


def write_csv(pages: Iterable[ExportedPage], out: BinaryIO) -> int:
    """Returns how many pages had a cell cut short."""
    line = io.StringIO()
    writer = csv.writer(line)

    def write(cells: Iterable[object]) -> None:
        writer.writerow(cells)
        out.write(line.getvalue().encode())
        line.seek(0)
        line.truncate()

    # Without the mark, Excel reads the file in the system's legacy encoding.
    line.write("\N{BYTE ORDER MARK}")
    write(_with_flag(ExportedPage.__struct_fields__, "truncated"))
    cut = 0
    for page in pages:
        whole = [
            " ".join(value) if name == "passage_ids" else _inert(value)
            for name, value in msgspec.structs.asdict(page).items()
        ]
        cells = [_fitted(cell) for cell in whole]
        cut += cells != whole
        write(_with_flag(cells, _inert(cells != whole)))
    return cut


def spreadsheet_cell(value: object) -> str:
    return _fitted(_inert(value))


def _with_flag(cells: Sequence[str], flag: str) -> tuple[str, ...]:
    return (*cells[:_FLAG_COLUMN], flag, *cells[_FLAG_COLUMN:])


def _inert(value: object) -> str:
    if value is None or value == []:
        return ""
    if not isinstance(value, str):
        value = json_line(value)
        if not value.startswith("["):
            return value
    return _FORMULA.sub("'", _INNER_FORMULA.sub("'", value))


def _fitted(cell: str) -> str:
    if len(cell) <= CELL_LIMIT // 2:
        return cell
    return cell.encode("utf-16-le")[: 2 * CELL_LIMIT].decode("utf-16-le", "ignore")
