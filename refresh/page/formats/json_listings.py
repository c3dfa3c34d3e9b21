"""Listings in JSON, as records with the field names of the XML ones."""

import json
import re
from typing import Any

from ...urls.wordpress import is_change_listing

# jsonfeed.org/version/1.1: the version is required, and should come first.
_VERSION = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org\\?/version')
_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_FEED_FIELDS = {
    "link": "url",
    "guid": "id",
    "title": "title",
    "modified": "date_modified",
    "published": "date_published",
}
_WORDPRESS_FIELDS = {"link": "link", "modified": "modified_gmt"}

Records = list[dict[str, str]]


def json_records(body: bytes, url: str) -> tuple[str | None, Records] | None:
    """The title and entries of a JSON Feed, or of WordPress's answer to our own query."""
    if is_change_listing(url):
        posts = _load(body)
        if not isinstance(posts, list):
            return None
        records = _records(posts, _WORDPRESS_FIELDS)
        # WordPress writes this time, which is UTC, without a zone.
        return None, [each | {"modified": f"{each.get('modified')}Z"} for each in records]
    if _OBJECT.match(body) and _VERSION.search(body):
        feed = _load(body)
        if isinstance(feed, dict) and "version" in feed and isinstance(feed.get("items"), list):
            title = feed.get("title")
            return title if isinstance(title, str) else None, _records(feed["items"], _FEED_FIELDS)
    return None


def _load(body: bytes) -> object:
    try:
        return json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None


def _records(items: list[Any], names: dict[str, str]) -> Records:
    return [
        {
            # JSON can spell half of a surrogate pair, which no encoding can hold.
            ours: item[theirs].encode(errors="replace").decode()
            for ours, theirs in names.items()
            if isinstance(item, dict) and isinstance(item.get(theirs), str)
        }
        for item in items
    ]
