import base64
import gzip
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refreshd.daemon.fetch import robots
from refreshd.daemon.fetch.records import Cause, Returned, RobotsFile
from refreshd.daemon.fetch.robots import RobotsRules, usable_part
from refreshd.daemon.fetch.routes import split_url
from refreshd.daemon.fetch.site import ROBOTS_LIFETIME
from refreshd.refresh.urls.parsing import resolve
from tests.server import HANG, Reply, in_turn, plain, redirect
from tests.shared import SHARED, needs_shared

NO_PRIVATE = "User-agent: *\nDisallow: /private\n"


@needs_shared
def test_every_case_of_googles_conformance_suite():
    cases = json.loads((SHARED / "corpus/robots/robots_cases.json").read_text())
    wrong = []
    for case in cases:
        rules = RobotsRules(usable_part(base64.b64decode(case["robots_b64"])), case["agent"])
        if rules.allows(split_url(resolve(case["url"]))[1]) != case["allowed"]:
            wrong.append(case)
    assert len(cases) > 100
    assert wrong == []


@needs_shared
def test_real_files_give_their_sitemaps_and_leave_the_front_page_open():
    for path in (SHARED / "corpus/robots").glob("*.robots.txt"):
        body = path.read_bytes()
        rules = RobotsRules(usable_part(body))
        named = [line for line in body.lower().splitlines() if line.startswith(b"sitemap:")]
        assert (len(rules.sitemaps), rules.allows("/")) == (len(named), True), path.name


@pytest.mark.parametrize(
    ("lines", "allowed", "refused"),
    [
        ("Disallow: /a\nAllow: /a/b", ["/a/b/c", "/A"], ["/a", "/ab", "/a/c"]),
        ("Disallow: /a\nAllow: /a", ["/a"], []),
        ("Disallow: /*.pdf$", ["/a.pdf?x", "/pdf"], ["/a.pdf", "/a.pdf/b.pdf"]),
        ("Disallow: /*?*print=", ["/print=1"], ["/a?b=1&print=1"]),
        ("Disallow: /\nAllow: /$", ["/", "/robots.txt"], ["/a", "/?a"]),
        ("Disallow:", ["/"], []),
        ("Disallow: /a # why", ["/b"], ["/a"]),
        ("Disallow: /%7Ea\nDisallow: /b%2Fc", ["/b/c"], ["/~a", "/%7ea", "/b%2fc"]),
        ("Disallow: /a%2A", ["/ab"], ["/a*"]),
        ("Disallow: /خاص", [quote("/خبر")], [quote("/خاص/1"), quote("/خاص").lower()]),
        ("Disallow: /%d9%85", [quote("/ن")], [quote("/مصر")]),
        ("Disallow: /%E3", ["/%E4"], ["/%e3%D5"]),
    ],
)
def test_the_longest_matching_rule_decides(lines, allowed, refused):
    rules = RobotsRules(f"User-agent: *\n{lines}".encode())
    assert [path for path in allowed + refused if rules.allows(path)] == allowed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1256"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_arabic_rules_hold_however_the_file_was_saved(encoding, newline):
    rules = RobotsRules(
        usable_part(f"User-agent: *{newline}Disallow: /خاص{newline}".encode(encoding))
    )
    assert not rules.allows(quote("/خاص"))
    assert rules.allows(quote("/عام"))


def test_our_own_groups_are_merged_and_replace_the_general_one():
    rules = RobotsRules(
        b"User-agent: *\nDisallow: /all\nCrawl-delay: 9\n\n"
        b"User-agent: other\nUser-agent: Refreshd/1.0\nDisallow: /one\n\n"
        b"User-agent: refresh\nDisallow: /prefix\n\n"
        b"user-agent: REFRESHD\ndisallow: /two\ncrawl-delay: 2.5\n"
    )
    assert [p for p in ("/all", "/one", "/prefix", "/two") if rules.allows(p)] == [
        "/all",
        "/prefix",
    ]
    assert rules.crawl_delay == 2.5


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("10", 10), (".5", 0.5), ("soon", 0), ("-1", 0), ("9" * 400, robots.MAX_CRAWL_DELAY)],
    ids=lambda value: str(value)[:8],
)
def test_crawl_delay_is_a_bounded_number(value, seconds):
    assert RobotsRules(f"User-agent: *\nCrawl-delay: {value}".encode()).crawl_delay == seconds


