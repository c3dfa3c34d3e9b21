"""A passage as a string of roles, one letter a token, for the patterns of noise to match."""

import re
from enum import StrEnum

from .dates import MONTHS
from .fold import fold_broadly
from .lexicon import lexicon
from .stems import words
from .word_cache import WordCache


class WordRole(StrEnum):
    # Listed, with their words, in noise.toml.
    SINCE = "s"
    BEFORE = "b"
    AGO = "g"
    AMOUNT = "a"
    ROUGHLY = "r"
    SHORT_UNIT = "u"
    LONG_UNIT = "U"
    NOW = "w"
    DAY = "y"
    REACTION = "v"
    REACTIONS_TWO = "V"
    TALLY = "t"
    READING = "R"
    PEOPLE = "p"
    SEEN = "e"
    TIMES = "x"
    THOUSANDS = "k"
    NONE = "z"
    THERE_IS = "i"
    COUNT = "q"
    WEEKDAY = "W"
    ERA = "h"
    TIME_OF = "T"
    ZONE = "Z"
    STAMP = "S"
    AUTHOR = "A"
    CREDIT = "B"
    WROTE = "K"
    LINKING = "l"
    PAGE = "P"
    AND = "j"
    OF = "f"
    FRENCH_AGO = "F"
    CURRENCY = "$"
    EVENT = "E"
    # Told by their shape.
    MONTH = "M"
    DAY_NUMBER = "d"
    YEAR = "Y"
    NUMBER = "n"
    DATE = "D"
    CLOCK = "C"
    WORD = "o"
    BAR = "|"
    DASH = "-"
    COMMA = ","
    COLON = ":"
    STOP = "."
    OPEN = "("
    CLOSE = ")"
    QUOTE = '"'
    PICTURE = "*"


_INSIDE = "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u08d3-\u08ff\u200c\u200d\ufe0f"
TOKEN = re.compile(
    rf"\d{{1,4}}(?: ?[-/] ?\d{{1,4}}){{2}}(?![\d:])|\d+(?:[.,:\u066b\u066c]\d+)*"
    rf"|(?:[^\W\d_]++[{_INSIDE}]*+)++|\S[{_INSIDE}]*"
)
_LONGEST_TOKEN, _CACHED = 64, 1 << 14
BARS = "|•·●▪◦¦│\N{BULLET OPERATOR}\N{DOT OPERATOR}"
DASHES = "-–—/\\~"
_MARKS = {
    **dict.fromkeys(BARS, WordRole.BAR),
    **dict.fromkeys(DASHES, WordRole.DASH),
    **dict.fromkeys(
        ",;\N{ARABIC COMMA}\N{ARABIC SEMICOLON}\N{ARABIC DATE SEPARATOR}", WordRole.COMMA
    ),
    **dict.fromkeys(".!?…\N{ARABIC QUESTION MARK}\N{ARABIC FULL STOP}", WordRole.STOP),
    **dict.fromkeys("([", WordRole.OPEN),
    **dict.fromkeys(")]", WordRole.CLOSE),
    **dict.fromkeys("\"'«»“”‘’", WordRole.QUOTE),
    **dict.fromkeys("%$€£¥\N{ARABIC PERCENT SIGN}", WordRole.CURRENCY),
    ":": WordRole.COLON,
    # A tatweel by itself, which folds to nothing, is typed for a dash.
    "": WordRole.DASH,
}
# A date of the last century is not today's.
_SHAPES = re.compile(
    r"(?P<DAY_NUMBER>[0-2]?\d|3[01])|(?P<YEAR>(?:1[34]|20)\d\d)"
    r"|(?P<CLOCK>(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d)?)"
    r"|(?P<DATE>(?:1[34]|20)\d\d ?([-/.]) ?[01]?\d ?\5 ?[0-3]?\d"
    r"|[0-3]?\d ?([-/.]) ?[0-3]?\d ?\6 ?(?:1[34]|20)\d\d)"
    r"|(?P<NUMBER>\d+(?:[.,]\d+)*)"
)


def _roles() -> dict[str, WordRole]:
    roles = {word: WordRole.MONTH for name in MONTHS for word in name.split()}
    listed = lexicon("noise")
    for name, spellings in listed.items():
        roles.update(dict.fromkeys(fold_broadly(spellings).split(), WordRole[name]))
    # "An hour and two minutes": the conjunction is written onto the next word.
    joinable = (
        WordRole.AMOUNT,
        WordRole.SHORT_UNIT,
        WordRole.LONG_UNIT,
        WordRole.SEEN,
        WordRole.STAMP,
    )
    conjunction = listed["AND"].split()[0]
    joined = {conjunction + word: role for word, role in roles.items() if role in joinable}
    return {word: role for word, role in joined.items() if len(word) > 3} | roles | _MARKS


_ROLES = _roles()
_KEY_ROLES = (
    *(
        WordRole.SINCE,
        WordRole.BEFORE,
        WordRole.AGO,
        WordRole.FRENCH_AGO,
        WordRole.NOW,
        WordRole.DAY,
    ),
    *(WordRole.REACTION, WordRole.REACTIONS_TWO, WordRole.SEEN),
)
_KEY_WORDS = frozenset(word for word, role in _ROLES.items() if role in _KEY_ROLES)


def has_key_word(passage: str) -> bool:
    """Whether it holds one of the words without which noise needs a digit."""
    return any(map(_holds_key_word, passage.split()))


def _role(token: str) -> str:
    if len(token) > _LONGEST_TOKEN:
        return WordRole.WORD
    if token in _MARKS:
        return _MARKS[token]
    folded = fold_broadly(token)
    if folded[:1].isdecimal():
        shape = _SHAPES.fullmatch(folded)
        return WordRole[shape.lastgroup] if shape and shape.lastgroup else WordRole.WORD
    return _ROLES.get(folded) or (WordRole.WORD if token[0].isalnum() else WordRole.PICTURE)


def _outer_roles(chunk: str) -> tuple[str, str]:
    tokens = TOKEN.findall(chunk)
    return role(tokens[0]), role(tokens[-1])


def _is_keyed(chunk: str) -> bool:
    return not _KEY_WORDS.isdisjoint(words(fold_broadly(chunk)))


role = WordCache(_role, _CACHED).__getitem__
outer_roles = WordCache(_outer_roles, _CACHED).__getitem__
"""Those of the first and the last token of what stands between two spaces."""
_holds_key_word = WordCache(_is_keyed, _CACHED).__getitem__
