"""Tesseract's reading of a page's image, as a sheet."""

import csv
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean, linear_regression, median

from pyarabic import araby

from .bidi import mirrored
from .sheet import Sheet, Word
from .spelling import coded, likelihood
from .symbols import ARABIC

# Tesseract's confidence, of 100: below which a page is not text, and a line is a picture.
_LEGIBLE_PAGE, _LEGIBLE_LINE = 60, 35
_PAGE, _WORD = "1", "5"
# What dust and ruled lines are read as.
_SPECKS = ("", "'", "!", "_", "\N{ARABIC-INDIC DIGIT ZERO}")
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
        slope = _slope(lines)
        for word in sheet.words:
            shift = slope * (word.y - sheet.height / 2)
            word.left, word.right = word.left + shift, word.right + shift
    return sheet


def _slope(lines: list[list[dict[str, str]]]) -> float:
    """How crookedly the page was scanned, which would close the gutter between its columns."""
    slopes = []
    for line in lines:
        xs = [int(row["left"]) + int(row["width"]) / 2 for row in line]
        ys = [int(row["top"]) + int(row["height"]) / 2 for row in line]
        if len(set(xs)) > 4:
            slopes.append(linear_regression(xs, ys).slope)
    return median(slopes) if len(slopes) > 8 else 0.0


def _words(line: list[dict[str, str]], scale: float, size: float) -> Iterator[Word]:
    y = scale * median(int(row["top"]) + 0.75 * int(row["height"]) for row in line)
    is_quoting = any("«" in row["text"] for row in line)
    for row in line:
        text = row["text"].translate(_UNPRINTED).strip(" |")
        if text not in _SPECKS and (len(text) > 1 or float(row["conf"]) > 50):
            left, width = scale * int(row["left"]), scale * int(row["width"])
            # Tesseract has put the word in reading order, so it moves as one unit.
            unit = mirrored(text) if len(text) == 1 else _with_its_comma(text, is_quoting)
            yield Word(left, left + width, y, size, units=(unit,))


def _with_its_comma(word: str, is_quoting: bool) -> str:
    """Tesseract's model hardly knows the Arabic comma, and reads it as what looks like it."""
    stem, last = word[:-1], word[-1]
    if not ARABIC.match(stem[-1]):
        return word
    is_no_word = last == araby.HAMZA and likelihood([*coded(word)]) < likelihood([*coded(stem)]) - 4
    if last == "," or (last == "»" and not is_quoting) or is_no_word:
        return stem + araby.COMMA
    return word