def test_a_pattern_of_many_wildcards_cannot_stall_matching():
    assert RobotsRules(b"User-agent: *\nDisallow: /" + b"*a" * 500 + b"b$").allows("/" + "a" * 4000)


_PIECES = [b"User-agent:", b"Disallow:", b"Allow:", b"Crawl-delay:", b"*", b"$", b"%", b"\n", b"/"]


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(st.lists(st.sampled_from(_PIECES) | st.binary(max_size=4)), st.text("/%*$aE3?"))
def test_any_bytes_make_rules(pieces, path):
    for start in (b"", b"\xff\xfe", b"User-agent: *\nDisallow: "):
        rules = RobotsRules(usable_part(start + b"".join(pieces)))
        assert rules.allows("/" + path) in (True, False)
        assert 0 <= rules.crawl_delay <= robots.MAX_CRAWL_DELAY


def test_robots_txt_is_fetched_once_and_a_disallowed_page_never(server, start):
    server["/robots.txt"] = plain(NO_PRIVATE + "Sitemap: /خريطة.xml\nSitemap: ftp://x/y")
    results = start(per_host=4).fetch_all(map(server.url, ["/private", "/a", "/b", "/c"]))
    refused = next(result for result in results if result.id == 0)
    assert refused.outcome.cause is Cause.ROBOTS_DISALLOWED and not refused.outcome.transient
    assert sorted(server.targets()) == ["/a", "/b", "/c", "/robots.txt"]
    assert [url for r in results for url in r.host.sitemaps] == [server.url(quote("/خريطة.xml"))]
    assert [file.origin for r in results for file in r.host.robots] == [server.url("")]


@pytest.mark.parametrize(
    "answer",
    [
        *(Reply(NO_PRIVATE, status) for status in (401, 403, 404, 410)),
        Reply(f"<!DOCTYPE html><html><pre>\n{NO_PRIVATE}</pre></html>"),
        Reply(b"\x89PNG\r\n\x1a\n\0\0", headers={"Content-Type": "image/png"}),
        Reply(status=204),
        redirect("/robots.txt"),
        redirect("ftp://files.example/robots.txt"),
    ],
    ids=["401", "403", "404", "410", "html", "image", "204", "loop", "ftp"],
)
def test_a_missing_robots_txt_or_a_web_page_in_its_place_allows_all(server, fetcher, answer):
    server["/robots.txt"], server["/private"] = answer, "page"
    assert fetcher.get(server.url("/private")).body == b"page"


def test_rules_labelled_as_html_still_hold(server, fetcher):
    server["/robots.txt"] = NO_PRIVATE
    assert fetcher.get(server.url("/private")).cause is Cause.ROBOTS_DISALLOWED


FAILING = {
    "500": Reply(status=500),
    "503": Reply(status=503),
    "429": Reply(status=429),
    "cut off": Reply(NO_PRIVATE, cut_at=5),
    "not http": Reply(raw=b"hello\r\n\r\n"),
}


@pytest.mark.parametrize("answer", FAILING.values(), ids=FAILING)
def test_a_failing_robots_txt_makes_the_whole_host_wait(server, fetcher, answer):
    server["/robots.txt"] = answer
    fetched = fetcher.fetch(server.url())
    assert fetched.outcome.cause is Cause.ROBOTS_UNAVAILABLE and fetched.outcome.transient
    assert fetched.host.failures >= 5 and fetched.host.robots == ()
    assert server.targets() == ["/robots.txt"]


def test_a_robots_txt_that_times_out_makes_the_host_wait(server, start):
    server["/robots.txt"] = HANG
    outcome = start(timeout=0.2).get(server.url())
    assert outcome.cause is Cause.ROBOTS_UNAVAILABLE and "timed out" in outcome.reason
    assert not server.hits("/")


def test_the_crawl_goes_on_when_robots_txt_comes_back(server, fetcher):
    server["/robots.txt"] = in_turn(Reply(status=500), plain(NO_PRIVATE))
    first, second = fetcher.fetch_all([server.url("/a"), server.url("/b")])
    assert (first.outcome.cause, second.outcome.status) == (Cause.ROBOTS_UNAVAILABLE, 404)
    assert server.gaps()[0] >= 0.75 and second.host.failures == 0


