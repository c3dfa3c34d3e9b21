"""What kinds of edit turn one passage into another."""

import re
from collections.abc import Iterator, Sequence

from ...word_diff import Span
from .records import EditKind
from .words import figures, listed, negations, words_of

# In words: this many, put in or taken out together, are a statement of their own.
_CLAUSE = 5
_QUOTE_MARK = re.compile('[«»“”„"]')
# Letters that Arabic writers mistake for one another, by their sound.
_ALIKE = ("ضظ", "ذز", "ذد", "ثس", "ثت", "ته", "ءاوي")
_SHORT_WORD, _LONG_WORD = 4, 6


def kinds_in(spans: Sequence[Span], is_quote: bool = False) -> set[EditKind]:
    kinds: set[EditKind] = set()
    reworded_old: list[str] = []
    reworded_new: list[str] = []
    for removed, added, is_quoted in _hunks(spans):
        old, new = words_of(removed), words_of(added)
        kind = _kind_of(old, new)
        if kind is not EditKind.SPELLING and (is_quoted or is_quote):
            kinds.add(EditKind.QUOTATION)
        if kind not in (EditKind.ADDITION, EditKind.DELETION):
            reworded_old += old
            reworded_new += new
        if kind and not (kind is EditKind.WORDING and (is_quoted or is_quote)):
            kinds.add(kind)
    # Over the whole passage, since a figure or a negation may only have moved within it.
    if figures(reworded_old) != figures(reworded_new):
        kinds.add(EditKind.FIGURES)
    if negations(reworded_old) != negations(reworded_new):
        kinds.add(EditKind.NEGATION)
    return kinds or {EditKind.WORDING}


def _hunks(spans: Sequence[Span]) -> Iterator[tuple[str, str, bool]]:
    """What was taken out and put in at each place, and whether that is within quotation marks."""
    removed = added = ""
    marks = 0
    for span in (*spans, Span("same", "")):
        if span.kind == "removed":
            removed = span.text
        elif span.kind == "added":
            added = span.text
        else:
            if removed or added:
                yield removed, added, marks % 2 == 1 or _quoted(removed) not in ([], _quoted(added))
            marks += len(_QUOTE_MARK.findall(removed + span.text))
            removed = added = ""


def _quoted(text: str) -> list[str]:
    return words_of(" ".join(_QUOTE_MARK.split(text)[1::2]))


def _kind_of(old: list[str], new: list[str]) -> EditKind | None:
    """None where there is no more to it than figures, or a negation and its verb."""
    while old and new and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    if not old and len(new) >= _CLAUSE:
        return EditKind.ADDITION
    if not new and len(old) >= _CLAUSE:
        return EditKind.DELETION
    if len(both := old + new) == 1 and negations(both, "weak_negations"):
        return EditKind.NEGATION
    if negations(old) != negations(new):
        return None if len(both) <= 3 else EditKind.WORDING
    if figures(old) != figures(new):
        return None if len(both) - len(figures(both)) <= 2 else EditKind.WORDING
    if len(old) == len(new) == 1:
        short, long = sorted(both, key=len)
        if len(short) > 3 and long.removesuffix(short) in listed("negating_prefixes"):
            return EditKind.NEGATION
    if "".join(old) == "".join(new) or (len(old) == len(new) and all(map(_is_slip, old, new))):
        return EditKind.SPELLING
    return EditKind.WORDING


def _is_slip(old: str, new: str) -> bool:
    """Whether two words are a slip of the hand apart. One letter often tells short words apart."""
    short, long = sorted((old, new), key=len)
    if old == new or len(long) - len(short) > 1 or negations([old, new]) == 2:
        return old == new
    at = next((i for i, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    if len(short) < len(long):
        is_doubled = at > 0 and long[at] == long[at - 1]
        is_inner = 0 < at < len(short) and len(short) >= _SHORT_WORD
        return short[at:] == long[at + 1 :] and (is_doubled or is_inner)
    if short[at + 1 :] == long[at + 1 :]:
        sound_alike = any(short[at] in group and long[at] in group for group in _ALIKE)
        return len(short) >= (_SHORT_WORD if sound_alike else _LONG_WORD) and (
            sound_alike or at > 0
        )
    is_swap = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return is_swap and (len(short) >= _SHORT_WORD or short.isascii())
