"""Telling a family of generated URLs, such as an endless calendar, by its lack of new text."""

import re
from collections.abc import Sequence

from msgspec import Struct
from xxhash import xxh3_64_digest

from ..arabic.dates import parse_date

SUPPRESSED_AT = 500
_GIST_BYTES = 8
_GISTS_KEPT = 64
# Pages that differ only in their figures may be real, as in a list of prices, so it takes 500 of
# them to suppress a family. Where the URL names a date, or even the figures repeat, 25 are enough.
_PLAIN_SIGN, _STRONG_SIGN = 1, 20
_DATED = re.compile(
    r"(?<![\d%])(?:19|20|21)\d\d(?:[-/_.]\d\d?|[01]\d(?:[0-3]\d)?)(?!\d)"
    r"|[?&/_-](?:year|month|day|date|week|calendar|cal)\b",
    re.IGNORECASE,
)
_NOT_LETTERS = re.compile(r"[\W\d_]+")
# A page with more text than this is taken to say something, whatever dates it has.
_DATE_LINE, _DATE_LINES = 80, 40


class Family(Struct, frozen=True):
    repetition: int = 0
    gists: bytes = b""

    @property
    def suppressed(self) -> bool:
        return self.repetition >= SUPPRESSED_AT


def gist(compared: Sequence[str]) -> bytes:
    """Half a digest of a page's words without its figures and date lines, half of all its text."""
    short = len(compared) <= _DATE_LINES
    kept = (p for p in compared if not (short and len(p) <= _DATE_LINE and parse_date(p)))
    words, text = _NOT_LETTERS.sub("", "".join(kept)[:4000]), "".join(compared)
    half = _GIST_BYTES // 2
    return xxh3_64_digest(words.encode())[:half] + xxh3_64_digest(text.encode())[:half]


def after_page(family: Family, url: str, new: bytes) -> tuple[Family, bool]:
    """The family once a page with this gist has joined it, and whether it had no new text."""
    known = [family.gists[at : at + _GIST_BYTES] for at in range(0, len(family.gists), _GIST_BYTES)]
    gists = family.gists if new in known else (family.gists + new)[-_GISTS_KEPT * _GIST_BYTES :]
    if not any(old.startswith(new[: _GIST_BYTES // 2]) for old in known):
        return Family(family.repetition // 2, gists), False
    sign = _STRONG_SIGN if new in known or _DATED.search(url) else _PLAIN_SIGN
    return Family(min(family.repetition + sign, SUPPRESSED_AT), gists), True
