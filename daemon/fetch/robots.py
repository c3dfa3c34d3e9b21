"""The rules of a robots.txt: RFC 9309, with Crawl-delay and Sitemap.

Protego would serve but for three things: it takes all windows-1256 escapes for one character,
gives us the rules for "refresh" but not those for "refreshd/1.0", and lets agents times rules
grow without bound.
"""

import re
from collections.abc import Iterator
from urllib.parse import quote_from_bytes

from msgspec import Struct

AGENT = "refreshd"
MAX_BYTES = 512 * 1024
MAX_CRAWL_DELAY = 300.0
MAX_SITEMAPS = 1000

_BOM = re.compile(rb"\xef(?:\xbb\xbf?)?")
_HTML = re.compile(rb"(?:\xef\xbb\xbf|\s)*<(?:!doctype\s+html|html)", re.IGNORECASE)
# With the misspellings and the missing colon that the large crawlers forgive.
_LINE = re.compile(
    rb"(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>di(?:s+a|as)ll?[oa]w)"
    rb"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?map))(?:\s*:|\s)",
    re.IGNORECASE,
)
_PRODUCT = re.compile(rb"\*(?=\s|$)|[a-z_-]*")
_NUMBER = re.compile(rb"\d*\.?\d+")
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
_PLAIN = "!$%&()*+,/:;=?@[]"


def _normal_escape(escape: re.Match[str]) -> str:
    char = chr(int(escape[0][1:], 16))
    return char if char.isascii() and (char.isalnum() or char in "-._~") else escape[0].upper()


def _normal(path: bytes) -> str:
    return _ESCAPE.sub(_normal_escape, quote_from_bytes(path, _PLAIN))


class _Rule(Struct, frozen=True, order=True):
    # In this order, the greatest rule that matches is the one that decides.
    length: int
    allow: bool
    # What stands between the wildcards.
    pieces: list[str]
    anchored: bool

    @classmethod
    def parse(cls, pattern: bytes, allow: bool) -> "_Rule":
        text = _normal(pattern)
        pieces = text.removesuffix("$").replace("$", "%24").split("*")
        return cls(len(text), allow, pieces, text.endswith("$"))

    def matches(self, path: str) -> bool:
        """Takes each piece at its first place, so that no pattern can make it backtrack."""
        if not path.startswith(self.pieces[0]):
            return False
        position = len(self.pieces[0])
        for piece in self.pieces[1:]:
            if (found := path.find(piece, position)) < 0:
                return False
            position = found + len(piece)
        if not self.anchored or position == len(path):
            return True
        return len(self.pieces) > 1 and path.endswith(self.pieces[-1])


def _spellings(pattern: bytes) -> Iterator[bytes]:
    yield pattern
    try:
        pattern.decode()
    except UnicodeDecodeError:
        # The file was saved as windows-1256, but browsers ask for its paths in UTF-8.
        yield pattern.decode("cp1256").encode()


def usable_part(body: bytes) -> bytes:
    """What is worth keeping of a download: no web page, and no line cut by the size limit."""
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", "replace").encode()
    if _HTML.match(body):
        return b""
    if len(body) > MAX_BYTES:
        return body[: max(body.rfind(b"\n", 0, MAX_BYTES), body.rfind(b"\r", 0, MAX_BYTES), 0)]
    return body


def _records(body: bytes) -> Iterator[tuple[str, bytes]]:
    if bom := _BOM.match(body):
        body = body[bom.end() :]
    for line in body.splitlines():
        content = line.partition(b"#")[0].strip()
        if match := _LINE.match(content):
            yield match.lastgroup or "", content[match.end() :].strip()
        elif not line.strip():
            yield "blank", b""


class RobotsRules:
    def __init__(self, body: bytes, agent: str = AGENT) -> None:
        own = agent.lower().encode()
        rules: dict[bytes, list[_Rule]] = {}
        delays: dict[bytes, float] = {}
        self.sitemaps: list[bytes] = []
        group: set[bytes] = set()
        closed = delayed = False
        for field, value in _records(body):
            if field == "agent":
                if closed:
                    group, closed, delayed = set(), False, False
                product = _PRODUCT.match(value.lower())
                if product and product[0] in (own, b"*"):
                    group.add(product[0])
                    rules.setdefault(product[0], [])
            elif field in ("allow", "disallow"):
                closed = True
                for name in group if value else ():
                    rules[name] += (_Rule.parse(p, field == "allow") for p in _spellings(value))
            elif field == "delay":
                delayed = True
                if number := _NUMBER.match(value):
                    delays |= {name: max(float(number[0]), delays.get(name, 0)) for name in group}
            elif field == "blank":
                # A paragraph with only a Crawl-delay is not meant to share the next one's rules.
                closed = closed or delayed
            elif value and len(self.sitemaps) < MAX_SITEMAPS:
                self.sitemaps.append(value)
        name = own if own in rules else b"*"
        self._rules = sorted(rules.get(name, ()), reverse=True)
        self.crawl_delay = min(delays.get(name, 0.0), MAX_CRAWL_DELAY)

    def allows(self, target: str) -> bool:
        """`target` is a path with its query."""
        if not self._rules or target == "/robots.txt":
            return True
        path = _normal(target.encode()).replace("*", "%2A").replace("$", "%24")
        return next((rule.allow for rule in self._rules if rule.matches(path)), True)