def lease_rules(fetcher, server, age):
    fetcher.lease(server.url(), robots=(RobotsFile(server.url(""), NO_PRIVATE.encode(), age),))


def test_rules_that_come_with_the_lease_are_not_fetched_again(server, fetcher):
    lease_rules(fetcher, server, ROBOTS_LIFETIME - 600)
    assert fetcher.get(server.url("/private")).cause is Cause.ROBOTS_DISALLOWED
    assert server.log == []


def test_rules_are_refreshed_after_a_day(server, fetcher):
    server["/robots.txt"] = plain("User-agent: *\nDisallow: /other")
    lease_rules(fetcher, server, ROBOTS_LIFETIME + 1)
    assert fetcher.get(server.url("/private")).status == 404
    lease_rules(fetcher, server, ROBOTS_LIFETIME + 2)
    assert fetcher.get(server.url("/other")).cause is Cause.ROBOTS_DISALLOWED
    assert server.targets() == ["/robots.txt", "/private"]


def test_the_last_good_rules_serve_while_robots_txt_fails(server, fetcher):
    server["/robots.txt"] = Reply(status=500)
    lease_rules(fetcher, server, 3 * ROBOTS_LIFETIME)
    assert fetcher.get(server.url("/private")).cause is Cause.ROBOTS_DISALLOWED
    assert fetcher.get(server.url("/public")).status == 404
    assert server.targets() == ["/robots.txt", "/public"]


def test_a_host_and_its_www_twin_have_their_own_rules(server, start):
    server["/robots.txt"] = lambda hit: plain(NO_PRIVATE * hit.headers["host"].startswith("www"))
    fetcher = start(resolve={".news.test": "127.0.0.1"})
    assert fetcher.get(server.url("/private", "news.test")).status == 404
    assert fetcher.get(server.url("/private", "www.news.test")).cause is Cause.ROBOTS_DISALLOWED


def test_five_redirects_to_another_host_give_the_first_hosts_rules(serve, fetcher):
    site, other = serve(), serve("127.0.0.2")
    site["/robots.txt"] = redirect(other.url("/1"), 301)
    for step in range(1, 5):
        other[f"/{step}"] = redirect(f"/{step + 1}")
    other["/5"] = plain(NO_PRIVATE)
    fetched = fetcher.fetch(site.url("/private"))
    assert (fetched.outcome.cause, fetched.requests) == (Cause.ROBOTS_DISALLOWED, 6)
    assert fetcher.get(other.url("/private")).status == 404


def test_a_robots_txt_on_a_paused_host_is_waited_for(serve, fetcher):
    site, other = serve(), serve("127.0.0.2")
    site["/robots.txt"] = redirect(other.url("/rules"))
    other["/"] = Reply(status=429, headers={"Retry-After": "600"})
    fetcher.fetch(other.url())
    fetched = fetcher.fetch(site.url())
    assert fetched.outcome == Returned() and other.site in fetched.host.paused_reason
    assert not other.hits("/rules")


@pytest.mark.parametrize("form", ["plain", "endless", "gzip"])
def test_500_kib_of_rules_hold_and_the_rest_is_dropped_at_a_line_end(server, fetcher, form):
    body = b"User-agent: *\n" + b"#".ljust(500 * 1024, b"-") + b"\nDisallow: /private\n"
    body = body.ljust(robots.MAX_BYTES - len("\nDisallow: /p"), b"#") + b"\nDisallow: /photos\n"
    server["/robots.txt"] = {
        "plain": plain(body),
        "endless": Reply(body for _ in iter(int, 1)),
        "gzip": Reply(gzip.compress(body * 20, 1), headers={"Content-Encoding": "gzip"}),
    }[form]
    fetched = fetcher.fetch(server.url("/private"))
    assert fetched.outcome.cause is Cause.ROBOTS_DISALLOWED
    assert len(fetched.host.robots[0].body) <= robots.MAX_BYTES
    assert fetcher.get(server.url("/public")).status == 404
