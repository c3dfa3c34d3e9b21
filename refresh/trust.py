"""How far a site's own word is believed: its validators, and the dates in its feeds."""

import re
from email.utils import parsedate_to_datetime
from enum import IntEnum

import msgspec
from msgspec import Struct, field

# Apache and some proxies tag a compressed variant, and then fail to match their own tag.
_CODING = re.compile(r'[-;:](?:gzip|br|deflate|zstd)(?="?$)')
_MEMORY = 0.95
_DISTRUST = 3.0
# 304s in a row after which a page gets a plain request.
_AUDIT_DOUBTED, _AUDIT_UNPROVEN, _AUDIT_PROVEN = 1, 4, 16
_PROOF = 3


class Form(IntEnum):
    """Ways to put a conditional request."""

    AS_GIVEN = 0
    BARE_ETAG = 1
    DATE_ONLY = 2


class Validators(Struct, frozen=True):
    etag: str | None = None
    last_modified: str | None = None

    def shares_one_with(self, other: "Validators") -> bool:
        same_tag = self.etag is not None and self.etag == other.etag
        same_date = self.last_modified is not None and self.last_modified == other.last_modified
        return same_tag or same_date


class Record(Struct, array_like=True):
    """How often something has worked lately."""

    hits: float = 0.0
    tries: float = 0.0

    def note(self, hit: bool) -> None:
        self.hits = self.hits * _MEMORY + hit
        self.tries = self.tries * _MEMORY + 1

    @property
    def rate(self) -> float:
        return (self.hits + 1) / (self.tries + 2)


class Trust(Struct):
    forms: list[Record] = field(default_factory=lambda: [Record() for _ in Form])
    doubt: float = 0.0  # that its 304s are true
    proof: int = 0  # changes that it owned up to when asked conditionally
    dates: Record = field(default_factory=Record)

    @classmethod
    def load(cls, stored: bytes | None) -> "Trust":
        return msgspec.msgpack.decode(stored, type=cls) if stored else cls()

    def dump(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def choose(self, held: Validators, unverified: int) -> Form | None:
        """How to ask for a page after `unverified` 304s in a row; None for a plain request."""
        if self.doubt >= 1:
            limit = _AUDIT_DOUBTED
        else:
            limit = _AUDIT_PROVEN if self.proof >= _PROOF else _AUDIT_UNPROVEN
        if self.doubt >= _DISTRUST or unverified >= limit:
            return None
        forms = [Form.AS_GIVEN] if held.etag or held.last_modified else []
        if held.etag and _CODING.search(held.etag):
            forms.append(Form.BARE_ETAG)
        if held.etag and held.last_modified:
            forms.append(Form.DATE_ONLY)
        return max(forms, key=lambda form: self.forms[form].rate, default=None)

    def note_not_modified(self, form: Form) -> None:
        self.forms[form].note(True)

    def note_body(
        self, form: Form | None, held: Validators, given: Validators, unverified: int, changed: bool
    ) -> None:
        """Learn from a full answer to a revisit."""
        if form is not None:
            if changed:
                self.proof += 1
                self.doubt = max(self.doubt - 1, 0.0)
            elif held.shares_one_with(given):
                self.forms[form].note(False)
        elif changed and held == given and (held.etag or held.last_modified):
            self.doubt, self.proof = 2 * _DISTRUST, 0
        elif changed and unverified:
            # It may have changed since the last 304, so this only raises a doubt.
            self.doubt += 1
        else:
            self.doubt = max(self.doubt - 0.01, 0.0)

    @property
    def credence(self) -> float:
        """Of the site's dates as a whole, for a listing that has no record of its own."""
        return credence(self.dates)


def credence(claims: Record) -> float:
    """From 0 to 1: how far a claim of change pulls a visit forward, after such a record."""
    return min(max((claims.rate - 0.15) / 0.35, 0.0), 1.0)


def conditions(held: Validators, form: Form | None) -> dict[str, str]:
    """The headers of a request in that form."""
    headers = {}
    if form is not None and held.last_modified:
        headers["If-Modified-Since"] = held.last_modified
    if form in (Form.AS_GIVEN, Form.BARE_ETAG) and held.etag:
        bare = form is Form.BARE_ETAG
        headers["If-None-Match"] = _CODING.sub("", held.etag) if bare else held.etag
    return headers


def settled(last_modified: str, date: str | None) -> str | None:
    """A Last-Modified that is safe to ask with.

    It counts whole seconds, so one from the very second of the response would hide a further edit
    within that second (RFC 9110, section 8.8.2.2).
    """
    try:
        fresh = parsedate_to_datetime(last_modified) == parsedate_to_datetime(date or "")
    except (ValueError, TypeError, OverflowError):
        return last_modified
    return None if fresh else last_modified
