import os
import random
import threading

import msgspec
import requests

from refreshd.daemon.config.settings import CrawlSettings, SiteSettings
from refreshd.daemon.fetch import connection, queues
from refreshd.daemon.fetch.pool import FetchPool
from refreshd.daemon.fetch.records import Cause, Fetched, Lease, Request, Response, Returned
from refreshd.refresh.page.html.links import directives
from tests.daemon.fetch.conftest import settings
from tests.server import HANG, HANG_UP, Reply, in_turn, plain, redirect


def test_a_page_comes_back_with_its_costs_and_can_cross_the_farm(server, fetcher):
    server["/"] = Reply("مرحبا", headers={"ETag": '"a"', "X-Robots-Tag": ["noindex", "nofollow"]})
    fetched = fetcher.fetch(server.url())
    page = fetched.outcome
    assert (page.status, page.body.decode(), page.etag) == (200, "مرحبا", '"a"')
    assert (page.robots_header, page.permanent) == ("noindex\nnofollow", False)
    assert (fetched.requests, fetched.host.address) == (2, "127.0.0.1")
    assert fetched.received_bytes == len("not found") + len(page.body)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(fetched), type=Fetched) == fetched


def test_a_304_keeps_its_connection_and_brings_its_validator(server, fetcher):
    server["/"] = Reply(status=304, headers={"ETag": '"new"', "Content-Length": "900"})
    for _ in range(3):
        page = fetcher.get(server.url(), headers={"If-None-Match": '"old"'})
        assert (page.status, page.etag, page.body) == (304, '"new"', b"")
    assert [hit.headers.get("if-none-match") for hit in server.log] == [None, *['"old"'] * 3]
    assert server.connections == 1


def test_a_site_is_served_in_order(server, fetcher):
    server.default = lambda hit: redirect(hit.target + "/") if hit.target[-1] == "3" else "page"
    results = fetcher.fetch_all(server.url(f"/{n}") for n in range(30))
    assert [result.id for result in results] == list(range(30))
    assert server.most_at_once == 1


def test_the_request_target_goes_out_exactly_as_resolved(server, fetcher):
    targets = ["/%d9%85%7E%41", "/%E3?q=%E3%D5", "/100%?a=%zz|[x]^{y}`", "//a//b?", "/a%2Fb;c"]
    fetcher.fetch_all(map(server.url, targets))
    assert server.targets()[1:] == targets


def test_the_user_agent_names_the_product_and_its_operator(server, start):
    start(contact="https://example.org/bot").fetch(server.url())
    (agent,) = {hit.headers["user-agent"] for hit in server.log}
    assert agent.startswith("refreshd/") and agent.endswith(" (+https://example.org/bot)")


def test_the_languages_to_keep_are_the_ones_asked_for(server, fetcher):
    fetcher.fetch(server.url())
    crawl = CrawlSettings(languages=("ar", "fa"))
    fetcher.pool.configure(msgspec.structs.replace(settings(), crawl=crawl))
    fetcher.fetch(server.url())
    asked = [hit.headers.get("accept-language") for hit in server.hits("/")]
    assert asked == [None, "ar,fa,*;q=0.1"]


def test_hosts_that_wait_hold_no_thread(serve, start):
    waiting, quick = [serve() for _ in range(3)], serve()
    fetcher = start(threads=1, delay=600, sites=[SiteSettings(quick.site, delay=0)])
    fetcher.submit(*(server.url() for server in waiting))
    assert fetcher.fetch(quick.url()).site == quick.site
    assert all(server.targets() == ["/robots.txt"] for server in waiting)


def test_a_hanging_host_does_not_hold_up_another(serve, fetcher):
    hanging, quick = serve(), serve()
    hanging.default = HANG
    fetcher.submit(*(hanging.url(f"/{n}") for n in range(10)))
    assert fetcher.fetch(quick.url()).site == quick.site


def test_recall_returns_what_waits_and_follows_no_further_redirect(server, fetcher):
    release = threading.Event()
    server["/a"] = lambda _hit: release.wait(30) and redirect("/elsewhere")
    fetcher.submit(server.url("/a"), server.url("/b"))
    server.wait_for(lambda: server.hits("/a"))
    fetcher.pool.revoke(server.site)
    waiting = fetcher.next()
    release.set()
    started = fetcher.next()
    assert (waiting.id, waiting.outcome, waiting.requests) == (1, Returned(), 0)
    assert (started.id, started.outcome, started.requests) == (0, Returned(), 2)
    assert server.targets() == ["/robots.txt", "/a"]
    assert fetcher.get(server.url("/b")).status == 404


def test_nothing_is_fetched_without_permission_or_a_lease(server, fetcher):
    fetcher.pool.submit(server.site, Request(1, server.url()))
    assert fetcher.next().outcome == Returned()
    fetcher.allowed = False
    assert fetcher.get(server.url()) == Returned()
    assert server.connections == 0


def test_close_cuts_what_outlasts_the_grace_and_reports_everything(server, fetcher):
    server["/a"] = HANG
    fetcher.submit(server.url("/a"), server.url("/b"))
    server.wait_for(lambda: server.hits("/a"))
    fetcher.pool.close(0.05)
    fetcher.submit(server.url("/late"))
    results = [fetcher.next() for _ in range(3)]
    assert {(r.id, r.outcome, r.host.failures) for r in results} == {
        (n, Returned(), 0) for n in range(3)
    }


