"""A CSV file, a row a passage."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from ..findings import Verdict
from .file_text import FileText, Unreadable, table_rows, within_limits

_DELIMITERS = ",;\t|\N{ARABIC SEMICOLON}"
# Excel's way to name the delimiter.
_DECLARED = re.compile(r"sep=(.)[\r\n]")
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 50, 100_000


def read_csv(text: str) -> FileText:
    try:
        if declared := _DECLARED.match(text):
            text, delimiter = text[declared.end() :], declared[1]
        else:
            delimiter = max(_DELIMITERS, key=lambda each: _fit(text[:_SAMPLE_CHARACTERS], each))
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        return FileText(within_limits(table_rows(rows, 1)))
    except csv.Error as error:
        raise Unreadable(Verdict.BROKEN, f"the CSV file is broken: {error}") from None


def _fit(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows it cuts into one number of cells, and that number.

    csv.Sniffer takes the decimal commas of a file with semicolons for its delimiter.
    """
    rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), _SAMPLE_ROWS)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
