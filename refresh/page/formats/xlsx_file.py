"""A workbook's visible sheets, a row a passage."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl

from ..findings import Block, BlockType, Verdict
from .file_text import MAX_PASSAGES, FileText, Part, Unreadable, table_rows, within_limits
from .office_package import checked

MAX_CELLS = 3_000_000

_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_UNNAMED = re.compile(r"(?:sheet|feuil|ورقة) ?\d*", re.IGNORECASE)


def read_xlsx(body: bytes) -> FileText:
    # openpyxl warns of each feature that it would lose on saving.
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(checked(body), read_only=True, data_only=True)
        parts = within_limits(_parts([s for s in book.worksheets if s.sheet_state == "visible"]))
    # Its date is left out: openpyxl gives the present for a file that has none.
    author = book.properties.creator
    return FileText(parts, book.properties.title, None if author == "openpyxl" else author)


def _parts(sheets: list[Any]) -> Iterator[Part]:
    cells = 0
    for number, sheet in enumerate(sheets, 1):
        # The size that a sheet states is often wrong, either way.
        sheet.reset_dimensions()
        rows: list[dict[int, str]] = []
        for row in sheet.iter_rows():
            cells += len(row)
            if cells > MAX_CELLS or len(rows) > MAX_PASSAGES:
                limits = f"{MAX_CELLS:,} cells or {MAX_PASSAGES:,} rows"
                raise Unreadable(Verdict.TOO_COMPLEX, f"the workbook is over the limit of {limits}")
            if filled := {i: _shown(cell) for i, cell in enumerate(row) if cell.value is not None}:
                rows.append(filled)
        if rows and not _UNNAMED.fullmatch(sheet.title):
            yield Part(sheet.title, Block(BlockType.HEADING, 1))
        used = sorted({column for row in rows for column in row})
        yield from table_rows(([row.get(column, "") for column in used] for row in rows), number)


def _shown(cell: Any) -> str:
    """The value, with the decimals, zeros and percent sign of its format. Dates are ISO 8601."""
    value = cell.value
    if isinstance(value, datetime):
        return (
            value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
        )
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value)
    form = _LITERALS.sub("", cell.number_format or "").partition(";")[0]
    sign = "%" if "%" in form else ""
    value *= 100 if sign else 1
    if form.isdigit() and isinstance(value, int):
        return f"{value:0{len(form)}}"
    if digits := re.search(r"0(?:\.(0+))?(?![0#.,E])", form):
        return f"{value:.{len(digits[1] or '')}f}{sign}"
    return f"{value:.15g}{sign}"
