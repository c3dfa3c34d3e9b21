"""No page is lost for good, or fetched against the rules, by an unlucky order of events."""

import threading
import time

import pytest

from refreshd.daemon.control.commands import Add, Pause, Recrawl, Reindex, Remove
from refreshd.daemon.store.database import writing
from refreshd.daemon.store.packing import pack
from tests.crawling import page, prose
from tests.server import Reply, Server, in_turn, plain, redirect

NEVER = {"refresh.min_interval": 3600, "refresh.max_interval": 7200}
ARTICLE = page("مقال")


def front(*links):
    return page("الرئيسية", links=links)


class Held:
    """A route whose first answer waits until it is let go."""

    def __init__(self, first, later):
        self.answers, self.later = [first], later
        self.asked, self.go = threading.Event(), threading.Event()

    def __call__(self, _hit):
        if not self.answers:
            return self.later
        self.asked.set()
        self.go.wait(60)
        return self.answers.pop()


@pytest.mark.parametrize("status", [404, 403])
def test_pages_that_were_first_tried_in_an_outage_are_tried_after_it(crawler, server, status):
    server["/"] = front("/a", "/b")
    crawler.crawl(server.url(), depth=0)
    server.routes, server.default = {}, Reply(status=status)
    crawler.recrawl(), crawler.crawl()
    server["/"], server["/a"], server["/b"] = front("/a", "/b"), page("أ"), page("ب")
    crawler.recrawl(), crawler.crawl()
    assert len(crawler.texts()) == 3


def test_a_dead_link_on_a_healthy_site_is_asked_once(crawler, server):
    server["/"], server["/a"] = front("/dead", "/a"), ARTICLE
    crawler.crawl(server.url()), crawler.recrawl(), crawler.crawl()
    assert len(server.hits("/dead")) == 1


@pytest.mark.parametrize("fault", [Reply(status=404), Reply(""), redirect("/notice")])
def test_a_link_that_stands_is_fetched_once_its_page_is_mended(crawler, server, fault):
    server["/"], server["/notice"] = front("/a", "/notice"), page("تنويه")
    server["/a"] = in_turn(fault, fault, fault, ARTICLE)
    with crawler.daemon(**{"crawl.seeds": server.url(), "refresh.max_interval": 0.2}) as daemon:
        daemon.until(lambda: server.url("/a") in crawler.texts())
    assert len(crawler.texts()) == 3


def test_a_site_that_is_added_while_it_is_being_removed_comes_back_whole(crawler, server):
    server["/"], server["/a"] = front("/a"), ARTICLE
    crawler.crawl(server.url())
    with crawler.daemon(**NEVER) as daemon:
        removal = daemon.coordinator.submit(Remove((), (server.site,), False))
        daemon.ask(Add((server.url(),)))
        daemon.until(lambda: removal.done and len(crawler.texts()) == 2)
    assert [kind for kind, _ in crawler.events()[2:]] == ["removed"] * 2 + ["added"] * 2


def test_a_dead_link_is_tried_whenever_it_is_linked_anew(crawler, server):
    server["/"] = front("/a")
    with crawler.daemon(**NEVER, **{"crawl.seeds": server.url()}) as daemon:
        for asked in (1, 2, 3):
            daemon.until(lambda asked=asked: len(server.hits("/a")) == asked)
            daemon.until(lambda asked=asked: crawler.page(server.url("/a")).failures == asked)
            for links in ((), ("/a",)):
                server["/"] = front("/b", *links)
                daemon.ask(Recrawl((server.url(),)))
        daemon.until(lambda: len(server.hits("/a")) == 4)


def test_a_sitemap_that_appears_later_in_the_usual_place_is_read(crawler, server, monkeypatch):
    server["/"], server["/a"] = front(), ARTICLE
    crawler.crawl(server.url())
    server["/robots.txt"] = plain(f"Sitemap: {server.url('/sitemap.xml')}")
    entry = f"<urlset><url><loc>{server.url('/a')}</loc></url></urlset>"
    server["/sitemap.xml"] = Reply(entry, headers={"Content-Type": "application/xml"})
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 2 * 86400)
    with crawler.daemon() as daemon:
        daemon.until(lambda: crawler.has(server.url("/a")))


