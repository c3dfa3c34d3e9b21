"""The stretch of a page that best shows why it matched, in its original spelling."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from .query import Closeness, Query, Run
from .terms import Terms, terms_of_chunk

_WORDS = 36
_LEAD_IN = 10
_MOST_CHARACTERS = 600
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


class Snippet(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]  # slices of `text`


class _Word(NamedTuple):
    start: int
    end: int
    word: str
    stem: str


class _Match(NamedTuple):
    first: int
    last: int
    group: int
    exact: bool


class Snipper:
    def __init__(self, query: Query) -> None:
        self._sought: list[tuple[int, bool, Run]] = [
            (number, closeness is Closeness.EXACT, run)
            for number, group in enumerate(query.required)
            for phrase in group
            for closeness in (Closeness.EXACT, Closeness.PREFIXED)
            for run in phrase.forms(closeness)
        ]
        self._padded = [(group, exact, f" {' '.join(run)} ") for group, exact, run in self._sought]

    def snip(self, passages: Sequence[str], terms: Sequence[Terms]) -> Snippet:
        """`terms` are those of each passage, so that only the best one has to be folded."""
        candidates = list(zip(passages, terms, strict=False))
        if not candidates:
            return Snippet("", [])
        passage, _ = max(candidates, key=lambda pair: self._merit(pair[1]))
        words = list(_words(passage))
        matches = self._matches(words)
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
        highlights: list[tuple[int, int]] = []
        for match in matches:
            left, right = max(words[match.first].start, start), min(words[match.last].end, end)
            if left >= right:
                continue
            left, right = left + shift, right + shift
            if highlights and left <= highlights[-1][1]:
                left, reached = highlights.pop()
                right = max(right, reached)
            highlights.append((left, right))
        return Snippet(before + passage[start:end] + after, highlights)

    def _merit(self, terms: Terms) -> tuple[int, int, int]:
        texts = (f" {terms.stems} ", f" {terms.words} ")
        found = {(group, exact) for group, exact, run in self._padded if run in texts[exact]}
        # Of equals, prose says more than a heading that repeats the title.
        length = min(terms.words.count(" "), _LEAD_IN)
        return len({group for group, _ in found}), len(found), length

    def _matches(self, words: list[_Word]) -> list[_Match]:
        terms = (tuple(each.stem for each in words), tuple(each.word for each in words))
        return sorted(
            _Match(at, at + len(run) - 1, group, exact)
            for group, exact, run in self._sought
            if run[0] in terms[exact]
            for at, term in enumerate(terms[exact])
            if term == run[0] and terms[exact][at : at + len(run)] == run
        )


def _best_start(matches: list[_Match]) -> int:
    def merit(index: int) -> tuple[int, int]:
        limit = matches[index].first + _WORDS - _LEAD_IN
        near = [match for match in matches[index : index + _WORDS] if match.first < limit]
        return len({m.group for m in near}), len({m.group for m in near if m.exact})

    return matches[max(range(len(matches)), key=merit)].first if matches else 0


def _words(passage: str) -> Iterator[_Word]:
    """The passage's terms, as the index has them, each with the place that it came from."""
    for chunk in re.finditer(r"\S+", passage):
        whole = terms_of_chunk(chunk[0])
        if chunk[0].isalnum() and whole.words.isalnum():
            yield _Word(*chunk.span(), *whole)
            continue
        parts, words = list(_lettered(chunk[0])), whole.words.split()
        # A ligature can be several words.
        if len(parts) != len(words):
            parts = [(parts[0][0], parts[-1][1]) if parts else (0, len(chunk[0]))] * len(words)
        for (start, end), word, stem in zip(parts, words, whole.stems.split(), strict=True):
            yield _Word(chunk.start() + start, chunk.start() + end, word, stem)


def _lettered(chunk: str) -> Iterator[tuple[int, int]]:
    """The runs between punctuation and symbols. Vowel marks and joiners are part of a run."""
    start = 0
    for between, run in groupby(chunk, lambda each: unicodedata.category(each)[0] in "PS"):
        end = start + len(list(run))
        if not between:
            yield start, end
        start = end
