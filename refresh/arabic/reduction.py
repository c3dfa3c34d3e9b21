"""The A, S and R steps that shrink a page's text, and the shingles of what they leave.

A keeps the Arabic, S drops stop words and stems the rest, R drops repeats. Each passage is
reduced and shingled alone, so the shingles of a page's pieces add up to those of the page.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, get_args

from pyarabic import araby
from xxhash import xxh3_64_intdigest

from .fold import fold_broadly, fold_for_comparison
from .stems import STOP_WORDS, light_stem, words

Reduction = Literal["none", "a", "as", "asr"]
REDUCTIONS: tuple[Reduction, ...] = get_args(Reduction)

_SHINGLE_WORDS = 3
_ARABIC_LETTER = re.compile(f"[{araby.HAMZA}-{araby.YEH}]")
_LONGEST_CACHED = 24


def reduce(
    passages: Iterable[str], reduction: Reduction = "asr", language: str | None = "ar"
) -> list[str]:
    """What is left of the passages. A page in another language keeps all its words."""
    reduced = map(" ".join, _terms(passages, reduction, language))
    return list(dict.fromkeys(reduced) if reduction == "asr" else reduced)


def shingles(
    passages: Iterable[str], reduction: Reduction = "asr", language: str | None = "ar"
) -> set[int]:
    """An unsigned 64-bit hash of every three terms running, and of each shorter passage."""
    found: set[str] = set()
    for terms in _terms(passages, reduction, language):
        if len(terms) <= _SHINGLE_WORDS:
            found.add(" ".join(terms))
        else:
            found.update(map(" ".join, zip(terms, terms[1:], terms[2:], strict=False)))
    return set(map(xxh3_64_intdigest, map(str.encode, found)))


def _terms(
    passages: Iterable[str], reduction: Reduction, language: str | None
) -> Iterator[list[str]]:
    if reduction not in REDUCTIONS:
        raise ValueError(f"the reduction must be one of {', '.join(REDUCTIONS)}, not {reduction!r}")
    if isinstance(passages, str):
        passages = passages.splitlines()
    for passage in passages:
        if reduction == "none":
            terms = words(fold_for_comparison(passage))
        elif language != "ar":
            terms = words(fold_broadly(passage))
        else:
            terms = _arabic_terms(fold_for_comparison(passage), reduction)
        if terms:
            yield terms


def _arabic_terms(passage: str, reduction: Reduction) -> list[str]:
    if not _ARABIC_LETTER.search(passage):
        return [word for word in words(passage) if word.isdecimal()]
    if reduction == "a":
        return words(fold_broadly(passage))
    terms = [
        _cached_stem(word) if len(word) <= _LONGEST_CACHED else _stem(word)
        for word in words(passage)
        if word not in STOP_WORDS
    ]
    return _without_repeats(terms) if reduction == "asr" else terms


def _stem(word: str) -> str:
    return light_stem(fold_broadly(word))


_cached_stem = lru_cache(maxsize=2**15)(_stem)


def _without_repeats(terms: list[str]) -> list[str]:
    """Figures may repeat: a row of prices says something else without them."""
    seen: set[str] = set()
    if len(set(terms)) == len(terms):
        return terms
    return [term for term in terms if term.isdecimal() or not (term in seen or seen.add(term))]
