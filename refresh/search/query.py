"""What a typed query asks for: words, "phrases", this OR that, and -exclusions."""

import re
from dataclasses import dataclass
from enum import IntEnum

from .terms import stem_of, terms_of

MOST_WORDS = 200

_QUOTE = '"«»“”„'
_PIECE = re.compile(
    rf"(?P<minus>(?<!\S)-(?![\d-]))?"
    rf"(?:[{_QUOTE}](?P<quoted>[^{_QUOTE}]*)[{_QUOTE}]"
    rf"|(?P<bare>(?:(?<=\d)[,،](?=\d)|[^\s{_QUOTE},،;؛()])+))"
)
_ARABIC = re.compile("[\u0621-\u064a]+")
_ARTICLE = "ال"
_PARTICLES = (
    "و",
    "ف",
    "ب",
    "ل",
)

Run = tuple[str, ...]


class InvalidQuery(ValueError):
    pass


class Closeness(IntEnum):
    """How near a page's wording is to the query's. Each level takes in those above it."""

    PREFIXED = 0  # behind a one-letter particle, which a light stemmer dare not strip
    STEM = 1
    EXACT = 2


@dataclass(frozen=True)
class Phrase:
    """One word, or several that must stand together."""

    words: Run

    def forms(self, closeness: Closeness) -> list[Run]:
        """The runs of terms that count as this phrase: words if EXACT, else stems."""
        if closeness is Closeness.EXACT:
            return [self.words]
        first, *rest = map(stem_of, self.words)
        starts = [first]
        if closeness is Closeness.PREFIXED:
            starts += _prefixed_stems(self.words[0])
        return [(start, *rest) for start in dict.fromkeys(starts)]

    def occurs_in(self, stems: str) -> bool:
        padded = f" {stems} "
        return any(f" {' '.join(run)} " in padded for run in self.forms(Closeness.PREFIXED))


@dataclass(frozen=True)
class Query:
    required: tuple[tuple[Phrase, ...], ...]  # a page must hold one phrase of each group
    excluded: tuple[Phrase, ...]


def phrase_of(text: str) -> Phrase:
    return Phrase(tuple(terms_of(text).words.split()))


def parse_query(typed: str) -> Query:
    """Whatever is not a word, a pair of quotes, OR or a leading minus is mere punctuation."""
    pieces = [
        (piece, phrase_of(piece["quoted"] or piece["bare"] or ""))
        for piece in _PIECE.finditer(typed)
    ]
    pieces = [(piece, phrase) for piece, phrase in pieces if phrase.words]
    if sum(len(phrase.words) for _, phrase in pieces) > MOST_WORDS:
        raise InvalidQuery(f"the query has more than {MOST_WORDS} words")

    required: list[tuple[Phrase, ...]] = []
    excluded: list[Phrase] = []
    either = False
    for index, (piece, phrase) in enumerate(pieces):
        if piece["minus"]:
            excluded.append(phrase)
        elif either:
            required[-1] += (phrase,)
        elif piece[0] == "OR" and required and index + 1 < len(pieces):
            either = True
            continue
        else:
            required.append((phrase,))
        either = False
    if not required:
        only = "only words to leave out" if excluded else "no words"
        raise InvalidQuery(f"the query has {only}; give a word to look for")
    return Query(tuple(dict.fromkeys(required)), tuple(excluded))


def parse_keywords(keywords: list[str]) -> Query:
    """Each is a phrase, and any one will do."""
    phrases = {typed: phrase_of(typed) for typed in keywords}
    if empty := [typed for typed, phrase in phrases.items() if not phrase.words]:
        raise InvalidQuery(f"the keyword {empty[0]!r} has no letter or digit")
    return Query((tuple(phrases.values()),), ())


def _prefixed_stems(word: str) -> list[str]:
    base = word.removeprefix(_ARTICLE) if len(word) > 4 else word
    # With a particle in front, two letters are most often another word.
    if len(base) < 3 or not _ARABIC.fullmatch(base):
        return []
    # A longer word can lose more of its ending, and what is left is then another word's stem.
    stems = (stem_of(prefix + base) for prefix in ("", _ARTICLE, *_PARTICLES))
    return [stem for stem in stems if stem.endswith(stem_of(base))]
