"""The runs of terms that answer a query, and whether a text holds them.

The index is asked for these same runs, so a search, a keyword and a watch always agree.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pyarabic import araby

from .dictionary import Part
from .query import Phrase, Query
from .terms import Analyzer, Terms, joined, stem_of

_ARABIC = re.compile(f"[{araby.HAMZA}-{araby.YEH}]+")
_ARABIC_SCRIPT = re.compile("[\u0621-\u064a\u0671-\u06d3]{4,24}")
_ARTICLE = araby.ALEF + araby.LAM
_PARTICLES = (araby.WAW, araby.FEH, araby.BEH, araby.LAM)
# A longer phrase is a quotation, whose words are read in one way only.
_LONGEST_VARIED = 8


class Sought(NamedTuple):
    """Runs of terms, with spaces between. A text must hold any one."""

    words: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()

    def is_in(self, terms: Terms) -> bool:
        return _holds(terms.words, self.words) or _holds(terms.lemmas, self.lemmas)


class Group(NamedTuple):
    """A word or phrase of the query, with its alternatives."""

    exact: Sought  # as it was typed
    accepted: Sought  # in any form that the query allows


@dataclass(frozen=True)
class Matcher:
    query: Query
    analyzer: Analyzer = field(compare=False, repr=False)
    any_word: bool = False  # one group is enough, and words such as "what" and "of" are passed over
    stems_too: bool = False  # for entries of store format 1, which have light stems for all words

    def matches(self, passages: Iterable[str]) -> bool:
        return self.accepts(joined(map(self.analyzer.terms, passages)))

    def accepts(self, terms: Terms) -> bool:
        held = (group.accepted.is_in(terms) for group in self.groups)
        found = (any if self.any_word else all)(held) or self.is_exact(terms)
        return found and not self.excluded.is_in(terms)

    def touches(self, terms: Terms) -> bool:
        """Whether the text holds any of the words."""
        return any(sought.is_in(terms) for group in self.groups for sought in group)

    def is_exact(self, terms: Terms) -> bool:
        return all(group.exact.is_in(terms) for group in self.groups)

    @cached_property
    def groups(self) -> list[Group]:
        required = self.query.required
        # Two words that were typed apart may be one word in the text, which then answers for both.
        fused: list[list[str]] = [[] for _ in required]
        for number, (left, right) in enumerate(pairwise(required)):
            phrases = left + right
            if len(phrases) == 2 and all(
                len(each.words) == 1 and not each.exact for each in phrases
            ):
                for term in self._fused(left[0].written[0], right[0].written[0]):
                    fused[number].append(term)
                    fused[number + 1].append(term)
        pairs = list(zip(required, fused, strict=True))
        if self.any_word:
            pairs = [pair for pair in pairs if not all(map(self._is_particle, pair[0]))] or pairs
        return [self._group(phrases, more) for phrases, more in pairs]

    @cached_property
    def excluded(self) -> Sought:
        return self._group(self.query.excluded, []).accepted

    def _group(self, phrases: tuple[Phrase, ...], fused: list[str]) -> Group:
        loose = [run for each in phrases if not each.exact for run in self._runs(each)] + fused
        typed = _unique(" ".join(each.words) for each in phrases)
        strict = _unique(" ".join(each.words) for each in phrases if each.exact)
        return Group(Sought(words=typed), Sought(strict, _unique(loose)))

    def _runs(self, phrase: Phrase) -> Iterator[str]:
        """Of lemmas."""
        analyzer, written = self.analyzer, phrase.written
        known = analyzer.part_of_speech(written[0]) not in (None, Part.NAME)
        prefixed = [] if known and not self.stems_too else _prefixed_stems(phrase.words[0])
        if len(written) == 1:
            yield from (*analyzer.lemmas_in_query(written[0]), *prefixed, *self._split(written[0]))
            return
        # Only a text's likeliest lemmas stand in order.
        likeliest = [self._likeliest(word) for word in written]
        yield " ".join(likeliest)
        if self.stems_too:
            first, *rest = map(stem_of, phrase.words)
            yield from (" ".join((start, *rest)) for start in (first, *prefixed))
        if len(written) > _LONGEST_VARIED:
            return
        for at, word in enumerate(written):
            others = (
                *analyzer.lemmas_in_phrase(word),
                *self._split(word),
                *(() if at else prefixed),
            )
            for other in others:
                yield " ".join((*likeliest[:at], other, *likeliest[at + 1 :]))
        for at, pair in enumerate(pairwise(written)):
            for term in self._fused(*pair):
                yield " ".join((*likeliest[:at], term, *likeliest[at + 2 :]))

    def _likeliest(self, word: str) -> str:
        return self.analyzer.lemmas_in_text(word)[0]

    def _may_be_compound(self, word: str) -> bool:
        """Compound names, and Persian words with a half-space, are written whole or in two."""
        is_arabic = _ARABIC_SCRIPT.fullmatch(word) is not None
        return is_arabic and self.analyzer.part_of_speech(word) in (None, Part.NAME, Part.PARTICLE)

    def _fused(self, left: str, right: str) -> list[str]:
        word = left + right
        if min(len(left), len(right)) < 2 or not self._may_be_compound(word):
            return []
        return [self._likeliest(word)]

    def _split(self, word: str) -> Iterator[str]:
        if not self._may_be_compound(word):
            return
        part_of = self.analyzer.part_of_speech
        for at in range(2, len(word) - 1):
            halves = word[:at], word[at:]
            # The halves of a word that the lexicon has must be words too.
            if part_of(word) is None or all(map(part_of, halves)):
                yield " ".join(map(self._likeliest, halves))

    def _is_particle(self, phrase: Phrase) -> bool:
        parts = map(self.analyzer.part_of_speech, phrase.written)
        return not phrase.exact and all(part is Part.PARTICLE for part in parts)


def _holds(terms: str, runs: tuple[str, ...]) -> bool:
    return any(f" {run} " in f" {terms} " for run in runs if run in terms)


def _unique(runs: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(runs))


def _prefixed_stems(word: str) -> list[str]:
    """For a word that no lexicon has, behind a particle that a light stemmer dare not strip."""
    base = word.removeprefix(_ARTICLE) if len(word) > 4 else word
    # With a particle in front, two letters are most often another word.
    if len(base) < 3 or not _ARABIC.fullmatch(base):
        return []
    # A longer word can lose more of its ending, and what is left is then another word's stem.
    stems = (stem_of(prefix + base) for prefix in ("", _ARTICLE, *_PARTICLES))
    return [stem for stem in stems if stem.endswith(stem_of(base))]
