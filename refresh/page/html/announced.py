"""The JSON listings that a page announces: JSON Feeds, and WordPress's REST API."""

import re
from collections.abc import Iterator

from ...urls.wordpress import API_RELATION, change_listings
from ..findings import Link, LinkKind
from .html_page import HtmlPage

_API_HEADER = re.compile(rf"""<([^<>]{{1,2000}})>[^<]*?rel\s*=\s*"?{re.escape(API_RELATION)}""")
_MOST_HEAD_LINKS = 500


def with_announced(page: HtmlPage, links: tuple[Link, ...]) -> tuple[Link, ...]:
    if not (urls := dict.fromkeys((*_json_feeds(page), *_wordpress(page)))):
        return links
    feeds = (Link(url, LinkKind.FEED, template=True) for url in urls)
    return (*feeds, *(link for link in links if link.url not in urls))


def _json_feeds(page: HtmlPage) -> Iterator[str]:
    for element in page.markup.head_links[:_MOST_HEAD_LINKS]:
        label, href = (element.get("type") or "").lower(), element.get("href")
        if not (href and "json" in label and "alternate" in (element.get("rel") or "").lower()):
            continue
        # Version 1.0 had no type of its own, and shares that of a page's JSON twin.
        named = "feed" in f"{href} {element.get('title')}".lower()
        is_feed = label.startswith("application/feed+json") or (
            label.startswith("application/json") and named
        )
        if is_feed and (url := page.resolver(href)):
            yield url


def _wordpress(page: HtmlPage) -> tuple[str, ...]:
    header = ",".join(value for name, value in page.capture.headers if name == "link")
    in_head = (
        element.get("href")
        for element in page.markup.head_links[:_MOST_HEAD_LINKS]
        if element.get("rel") == API_RELATION
    )
    found = _API_HEADER.search(header)
    reference = found[1] if found else next(in_head, None)
    root = reference and page.resolver(reference)
    return change_listings(root) if root else ()
