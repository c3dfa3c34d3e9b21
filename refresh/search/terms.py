"""The terms under which a text is searched: each word as it is spelt, and its lemma."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import iadd
from sys import intern
from typing import NamedTuple

import zstandard
from pyarabic import araby

from ..arabic.fold import fold_broadly, fold_for_comparison
from ..arabic.stems import light_stem, words
from ..arabic.word_cache import WordCache
from .dictionary import Part, skeleton
from .lemmas import Lemmatizer, Reading

# None of these signs is part of a word, so no query can hold one.
# Between passages, so that no phrase spans two.
_BREAK = " \N{PILCROW SIGN} "
# Before each of the other lemmas that follow a passage's own, so that they make no phrase.
_OTHER = " \N{SECTION SIGN} "
# After a lemma. They keep nouns from verbs, and both from the light stems of unknown words.
_NOUN, _VERB = "\N{MIDDLE DOT}", "\N{DEGREE SIGN}"
_SIGNS = dict.fromkeys(Part, _NOUN) | {Part.VERB: _VERB}

# Against a word's likeliest reading, the weight that another needs: in a text, and in a query.
_IN_TEXT, _IN_QUERY = 0.1, 0.3
# People mostly ask for a dictionary form, and seldom for a conjugated verb.
_BARE_IN_QUERY, _VERB_IN_QUERY = 10, 0.1
# Below this weight, a word is more likely a name that happens to look like a form. Its readings
# then count only if their affixes are common.
_CONVINCING, _COMMON_AFFIXES = 20, 0.002

_ARABIC = re.compile(f"[{araby.HAMZA}-{araby.GHAIN}{araby.FEH}-{araby.YEH}]{{2,20}}")
_SEATED_ALEF = re.compile(f"[{araby.ALEF_MADDA}{araby.ALEF_HAMZA_ABOVE}{araby.ALEF_HAMZA_BELOW}]")
_MARKS = re.compile(f"[{araby.FATHATAN}-{araby.SUKUN}{araby.TATWEEL}]")
# The Quran's spelling has a small alef, alone or on a waw or yeh, for many that are now written.
_SMALL_ALEF = re.compile(
    f"{araby.WAW}{araby.MINI_ALEF}(?={araby.TEH_MARBUTA})"
    f"|{araby.ALEF_MAKSURA}{araby.MINI_ALEF}(?=\\w)|(?<!{araby.ALEF_MAKSURA}){araby.MINI_ALEF}"
)
_LONGEST_CACHED = 40


class Terms(NamedTuple):
    """Of a passage, or of several, with spaces between."""

    words: str
    lemmas: str  # one for each word, and then the other lemmas that its words may have

    def by_passage(self) -> list["Terms"]:
        return list(map(Terms, self.words.split(_BREAK), self.lemmas.split(_BREAK)))

    def others(self) -> list[str]:
        """Of one passage: the lemmas that follow its words' own."""
        return self.lemmas.split(_OTHER)[1:]


class Analyzer:
    def __init__(self, lemmatizer: Lemmatizer) -> None:
        self._lemmatizer, self.tabulate = lemmatizer, lemmatizer.tabulate
        self.terms_of_chunk = WordCache(self._terms_of_chunk).__getitem__
        self.lemmas_in_text = lru_cache(1 << 16)(self._lemmas_in_text)

    def terms(self, passage: str) -> Terms:
        return self.terms_of_chunks(passage.split())

    def terms_of_chunks(self, chunks: Iterable[str]) -> Terms:
        """Of a passage that is already split at its spaces."""
        found: list[str] = reduce(iadd, map(self.terms_of_chunk, chunks), [])
        return Terms("".join(found[::3])[1:], "".join(found[1::3] + found[2::3])[1:])

    def lemmas_in_query(self, written: str) -> list[str]:
        """The terms that a typed word asks for. Its light stem finds forms that no lexicon has."""
        readings = self._readings(written)
        weights = _weights(readings, in_query=True)
        nouns = {term: weight for term, weight in weights.items() if term.endswith(_NOUN)}
        wanted = _likeliest(weights, _IN_QUERY)
        if any(each.bare and each.part is not Part.VERB for each in readings):
            wanted += _likeliest(nouns, _IN_QUERY)
        if written + _NOUN in weights:
            wanted.append(written + _NOUN)
        return list(dict.fromkeys((*wanted, stem_of(written))))

    def lemmas_in_phrase(self, written: str) -> list[str]:
        """Also what a text takes those nouns for where they stand alone, or with the article."""
        wanted = self.lemmas_in_query(written)
        nouns = [term.removesuffix(_NOUN) for term in wanted if term.endswith(_NOUN)]
        forms = (article + noun for noun in nouns for article in ("", araby.ALEF + araby.LAM))
        return [*wanted, *(self.lemmas_in_text(form)[0] for form in forms)]

    def part_of_speech(self, written: str) -> Part | None:
        """None for a word that the lexicon does not explain."""
        best = max(self._readings(written), key=lambda each: each.weight, default=None)
        return best.part if best and best.weight >= _CONVINCING else None

    def _terms_of_chunk(self, chunk: str) -> tuple[str, str, str]:
        spelt = lemmas = others = ""
        for folded, written in spellings(chunk):
            find = self.lemmas_in_text if len(written) <= _LONGEST_CACHED else self._lemmas_in_text
            lemma, more = find(written)
            spelt += f" {folded}"
            lemmas += f" {lemma}"
            for each in more:
                others += _OTHER + each
        return spelt, lemmas, others

    def _lemmas_in_text(self, written: str) -> tuple[str, tuple[str, ...]]:
        """The likeliest, or the light stem of a word that the lexicon lacks; and the others."""
        readings = self._readings(written)
        weights = _weights(readings)
        likely = _likeliest(weights, _IN_TEXT)
        if len(likely) < len(weights):  # a word is always found by a query for itself
            likely += [
                each for each in _likeliest(_weights(readings, True), 1) if each not in likely
            ]
        if not likely or weights[likely[0]] < _CONVINCING:
            return stem_of(written), tuple(likely)
        if name := self._lemmatizer.name_behind(likely[0].removesuffix(_NOUN)):
            likely.append(name + _NOUN)
        return intern(likely[0]), tuple(likely[1:])

    def _readings(self, written: str) -> list[Reading]:
        if _ARABIC.fullmatch(written):
            readings = self._lemmatizer.readings(written)
        else:
            forms = filter(_ARABIC.fullmatch, _plain_forms(written))
            readings = [each for form in forms for each in self._lemmatizer.readings(form)]
        for each in readings:
            if each.weight >= _CONVINCING:
                return readings
        return [each for each in readings if each.share >= _COMMON_AFFIXES]


