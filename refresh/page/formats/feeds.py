"""Feeds (RSS, Atom, RDF, JSON) and sitemaps (XML, index, news, plain text): lists of pages."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from ...arabic.dates import parse_time
from ...arabic.fold import tidy
from ...urls.parsing import InvalidUrl, resolve
from ..decode import decode
from .json_listings import json_records
from .loose_xml import Tag, content, tags, unescaped
from .packed import unpack

# The limits of the sitemap protocol.
MAX_ENTRIES, MAX_BYTES = 50_000, 50 * 2**20
# A full sitemap with images and translations has some 20 tags an entry.
_MAX_TAGS = 40 * MAX_ENTRIES
_HEAD_BYTES, _LONGEST_FIELD, _LONGEST_TITLE = 16_384, 8192, 500
# It is copied into every entry's URL.
_LONGEST_BASE = 1000

_HTML = re.compile(rb"\W{0,200}+(?<=<)(?:html|head|body)\b|\W{0,200}+(?<=<!)doctype html", re.I)
_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(?:!doctype |(\w{1,20}:)?)(rss|feed|rdf|urlset|sitemapindex|html|body)(?=[\s>/])",
    re.IGNORECASE | re.DOTALL,
)
# What PHP prints before a feed when a plug-in misbehaves.
_SERVER_WARNING = re.compile(r"\b(?:Warning|Notice|Deprecated|Strict Standards)(?:</b>)?: ")
_DECLARED_ENTITY = re.compile(r"<!ENTITY\s+(?:%\s+)?([\w.-]+)")
_ENTITY = re.compile(r"&([\w.-]+);")
_DAY = re.compile(r"[^:]*[^:\d][^:]*")  # Neither a clock nor a Unix time.
_LINE = re.compile(r"\S[^\r\n]*")
_URL_LINE = re.compile(r"https?://\S.*", re.IGNORECASE)
_MARKUP = re.compile(r"</?(?:[abipu]|br|div|em|font|h\d|img|span|strong|su[bp])\b[^<>]*>", re.I)

# In order of preference. A page is worth a visit from when it last changed.
_LINKS = ("feedburner:origlink", "loc", "link", "href", "guid", "rdf:about")
_ALTERNATE = ("alternate", "http://www.iana.org/assignments/relation/alternate")
_TITLES = ("title", "news:title", "dc:title")
_MODIFIED = ("lastmod", "updated", "atom:updated", "a10:updated", "modified", "dcterms:modified")
_DATES = (*_MODIFIED, "news:publication_date", "pubdate", "published", "dc:date", "issued")
_FIELDS = frozenset((*_LINKS, *_TITLES, *_DATES))
# These hold titles and links that are not the entry's own.
_SKIPPED = frozenset(
    (
        "source",
        "author",
        "image",
        "textinput",
        "content",
        "content:encoded",
        "description",
        "summary",
    )
)
_NEWS_PREFIX = re.compile(r"""xmlns:(\w+)\s*=\s*["'][^"']*sitemap-news""")


class Entry(Struct, frozen=True):
    url: str
    title: str | None = None
    date: float | None = None
    is_sitemap: bool = False
    whole_day: bool = False
    """The date has no clock, and stands for any time of that day."""
    modified: bool = False
    """The date is that of the last change, not of publication."""


class Listing(Struct, frozen=True):
    kind: Literal["feed", "sitemap"]
    title: str | None
    entries: tuple[Entry, ...]
    problems: tuple[str, ...] = ()


def parse_listing(body: bytes, url: str, content_type: str | None = None) -> Listing | None:
    """The feed or sitemap that the first bytes show this to be, as far as it can be read."""
    if _HTML.match(body):
        return None
    if (found := json_records(body, url)) is not None:
        reader = _Reader(url, [])
        reader.read_records(*found)
        return reader.listing("feed")
    head = decode(unpack(body, _HEAD_BYTES)[0], content_type).text
    root = _root(head, content_type)
    if root is None and not _is_list_of_urls(head):
        return None
    body, problem = unpack(body, MAX_BYTES)
    text = decode(body, content_type).text
    reader = _Reader(url, [problem] if problem else [])
    root = root and _root(text, content_type)
    if root is None:
        reader.read_lines(text, is_whole=problem is None)
        return reader.listing("sitemap")
    reader.read_xml(text, root)
    return reader.listing("sitemap" if root[2].lower() in ("urlset", "sitemapindex") else "feed")


def _root(text: str, content_type: str | None) -> re.Match[str] | None:
    for found in _ROOT.finditer(text, 0, _HEAD_BYTES):
        if found[2] and found[2].lower() in ("html", "body"):
            return None
        if found[2] and not found[0].startswith("<!"):
            # Anything may stand before a feed that is served as one; otherwise it is an example.
            before = text[: found.start()].lstrip("\0\t\n\r \ufeff")
            clean = not before or before.startswith(("<?", "<!"))
            served = "xml" in (content_type or "").lower().replace("xhtml+xml", "")
            return found if clean or served or _SERVER_WARNING.search(before) else None
    return None


def _is_list_of_urls(head: str) -> bool:
    lines = [line for line in map(str.strip, head.splitlines()) if line and line[0] != "#"]
    bare = sum(1 for line in lines if _URL_LINE.fullmatch(line) and " " not in line)
    return bare > 0.6 * len(lines) and bool(_URL_LINE.fullmatch(lines[0]))


_time = lru_cache(maxsize=256)(parse_time)


def _title(written: str | None) -> str | None:
    # Titles are often HTML that was escaped once more to go into XML.
    return tidy(unescaped(_MARKUP.sub("", written or "")))[:_LONGEST_TITLE].strip() or None


class _Reader:
    def __init__(self, url: str, problems: list[str]) -> None:
        self._base, self._problems = url, problems
        self._title: str | None = None
        self._entries: dict[str, Entry] = {}
        self._faults: Counter[str] = Counter()
        self._entities: frozenset[str] = frozenset()

    def listing(self, kind: Literal["feed", "sitemap"]) -> Listing:
        faults = (
            f"{count:,} {'entry' if count == 1 else 'entries'} {fault}"
            for fault, count in self._faults.items()
        )
        return Listing(kind, self._title, tuple(self._entries.values()), (*self._problems, *faults))

    def read_lines(self, text: str, is_whole: bool) -> None:
        lines = _LINE.finditer(text)
        found = (line[0].strip() for line in lines if line.end() < len(text) or is_whole)
        self._add_all(
            ("url", {"loc": line if _URL_LINE.fullmatch(line) else ""})
            for line in found
            if line[0] != "#"
        )

    def read_records(self, title: str | None, records: list[dict[str, str]]) -> None:
        self._title = _title(title)
        self._add_all(("item", fields) for fields in records)

    def read_xml(self, text: str, root: re.Match[str]) -> None:
        if declared := _DECLARED_ENTITY.findall(text, 0, root.start()):
            self._entities = frozenset(declared)
            self._problems.append("it declares entities, which are not expanded")
        self._add_all(self._records(text, root))

    def _records(self, text: str, root: re.Match[str]) -> Iterator[tuple[str, dict[str, str]]]:
        """Each entry's tag and fields. One that is cut off gives the fields that were closed."""
        prefix, root_name = (root[1] or "").lower(), root[2].lower()
        news = _NEWS_PREFIX.search(text, root.start(), root.start() + _HEAD_BYTES)
        news_prefix = f"{news[1].lower()}:" if news else "news:"
        entry: str | None = None
        fields: dict[str, str] = {}
        inside: Tag | None = None
        is_sitemap = root_name in ("urlset", "sitemapindex")
        entry_tags = ("url", "sitemap") if is_sitemap else ("item", "entry")
        ended = False
        for tag in islice(tags(text, root.start()), _MAX_TAGS):
            name = tag.name.removeprefix(prefix).replace(news_prefix, "news:")
            if name in entry_tags or name == root_name:
                if entry:
                    yield entry, fields
                ended = name == root_name and (tag.closes or tag.is_empty)
                entry = None if tag.closes or name == root_name else name
                fields, inside = self._opening(tag, is_root=name == root_name), None
            elif inside:
                if tag.closes and tag.name == inside.name:
                    if name in _FIELDS and tag.start - inside.end <= _LONGEST_FIELD:
                        fields.setdefault(name, content(text[inside.end : tag.start]))
                    if name == "title" and not entry:
                        self._title = self._title or _title(fields.get(name))
                    inside = None
            elif name == "channel" and not tag.closes:
                self._opening(tag, is_root=True)
            elif not tag.closes and (name in _FIELDS or name in _SKIPPED):
                inside = self._open_field(tag, name, fields)
        if entry and fields:
            yield entry, fields
        if not ended:
            self._problems.append(f"it is cut off before </{root[1] or ''}{root[2]}>")

    def _opening(self, tag: Tag, is_root: bool) -> dict[str, str]:
        attributes = tag.attributes() if tag.written_attributes else {}
        if is_root and "xml:base" in attributes:
            with suppress(InvalidUrl):
                base = resolve(attributes["xml:base"], self._base)
                self._base = base if len(base) <= _LONGEST_BASE else self._base
        return {name: attributes[name] for name in ("rdf:about", "xml:base") if name in attributes}

    def _open_field(self, tag: Tag, name: str, fields: dict[str, str]) -> Tag | None:
        attributes = tag.attributes() if name in ("link", "guid") and tag.written_attributes else {}
        own_base = attributes.get("xml:base", "")
        if "href" in attributes:
            is_page = "html" in attributes.get("type", "html")
            if attributes.get("rel", "alternate") in _ALTERNATE and is_page:
                # An empty reference means the base itself, and so does an empty fragment.
                fields.setdefault("href", attributes["href"] or ("#" if own_base else ""))
                fields.setdefault("href base", own_base)
            return None
        if own_base:
            fields.setdefault(f"{name} base", own_base)
        if attributes.get("ispermalink", "").lower() == "false":
            return None
        return None if tag.is_empty else tag

    def _add_all(self, records: Iterator[tuple[str, dict[str, str]]]) -> None:
        for count, (name, fields) in enumerate(records):
            if count == MAX_ENTRIES:
                self._problems.append(f"only its first {MAX_ENTRIES:,} entries were read")
                return
            url = self._url(fields)
            if url is None:
                self._faults["without a valid http(s) URL"] += 1
                continue
            key = next((key for key in _DATES if key in fields and _time(fields[key][:100])), None)
            dated = fields[key][:100] if key else ""
            date, whole_day = (_time(dated), bool(_DAY.fullmatch(dated))) if key else (None, False)
            title = _title(next(filter(None, map(fields.get, _TITLES)), None))
            entry = Entry(url, title, date, name == "sitemap", whole_day, key in _MODIFIED)
            self._entries.setdefault(url, entry)

    def _url(self, fields: dict[str, str]) -> str | None:
        for key in _LINKS:
            link = fields.get(key)
            if link and "<" not in link and self._entities.isdisjoint(_ENTITY.findall(link)):
                with suppress(InvalidUrl):
                    base = self._base
                    # The entry's xml:base, then the element's own: each is relative to the last.
                    for inner in filter(None, map(fields.get, ("xml:base", f"{key} base"))):
                        base = resolve(inner, base)
                    # An id is a link only where it is a whole URL.
                    return resolve(link, None if key == "guid" else base)
        return None
