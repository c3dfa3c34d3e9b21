import itertools

import pytest

from refreshd.daemon.fetch.cookies import MAX_COOKIES, MAX_JAR_BYTES
from refreshd.daemon.fetch.records import Cause, Redirected
from refreshd.daemon.fetch.visit import MAX_REDIRECTS
from tests.server import Reply, plain, redirect

LONG_AGO = "Thu, 01-Jan-1970 00:00:01 GMT"


@pytest.mark.parametrize(
    ("location", "target"),
    [
        ("/مصر".encode(), "/%D9%85%D8%B5%D8%B1"),
        (b"/\xe3\xd5\xd1", "/%E3%D5%D1"),
        (b"/?q=\xe3\xd5\xd1", "/?q=%E3%D5%D1"),
        # These end in the bytes 85 and A0, which are white space in Latin-1.
        ("/يوم".encode(), "/%D9%8A%D9%88%D9%85"),
        ("/١٠".encode(), "/%D9%A1%D9%A0"),
        (b"../b c#top", "/b%20c"),
        (b"/%d9%85%", "/%d9%85%"),
    ],
)
def test_location_is_requested_as_the_bytes_that_came(server, fetcher, location, target):
    server["/a/old"] = redirect(location)
    assert fetcher.get(server.url("/a/old")).url == server.url(target)
    assert server.targets()[-1] == target


@pytest.mark.parametrize(
    ("statuses", "permanent"),
    [((301,), True), ((308, 301), True), ((302,), False), ((301, 307), False), ((303, 301), False)],
)
def test_a_move_is_permanent_only_if_every_redirect_is(server, fetcher, statuses, permanent):
    for step, status in enumerate(statuses):
        server[f"/{step}"] = redirect(f"/{step + 1}", status)
    fetched = fetcher.fetch(server.url("/0"))
    assert (fetched.outcome.permanent, fetched.requests) == (permanent, len(statuses) + 2)


def test_validators_do_not_follow_a_redirect(server, fetcher):
    server["/old"], server["/new"] = redirect("/new"), Reply("other", headers={"ETag": '"a"'})
    assert fetcher.get(server.url("/old"), headers={"If-None-Match": '"a"'}).body == b"other"


def test_a_loop_is_left_as_soon_as_it_closes(server, fetcher):
    server["/a"], server["/b"] = redirect("/b"), redirect("/a")
    assert fetcher.get(server.url("/a")).cause is Cause.REDIRECT_LOOP
    assert server.targets() == ["/robots.txt", "/a", "/b"]


def test_an_endless_chain_is_cut(server, fetcher):
    server["/a"] = lambda hit: redirect(hit.target + "1")
    assert fetcher.get(server.url("/a?")).cause is Cause.REDIRECT_LOOP
    assert len(server.log) == 2 + MAX_REDIRECTS


def test_a_redirect_to_another_site_is_reported_and_not_followed(serve, fetcher):
    site, other = serve(), serve("127.0.0.2")
    site["/"] = redirect(other.url("/x").replace("//", "//user:password@"), 301)
    assert fetcher.get(site.url()) == Redirected(other.url("/x"), permanent=True)
    assert other.connections == 0


def test_scope_and_robots_are_checked_at_every_redirect(server, fetcher):
    server["/robots.txt"] = plain("User-agent: *\nDisallow: /private")
    server["/a"], server["/b"] = redirect("/b"), redirect("/private")
    server["/c"], server["/d"] = redirect("/d"), redirect("/shop")
    fetcher.lease(server.url(), admits=lambda url: "it is excluded" if "shop" in url else None)
    assert fetcher.get(server.url("/a")).cause is Cause.ROBOTS_DISALLOWED
    outside = fetcher.get(server.url("/c"))
    assert outside.cause is Cause.OUT_OF_SCOPE and outside.reason.endswith("it is excluded")
    assert server.targets() == ["/robots.txt", "/a", "/b", "/c", "/d"]


@pytest.mark.parametrize(
    "location",
    ["file:///nowhere", "ftp://files.example/", "javascript:1", "http://[", "/" + "a" * 5000],
    ids=["file", "ftp", "script", "invalid", "long"],
)
def test_a_redirect_to_what_cannot_be_fetched_is_refused(server, fetcher, location):
    server["/"] = redirect(location)
    outcome = fetcher.get(server.url())
    assert (outcome.cause, outcome.transient) == (Cause.BAD_URL, False)


def test_a_redirect_without_a_location_is_only_its_status(server, fetcher):
    server["/"] = Reply(status=302)
    assert fetcher.get(server.url()).status == 302


def test_of_two_locations_the_first_is_taken(server, fetcher):
    server["/"] = Reply(status=302, headers={"Location": ["/a", "/b"]})
    assert fetcher.get(server.url()).url == server.url("/a")


def test_a_redirect_with_an_endless_body_is_followed(server, fetcher):
    server["/"] = Reply(itertools.repeat(b"x" * 65536), 302, {"Location": "/a"})
    assert fetcher.get(server.url()).url == server.url("/a")


def cookie_gate(hit):
    if hit.headers.get("cookie") == "seen=1":
        return "page"
    return Reply(status=302, headers={"Location": hit.target, "Set-Cookie": "seen=1; Path=/"})


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "news.test"])
def test_a_redirect_to_the_same_url_is_followed_with_its_cookie(server, start, host):
    server["/"] = cookie_gate
    assert start(resolve={".test": "127.0.0.1"}).get(server.url(host=host)).body == b"page"


