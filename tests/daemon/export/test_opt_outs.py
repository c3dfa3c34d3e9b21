"""From what a site declares to what an export says of its pages."""

import json

import pytest

from refreshd.daemon.api import open_store
from refreshd.refresh.page.metadata.tdmrep import TdmRules
from tests.refresh.page.pages import SAYINGS, STORY, article
from tests.server import Reply, Server, plain

FILE = "/.well-known/tdmrep.json"
RESERVED = ["tdm-reservation"]
BY = "https://licences.example/by"


def rules(**reservations):
    listed = [{"location": f"/{path}", "tdm-reservation": n} for path, n in reservations.items()]
    return plain(json.dumps(listed))


def tagged(name, content):
    return article(head=f'<meta name="{name}" content="{content}">')


@pytest.fixture
def site(crawler):
    crawler.settings["crawl.sitemaps"] = "false"
    with Server() as server:
        yield server


def declared(crawler, field="opt_outs"):
    with open_store(crawler.store) as store:
        return {page.url.split("/", 3)[3]: getattr(page, field) for page in store.pages()}


def asked_for_the_file(site):
    return sum(hit.target == FILE for hit in site.log)


@pytest.mark.parametrize(
    ("location", "path", "reserved"),
    [
        ("/", "/a", True),
        ("/news/", "/News/a", False),
        ("/*.pdf$", "/a/b.pdf", True),
        ("/*.pdf$", "/a/b.pdf?x", False),
        ("/a?p=[1]", "/a?p=[1]2", True),
        ("/a?p", "/abp", False),
        ("/مصر/", "/%D9%85%D8%B5%D8%B1/1", True),
        ("/a-%24", "/a-$b", True),
        ("/a%2A", "/ab", False),
        ("/" + "*a" * 200 + "b", "/" + "a" * 2000, False),
    ],
)
def test_a_location_is_matched_as_in_robots_txt(location, path, reserved):
    body = json.dumps([{"location": location, "tdm-reservation": 1}]).encode("utf-8-sig")
    assert TdmRules(body).reserves(f"https://news.example{path}") is reserved


@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[" * 100_000, b'[1, {"location": 2}]', b'[{"location": "/"}]']
)
def test_a_file_without_a_rule_reserves_nothing(body):
    assert not TdmRules(body).reserves("https://news.example/a")


def test_the_sites_file_is_read_once_on_request_and_pages_override_it(crawler, site):
    site[FILE] = rules(open=0, **{"": 1})
    site["/open"] = site["/closed"] = article()
    site["/waived"] = tagged("tdm-reservation", "0")
    site["/open-but"] = tagged("tdm-reservation", "1")
    crawler.crawl(*map(site.url, ("/open", "/closed", "/waived", "/open-but")), depth=0)
    assert (declared(crawler)["closed"], asked_for_the_file(site)) == ([], 0)

    crawler.settings["fetch.tdmrep"] = "true"
    before = len(site.log)
    crawler.recrawl(site.url("/open"))
    assert [hit.target for hit in site.log[before:]] == [FILE, "/open"]
    assert declared(crawler) == {"open": [], "closed": RESERVED, "waived": [], "open-but": RESERVED}
    crawler.recrawl()
    assert asked_for_the_file(site) == 1


@pytest.mark.parametrize(
    ("routes", "asked"),
    [({FILE: Reply(status=500)}, 1), ({"/robots.txt": plain("User-agent: *\nDisallow: /.w")}, 0)],
)
def test_a_file_that_cannot_be_had_holds_up_no_page(crawler, site, routes, asked):
    crawler.settings["fetch.tdmrep"] = "true"
    site["/a"] = site["/b"] = article()
    for path, reply in routes.items():
        site[path] = reply
    crawler.crawl(site.url("/a"), site.url("/b"), depth=0)
    assert (declared(crawler), asked_for_the_file(site)) == ({"a": [], "b": []}, asked)


def test_terms_that_come_and_go_on_an_unchanged_page_are_followed_without_an_event(crawler, site):
    text = "\n\n".join((*STORY, *SAYINGS))
    as_text = {"Content-Type": "text/plain; charset=utf-8"}
    without = dict.fromkeys(("/tdm", "/noai", "/header", "/robots", "/licence"), article())
    without["/text"] = Reply(text, headers=as_text)
    declaring = {
        "/tdm": tagged("tdm-reservation", "1"),
        "/noai": tagged("robots", "noai"),
        "/header": Reply(article(), headers={"TDM-Reservation": "1"}),
        "/robots": Reply(article(), headers={"X-Robots-Tag": "noai, noimageai"}),
        "/licence": article(head=f'<link rel="license" href="{BY}">'),
        "/text": Reply(text, headers=as_text | {"TDM-Reservation": "1"}),
    }
    site.routes |= without
    crawler.crawl(*map(site.url, without), depth=0)
    events = crawler.events()
    site.routes |= declaring
    crawler.recrawl()
    assert declared(crawler) == {
        **dict.fromkeys(("tdm", "header", "text"), RESERVED),
        "noai": ["noai"],
        "robots": ["noai", "noimageai"],
        "licence": [],
    }
    assert declared(crawler, "licence")["licence"] == BY
    site.routes |= without
    crawler.recrawl()
    assert not any(declared(crawler).values())
    assert crawler.events() == events
