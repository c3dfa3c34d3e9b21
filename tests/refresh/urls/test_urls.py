import json
from contextlib import suppress
from random import Random

import pytest

from refreshd.refresh.urls.parsing import (
    InvalidUrl,
    parse_host,
    parse_seed,
    registered_domain,
    resolve,
    site_of,
    url_key,
    without_tracking,
)
from tests.shared import SHARED, needs_shared

SITE = "https://news.example"
EGYPT = "%D9%85%D8%B5%D8%B1"


def key(reference):
    return url_key(resolve(reference, SITE))


def test_a_location_is_requested_in_the_bytes_that_it_came_in():
    assert resolve("/مصر".encode(), SITE) == f"{SITE}/{EGYPT}"
    assert resolve(b"/\xe3\xd5\xd1", SITE) == f"{SITE}/%E3%D5%D1"
    assert resolve("//مثال.example/".encode(), SITE) == "https://xn--mgbh0fb.example/"


@pytest.mark.parametrize(
    ("encoding", "query"),
    [
        ("windows-1256", "%E3%D5%D1"),
        ("iso-8859-6", "%E5%D5%D1"),
        ("utf-16le", EGYPT),
        ("windows-1252", "%26%231605%3B%26%231589%3B%26%231585%3B"),
    ],
)
def test_a_query_goes_in_its_pages_encoding_and_a_path_in_utf8(encoding, query):
    assert resolve("/مصر?q=مصر#أ", SITE, encoding) == f"{SITE}/{EGYPT}?q={query}"


def test_the_address_is_requested_as_written_and_only_the_key_is_normal():
    written = "http://www.news.example/%d9%85?b=1&utm_source=x&a=2"
    assert resolve(written) == written
    assert url_key(written) == f"{SITE}/%D9%85?a=2&b=1"


def test_credentials_and_fragments_are_never_requested():
    assert resolve("https://me:secret@news.example/@a?b@c#d") == f"{SITE}/@a?b@c"


@pytest.mark.parametrize(
    "spellings",
    [
        ["/%d9%85", "/%D9%85", "/م", "/a/../م#top", "\u200f/م\u200b", "//WWW.news.example.:443/م"],
        ["/%e3", "/%E3"],
        ["//مثال.example", "http://xn--mgbh0fb.example/", "\u202bhttps://مثال.example/\u202c"],
        ["/~a-b", "/%7Ea%2Db"],
        ["/a?q=x+y", "/a?q=x%20y&", "/a?q=x y"],
        [
            "/a",
            "/a?",
            "/a?utm_source=x&UTM_Medium=y",
            "/a?fbclid=1",
            "/a;jsessionid=A1",
            "/a?PHPSESSID=1",
            "/a?s=" + "0f" * 16,
            "/(S(abcdefghij0123456789klmn))/a",
        ],
    ],
)
def test_spellings_of_one_page_share_a_key(spellings):
    assert len(set(map(key, spellings))) == 1


def test_different_pages_keep_different_keys():
    pages = ["/a", "/A", "/a/", "/a/b", "/a%2Fb", "/%E3", "/م", "/a?s=مصر", "/a?s=1", "/a?sid=7"]
    pages += ["/a?x=1&x=2", "/a?x=2&x=1", "/a?x=1%26x=2", "/a?session=2024", "//news.example:81/a"]
    assert len(set(map(key, pages))) == len(pages)


def test_without_tracking_leaves_the_rest_as_it_was():
    assert without_tracking(f"{SITE}/a?z=%d9&gclid=1&a") == f"{SITE}/a?z=%d9&a"


@pytest.mark.parametrize(
    "reference",
    ["http://", "http://a b/", "http://[::1", "http://a:99999", "mailto:a@b", "javascript:x()"],
)
def test_what_cannot_be_fetched_is_refused(reference):
    with pytest.raises(InvalidUrl):
        resolve(reference, SITE)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("news.example", f"{SITE}/"),
        (" \u200f«news.example/مصر»\u200b ", f"{SITE}/{EGYPT}"),
        ("HTTP://News.Example", "http://news.example/"),
        ("news.example:80/a", "http://news.example/a"),
        ("localhost:8000", "http://localhost:8000/"),
        ("١٢٧.٠.٠.١:٨٠٨٠/٣", "http://127.0.0.1:8080/%D9%A3"),
        ("::1", "http://[::1]/"),
    ],
)
def test_a_seed_is_read_as_it_was_meant(typed, url):
    assert parse_seed(typed) == url


@pytest.mark.parametrize("typed", ["", "الموقع", "2024", "3.5", "/a", "a@b.example", "ftp://a.b"])
def test_a_seed_that_is_no_address_is_refused(typed):
    with pytest.raises(InvalidUrl):
        parse_seed(typed)


def test_a_site_is_a_host_with_its_www_twin():
    assert site_of("http://www.news.example:80/a") == parse_host("WWW.news.example") == SITE[8:]
    assert site_of("http://[::1]:81/") == "[::1]:81"


@pytest.mark.parametrize(
    ("site", "domain"),
    [
        ("a.b.example.com.eg", "example.com.eg"),
        ("a.example.com:81", "example.com"),
        ("a.news.example", "news.example"),
        ("a.xn--mgbh0fb.xn--wgbh1c", "xn--mgbh0fb.xn--wgbh1c"),
        ("127.0.0.1:81", "127.0.0.1"),
    ],
)
def test_the_registered_domain_follows_the_public_suffixes(site, domain):
    assert registered_domain(site) == domain


def test_normalising_twice_changes_nothing():
    random = Random(1)
    pieces = [*"/?&=#;%.+ '[|\\@:م\u200f\ud800", "%2e", "%2F", "%25", "%e3", "%41", "%3F", "%27"]
    pieces += [
        "..",
        "utm_a",
        "utm%5Fa",
        ";jsessionid=1",
        "www.",
        "a",
        "4",
        "1",
        "//",
        "http:",
        ":443",
    ]
    checked = 0
    for _ in range(10_000):
        reference = "".join(random.choices(pieces, k=random.randrange(9)))
        with suppress(InvalidUrl):
            url = resolve(reference, SITE, random.choice(["utf-8", "windows-1256"]))
            checked += 1
            assert url.isascii() and resolve(url) == url, ascii(reference)
            assert url_key(url_key(url)) == url_key(url), ascii(reference)
    assert checked > 9000


@needs_shared
def test_urls_resolve_as_the_web_platform_tests_say():
    cases = json.loads((SHARED / "corpus/urls/urltestdata.json").read_text("utf-8"))
    cases = [case for case in cases if isinstance(case, dict)]
    assert len(cases) > 800
    wrong = []
    for case in cases:
        expected = found = None
        if case.get("protocol") in ("http:", "https:"):
            target = case["href"].partition("#")[0].split("/", 3)[3]
            expected = f"{case['protocol']}//{case['host']}/{target}"
        with suppress(InvalidUrl):
            found = resolve(case["input"], case["base"])
        if found != expected:
            wrong.append((case["input"], found, expected))
    assert wrong == []
