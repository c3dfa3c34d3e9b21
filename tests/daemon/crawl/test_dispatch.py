"""Who gets the next request, when a site's delay or the budget cannot serve all."""

import itertools
import time

from refreshd.daemon.control.commands import Recrawl, Remove
from refreshd.daemon.store import meta
from refreshd.daemon.store.database import transaction, writing
from tests.crawling import page, prose
from tests.server import Reply, Server

NEVER = {"refresh.min_interval": 3600, "refresh.max_interval": 7200}


def publish(server, count):
    links = [f"/{number}" for number in range(count)]
    server["/"] = page("الرئيسية", links=links)
    for link in links:
        server[link] = page(link)
    return links


def test_revisits_that_fill_a_slow_site_leave_room_for_new_pages(crawler, server):
    publish(server, 9)
    crawler.settings |= {"crawl.seeds": server.url(), "fetch.delay": 0.1}
    with crawler.daemon(**{"refresh.min_interval": 0.1, "refresh.max_interval": 0.3}) as daemon:
        daemon.until(lambda: len(crawler.texts()) == 10 or len(server.log) > 50)
    assert len(crawler.texts()) == 10


def test_a_front_page_does_not_wait_behind_a_backlog_after_a_restart(crawler, server):
    publish(server, 40)
    crawler.crawl(server.url())
    with writing(crawler.store) as db, transaction(db):
        now = time.time()
        late = "UPDATE pages SET fixed = 1, fetched_at = ?, due = ? WHERE status = 'stored'"
        db.execute(late, (now - 7000, now - 2000))
        db.execute(f"{late} AND depth = 0", (now - 3601, now - 1))
    known = len(server.log)
    with crawler.daemon(**NEVER, **{"fetch.delay": 0.01}) as daemon:
        daemon.until(lambda: "/" in server.targets()[known:])
    assert server.targets()[known:].index("/") < 20


def test_a_site_is_not_taken_for_a_slow_one_before_it_has_been_asked(crawler, server):
    publish(server, 30)
    crawler.crawl(server.url())

    def longest_wait():
        return crawler.sql("SELECT max(due) FROM pages")[0][0] - time.time()

    with crawler.daemon(**{"refresh.max_interval": 2}) as daemon:
        daemon.until(lambda: longest_wait() < 100)
        assert longest_wait() <= 2


def test_a_waiting_page_that_makes_the_front_page_goes_to_the_head(crawler, server):
    links = publish(server, 30)
    crawler.crawl(server.url(), depth=0)
    for shown in (links[:-1], links, links[:-1], links):
        server["/"] = page("الرئيسية", links=shown)
        crawler.recrawl(server.url())
    crawler.crawl(max_pages=2)
    assert list(crawler.texts()) == [server.url(), server.url(links[-1])]


def test_a_site_that_turns_us_away_gets_a_rest_at_any_concurrency(crawler, server):
    publish(server, 60)
    crawler.crawl(server.url())
    delays = itertools.cycle([0.01, 0.05, 0.12])
    server.routes, server.default = {}, lambda _: Reply(status=403, delay=next(delays))
    known = len(server.log)
    with crawler.daemon(**{"fetch.per_host": 4, "refresh.max_interval": 1}) as daemon:
        daemon.until(lambda: len(server.log) > known + 12)
    assert max(server.gaps()[known : known + 12]) > 0.7


def test_a_site_that_found_the_collection_full_gets_a_place_that_falls_free(crawler, server):
    publish(server, 1)
    crawler.crawl(server.url())
    with Server("127.0.0.2") as other:
        other["/"] = page("آخر", prose(1), prose(2))
        crawler.settings |= {"crawl.seeds": other.url(), "crawl.max_pages": 2}
        with crawler.daemon(**NEVER) as daemon:
            daemon.spin(0.2)
            daemon.ask(Remove((server.url("/0"),), (), False))
            daemon.until(lambda: crawler.has(other.url()))


def test_a_plain_recrawl_crawls_the_configured_seeds_within_the_budget(crawler, server):
    publish(server, 12)
    crawler.settings |= NEVER | {"crawl.seeds": server.url(), "refresh.fetches_per_day": 20}
    answer = crawler.ask(Recrawl())
    assert 5 < len(crawler.texts()) <= 10 and len(server.log) <= 20
    assert "budget" in answer.notes[0] and answer.error is None
    assert crawler.ask(Recrawl()).counts["new"] == 0
    with writing(crawler.store) as db:
        meta.put(db, "discovery spent", time.time() - 86400)
    crawler.ask(Recrawl())
    assert len(crawler.texts()) == 13
