"""Words, stop words and light stems."""

import re

from .fold import fold_for_comparison
from .lexicon import lexicon

_LISTS = lexicon("stems")
_AND: str = _LISTS["conjunction"]
_ARTICLES = tuple(_LISTS["articles"].split())
_SUFFIXES = tuple(_LISTS["suffixes"].split())
_WHOLE = frozenset(_LISTS["whole"].split())
_SHORTEST = 2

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
    """A broadly folded word less its conjunction, article and common endings, as in Light10."""
    if len(word) > _SHORTEST + 1 and word[0] == _AND:
        word = word[1:]
    if word in _WHOLE:
        return word
    if word.startswith(_ARTICLES):
        word = _without_article(word)
    if word.endswith(_SUFFIXES):
        for suffix in _SUFFIXES:
            if word.endswith(suffix) and len(word) - len(suffix) >= _SHORTEST:
                word = word[: -len(suffix)]
    return word


def _without_article(word: str) -> str:
    article = next(article for article in _ARTICLES if word.startswith(article))
    rest = word[len(article) :]
    if len(rest) < _SHORTEST:
        return word
    # A waw that starts the word itself is taken for the conjunction where there is no article.
    # It goes here too, or "minister" and "the minister" would have different stems.
    return rest[1:] if len(rest) > _SHORTEST + 1 and rest[0] == _AND else rest
