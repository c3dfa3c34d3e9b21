import pytest

from refreshd.daemon.control.commands import Remove
from tests.crawling import page, prose
from tests.server import Reply, Server, redirect

ARTICLE = page("مقال")


@pytest.fixture
def site(crawler, server):
    server["/"] = page("الرئيسية", links=["/old", "/other", "/third"])
    server["/old"], server["/other"], server["/third"] = ARTICLE, page("آخر"), page("ثالث")
    crawler.crawl(server.url())
    return server


def test_a_moved_page_keeps_its_id_and_history(crawler, site):
    before = crawler.page(site.url("/old"))
    site["/old"], site["/new"] = redirect("/new", 301), ARTICLE
    assert crawler.recrawl() == {"unchanged": 4}
    after = crawler.page(site.url("/new"))
    assert (after.id, after.version) == (before.id, 1)
    assert crawler.sql("SELECT kind, previous_url, url FROM events")[4:] == [
        ("moved", site.url("/old"), site.url("/new"))
    ]
    assert crawler.page(site.url("/old")).id == before.id


def test_a_move_is_one_page_even_if_the_new_address_was_fetched_first(crawler, site):
    before = crawler.page(site.url("/old"))
    site["/new"] = ARTICLE
    crawler.crawl(site.url("/new"))
    site["/old"] = redirect("/new", 301)
    crawler.recrawl()
    assert crawler.page(site.url("/new")).id == before.id
    assert len(crawler.texts()) == 4


def test_a_purge_erases_the_pages_that_were_merged_into_one_too(crawler, site):
    site["/new"] = ARTICLE
    crawler.crawl(site.url("/new"))
    site["/old"] = redirect("/new", 301)
    crawler.recrawl()
    crawler.ask(Remove((site.url("/new"),), (), True))
    assert crawler.sql("SELECT count(*) FROM versions") == [(3,)]


def test_a_move_to_another_host_in_scope(crawler, site):
    with Server("127.0.0.2") as other:
        other["/"], other["/new"] = page("موقع"), ARTICLE
        crawler.crawl(other.url())
        before = crawler.page(site.url("/old"))
        site["/old"] = redirect(other.url("/new"), 301)
        crawler.recrawl()
        assert crawler.page(other.url("/new")).id == before.id
        assert crawler.events()[-1] == ("moved", other.url("/new"))
        assert crawler.recrawl() == {"unchanged": 5}


def test_a_redirect_out_of_scope_keeps_the_copy(crawler, site):
    with Server("127.0.0.2") as other:
        site["/old"] = redirect(other.url("/parked"), 301)
        crawler.recrawl()
        assert other.log == []
    assert "out of scope" in crawler.page(site.url("/old")).reason
    assert site.url("/old") in crawler.texts()


def test_a_loop_between_two_hosts_ends(crawler, server):
    with Server("127.0.0.2") as other:
        server["/"], other["/"] = page("أ", links=["/loop"]), page("ب")
        server["/loop"], other["/loop"] = (
            redirect(other.url("/loop")),
            redirect(server.url("/loop")),
        )
        assert crawler.crawl(server.url(), other.url()) == {"new": 2, "failed": 1}
    assert crawler.page(server.url("/loop")).reason == "it redirects in a loop"


def test_a_temporary_redirect_to_something_else_keeps_the_copy(crawler, site):
    site["/old"], site["/login"] = redirect("/login"), page("دخول")
    assert crawler.recrawl() == {"unchanged": 3, "failed": 1}
    assert prose("مقال 0") in crawler.texts()[site.url("/old")]
    assert len(crawler.events()) == 4


@pytest.mark.parametrize("answer", [Reply(status=404), redirect("/", 301), redirect("/other", 301)])
def test_a_lost_page_is_kept_then_confirmed_gone_then_may_return(crawler, site, answer):
    site["/old"] = answer
    crawler.recrawl()
    assert site.url("/old") in crawler.texts()
    assert crawler.recrawl() == {"unchanged": 3, "gone": 1}
    assert site.url("/old") not in crawler.texts()
    site["/old"] = ARTICLE
    assert crawler.recrawl() == {"unchanged": 3, "new": 1}
    assert [kind for kind, _ in crawler.events()[4:]] == ["gone", "added"]
    assert crawler.page(site.url("/old")).version == 1


