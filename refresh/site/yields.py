"""What one visit gave, as far as it bears on the worth of other URLs like it."""

import re
from collections.abc import Sequence
from enum import StrEnum

from xxhash import xxh3_64_digest

from ..arabic.dates import parse_date

_GIST_BYTES = 8
_GISTS_KEPT = 64
_DATED = re.compile(
    r"(?<![\d%])(?:19|20|21)\d\d(?:[-/_.]\d\d?|[01]\d(?:[0-3]\d)?)(?!\d)"
    r"|[?&/_-](?:year|month|day|date|week|calendar|cal)\b",
    re.IGNORECASE,
)
_NOT_LETTERS = re.compile(r"[\W\d_]+")
# A page with more text than this is taken to say something, whatever dates it has.
_DATE_LINE, _DATE_LINES = 80, 40


class Yield(StrEnum):
    TEXT = "text"  # of its own
    LEADS = "leads"  # links to pages that were not known
    COPY = "copy"  # of a page that it names as canonical, or whose URL it only adds to
    ALIAS = "alias"  # it redirects to a known page, or equals one, and might have led elsewhere
    ALIKE = "alike"  # nearly the text of another page
    REPEAT = "repeat"  # the text of an earlier page of the pattern, but for dates
    FIGURES = "figures"  # the same, but for other figures
    LISTING = "listing"  # links to known pages only
    NOINDEX = "noindex"
    FORM = "form"  # it asks the reader to sign in, or turns them away
    EMPTY = "empty"
    MISSING = "missing"


def gist(compared: Sequence[str]) -> bytes:
    """Half a digest of a page's words without its figures and date lines, half of all its text."""
    short = len(compared) <= _DATE_LINES
    kept = (p for p in compared if not (short and len(p) <= _DATE_LINE and parse_date(p)))
    words, text = _NOT_LETTERS.sub("", "".join(kept)[:4000]), "".join(compared)
    half = _GIST_BYTES // 2
    return xxh3_64_digest(words.encode())[:half] + xxh3_64_digest(text.encode())[:half]


def repetition(gists: bytes, url: str, new: bytes) -> Yield | None:
    """How a page with the `new` gist repeats one of these, if it does."""
    if new[: _GIST_BYTES // 2] not in gists:
        return None
    known = [gists[at : at + _GIST_BYTES] for at in range(0, len(gists), _GIST_BYTES)]
    if not any(old.startswith(new[: _GIST_BYTES // 2]) for old in known):
        return None
    return Yield.REPEAT if new in known or _DATED.search(url) else Yield.FIGURES


def with_gist(gists: bytes, new: bytes) -> bytes:
    return gists if new in gists else (gists + new)[-_GISTS_KEPT * _GIST_BYTES :]
