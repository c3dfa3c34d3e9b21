"""What a typed query asks for: words, "phrases", =exact forms, this OR that, and -exclusions."""

import re
from dataclasses import dataclass

from .terms import spellings

MOST_WORDS = 200

_QUOTE = '"«»“”„'
_PIECE = re.compile(
    rf"(?P<minus>(?<!\S)-(?![\d-]))?(?P<exact>=)?"
    rf"(?:[{_QUOTE}](?P<quoted>[^{_QUOTE}]*)[{_QUOTE}]"
    rf"|(?P<bare>(?:(?<=\d)[,،](?=\d)|[^\s{_QUOTE},،;؛()])+))"
)


class InvalidQuery(ValueError):
    pass


@dataclass(frozen=True)
class Phrase:
    """One word, or several that must stand together."""

    words: tuple[str, ...]  # folded as for comparison
    written: tuple[str, ...]  # with their hamzas
    exact: bool = False  # no other form will do


@dataclass(frozen=True)
class Query:
    required: tuple[tuple[Phrase, ...], ...]  # a page must hold one phrase of each group
    excluded: tuple[Phrase, ...]


def phrase_of(text: str, exact: bool = False) -> Phrase:
    pairs = [pair for chunk in text.split() for pair in spellings(chunk)]
    return Phrase(tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs), exact)


def parse_query(typed: str) -> Query:
    """Whatever is not a word, a pair of quotes, OR, or a leading - or = is mere punctuation."""
    pieces = [
        (piece, phrase_of(piece["quoted"] or piece["bare"] or "", bool(piece["exact"])))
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
    phrases = {typed: phrase_of(typed, typed.lstrip().startswith("=")) for typed in keywords}
    if empty := [typed for typed, phrase in phrases.items() if not phrase.words]:
        raise InvalidQuery(f"the keyword {empty[0]!r} has no letter or digit")
    return Query((tuple(phrases.values()),), ())