def test_neighbouring_pages_that_are_really_deleted_all_go(crawler, server):
    server["/"] = page("الرئيسية", links=[f"/{number}" for number in range(20)])
    for number in range(20):
        server[f"/{number}"] = page(f"مقال {number}")
    crawler.crawl(server.url())
    for number in range(5, 11):
        del server.routes[f"/{number}"]
    crawler.recrawl()
    assert crawler.recrawl()["gone"] == 6


def test_a_site_that_answers_404_for_everything_loses_nothing(crawler, site):
    routes, site.routes = site.routes, {}
    for _ in range(4):
        assert crawler.recrawl() == {"failed": 4}
    assert crawler.sql("SELECT trouble FROM sites") == [("missing",)]
    site.routes = routes
    assert crawler.recrawl() == {"unchanged": 4}
    assert len(crawler.events()) == 4


def test_links_that_redirect_to_one_page_make_one_page(crawler, server):
    server["/"] = page("الرئيسية", links=["/p?id=1", "/short", "/article"])
    server["/p"], server["/short"] = redirect("/article", 301), redirect("/article")
    server["/article"] = ARTICLE
    crawler.crawl(server.url())
    assert list(crawler.texts()) == [server.url(), server.url("/article")]


def test_new_pages_that_are_sent_to_a_notice_for_a_while_are_asked_again(crawler, server):
    server["/"], server["/notice"] = page("الرئيسية", links=["/notice", "/a"]), page("تنويه")
    server["/a"] = redirect("/notice")
    crawler.crawl(server.url())
    server["/a"] = ARTICLE
    assert crawler.recrawl() == {"unchanged": 2, "new": 1}


def test_a_meta_refresh_is_followed(crawler, server):
    server["/"] = '<html><head><meta http-equiv="refresh" content="0; url=/ar/"></head></html>'
    server["/ar/"] = ARTICLE
    crawler.crawl(server.url())
    assert list(crawler.texts()) == [server.url("/ar/")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_canonical_link_makes_one_page_of_equal_ones(crawler, server, order):
    server["/"] = page("الرئيسية", links=["/article", "/article?ref=home"][::order])
    server["/article"] = page("مقال", head='<link rel="canonical" href="/article">')
    crawler.crawl(server.url())
    assert list(crawler.texts()) == [server.url(), server.url("/article")]


def test_a_site_that_calls_its_home_page_canonical_everywhere_loses_no_page(crawler, server):
    head = '<link rel="canonical" href="/">'
    server["/"] = page("الرئيسية", links=["/a", "/b"], head=head)
    server["/a"], server["/b"] = page("أ", head=head), page("ب", head=head)
    assert crawler.crawl(server.url()) == {"new": 3}


def test_near_duplicates_are_marked_kept_and_regrouped(crawler, server):
    body = [prose(number, 80) for number in range(6)]
    head = '<link rel="canonical" href="/story">'
    server["/"] = page("الرئيسية", links=["/story", "/story/amp", "/copy", "/unrelated"])
    server["/story"] = server["/story/amp"] = page("خبر", *body, head=head)
    server["/copy"] = page("نقلا عن الوكالة", *body, "المصدر وكالة الأنباء " + prose("end", 10))
    server["/unrelated"] = page("آخر")
    crawler.crawl(server.url())

    def originals():
        named = ("/story", "/story/amp", "/copy", "/unrelated")
        return [crawler.page(server.url(path)).duplicate_of for path in named]

    story, amp = (crawler.page(server.url(path)).id for path in ("/story", "/story/amp"))
    assert originals() == [None, story, story, None]
    server["/story"] = page("خبر", *(prose(f"new {number}", 80) for number in range(6)))
    crawler.recrawl()
    assert originals() == [None, None, amp, None]
