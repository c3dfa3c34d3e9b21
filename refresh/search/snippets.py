"""The stretch of a page that best shows why it matched, in its original spelling."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from .matcher import Matcher
from .terms import Terms, spellings

_WORDS = 36
_LEAD_IN = 10
_MOST_CHARACTERS = 600
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_LONGEST_CACHED = 40
_spellings = lru_cache(1 << 14)(spellings)


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]  # slices of `text`


class _Word(NamedTuple):
    start: int
    end: int
    spelt: str
    written: str


class _Match(NamedTuple):
    first: int
    last: int
    group: int
    exact: bool


def best_passage(matcher: Matcher, passages: Sequence[Terms]) -> int:
    """The number of the one that holds most of the query."""
    sought = [
        (number, exact, by_lemma, f" {run} ") for number, exact, by_lemma, run in _sought(matcher)
    ]

    def merit(at: int) -> tuple[int, int, int]:
        words, lemmas = passages[at]
        texts = (f" {words} ", f" {lemmas} ")
        found = {(group, exact) for group, exact, by_lemma, run in sought if run in texts[by_lemma]}
        # Of equals, prose says more than a heading that repeats the title.
        return len({group for group, _ in found}), len(found), min(words.count(" "), _LEAD_IN)

    return max(range(len(passages)), key=merit)


def snip(matcher: Matcher, passage: str, terms: Terms) -> Snippet:
    """`terms` are the passage's own, so that its lemmas need not be found again."""
    words = list(_words(passage))
    matches = _matches(matcher, words, terms)
    focus = _best_start(matches)
    first = max(0, min(focus - _LEAD_IN, len(words) - _WORDS))
    while first < focus and words[focus].end - words[first].start > _MOST_CHARACTERS:
        first += 1
    start = words[first].start if first else 0
    end = words[first + _WORDS - 1].end if first + _WORDS < len(words) else len(passage)
    end = min(end, start + _MOST_CHARACTERS)

    before = f"{_ELLIPSIS} " if start else ""
    after = f" {_ELLIPSIS}" if end < len(passage) else ""
    shift = len(before) - start
    shown = ((max(left, start), min(right, end)) for left, right in _slices(words, matches))
    highlights = [(left + shift, right + shift) for left, right in shown if left < right]
    return Snippet(before + passage[start:end] + after, highlights)


def matching_slices(matcher: Matcher, passage: str, terms: Terms) -> list[tuple[int, int]]:
    """Those of a whole passage, in order and apart."""
    words = list(_words(passage))
    return _slices(words, _matches(matcher, words, terms))


def _slices(words: list[_Word], matches: list[_Match]) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for match in matches:
        left, right = words[match.first].start, words[match.last].end
        if found and left <= found[-1][1]:
            left, reached = found.pop()
            right = max(right, reached)
        found.append((left, right))
    return found


def _sought(matcher: Matcher) -> Iterator[tuple[int, bool, bool, str]]:
    """Each run with its group, whether it is as typed, and whether it is of lemmas."""
    for number, group in enumerate(matcher.groups):
        yield from ((number, True, False, run) for run in group.exact.words)
        yield from ((number, False, True, run) for run in group.accepted.lemmas)


def _matches(matcher: Matcher, words: list[_Word], terms: Terms) -> list[_Match]:
    spelt, lemmas = [each.spelt for each in words], terms.lemmas.split()[: len(words)]
    if spelt != terms.words.split():  # the passage has kept an earlier spelling
        lemmas = [matcher.analyzer.lemmas_in_text(each.written)[0] for each in words]
    others, found = terms.others(), set[_Match]()
    for group, exact, by_lemma, typed in _sought(matcher):
        run, text = typed.split(), lemmas if by_lemma else spelt
        starts = []
        if run[0] in text:
            starts += [
                at
                for at, term in enumerate(text)
                if term == run[0] and text[at : at + len(run)] == run
            ]
        if by_lemma and typed in others:
            readings = (matcher.analyzer.lemmas_in_text(each.written)[1] for each in words)
            starts += [at for at, more in enumerate(readings) if typed in more]
        found.update(_Match(at, at + len(run) - 1, group, exact) for at in starts)
    return sorted(found)


def _best_start(matches: list[_Match]) -> int:
    def merit(index: int) -> tuple[int, int]:
        limit = matches[index].first + _WORDS - _LEAD_IN
        near = [match for match in matches[index : index + _WORDS] if match.first < limit]
        return len({m.group for m in near}), len({m.group for m in near if m.exact})

    return matches[max(range(len(matches)), key=merit)].first if matches else 0


def _words(passage: str) -> Iterator[_Word]:
    """The passage's terms, as the index has them, each with the place that it came from."""
    for chunk in re.finditer(r"\S+", passage):
        words = (_spellings if len(chunk[0]) <= _LONGEST_CACHED else spellings)(chunk[0])
        if len(words) == 1 and chunk[0].isalnum():
            yield _Word(*chunk.span(), *words[0])
            continue
        parts = list(_lettered(chunk[0]))
        # A ligature can be several words.
        if len(parts) != len(words):
            parts = [(parts[0][0], parts[-1][1]) if parts else (0, len(chunk[0]))] * len(words)
        for (start, end), word in zip(parts, words, strict=True):
            yield _Word(chunk.start() + start, chunk.start() + end, *word)


def _lettered(chunk: str) -> Iterator[tuple[int, int]]:
    """The runs between punctuation and symbols. Vowel marks and joiners are part of a run."""
    start = 0
    for between, run in groupby(chunk, lambda each: unicodedata.category(each)[0] in "PS"):
        end = start + len(list(run))
        if not between:
            yield start, end
        start = end
