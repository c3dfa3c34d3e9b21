"""Looking a stem up in the lexicon, however carelessly it is spelt."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct
from pyarabic import araby

from ..arabic.stems import STOP_WORDS_AS_SPELT
from ..arabic.word_cache import WordCache

# Letters that are typed for one another. Each maps to one, so spellings can be set side by side.
_CONFUSED = {
    **dict.fromkeys((araby.ALEF_HAMZA_ABOVE, araby.ALEF_HAMZA_BELOW, araby.ALEF_MADDA), araby.ALEF),
    araby.WAW_HAMZA: araby.WAW,
    araby.YEH_HAMZA: araby.YEH,
    araby.ALEF_MAKSURA: araby.YEH,
    araby.TEH_MARBUTA: araby.HEH,
}
_SKELETON = [_CONFUSED.get(chr(code), chr(code)) for code in range(0x700)]
# Among a noun's plurals, remarks are in brackets, and a mark of the feminine starts another noun.
_NOT_PLURALS = re.compile(rf" *\([^;\n]*|;{araby.MEEM}{araby.WAW_HAMZA}[;:{araby.NOON}].*")
_ARTICLE = araby.ALEF + araby.LAM
# Counts for what the frequency list lacks. Its own run from 1 to 24 million.
_RARE, _STOP_WORD = 100, 1_000_000
# No pattern that leads from a verb's stem to its lemma adds or drops any other letter.
_WEAK = araby.ALEF + araby.WAW + araby.YEH
_STRONG = [None if letter in _WEAK else letter for letter in _SKELETON]
_CACHED = 1 << 14
_SCANS = 50  # cost about half as much as the table


class Lexicon(NamedTuple):
    """Lines of tab-separated fields. A few long strings load far faster than many records."""

    counts: str  # lemma, part of speech, frequency
    nouns: str  # lemma, part of speech
    plurals: str  # singular, its broken plurals with semicolons between; maybe with vowel marks


class Part(StrEnum):
    """Of speech."""

    NOUN = "noun"
    ADJECTIVE = "adjective"
    NAME = "name"
    PLURAL = "plural"  # a broken one
    VERB = "verb"
    PARTICLE = "particle"


_PARTS = {part.value: part for part in Part}
_NOMINAL = (Part.NOUN, Part.ADJECTIVE)


class Entry(Struct, frozen=True, gc=False):
    spelling: str
    part: Part
    lemma: str
    frequency: float  # of the lemma


def skeleton(word: str) -> str:
    return word.translate(_SKELETON)


class Dictionary:
    def __init__(self, lexicon: Lexicon) -> None:
        stop_words = (f"{word}\t{Part.PARTICLE}\t{_STOP_WORD}" for word in STOP_WORDS_AS_SPELT)
        parts = (lexicon.counts, *stop_words, lexicon.nouns, *_pairs(lexicon.plurals))
        # An entry stays a line of text until a word asks for it.
        self._text = self._skeletons = "\n".join(("", *parts, ""))
        for letter, usual in _CONFUSED.items():
            self._skeletons = self._skeletons.replace(letter, usual)
        self._table: dict[str, str] | None = None
        self._scanned: dict[str, str] = {}
        self._parsed = WordCache(self._parse, _CACHED)
        verbs = (part.rpartition("\n")[2] for part in lexicon.counts.split("\tverb\t")[:-1])
        self._verb_consonants = set("\n".join(verbs).translate(_STRONG).split("\n"))

    def may_be_verb(self, stem: str) -> bool:
        """Whether any verb has the stem's letters, weak ones aside."""
        return stem.translate(_STRONG) in self._verb_consonants

    def entries(self, stem: str) -> Sequence[Entry]:
        """All whose spelling differs from the stem's only in letters that people mix up."""
        key = stem.translate(_SKELETON)
        known = key in self._table if self._table else self._lines(key)
        return self._parsed[key] if known else ()

    def tabulate(self) -> None:
        """Get ready for many look-ups."""
        if self._table is None:
            self._table = self._tabulated()

    def _lines(self, key: str) -> str:
        """One query needs few, and scanning for those is quicker than making a table of all."""
        if len(self._scanned) >= _SCANS:
            self.tabulate()
        if self._table is not None:
            return self._table.get(key, "")
        if key not in self._scanned:
            lines, end = [], 0
            while start := self._skeletons.find(f"\n{key}\t", end) + 1:
                end = self._text.index("\n", start)
                lines.append(self._text[start:end])
            self._scanned[key] = "\n".join(lines)
        return self._scanned[key]

    def _tabulated(self) -> dict[str, str]:
        table: dict[str, str] = {}
        keys = re.findall("\n([^\t\n]*)", self._skeletons)
        for key, line in zip(keys, self._text[1:].split("\n"), strict=True):
            table[key] = f"{table[key]}\n{line}" if key in table else line
        return table

    def _parse(self, key: str) -> list[Entry]:
        found: list[Entry] = []
        for line in dict.fromkeys(self._lines(key).split("\n")):
            spelling, part, *more = line.split("\t")
            if part == "plural":
                found.append(Entry(spelling, Part.PLURAL, more[0], self._frequency(more[0])))
            elif more:
                found.append(Entry(spelling, _PARTS[part], spelling, int(more[0])))
            elif not any(each.spelling == spelling and is_nominal(each) for each in found):
                found.append(Entry(spelling, _PARTS[part], spelling, _RARE))
        return found

    def _frequency(self, noun: str) -> int:
        fields = (line.split("\t") for line in self._lines(skeleton(noun)).split("\n"))
        counted = (each for each in fields if len(each) == 3 and each[0] == noun)
        return sum(int(n) for _, part, n in counted if part in ("noun", "adjective")) or _RARE


def is_nominal(entry: Entry) -> bool:
    return entry.part in _NOMINAL


def _pairs(plurals: str) -> Iterator[str]:
    for line in _NOT_PLURALS.sub("", araby.strip_tashkeel(plurals)).split("\n"):
        singular, _, listed = line.partition("\t")
        for plural in listed.split(";"):
            if plural.startswith(_ARTICLE) and araby.LAM not in singular[:2]:
                plural = plural.removeprefix(_ARTICLE)
            if plural.isalpha() and singular.isalpha():
                yield f"{plural}\tplural\t{singular}"