def test_a_link_keeps_sessions_and_needed_cookies_but_makes_no_choice_for_the_site(server, fetcher):
    session = "id=3f9a1c77b2e04d58a6"
    server["/"] = Reply(headers={"Set-Cookie": "lang=ar"})
    server["/gate"] = lambda hit: "page" if "seen" in hit.headers["cookie"] else cookie_gate(hit)
    server["/en"] = Reply(
        status=302, headers={"Location": "/a", "Set-Cookie": ["lang=en", session]}
    )
    server["/forget"] = Reply(headers={"Set-Cookie": "lang=; Max-Age=0"})
    fetcher.fetch(server.url())
    for path in ("/gate", "/en", "/forget", "/b"):
        fetcher.fetch(server.url(path), seed=False)
    assert "lang=en" in server.hits("/a")[0].headers["cookie"]
    assert set(server.log[-1].headers["cookie"].split("; ")) == {"lang=ar", "seen=1", session}


def test_a_lease_can_empty_the_jar(server, fetcher):
    server["/"] = cookie_gate
    fetcher.fetch(server.url())
    for epoch in (0, 1):
        fetcher.lease(server.url(), cookie_epoch=epoch)
        fetcher.fetch(server.url("/a"))
    assert [hit.headers.get("cookie") for hit in server.hits("/a")] == ["seen=1", None]


def test_cookies_move_with_the_lease(server, start):
    server["/"] = cookie_gate
    first, second = start(), start()
    cookies = first.fetch(server.url()).host.cookies
    assert first.fetch(server.url()).host.cookies is None
    second.lease(server.url(), cookies=cookies)
    assert second.get(server.url()).body == b"page"
    assert len(server.hits("/")) == 4


def test_a_new_cookie_at_every_redirect_is_still_a_loop(server, fetcher):
    server["/"] = lambda hit: Reply(
        status=302, headers={"Location": "/", "Set-Cookie": f"n={len(server.log)}"}
    )
    assert fetcher.get(server.url()).cause is Cause.REDIRECT_LOOP


def test_cookies_keep_to_their_path_scheme_and_lifetime(server, fetcher):
    cookies = ["a=مصر", "b=1; Path=/shop", "c=1; Secure", "d=1", "f=1", "e=1; Domain=other.test"]
    server["/set"] = Reply(headers={"Set-Cookie": cookies})
    server["/drop"] = Reply(headers={"Set-Cookie": ["d=; Max-Age=0", f"f=; expires={LONG_AGO}"]})
    fetcher.fetch_all(map(server.url, ["/set", "/drop", "/"]))
    assert server.log[-1].headers["cookie"].encode("latin-1").decode() == "a=مصر"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "cookie",
    [
        "",
        "=",
        "bare",
        "a=1; Max-Age=" + "9" * 400,
        "a=1; Expires=Thu, 01 Jan 99999999999999999999 00:00:00 GMT",
        "a=1; Expires=Thu, 01 Foo 2030 00:00:00 GMT",
        "a=1; Version=x; Port=y; Domain=; Path",
        b"\xff\x00=\x85; Path=/\xe3",
    ],
    ids=range(8),
)
def test_an_odd_cookie_costs_neither_the_page_nor_the_good_cookie(server, fetcher, cookie):
    server["/"] = Reply("page", headers={"Set-Cookie": [cookie, "good=1"]})
    assert [fetcher.get(server.url()).body for _ in range(2)] == [b"page"] * 2
    assert "good=1" in server.log[-1].headers["cookie"]


@pytest.mark.parametrize("size", [1, 1000])
def test_a_flood_of_cookies_is_bounded_and_the_newest_stay(server, fetcher, size):
    server.default = lambda hit: Reply(
        headers={"Set-Cookie": [f"{hit.target[1:]}{n}={'v' * size}" for n in range(40)]}
    )
    fetcher.fetch_all(map(server.url, ["/a", "/b", "/c", "/d"]))
    sent = server.log[-1].headers["cookie"]
    assert sent.count("=") <= MAX_COOKIES and len(sent) <= MAX_JAR_BYTES and "c0=" in sent


@pytest.mark.parametrize(
    ("attributes", "sent_to"),
    [
        ('Path="/"', ["/a/next"]),
        ('Version="1"; Path="/"; Port="1"', ["/a/next"]),
        ("Path=other", ["/a/next"]),
        ("Domain=", ["/a/next"]),
        ("Domain=; Path=/", ["/a/next", "/%D9%85"]),
        ("Domain; Path=/x; Path=/", ["/a/next", "/%D9%85"]),
        ("Path=/م", ["/%D9%85"]),
        ("Domain=other.test; Domain=", []),
    ],
)
def test_cookie_attributes_are_read_as_rfc_6265_says(server, start, attributes, sent_to):
    server["/a/set"] = Reply(headers={"Set-Cookie": f"id=1; {attributes}"})
    urls = (server.url(path, "news.test") for path in ["/a/set", "/a/next", "/%D9%85"])
    start(resolve={".test": "127.0.0.1"}).fetch_all(urls)
    assert [hit.target for hit in server.log if hit.headers.get("cookie") == "id=1"] == sent_to
