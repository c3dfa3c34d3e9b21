import random
import threading
import time
from email.utils import formatdate

import pytest

from refreshd.daemon.config.settings import SiteSettings
from refreshd.daemon.fetch.pace import (
    FAILURES_TO_PAUSE,
    MAX_BACKOFF,
    MAX_RETRY_AFTER,
    Pace,
    retry_after,
)
from refreshd.daemon.fetch.records import Cause, Returned
from tests.server import HANG_UP, Reply, in_turn, plain, redirect


def pages(server, count, folder=""):
    return [server.url(f"{folder}/{n}") for n in range(count)]


def test_the_server_sees_the_delay_between_requests_of_every_kind(server, start):
    server["/robots.txt"] = redirect("/rules")
    server["/0"], server["/1"], server["/2"] = redirect("/x"), Reply(status=500), HANG_UP
    server["/3"] = Reply("page", close=True)
    start(delay=0.04).fetch_all(pages(server, 5))
    assert len(server.log) >= 9 and min(server.gaps()) >= 0.04


def test_a_host_and_its_www_twin_share_one_delay(server, start):
    hosts = ["news.test", "www.news.test"] * 2
    start(delay=0.04, resolve={".test": "127.0.0.1"}).fetch_all(server.url("/", h) for h in hosts)
    assert len(server.log) == 6 and min(server.gaps()) >= 0.04


def test_several_requests_in_flight_still_start_a_delay_apart(server, start):
    together = threading.Barrier(2, timeout=30)
    server["/0"] = server["/1"] = lambda _hit: str(together.wait())
    start(delay=0.3, per_host=2).fetch_all(pages(server, 2))
    # Timed from robots.txt, since a busy test server may be late to note an unanswered request.
    assert server.most_at_once == 2 and server.gaps()[0] >= 0.3 and sum(server.gaps()) >= 0.6


def test_no_more_than_per_host_requests_are_in_flight(server, start):
    together = threading.Barrier(3, timeout=30)
    server["/robots.txt"], server.default = plain(""), lambda _hit: str(together.wait())
    start(per_host=3, threads=8).fetch_all(pages(server, 12))
    assert server.most_at_once == 3


@pytest.mark.parametrize(("ours", "theirs"), [(0, 0.08), (0.08, 0.01)])
def test_the_longer_of_crawl_delay_and_the_sites_delay_holds(server, start, ours, theirs):
    server["/robots.txt"] = plain(f"User-agent: *\nCrawl-delay: {theirs}")
    results = start(sites=[SiteSettings(server.site, delay=ours)]).fetch_all(pages(server, 2))
    assert min(server.gaps()) >= 0.08 and results[0].host.delay == 0.08


def test_the_delay_holds_when_a_site_moves_to_another_worker(server, start):
    first, second = start(delay=0.15), start(delay=0.15)
    report = first.fetch(server.url()).host
    second.lease(server.url(), wait=report.wait, robots=report.robots)
    second.fetch(server.url())
    assert server.targets() == ["/robots.txt", "/", "/"] and min(server.gaps()) >= 0.15


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_long_retry_after_pauses_the_host_and_hands_its_work_back(server, fetcher, status, form):
    value = "600" if form == "seconds" else formatdate(time.time() + 600, usegmt=True)
    server["/0"] = Reply(status=status, headers={"Retry-After": value})
    first, *others = fetcher.fetch_all(pages(server, 3))
    assert first.outcome.status == status and 500 < first.host.wait <= 600
    assert "Retry-After" in first.host.paused_reason and first.host.asked
    assert [other.outcome for other in others] == [Returned()] * 2
    assert server.targets() == ["/robots.txt", "/0"]


def test_a_short_retry_after_is_waited_out(server, fetcher):
    server["/0"] = Reply(status=503, headers={"Retry-After": "0.3"})
    assert fetcher.fetch_all(pages(server, 2))[1].outcome.status == 404
    assert server.gaps()[-1] >= 0.3


