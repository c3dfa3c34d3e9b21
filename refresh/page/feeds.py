"""Feeds and sitemaps: lists of a site's pages."""

import re
from contextlib import suppress
from html import unescape
from typing import Literal

from msgspec import Struct

from .decode import decode
from .urls import InvalidUrl, resolve


class Entry(Struct, frozen=True):
    url: str
    title: str | None = None
    date: float | None = None
    is_sitemap: bool = False


class Listing(Struct, frozen=True):
    kind: Literal["feed", "sitemap"]
    title: str | None
    entries: tuple[Entry, ...]
    problems: tuple[str, ...] = ()


def parse_listing(body: bytes, url: str, content_type: str | None = None) -> Listing | None:
    root = re.search(rb"<(html|rss|feed|rdf:RDF|urlset|sitemapindex)\b", body[:2048])
    if root is None or root[1] == b"html":
        return None
    entries: list[Entry] = []
    for link in re.findall(r'<(?:loc>|link>|link [^>]*href=")([^<"]+)', decode(body).text):
        with suppress(InvalidUrl):
            entries.append(
                Entry(resolve(unescape(link), url), is_sitemap=root[1] == b"sitemapindex")
            )
    kind = "sitemap" if root[1] in (b"urlset", b"sitemapindex") else "feed"
    return Listing(kind, None, tuple(entries))
