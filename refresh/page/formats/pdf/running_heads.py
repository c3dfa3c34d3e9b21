"""Running heads, running feet and page numbers, which are no part of the text."""

import re
from functools import partial
from itertools import pairwise, takewhile
from statistics import median

from msgspec import Struct

from .layout import line_text
from .sheet import Sheet, Word, rows_of

# Shares of the page's height: where heads and feet may stand, and where no text but they does.
_MARGIN, _EDGE = 0.16, 0.04
_DEEPEST = 4
# Chapters change their heads, so a repeat is looked for only this many pages away.
_NEARBY = 2
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:(?:ال)?صفحة|ص|page|p)\W*)?(?:\d{1,4}|[ivx]{1,5})(?:\W*(?:/|من|of|sur)\W*\d{1,4})?\W*",
    re.IGNORECASE,
)


class _Row(Struct, frozen=True):
    page: int
    words: list[Word]
    text: str
    depth: float
    """How far it is from its edge of the page."""
    gap: float
    """How far it is from the next row inward, in the page's usual steps between lines."""

    @property
    def wording(self) -> str:
        """Facing pages put the same words in another order."""
        return "".join(sorted(filter(str.isalpha, self.text)))

    @property
    def numbers(self) -> set[int]:
        return set(map(int, _NUMBER.findall(self.text)))

    def counts_pages_with(self, other: "_Row") -> bool:
        own, theirs = self.numbers - other.numbers, other.numbers - self.numbers
        return any(number + other.page - self.page in theirs for number in own)


def drop_running_heads(sheets: list[Sheet]) -> None:
    sheets = [sheet for sheet in sheets if sheet.words]
    rows = [rows_of(sheet.words) for sheet in sheets]
    for from_top in (True, False):
        margins = [_margin(s, r, from_top) for s, r in zip(sheets, rows, strict=True)]
        on_page = {sheet.number: margin for sheet, margin in zip(sheets, margins, strict=True)}
        for sheet, margin in zip(sheets, margins, strict=True):
            near = range(sheet.number - _NEARBY, sheet.number + _NEARBY + 1)
            others = [r for page in near if page != sheet.number for r in on_page.get(page, ())]
            running = list(takewhile(partial(_is_running, others=others, sheet=sheet), margin))
            # What runs on into the text is text, however often it is repeated.
            while running and not _stands_apart(running[-1], others, sheet):
                running.pop()
            dropped = {id(word) for row in running for word in row.words}
            sheet.words = [word for word in sheet.words if id(word) not in dropped]


def _margin(sheet: Sheet, rows: list[list[Word]], from_top: bool) -> list[_Row]:
    """The rows in the top or bottom margin, from the edge inward."""
    if not sheet.words:
        return []
    rows = rows if from_top else rows[::-1]
    steps = [abs(one[0].y - other[0].y) for one, other in pairwise(rows)]
    size = median(word.size for word in sheet.words)
    usual = min(max(median(steps or [0]), 1.2 * size), 2 * size)
    found = []
    for row, step in zip(rows[:_DEEPEST], [*steps, sheet.height], strict=False):
        depth = row[0].y if from_top else sheet.height - row[0].y
        if depth > (_MARGIN if found else 2 * _MARGIN) * sheet.height:
            break
        found.append(_Row(sheet.number, row, line_text(row, True), depth, step / usual))
    return found


def _stands_apart(row: _Row, others: list[_Row], sheet: Sheet) -> bool:
    if row.gap >= 1.15 or _is_small(row, sheet):
        return True
    return bool(_PAGE_NUMBER.fullmatch(row.text)) and (
        row.depth < _MARGIN * sheet.height / 2 or any(map(row.counts_pages_with, others))
    )


def _is_running(row: _Row, others: list[_Row], sheet: Sheet) -> bool:
    if _is_tabular(row, sheet):
        return False
    in_margin = row.depth < _MARGIN * sheet.height
    if _PAGE_NUMBER.fullmatch(row.text) and not row.text.endswith((".", ":")):
        is_likely = in_margin and max(row.numbers, default=0) < 1000
        return is_likely or any(map(row.counts_pages_with, others))
    if row.depth < _EDGE * sheet.height and _is_small(row, sheet):
        return True
    level = [other for other in others if abs(other.depth - row.depth) < row.words[0].size]
    # The page's number stands apart from the words, as that of an article of law does not.
    return in_margin and any(
        (row.wording, row.numbers) == (other.wording, other.numbers)
        or (row.counts_pages_with(other) and _has_outlying_number(row))
        for other in level
    )


def _is_small(row: _Row, sheet: Sheet) -> bool:
    return max(word.size for word in row.words) < 0.9 * median(word.size for word in sheet.words)


def _is_tabular(row: _Row, sheet: Sheet) -> bool:
    y = row.words[0].y
    walls = {round(rule.at / 6) for rule in sheet.upright_rules if rule.start < y < rule.end}
    return len(walls) > 4


def _has_outlying_number(row: _Row) -> bool:
    if any(other.left - one.right > one.size for one, other in pairwise(row.words)):
        return True
    return bool(re.search(r"[|–—•] ?\d+$|^\d+ ?[|–—•]|(?:صفحة|page)\W*\d", row.text, re.IGNORECASE))