def test_retry_after_on_robots_txt_holds_too(server, fetcher):
    server["/robots.txt"] = Reply(status=503, headers={"Retry-After": "600"})
    assert fetcher.fetch(server.url()).host.wait > 500


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("120, 120", 120),
        ("9" * 400, MAX_RETRY_AFTER),
        ("Sun, 06 Nov 1994 08:51:37 GMT", 120),
        ("Sunday, 06-Nov-94 08:51:37 GMT", 120),
        ("Sun Nov  6 08:51:37 1994", 120),
        ("Sun, 06 Nov 1990 08:51:37 GMT", 0),
        ("Sun, 06 Nov 99999999999999 08:51:37 GMT", None),
        *((junk, None) for junk in ("", "-5", "soon", "²", "nan", ".")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_retry_after_is_read_by_the_servers_own_clock(value, seconds):
    headers = {"retry-after": value, "date": "Sun, 06 Nov 1994 08:49:37 GMT"}
    assert retry_after(headers, unix_time=2e9) == seconds


def test_a_bare_429_pauses_the_host_and_slows_its_pace(server, fetcher):
    server["/0"] = Reply(status=429)
    first, second = fetcher.fetch_all(pages(server, 2))
    assert first.host.pace > second.host.pace > 0
    assert server.gaps()[-1] >= 0.75


def answer(pace, latencies):
    for latency in latencies:
        pace.answered(0.0, "/", latency)
    return pace.gap


def test_the_pace_slows_when_the_host_does_and_recovers_with_it():
    pace = Pace(random.Random(1))
    assert answer(pace, [0.05] * 20) == 0
    assert answer(pace, [3.0] * 5) == 3.0
    assert 0 < answer(pace, [0.05] * 2) < 3.0
    assert answer(pace, [0.05] * 20) == 0


def test_a_few_slow_answers_or_a_host_that_was_always_slow_change_nothing():
    assert answer(Pace(random.Random(1)), [0.05] * 20 + [3.0] * 2) == 0
    assert answer(Pace(random.Random(1)), [3.0] * 20) == 0


def test_a_server_that_slows_down_is_asked_less_often(server, fetcher):
    server.default = "page"
    for _ in range(10):
        usual = max(fetched.elapsed for fetched in fetcher.fetch_all(pages(server, 45))[5:])
        if usual < 0.03:
            break
    slow = 2 * usual + 0.3
    server.default = in_turn(*[Reply("page", delay=slow)] * 4, "page")
    assert fetcher.fetch_all(pages(server, 5))[3].host.pace >= slow
    assert server.gaps()[-1] >= 2 * slow


def pauses(seed, count):
    pace, now, lengths = Pace(random.Random(seed)), 1.0, []
    for _ in range(count):
        pace.host_failed(now, "down")
        lengths.append(max(0.0, pace.ready_at - now))
        now += lengths[-1]
    return lengths


def test_pauses_double_with_jitter_up_to_a_limit():
    lengths = pauses(1, 2000)
    assert lengths[: FAILURES_TO_PAUSE - 1] == [0] * (FAILURES_TO_PAUSE - 1)
    for doublings, length in enumerate(lengths[FAILURES_TO_PAUSE - 1 :]):
        assert 0.75 <= length / min(2**doublings, MAX_BACKOFF) <= 1.25
    assert len({pauses(seed, 8)[-1] for seed in range(10)}) == 10


def test_a_host_that_is_down_is_paused_as_a_whole_then_probed(server, fetcher):
    server.default = "page"
    fetcher.fetch(server.url())
    server.stop()
    failed = fetcher.fetch_all(pages(server, FAILURES_TO_PAUSE))
    assert {fetched.outcome.cause for fetched in failed} == {Cause.CONNECTION}
    assert failed[-1].host.failures == FAILURES_TO_PAUSE
    server.start()
    probe = fetcher.fetch(server.url())
    assert (probe.outcome.status, probe.host.failures, probe.host.paused_reason) == (200, 0, None)
    assert server.gaps()[-1] >= 0.75


def test_a_host_that_keeps_failing_gets_one_probe_at_a_time(server, start):
    server["/robots.txt"], server.default = plain(""), Reply(status=500, delay=0.05)
    fetcher = start(per_host=4)
    rules = fetcher.fetch(server.url()).host.robots
    fetcher.lease(server.url(), failures=12, robots=rules)
    first, *others = fetcher.fetch_all(pages(server, 4))
    assert first.host.paused_reason == "HTTP 500" and first.host.wait > 100
    assert not first.host.asked
    assert [other.outcome for other in others] == [Returned()] * 3


def test_one_broken_page_never_pauses_its_host(server, fetcher):
    server["/broken"] = Reply(status=500)
    results = fetcher.fetch_all([server.url("/broken")] * 3 * FAILURES_TO_PAUSE)
    assert results[-1].host.failures == 1


def test_a_broken_section_does_not_lengthen_the_pause_of_a_working_host(server, fetcher):
    server["/"], server.default = "page", Reply(status=500)
    server["/robots.txt"] = plain("")
    results = fetcher.fetch_all([server.url(), *pages(server, FAILURES_TO_PAUSE + 2)])
    assert server.targets()[-4:] == ["/4", "/", "/5", "/6"]
    assert [(r.outcome.status, r.host.failures) for r in results[-2:]] == [(500, 1), (500, 2)]
    assert sum(result.requests for result in results) == len(server.log)
