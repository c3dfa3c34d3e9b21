"""The A, S and R steps that shrink a page's text, and the shingles of what they leave.

A keeps the Arabic, S drops stop words and stems the rest, R drops repeats. Each passage is
reduced and shingled alone, so the shingles of a page's pieces add up to those of the page.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from sys import intern
from typing import Literal, get_args

from pyarabic import araby
from xxhash import xxh3_64_intdigest

from .fold import fold_broadly, fold_for_comparison
from .stems import STOP_WORDS, light_stem, words
from .word_cache import WordCache

Reduction = Literal["none", "a", "as", "asr"]
REDUCTIONS: tuple[Reduction, ...] = get_args(Reduction)

_SHINGLE_WORDS = 3
_ARABIC_LETTER = re.compile(f"[{araby.HAMZA}-{araby.GHAIN}{araby.FEH}-{araby.YEH}]")
_ANY_ARABIC = re.compile(f"[{araby.HAMZA}-{araby.YEH}]")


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
    found: list[str] = []
    for terms in _terms(passages, reduction, language):
        if len(terms) <= _SHINGLE_WORDS:
            found.append(" ".join(terms))
        else:
            found += map(" ".join, zip(terms, terms[1:], terms[2:], strict=False))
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
            terms = _arabic_terms(passage, reduction)
        if terms:
            yield terms


def _arabic_terms(passage: str, reduction: Reduction) -> list[str]:
    if not _ARABIC_LETTER.search(passage):
        passage = fold_for_comparison(passage)
        if not _ANY_ARABIC.search(passage):
            return [word for word in words(passage) if word.isdecimal()]
    if reduction == "a":
        return words(fold_broadly(passage))
    terms = list(chain.from_iterable(map(_stems.__getitem__, passage.split())))
    return _without_repeats(terms) if reduction == "asr" else terms


def _stems_of(chunk: str) -> tuple[str, ...]:
    """Of what stands between two spaces."""
    kept = filterfalse(STOP_WORDS.__contains__, words(fold_for_comparison(chunk)))
    return tuple(map(intern, map(light_stem, fold_broadly(" ".join(kept)).split())))


_stems = WordCache(_stems_of)


def _without_repeats(terms: list[str]) -> list[str]:
    """Figures may repeat: a row of prices says something else without them."""
    once = list(dict.fromkeys(terms))
    if len(once) == len(terms) or not any(map(str.isdecimal, once)):
        return once
    seen: set[str] = set()
    return [term for term in terms if term.isdecimal() or not (term in seen or seen.add(term))]
