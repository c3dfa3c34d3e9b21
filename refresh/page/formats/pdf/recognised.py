"""Tesseract's reading of a page's image, as a sheet."""

import csv
from itertools import groupby
from statistics import fmean, median

from .bidi import class_of, mirrored
from .sheet import Sheet, Word

# Tesseract's confidence, of 100: below which a page is not text, and a line is a picture.
_LEGIBLE_PAGE, _LEGIBLE_LINE = 60, 35
_PAGE, _WORD = "1", "5"
_UNPRINTED = str.maketrans("", "", "\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}")


def recognised_sheet(tsv: str, drawn: Sheet) -> Sheet | None:
    """None if it could not be read. A page that is only a picture gives no words."""
    rows = list(csv.DictReader(tsv.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
    page = next((row for row in rows if row["level"] == _PAGE), None)
    if page is None:
        return None
    scale = max(drawn.width, drawn.height) / max(int(page["width"]), int(page["height"]))
    sheet = Sheet(drawn.number, scale * int(page["width"]), scale * int(page["height"]), [])
    read = [row for row in rows if row["level"] == _WORD and (row["text"] or "").strip()]
    if len(read) > 20 and fmean(float(row["conf"]) for row in read) < _LEGIBLE_PAGE:
        return None
    lines = [
        list(words)
        for _, words in groupby(read, lambda r: (r["block_num"], r["par_num"], r["line_num"]))
    ]
    lines = [line for line in lines if fmean(float(row["conf"]) for row in line) > _LEGIBLE_LINE]
    if lines:
        # Boxes fit the ink, so they tell neither the size of the type nor its baseline well.
        size = 1.1 * scale * median(int(row["height"]) for line in lines for row in line)
        sheet.words = [word for line in lines for word in _words(line, scale, size)]
    return sheet


def _words(line: list[dict[str, str]], scale: float, size: float) -> list[Word]:
    y = scale * median(int(row["top"]) + 0.75 * int(row["height"]) for row in line)
    left = scale * min(int(row["left"]) for row in line)
    right = scale * max(int(row["left"]) + int(row["width"]) for row in line)
    texts = [text for row in line if (text := row["text"].translate(_UNPRINTED).strip())]
    text = " ".join(texts)
    # Tesseract has put the line in reading order, so it moves as one unit.
    units = (mirrored(text) if len(text) == 1 and class_of(text) != "L" else text,)
    return [Word(left, right, y, size, units=units)] if text else []
