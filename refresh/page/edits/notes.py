"""Telling a note to readers, that a text was corrected or updated, from the text itself."""

import re
from functools import cache

from ...arabic.dates import MONTHS
from .words import listed, words_of

_LABEL_END = re.compile(r"[:：|–—]|\s-\s|\.\s")
_AND = "\N{ARABIC LETTER WAW}"
_LONGEST_LABEL = 60
_LONGEST_NOTE = 2000
# A stamp such as "Updated: 3 March 2024" does not tell readers what became of the text.
_FEWEST_WORDS = 3


def is_note(passage: str) -> bool:
    words = words_of(passage[:_LONGEST_NOTE])
    if _phrases().search(text := " ".join(words)):
        return True
    if not (label := re.match(rf"{_any_of('note_labels')}\b", text)):
        return False
    if label[0] == text:
        return True
    end = _LABEL_END.search(passage, 0, _LONGEST_LABEL)
    if end is None or len(_told(words_of(passage[: end.start()]))) > label[0].count(" ") + 2:
        return False
    return len(_told(words_of(passage[end.end() : _LONGEST_NOTE]))) >= _FEWEST_WORDS


def _told(words: list[str]) -> list[str]:
    return [word for word in words if word.isalpha() and len(word) > 2 and word not in MONTHS]


@cache
def _any_of(name: str) -> str:
    return f"(?:{'|'.join(sorted(listed(name), key=len, reverse=True))})"


@cache
def _phrases() -> re.Pattern[str]:
    revised, this_text = _any_of("revised"), _any_of("this_text")
    said = rf"{_any_of('note_phrases')}|{revised} {this_text}|{this_text} (?:\w+ ){{0,3}}{revised}"
    return re.compile(rf"\b{_AND}?(?:{said})\b")
