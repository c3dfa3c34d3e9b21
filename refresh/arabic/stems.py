"""Words, stop words and light stems."""

import re

from .fold import fold_for_comparison
from .lexicon import lexicon

_LISTS = lexicon("stems")
_AND: str = _LISTS["conjunction"]
_ENDINGS_BACKWARDS = re.compile(
    "".join(f"(?:{each['suffix'][::-1]}(?=.{{{each['leaves']}}}))?" for each in _LISTS["endings"])
)
_WHOLE = frozenset(_LISTS["whole"].split())
# Light10 takes off one prefix, so a word that itself starts like one ("minister", "commitment")
# gets another stem with the article than without. Here prefixes go until none is left.
_PREFIX = re.compile(f"{_AND}+(?=...)|(?:{'|'.join(_LISTS['articles'].split())})(?=..)")
_LONGEST_WORD = 40

STOP_WORDS_AS_SPELT: list[str] = _LISTS["stop_words"].split()
STOP_WORDS = frozenset(
    prefix + word
    for word in fold_for_comparison(_LISTS["stop_words"]).split()
    for prefix in ("", _AND)
) - frozenset(_LISTS["not_stop_words"].split())

# `\w` lacks the marks that sit inside a word: Latin accents, Arabic vowels and Indic ones.
_WORD = re.compile(
    "\\w[\\w\u0300-\u036f\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed"
    "\u0900-\u0963\u0966-\u0dff\N{ZERO WIDTH NON-JOINER}]*"
)


def words(text: str) -> list[str]:
    """The runs of letters and digits."""
    return _WORD.findall(text.replace("_", " "))


def light_stem(word: str) -> str:
    """A broadly folded word less its conjunction, article and common endings, after Light10."""
    if len(word) > _LONGEST_WORD:
        return word
    while word not in _WHOLE and (prefix := _PREFIX.match(word)):
        word = word[prefix.end() :]
    ending = _ENDINGS_BACKWARDS.match(word[::-1])
    return word[: len(word) - ending.end()] if ending and word not in _WHOLE else word
