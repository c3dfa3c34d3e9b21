"""A page as words in their places, whether glyphs or OCR gave them. In points; y grows downward."""

from msgspec import Struct


class Word(Struct, gc=False):
    left: float
    right: float
    y: float
    """Of the baseline."""
    size: float
    bold: bool = False
    symbols: tuple[int, ...] = ()
    """From left to right, each mark to the left of its letter."""
    units: tuple[str, ...] = ()
    """The text of each symbol, once that is settled. A ligature's is in reading order."""
    drawn: int | None = None
    """When it was drawn, among the page's words."""


class Rule(Struct, frozen=True, gc=False):
    """A drawn line, level or upright: where it is, and from where to where it runs."""

    at: float
    start: float
    end: float


class Sheet(Struct):
    number: int
    width: float
    height: float
    words: list[Word]
    sideways: list[list[Word]] = []
    """Text that runs another way than most, each way turned upright."""
    level_rules: list[Rule] = []
    upright_rules: list[Rule] = []
    pictured: bool = False
    """Whether images or outlines, which may hold text, fill much of it."""


def rows_of(words: list[Word]) -> list[list[Word]]:
    """Words that share a baseline, from the top down and from left to right."""
    rows: list[list[Word]] = []
    y = size = 0.0
    for word in sorted(words, key=lambda word: word.y):
        if rows and word.y - y <= 0.5 * max(size, word.size):
            rows[-1].append(word)
            # A raised footnote mark comes first, and must not speak for the row.
            if word.size > 1.15 * size:
                y, size = word.y, word.size
        else:
            rows.append([word])
            y, size = word.y, word.size
    for row in rows:
        row.sort(key=lambda word: word.left + word.right)
    return rows
