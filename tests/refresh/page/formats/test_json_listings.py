import json

import pytest

from refreshd.refresh.page.formats.feeds import Entry, parse_listing
from refreshd.refresh.urls.wordpress import change_listings

SITE = "https://news.example"
NOON = 1710504000.0
POSTS = change_listings(f"{SITE}/wp-json/")[0]


def json_feed(*items):
    feed = {"title": "أخبار", "items": items, "version": "https://jsonfeed.org/version/1.1"}
    return json.dumps(feed).replace("/", "\\/").encode()


def test_a_json_feed_gives_its_pages_and_prefers_dates_of_change():
    old, noon = "2020-01-01T00:00:00Z", "2024-03-15T15:00:00+03:00"
    body = json_feed(
        {"id": "1", "url": "/a", "title": "أولى", "date_published": old, "date_modified": noon},
        {"id": f"{SITE}/b", "date_published": noon, "title": None},
        {"id": 3},
        "junk",
    )
    listing = parse_listing(b"\xef\xbb\xbf" + body, f"{SITE}/feed.json")
    assert (listing.kind, listing.title) == ("feed", "أخبار")
    assert listing.entries == (
        Entry(f"{SITE}/a", "أولى", NOON, modified=True),
        Entry(f"{SITE}/b", None, NOON),
    )
    assert listing.problems == ("2 entries without a valid http(s) URL",)


def test_wordpress_dates_are_utc_and_a_site_without_pages_has_an_empty_list():
    body = json.dumps([{"link": f"{SITE}/a/", "modified_gmt": "2024-03-15T12:00:00"}]).encode()
    assert parse_listing(body, POSTS).entries == (Entry(f"{SITE}/a/", None, NOON, modified=True),)
    assert parse_listing(b"[]", POSTS).entries == ()


def test_wordpress_without_permalinks_has_its_route_in_the_query():
    posts = change_listings(f"{SITE}/index.php?rest_route=/")[0]
    assert posts.startswith(f"{SITE}/index.php?rest_route=/wp/v2/posts&orderby=modified&")


@pytest.mark.parametrize(
    ("body", "url"),
    [
        (b'{"code": "rest_disabled"}', POSTS),
        (b"[" * 100_000, POSTS),
        (b'[{"link": "/a", "modified_gmt": "2024-03-15T12:00:00"}]', f"{SITE}/wp-json/wp/v2/posts"),
        (json_feed({"url": "/a"})[:-1], SITE),
        (b'{"version": "2", "items": [{"url": "/a"}]}', SITE),
    ],
    ids=["error", "deep", "a user's own query", "cut off", "other JSON"],
)
def test_other_json_is_no_listing(body, url):
    assert parse_listing(body, url) is None