def test_pages_are_visited_though_the_clock_was_far_ahead_in_the_last_run(
    crawler, server, monkeypatch
):
    server["/"] = front()
    with monkeypatch.context() as patch:
        real = time.time
        patch.setattr(time, "time", lambda: real() + 1e8)
        crawler.settings |= {"refresh.min_interval": 3600, "refresh.max_interval": 3600}
        crawler.crawl(server.url())
    with crawler.daemon() as daemon:
        daemon.until(lambda: len(server.hits("/")) > 1)


def test_a_move_that_is_rolled_back_loses_no_page(crawler, server):
    server["/"], server["/old"] = front("/old"), ARTICLE
    crawler.crawl(server.url())
    server["/"], server["/old"], server["/new"] = front("/new"), redirect("/new", 301), ARTICLE
    crawler.recrawl()
    server["/"], server["/old"], server["/new"] = front("/old"), ARTICLE, Reply(status=404)
    crawler.recrawl(), crawler.recrawl(), crawler.crawl()
    assert list(crawler.texts()) == [server.url(), server.url("/old")]


def test_the_first_page_that_is_sent_to_an_unknown_notice_is_asked_again(crawler, server):
    server["/"], server["/notice"], server["/a"] = front("/a"), page("تنويه"), redirect("/notice")
    assert crawler.crawl(server.url()) == {"new": 2}
    server["/a"] = ARTICLE
    crawler.recrawl()
    assert prose("مقال 0") in crawler.texts()[server.url("/a")]


@pytest.mark.parametrize("meanwhile", [redirect("/offer"), redirect("/sale"), Reply(status=404)])
def test_a_seed_that_redirects_for_a_while_becomes_its_own_page_after(crawler, server, meanwhile):
    server["/"], server["/offer"], server["/sale"] = redirect("/offer"), page("عرض"), page("خصم")
    server["/a"] = ARTICLE
    assert crawler.crawl(server.url()) == {"new": 1}
    assert crawler.page(server.url()).url == server.url("/offer")
    assert crawler.crawl(server.url()) == {}
    server["/"] = in_turn(meanwhile, front("/a"))
    with crawler.daemon(**{"refresh.max_interval": 0.2}) as daemon:
        daemon.until(lambda: crawler.has(server.url("/a")))
    assert crawler.page(server.url()).url == server.url()
    assert prose("عرض 0") in crawler.texts()[server.url("/offer")]


def test_a_seed_that_redirects_to_another_site_for_a_while_is_asked_again(crawler, server):
    crawler.settings["fetch.allow_networks"] = '["127.0.0.0/8"]'
    with Server("127.0.0.2") as other:
        server["/"], other["/"] = redirect(other.url()), page("آخر")
        assert crawler.crawl(server.url()) == {"new": 1}
        server["/"] = in_turn(redirect(other.url()), front())
        with crawler.daemon(**{"refresh.max_interval": 0.2}) as daemon:
            daemon.until(lambda: len(crawler.texts()) == 2)
    assert set(crawler.texts()) == {server.url(), other.url()}


def test_a_seed_that_redirects_is_left_alone_once_it_is_removed(crawler, server):
    server["/"], server["/ar"] = redirect("/ar"), front()
    crawler.crawl(server.url())
    assert crawler.ask(Remove((server.url(),), (), False)).counts["pages"] == 1
    server["/"] = front()
    crawler.recrawl()
    assert len(server.hits("/")) == 1 and crawler.texts() == {}


@pytest.mark.parametrize("answer", [redirect("/", 301), redirect("/"), redirect("/login")])
def test_an_article_that_is_a_seed_is_not_replaced_by_where_it_redirects(crawler, server, answer):
    server["/a"], server["/"], server["/login"] = ARTICLE, front(), page("دخول")
    crawler.crawl(server.url("/a"))
    server["/a"] = answer
    crawler.recrawl()
    assert prose("مقال 0") in crawler.texts()[server.url("/a")]


def test_a_redirect_brings_in_a_page_that_was_too_deep(crawler, server):
    crawler.settings["crawl.max_depth"] = 0
    server["/"], server["/a"], server["/s"] = front("/a"), ARTICLE, redirect("/a", 301)
    crawler.crawl(server.url())
    assert crawler.crawl(server.url("/s")) == {"new": 1}


def test_a_redirect_to_a_paused_site_is_recorded_and_backs_off(crawler, server):
    with Server("127.0.0.2") as other:
        server["/"], server["/a"], other["/"] = front("/a"), ARTICLE, page("آخر")
        crawler.crawl(server.url(), other.url())
        crawler.ask(Pause((other.site,), True))
        server["/a"] = redirect(other.url("/a"), 301)
        assert crawler.recrawl(server.url("/a")) == {"failed": 1}
    found = crawler.page(server.url("/a"))
    assert found.status == "failing" and "paused" in found.reason


