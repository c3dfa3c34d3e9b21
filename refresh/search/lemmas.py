"""The lemmas that an Arabic word may be a form of.

A word is cut into prefix, stem and suffix in every way that the grammar allows. A cut whose stem
the lexicon has is a reading, weighed by how common its lemma, its affixes and its spelling are.
"""

import re
from collections.abc import Sequence
from functools import partial
from math import prod

from msgspec import Struct
from msgspec.structs import replace
from pyarabic import araby

from ..arabic.word_cache import WordCache
from .dictionary import Dictionary, Entry, Lexicon, Part, is_nominal
from .grammar import Grammar, Suffix

_LONGEST_PREFIX, _LONGEST_SUFFIX = 4, 6
_FINAL_ONLY = araby.TEH_MARBUTA + araby.ALEF_MAKSURA
# A stem with this count of its own is a word in itself, and seldom the plural of another.
_ESTABLISHED = 3000
# A cut is not tried if even a lemma with this count would weigh less than a reading that is found.
_HOPELESS, _ALWAYS_TRIED = 10_000_000, 0.01
# The share of a noun's count that its broken plural has, and one that is an established word too.
_PLURAL, _HOMOGRAPH = 0.3, 0.03
# Where the lexicon gives a singular, a pattern adds one only if it is so many times as common.
_OUTWEIGHS = 10
# Of the singulars that one plural has, each weighs at least this much of the commonest.
_RARER_SINGULAR = 0.15
_NAME_ENDINGS = ("", araby.ALEF, araby.TEH_MARBUTA, araby.YEH + araby.ALEF)
_CACHED = 1 << 14
# An enum's member takes as long to look up as a stem does.
_VERB, _PLURAL_PART = Part.VERB, Part.PLURAL


class Reading(Struct, frozen=True, gc=False):
    lemma: str
    part: Part
    weight: float  # about how often the word means this, in the lexicon's corpus
    share: float  # of its lemma's uses that have these affixes and this spelling
    bare: bool  # it has none


class Lemmatizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._dictionary, self._grammar = Dictionary(lexicon), Grammar()
        self._entries, self.tabulate = self._dictionary.entries, self._dictionary.tabulate
        self._nouns = WordCache(self._nouns_of, _CACHED)
        self._verbs = {
            group: WordCache(partial(self._verbs_of, group), _CACHED)
            for group in self._grammar.groups
        }
        respellings = (form.pattern for form, _, _ in self._grammar.respellings)
        self._any_respelling = re.compile("|".join(respellings))

    def readings(self, word: str) -> list[Reading]:
        """Of a word in Arabic letters, without vowel marks. A lemma may come more than once."""
        found: list[Reading] = []
        least = self._add_cuts(found, word, 1, 0)
        if self._any_respelling.search(word):
            for form, other, share in self._grammar.respellings:
                if share >= least and form.search(word):
                    least = self._add_cuts(found, form.sub(other, word, 1), share, least)
        return found

    def name_behind(self, adjective: str) -> str | None:
        """Lebanon, for Lebanese."""
        if len(adjective) > 3 and adjective.endswith(araby.YEH):
            for name in (adjective[:-1] + ending for ending in _NAME_ENDINGS):
                if senses := [each for each in self._nouns[name] if each.spelling == name]:
                    commonest = max(senses, key=lambda each: each.frequency)
                    if commonest.part is Part.NAME and commonest.frequency > _ESTABLISHED:
                        return name
        return None

    def _add_cuts(self, found: list[Reading], word: str, spelt_so: float, least: float) -> float:
        """Pass over affixes with a share under `least`, and return what that has risen to."""
        prefixes, suffixes, size = self._grammar.prefixes, self._grammar.suffixes, len(word)
        ends = [
            (end, suffixes[ending])
            for end in range(size, max(size - _LONGEST_SUFFIX, 1) - 1, -1)
            if (ending := word[end:]) in suffixes
        ]
        for start in range(min(size, _LONGEST_PREFIX + 1)):
            for shape, prefix_share in prefixes.get(word[:start], ()):
                prefix_share *= spelt_so
                for end, by_shape in ends:
                    if shape not in by_shape or end <= start:
                        continue
                    for suffix in by_shape[shape]:
                        if suffix.most * prefix_share < least:
                            continue
                        for entry in self._stems(word[start:end], suffix, end < size):
                            share = suffix.shares.get(entry.part, 0) * prefix_share
                            if weight := entry.frequency * share:
                                bare = end - start == size and not suffix.replaces
                                found.append(Reading(entry.lemma, entry.part, weight, share, bare))
                                if least < _ALWAYS_TRIED and weight / _HOPELESS > least:
                                    least = min(weight / _HOPELESS, _ALWAYS_TRIED)
        return least

    def _stems(self, stem: str, suffix: Suffix, followed: bool) -> Sequence[Entry]:
        if len(restored := stem + suffix.replaces) < 2:
            return ()
        if suffix.patterns:
            return self._verbs[suffix.patterns][stem]
        if _PLURAL_PART not in suffix.shares and not self._entries(restored):
            return ()
        found = self._nouns[restored]
        if found and followed and not suffix.replaces:
            return [entry for entry in found if entry.spelling[-1] not in _FINAL_ONLY]
        return found

    def _nouns_of(self, stem: str) -> list[Entry]:
        """What the stem may be, other than a verb, each with the frequency of this very stem."""
        found, plurals, own, listed = [], [], 0.0, 0.0
        for entry in self._entries(stem):
            if entry.part is _VERB:
                continue
            if entry.spelling != stem:
                if not (share := self._slips(stem, entry.spelling)):
                    continue
                entry = replace(entry, frequency=entry.frequency * share)
            if entry.part is _PLURAL_PART:
                plurals.append(entry)
                listed = max(listed, entry.frequency)
            else:
                found.append(entry)
                own += entry.frequency
        if own <= _ESTABLISHED:
            for lemma, fit in self._grammar.proposals("plurals", stem):
                if self._entries(lemma):
                    plurals += self._as_plural(stem, lemma, fit, least=listed * _OUTWEIGHS)
        if plurals:
            share = _HOMOGRAPH if own > _ESTABLISHED else _PLURAL
            least = _RARER_SINGULAR * max([entry.frequency for entry in plurals])
            found += [
                replace(each, frequency=max(each.frequency, least) * share) for each in plurals
            ]
        if stem in self._grammar.irregular:
            lemmas, share = self._grammar.irregular[stem]
            for lemma in lemmas:
                found += self._as_plural(stem, lemma, share)
        return found

    def _as_plural(self, stem: str, lemma: str, share: float, least: float = 0) -> list[Entry]:
        return [
            Entry(stem, _PLURAL_PART, lemma, entry.frequency * share)
            for entry in self._entries(lemma)
            if entry.spelling == lemma and is_nominal(entry) and entry.frequency > least
        ]

    def _verbs_of(self, patterns: str, stem: str) -> Sequence[Entry]:
        if not self._dictionary.may_be_verb(stem):
            return ()
        return [
            Entry(stem, _VERB, entry.lemma, entry.frequency * share * slips)
            for lemma, share in self._grammar.proposals(patterns, stem)
            for entry in self._entries(lemma)
            if entry.part is _VERB and (slips := self._slips(lemma, entry.spelling))
        ]

    def _slips(self, typed: str, spelling: str) -> float:
        """How often a word is typed so, against its right spelling."""
        if typed == spelling:
            return 1
        pairs = zip(typed, spelling, strict=True)
        return prod(self._grammar.slips.get(pair, 0) for pair in pairs if pair[0] != pair[1])
