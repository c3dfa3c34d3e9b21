"""An XLSX workbook of seeds, as the tab-separated lines that a spreadsheet would export."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..errors import UsageError
from .seed_table import looks_like_url

# Over 300,000 rows of a name and an address. openpyxl holds about ten times this in memory.
MAX_UNPACKED_BYTES = 100_000_000
_LINK_FORMULA = re.compile(r'=\s*HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.IGNORECASE)


def sheet_lines(data: bytes, path: str | Path) -> dict[str, list[str]]:
    """A line for each row of each visible sheet, by the sheet's name. Raises UsageError."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES // 10**6} MB"
                raise UsageError(f"{path} unpacks to over {limit}; save its addresses as CSV")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            shown, typed = (
                openpyxl.load_workbook(io.BytesIO(data), data_only=results)
                for results in (True, False)
            )
    except UsageError:
        raise
    except Exception:  # openpyxl passes on whatever its ZIP and XML readers raise
        raise UsageError(
            f"{path} is an Office document or a ZIP archive, but no readable XLSX workbook; "
            "save it as XLSX or CSV"
        ) from None
    visible = (sheet for sheet in shown.worksheets if sheet.sheet_state == "visible")
    return {sheet.title: _lines(sheet, typed[sheet.title]) for sheet in visible}


def _lines(shown: Any, typed: Any) -> list[str]:
    rows: defaultdict[int, dict[int, str]] = defaultdict(dict)
    # iter_rows would make every empty cell up to the last one that has a style.
    for (row, column), cell in typed._cells.items():
        if text := _text(shown.cell(row, column).value, cell):
            rows[row][column] = text
    columns = sorted({column for cells in rows.values() for column in cells})
    lines = [""] * max(rows, default=1)
    for row, cells in rows.items():
        lines[row - 1] = "\t".join(cells.get(column, "") for column in columns)
    return lines


def _text(value: object, cell: Any) -> str:
    """What the cell shows or, where that is only the name of a link, its address."""
    text = " ".join(("" if value is None else str(value)).split()).strip('"')
    formula = _LINK_FORMULA.match(str(cell.value))
    target = formula[1] if formula else cell.hyperlink and cell.hyperlink.target
    if target and target.lower().startswith("http") and not looks_like_url(text):
        return target.replace(" ", "%20")
    return text