def test_a_site_that_is_added_again_keeps_to_its_exclusions(crawler, server):
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nexclude = ["/private"]')
    server["/"], server["/private"] = front("/private"), ARTICLE
    crawler.crawl(server.url())
    crawler.ask(Remove((), (server.site,), False))
    crawler.crawl(server.url())
    assert server.hits("/private") == []


def test_a_failed_page_is_not_retried_once_it_is_excluded(crawler, server):
    server["/"], server["/private"] = front("/private"), Reply(status=408)
    crawler.crawl(server.url())
    asked = len(server.hits("/private"))
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nexclude = ["/private"]')
    crawler.recrawl()
    assert len(server.hits("/private")) == asked


def test_a_page_that_is_excluded_while_it_is_fetched_is_not_kept(crawler, server):
    server["/"], server["/private"] = front("/private"), (held := Held(ARTICLE, ARTICLE))
    crawler.settings |= NEVER | {"crawl.seeds": server.url()}
    with crawler.daemon() as daemon:
        daemon.until(held.asked.is_set)
        crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nexclude = ["/private"]')
        daemon.coordinator.configure(crawler.load())
        daemon.until(lambda: crawler.page(server.url("/private")).status == "skipped")
        held.go.set()
    assert list(crawler.texts()) == [server.url()]


def test_a_recrawl_is_not_answered_by_a_visit_that_began_before_it(crawler, server):
    server["/"] = ARTICLE
    crawler.crawl(server.url())
    server["/"] = held = Held(ARTICLE, page("مقال", prose("مقال 0"), prose("مقال 1"), prose(1)))
    with crawler.daemon(**NEVER) as daemon:
        daemon.coordinator.submit(Recrawl(everything=True))
        daemon.until(held.asked.is_set)
        answer = daemon.coordinator.submit(Recrawl(everything=True))
        held.go.set()
        daemon.until(lambda: answer.done)
    assert answer.counts["changed"] == 1


def test_a_reindex_finds_links_that_a_new_seed_has_brought_into_scope(crawler, server):
    with Server("127.0.0.2") as other:
        other["/"], other["/far"] = page("آخر"), ARTICLE
        server["/"] = front("/a", other.url("/far"))
        server["/a"] = page("أ", links=[other.url("/far")])
        with crawler.daemon(**NEVER, **{"crawl.seeds": server.url()}) as daemon:
            daemon.until(lambda: crawler.has(server.url("/a")))
            daemon.ask(Reindex()), daemon.ask(Add((other.url(),))), daemon.ask(Reindex())
        assert crawler.page(other.url("/far")) is not None


def test_a_fault_in_taking_a_new_reading_costs_only_that_page(crawler, server, monkeypatch):
    server["/"] = ARTICLE
    crawler.crawl(server.url())
    monkeypatch.setattr("refreshd.daemon.crawl.corpus.copies.Copies.reindex", lambda *_: 1 / 0)
    assert crawler.ask(Reindex()).counts["failed"] == 1
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nignore_selectors = [".x"]')
    with crawler.daemon(**NEVER) as daemon:
        assert daemon.ask(Recrawl(everything=True)).counts["failed"] == 1
        monkeypatch.undo()
        assert daemon.ask(Recrawl(everything=True)).counts["unchanged"] == 1


def test_the_oldest_address_of_a_page_that_moved_and_was_merged_still_leads_to_it(crawler, server):
    server["/first"], server["/a"] = ARTICLE, ARTICLE
    crawler.crawl(server.url("/first"), server.url("/a"))
    for old, new in (("/a", "/b"), ("/b", "/first")):
        server[old], server[new] = redirect(new, 301), ARTICLE
        crawler.recrawl()
    assert crawler.page(server.url("/a")).url == server.url("/first")


def test_every_stored_robots_header_is_read_again(crawler, server):
    server["/"] = plain(prose(1))
    crawler.crawl(server.url())
    headers = pack((("x-robots-tag", "googlebot: nofollow"), ("x-robots-tag", "noindex")))
    with writing(crawler.store) as db:
        db.execute("UPDATE bodies SET headers = ?", (headers,))
    answer = crawler.ask(Reindex())
    assert answer.counts["failed"] == 1 and "not to be indexed" in answer.notes[0]
