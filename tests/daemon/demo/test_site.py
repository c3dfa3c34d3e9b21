import difflib
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

from refreshd.daemon.demo import site as site_module
from refreshd.daemon.demo.newsroom import ARTICLE_EVERY, CORRECTION_AFTER, PRICES_EVERY
from refreshd.daemon.demo.site import LivingSite, PageKind
from refreshd.daemon.errors import RefreshdError


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def site(clock):
    with LivingSite(clock=clock) as living:
        yield living


def get(site, path, **headers):
    connection = HTTPConnection(urlsplit(site.url).netloc, timeout=30)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    with connection.getresponse() as response:
        return response.status, response.headers, response.read()


def select(site, path, selector):
    return [node.text() for node in LexborHTMLParser(get(site, path)[2].decode()).css(selector)]


def test_every_kind_of_page_is_reached_by_links_that_work(site):
    seen, queue = set(), ["/", "/robots.txt"]
    while queue:
        if (path := queue.pop()) not in seen:
            seen.add(path)
            status, _, body = get(site, path)
            assert status == 200
            text = body.decode("latin-1").replace(site.url, 'href="/')
            queue += re.findall(r'href="(/[\w./-]*)', text)
    assert {site.kind_of(site.url + path[1:]) for path in seen} == {*PageKind} - {PageKind.MISSING}
    assert sorted(hit.path for hit in site.requests) == sorted(seen)


def test_front_page_scrolls_as_an_article_appears(site, clock):
    before = select(site, "/", "main h2")
    assert get(site, "/news/7")[0] == 404
    clock.now = ARTICLE_EVERY
    assert select(site, "/", "main h2") == select(site, "/news/7", "h1") + before[:-1]
    for listing in ("/feed.xml", "/sitemap.xml"):
        assert f"{site.url}news/7" in ElementTree.fromstring(get(site, listing)[2]).itertext()


def test_an_article_gets_one_digit_and_then_one_negation_corrected(site, clock):
    assert site.kind_of("/news/6") is PageKind.CORRECTED
    texts = []
    for clock.now in (0, *CORRECTION_AFTER, 100):
        texts.append(" ".join(select(site, "/news/6", "article p")))
    first, second, third, last = texts
    ((old, new),) = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
    assert (old + new).isdigit()
    edits = [word for word in difflib.ndiff(second.split(), third.split()) if word[0] != " "]
    assert edits == ["+ لا"]
    assert last == third


def test_prices_change_in_their_digits_alone(site, clock):
    before = get(site, "/prices")[2]
    for _ in range(20):
        clock.now += PRICES_EVERY
        after = get(site, "/prices")[2]
        assert after != before
        assert re.sub(rb"\d", b"", after) == re.sub(rb"\d", b"", before)
        before = after


@pytest.mark.parametrize("path", ["/guides/palms", "/news/5"])
def test_noise_changes_the_bytes_but_not_the_text(site, clock, path):
    body, text = get(site, path)[2], select(site, path, "article p")
    clock.now = 30
    assert get(site, path)[2] != body
    assert select(site, path, "article p") == text


def test_one_paragraph_of_the_churning_page_changes_on_every_request(site):
    first, second = (select(site, "/readers", "article p") for _ in range(2))
    assert len(set(first) - set(second)) == 1 < len(first) / 5


def test_static_page_answers_its_etag_with_304(site, clock):
    etag = get(site, "/about")[1]["ETag"]
    clock.now = 1000
    assert get(site, "/about", If_None_Match=etag)[::2] == (304, b"")


def test_archive_is_in_windows_1256(site):
    assert "من أرشيف الصحيفة".encode("windows-1256") in get(site, "/archive/")[2]


def test_pace_speeds_the_site_up(clock):
    with LivingSite(pace=10, clock=clock) as site:
        clock.now = ARTICLE_EVERY
        assert [get(site, f"/news/{number}")[0] for number in (16, 17)] == [200, 404]


def test_site_stays_bounded_for_weeks(clock, monkeypatch):
    monkeypatch.setattr(site_module, "LOG_LENGTH", 3)
    with LivingSite(clock=clock) as site:
        clock.now = 30 * 86400
        assert all(len(get(site, path)[2]) < 10_000 for path in ("/", "/feed.xml", "/sitemap.xml"))
        assert get(site, "/news/6")[0] == 410
        assert [hit.status for hit in site.requests] == [200, 200, 410]


def test_port_in_use_is_named(site):
    with pytest.raises(RefreshdError, match="in use"):
        LivingSite(port=urlsplit(site.url).port)
