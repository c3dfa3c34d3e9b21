"""From the order in which a line is drawn to the order in which it is read.

This is the Unicode bidirectional algorithm (UAX #9) run backward, for the two levels that text
without explicit embeddings has. Libraries run it forward, and on characters, where a ligature must
move as one.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_MIRROR = str.maketrans("()[]{}«»‹›<>", ")(][}{»«›‹><")
# Over the classes of a line's units: R and L letters, D digits, `.` what joins digits, `%` what
# clings to them, `-` a hyphen, `(` and `)` brackets, `m` marks, and `n` whatever else.
# Repeats that may fail are bounded, or a long line would be scanned again from each unit.
_NUMBER = r"%?D+(?:\.D+)*%?"
_LEFT_TO_RIGHT = re.compile(rf"(?:D[D.-]{{0,99}}+)?L(?:[^R]*[LD])?%?|{_NUMBER}")
# The number of a list's item, at the right of a line that starts with a foreign word.
_ITEM_NUMBER = re.compile(r"(?<=[L)])n[.(-]D{1,2}$")
_RIGHT_TO_LEFT = re.compile(r"m{0,30}R(?:[^L]*R)?")


def mirrored(text: str) -> str:
    return text.translate(_MIRROR)


@lru_cache(maxsize=4096)
def class_of(unit: str) -> str:
    classes = [unicodedata.bidirectional(character) for character in unit]
    for kind, members in (("R", ("AL", "R")), ("L", ("L",)), ("D", ("EN", "AN"))):
        if any(member in classes for member in members) and unit != "\N{ARABIC COMMA}":
            return kind
    if unit in ("(", "[", ")", "]"):
        return "(" if unit in "([" else ")"
    return {"CS": ".", "ET": "%", "ES": "-", "NSM": "m"}.get(classes[0], "n") if unit else "n"


def reading_order(units: Sequence[str], right_to_left: bool) -> str:
    """`units` are the texts of a line's glyphs and spaces, from left to right."""
    classes = "".join(map(class_of, units))
    if right_to_left:
        return _from_the_right(units, classes)
    pieces, done = [], 0
    for run in _RIGHT_TO_LEFT.finditer(classes):
        start, end = run.span()
        pieces += [*units[done:start], _from_the_right(units[start:end], run[0])]
        done = end
    return "".join([*pieces, *units[done:]])


def _from_the_right(units: Sequence[str], classes: str) -> str:
    pieces, done = [], 0
    numbered = _ITEM_NUMBER.search(classes)
    while run := _LEFT_TO_RIGHT.search(classes, done):
        start, end = run.span()
        if numbered and numbered.start() > start:
            end = min(end, numbered.start())
        inner = classes[start:end]
        # A pair of brackets goes one way, as in `print(x)`.
        if inner.count("(") > inner.count(")") and classes[end : end + 1] == ")":
            end += 1
        elif inner.count(")") > inner.count("(") and classes[done:start].endswith("("):
            start -= 1
        text = "".join(units[start:end])
        # Arabic puts the sign after the number, whichever side it is drawn on.
        if text[0] in "%\N{ARABIC PERCENT SIGN}":
            text = text[1:] + text[0]
        # An Arabic prefix may touch a foreign word, but what follows it is another word.
        if run[0][0] == "L" and classes[done:start].endswith("R"):
            text += " "
        pieces += [*map(_turned, units[done:start]), text]
        done = end
    pieces += map(_turned, units[done:])
    return "".join(reversed(pieces))


def _turned(unit: str) -> str:
    return mirrored(unit) if len(unit) == 1 else unit