def test_close_lets_a_request_finish_within_the_grace(server, fetcher):
    server["/"] = Reply("page", delay=0.1)
    fetcher.submit(server.url())
    server.wait_for(lambda: server.hits("/"))
    fetcher.pool.close(30)
    assert fetcher.next().outcome.body == b"page"


def test_new_settings_apply_to_waiting_work(server, start):
    fetcher = start(delay=600)
    fetcher.submit(server.url())
    server.wait_for(lambda: server.log)
    fetcher.pool.configure(settings(threads=1, delay=0, contact="new@example.org"))
    assert fetcher.next().outcome.status == 404
    assert "new@example.org" in server.log[-1].headers["user-agent"]


def test_a_blocked_consumer_stops_the_fetching(server):
    release, entered = threading.Event(), threading.Event()
    pool = FetchPool(settings(), lambda _: (entered.set(), release.wait(30)), lambda: True)
    pool.lease(Lease(server.site), lambda _url: None)
    for n in range(5):
        pool.submit(server.site, Request(n, server.url(f"/{n}")))
    assert entered.wait(30)
    pool.revoke(server.site)
    release.set()
    pool.close(30)
    assert server.targets() == ["/robots.txt", "/0"]


def test_a_fault_in_our_own_code_costs_one_page(server, fetcher):
    server["/a"] = redirect("/b")
    fetcher.lease(server.url(), admits=lambda _url: 1 / 0)
    assert fetcher.get(server.url("/a")).cause is Cause.INTERNAL
    assert fetcher.get(server.url("/b")).status == 404


def test_a_connection_closed_while_idle_costs_nothing(server, fetcher):
    server["/"] = "page"
    fetcher.fetch(server.url())
    server.drop_connections()
    server.wait_for(lambda: not server.open_connections)
    fetched = fetcher.fetch(server.url())
    assert (fetched.outcome.body, fetched.requests, fetched.host.failures) == (b"page", 1, 0)


def test_a_connection_closed_as_it_is_reused_is_tried_again_after_the_delay(server, start):
    server["/a"] = in_turn(HANG_UP, "page")
    server["/b"] = in_turn(Reply(status=408), "page")
    for fetched in start(delay=0.05).fetch_all([server.url("/a"), server.url("/b")]):
        assert (fetched.outcome.body, fetched.host.failures) == (b"page", 0)
    assert len(server.log) == 5 and min(server.gaps()) >= 0.05


def test_a_server_that_always_hangs_up_is_tried_only_twice(server, fetcher):
    server["/"] = HANG_UP
    assert fetcher.get(server.url()).cause is Cause.CONNECTION
    assert len(server.hits("/")) == 2


def test_connections_and_sites_stay_bounded(server, start, monkeypatch):
    monkeypatch.setattr(connection, "MAX_IDLE", 5)
    monkeypatch.setattr(queues, "MAX_SITES", 10)
    descriptors = len(os.listdir("/dev/fd"))
    fetcher = start(resolve={".test": "127.0.0.1"})
    for n in range(60):
        assert fetcher.get(server.url(host=f"site{n}.test")).status == 404
    server.wait_for(lambda: server.open_connections == 5)
    assert len(os.listdir("/dev/fd")) <= descriptors + 2 * 5 + 1
    assert len(fetcher.pool._queues.by_site) == 10


def test_every_request_is_reported_once_whatever_happens(serve, start):
    chance = random.Random(1)
    servers = [serve() for _ in range(5)]
    for server, other in zip(servers, servers[1:] + servers[:1], strict=True):
        server["/robots.txt"] = redirect(other.url("/rules"))
        server["/rules"] = plain("User-agent: *\nDisallow: /no")
        server["/moved"], server["/ok"] = redirect("/ok"), "page"
        server["/closes"], server["/large"] = Reply("page", close=True), "x" * 2000
    fetcher = start(per_host=3, max_bytes=1000)
    for _ in range(400):
        server = chance.choice(servers)
        fetcher.submit(server.url(chance.choice(["/no", "/moved", "/ok", "/closes", "/large"])))
        if chance.random() < 0.05:
            fetcher.pool.revoke(server.site)
    results = [fetcher.next() for _ in range(400)]
    fetcher.pool.close(30)
    assert sorted(result.id for result in results) == list(range(400))
    assert fetcher.results.empty()
    assert any(isinstance(result.outcome, Response) for result in results)
    assert sum(result.requests for result in results) >= sum(len(s.log) for s in servers)


def test_every_request_goes_through_a_session_that_keeps_no_cookie(server, fetcher, monkeypatch):
    sessions, send = [], requests.Session.send

    def spy(session, request, **options):
        sessions.append(session)
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", spy)
    server["/"] = Reply(status=302, headers={"Location": "/a", "Set-Cookie": "a=1"})
    assert fetcher.fetch(server.url()).requests == len(sessions) == 3
    assert len(set(sessions)) == 1 and not sessions[0].cookies


def test_repeated_robots_headers_stay_apart(server, fetcher):
    tags = ["googlebot: nofollow", "noindex"]
    server["/"] = Reply("page", headers={"X-Robots-Tag": tags})
    page = fetcher.get(server.url())
    assert [value for name, value in page.headers if name == "x-robots-tag"] == tags
    assert directives(page.robots_header) == {"noindex"}