def _plain_forms(written: str) -> list[str]:
    if araby.MINI_ALEF in written:
        forms = [_SMALL_ALEF.sub(araby.ALEF, written), written]
        return [form.replace(araby.MINI_ALEF, "") for form in forms]
    return [] if written.isascii() else [fold_broadly(written)]


def _weights(readings: list[Reading], in_query: bool = False) -> dict[str, float]:
    weights: dict[str, float] = {}
    for reading in readings:
        term, weight = reading.lemma + _SIGNS[reading.part], reading.weight
        if in_query:
            weight *= _BARE_IN_QUERY if reading.bare else _VERB_IN_QUERY if term[-1] == _VERB else 1
        weights[term] = weights.get(term, 0) + weight
    return weights


def _likeliest(weights: dict[str, float], least: float) -> list[str]:
    if len(weights) < 2:
        return list(weights)
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    return [term for term in ranked if weights[term] >= least * weights[ranked[0]]]


def spellings(text: str) -> list[tuple[str, str]]:
    """Each word of what stands between two spaces: as it is compared, and with its hamzas."""
    if _ARABIC.fullmatch(text):
        return [(_SEATED_ALEF.sub(araby.ALEF, text), text)]
    folded = words(fold_for_comparison(text).casefold())
    written = words(_MARKS.sub("", text))
    if len(written) != len(folded):
        written = folded
    return [(each, _written(each, other)) for each, other in zip(folded, written, strict=True)]


def _written(folded: str, written: str) -> str:
    if written == folded:
        return written
    if araby.MINI_ALEF in written:
        pieces = (fold_for_comparison(piece) for piece in written.split(araby.MINI_ALEF))
        return araby.MINI_ALEF.join(pieces)
    return written if skeleton(written) == skeleton(folded) else folded


def stem_of(word: str) -> str:
    return light_stem("".join(words(fold_broadly(word)))) or word


def joined(passages: Iterable[Terms]) -> Terms:
    listed = list(passages)
    return Terms(_BREAK.join(t.words for t in listed), _BREAK.join(t.lemmas for t in listed))


def lost_passages(old: Sequence[Terms], new: Sequence[Terms]) -> list[Terms]:
    """Those of the old whose words no new one has."""
    kept = {each.words for each in new}
    return [each for each in old if each.words and each.words not in kept]


def pack_terms(title: Terms, passages: Sequence[Terms]) -> bytes:
    text = joined(passages)
    lines = "\n".join((title.words, text.words, title.lemmas, text.lemmas))
    return zstandard.ZstdCompressor(3, write_checksum=True).compress(lines.encode())


def unpack_terms(packed: bytes) -> tuple[Terms, Terms]:
    """The terms of the title, and those of the text."""
    try:
        lines = zstandard.decompress(packed).decode().split("\n")
        title_words, text_words, title_lemmas, text_lemmas = lines
    except (ValueError, MemoryError, OverflowError) as error:
        # Those of store format 1 have no checksum, and a frame's size is read before its checksum.
        raise zstandard.ZstdError("the terms are damaged") from error
    return Terms(title_words, title_lemmas), Terms(text_words, text_lemmas)
