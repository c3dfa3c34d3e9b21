import time

from refreshd.daemon.control.commands import Crawl, Recrawl
from refreshd.daemon.store.content import duplicates
from tests.crawling import page, prose
from tests.server import Reply, Server, in_turn, plain, redirect


def chain(server, length):
    for number in range(length):
        server[f"/{number}"] = page(
            f"مقال {number}", links=[f"/{number + 1}"][: length - 1 - number]
        )


def paths(server):
    return [target for target in server.targets() if target not in ("/robots.txt", "/sitemap.xml")]


def test_crawl_is_breadth_first_and_fetches_each_page_once(crawler, server):
    server["/"] = page("الرئيسية", links=["/a", "/b"])
    server["/a"] = page("أ", links=["/deep", "/", "/b#top", "/b?utm_source=x"])
    server["/b"] = page("ب", links=["/a"])
    server["/deep"] = page("عميق")
    assert crawler.crawl(server.url()) == {"new": 4}
    assert paths(server) == ["/", "/a", "/b", "/deep"]
    assert prose("عميق 1") in crawler.texts()[server.url("/deep")]


def test_a_second_crawl_goes_on_where_the_first_stopped(crawler, server):
    chain(server, 5)
    assert crawler.crawl(server.url("/0"), max_pages=2) == {"new": 2}
    assert crawler.crawl(depth=2) == {"new": 1}
    assert crawler.crawl() == {"new": 2}
    assert crawler.crawl() == {}
    assert paths(server) == [f"/{number}" for number in range(5)]


def test_depth_zero_is_the_seeds_alone(crawler, server):
    chain(server, 3)
    assert crawler.crawl(server.url("/0"), depth=0) == {"new": 1}
    assert server.targets() == ["/robots.txt", "/0"]


def test_pages_beyond_max_depth_say_so_and_come_in_when_it_is_raised(crawler, server):
    chain(server, 4)
    crawler.settings["crawl.max_depth"] = 1
    assert crawler.crawl(server.url("/0")) == {"new": 2}
    assert crawler.page(server.url("/2")).reason == "its depth is 2, and crawl.max_depth is 1"
    assert crawler.crawl(depth=2) == {"new": 1}
    crawler.settings["crawl.max_depth"] = 3
    assert crawler.crawl() == {"new": 1}


def test_a_known_page_made_a_seed_counts_depth_from_itself(crawler, server):
    chain(server, 6)
    crawler.crawl(server.url("/0"), depth=3)
    assert crawler.crawl(server.url("/2"), depth=2) == {"new": 1}
    assert crawler.page(server.url("/4")).depth == 2


def test_max_pages_is_met_exactly_though_some_fetches_fail(crawler, server):
    server["/"] = page("الرئيسية", links=[f"/{number}" for number in range(40)])
    for number in range(0, 40, 2):
        server[f"/{number}"] = page(f"مقال {number}")
    answer = crawler.ask(Crawl((server.url(),), max_pages=10))
    assert len(crawler.texts()) == 10
    assert "full at 10 pages" in answer.notes[0]


def test_links_out_of_scope_are_recorded_and_never_fetched(crawler, server):
    with Server("127.0.0.2") as other:
        server["/"] = page("الرئيسية", links=[other.url("/x")])
        crawler.crawl(server.url())
        assert other.log == []
    assert crawler.sql("SELECT url, cause FROM refusals") == [(other.url("/x"), "out_of_scope")]


def test_path_scope_stays_below_the_seed(crawler, server):
    crawler.settings["crawl.scope"] = "path"
    server["/news/"] = page("أخبار", links=["/news/a", "/newsletter", "/sport/b"])
    server.default = page("مقال")
    crawler.crawl(server.url("/news/"))
    assert paths(server) == ["/news/", "/news/a"]


def test_domain_scope_takes_in_subdomains(crawler, server):
    crawler.config.write_text(
        '[fetch]\nallow_networks = ["127.0.0.0/8"]\nresolve = { ".example" = "127.0.0.1" }'
    )
    sub, other = server.url("/a", "sport.news.example"), server.url("/b", "other.example")
    server["/"] = page("الرئيسية", links=[sub, other])
    server["/a"] = page("أ")
    crawler.settings["crawl.scope"] = "domain"
    crawler.crawl(server.url("/", "www.news.example"))
    assert list(crawler.texts()) == [server.url("/", "www.news.example"), sub]


def test_exclude_and_include_are_recorded_and_can_be_lifted(crawler, server):
    server["/"] = page("الرئيسية", links=["/news/a", "/news/b?print=1", "/shop"])
    server.default = lambda hit: page(hit.target)
    crawler.config.write_text(
        '[[sites]]\nhost = "127.0.0.1"\ninclude = ["/news/"]\nexclude = ["print="]'
    )
    assert crawler.crawl(server.url()) == {"new": 2}
    assert "exclude pattern" in crawler.page(server.url("/news/b?print=1")).reason
    crawler.config.write_text("")
    assert crawler.crawl() == {"new": 2}


def test_a_stored_page_that_is_excluded_later_leaves_the_copy_until_that_is_lifted(crawler, server):
    chain(server, 2)
    crawler.crawl(server.url("/0"))
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nexclude = ["/1"]')
    assert crawler.recrawl() == {"unchanged": 1}
    crawler.config.write_text("")
    assert crawler.crawl() == {"new": 1}
    assert [kind for kind, _ in crawler.events()[2:]] == ["removed", "added"]


def test_a_page_over_the_size_limit_comes_in_when_that_is_raised(crawler, server):
    chain(server, 2)
    server["/1"] = page("طويل", prose(1, 2000))
    crawler.settings["fetch.max_bytes"] = 5000
    assert crawler.crawl(server.url("/0")) == {"new": 1, "failed": 1}
    crawler.settings["fetch.max_bytes"] = 500_000
    assert crawler.crawl() == {"new": 1}


def test_a_disallowed_page_comes_in_when_robots_txt_allows_it(crawler, server, monkeypatch):
    chain(server, 2)
    server["/robots.txt"] = plain("User-agent: *\nDisallow: /1")
    assert crawler.crawl(server.url("/0")) == {"new": 1, "skipped": 1}
    server["/robots.txt"] = plain("User-agent: *\nDisallow: /private")
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 2 * 86400)
    assert crawler.recrawl() == {"unchanged": 1, "new": 1}


def test_a_crawl_from_one_seed_leaves_other_sites_alone(crawler, server):
    with Server("127.0.0.2") as other:
        chain(server, 2), chain(other, 2)
        crawler.crawl(other.url("/0"), depth=0)
        assert crawler.crawl(server.url("/0")) == {"new": 2}
        assert paths(other) == ["/0"]


def test_a_page_that_fails_once_is_tried_again_in_the_same_crawl(crawler, server):
    server["/"] = page("الرئيسية", links=["/flaky", "/broken", "/good"])
    server["/flaky"] = in_turn(Reply(status=502), page("متقلب"))
    server["/broken"] = Reply(status=500)
    server["/good"] = page("سليم")
    assert crawler.crawl(server.url()) == {"new": 3, "failed": 1}
    assert len(server.hits("/broken")) == 3
    assert crawler.page(server.url("/broken")).reason == "HTTP 500 Internal Server Error"


def test_a_crawl_whose_only_seed_is_disallowed_fails_with_the_reason(crawler, server):
    server["/robots.txt"] = plain("User-agent: *\nDisallow: /")
    assert "disallowed by robots.txt" in crawler.ask(Crawl((server.url(),))).error


def test_a_crawl_without_seeds_says_how_to_add_some(crawler):
    answer = crawler.ask(Crawl(()))
    assert answer.misuse and "refreshd add" in answer.error


def test_a_seed_that_redirects_to_another_host_brings_it_into_scope(crawler, server):
    crawler.settings["fetch.allow_networks"] = '["127.0.0.0/8"]'
    with Server("127.0.0.2") as other:
        server["/"] = redirect(other.url("/0"), 301)
        chain(other, 3)
        assert crawler.crawl(server.url(), max_pages=2) == {"new": 2}
        assert crawler.crawl() == {"new": 1}
        assert paths(other) == ["/0", "/1", "/2"]


def test_the_delay_holds_between_two_runs(crawler, server):
    chain(server, 2)
    crawler.settings["fetch.delay"] = 0.4
    crawler.crawl(server.url("/0"), depth=0)
    crawler.recrawl()
    assert len(server.log) == 3 and min(server.gaps()) >= 0.39


def test_hosts_on_one_address_take_turns(crawler, server):
    crawler.config.write_text(
        '[fetch]\nallow_networks = ["127.0.0.0/8"]\nresolve = { ".example" = "127.0.0.1" }'
    )
    crawler.settings["fetch.per_address"] = 2
    server["/"] = lambda hit: Reply(page(hit.headers["host"]), delay=0.05)
    crawler.crawl(*(server.url("/", f"site{number}.example") for number in range(6)), depth=0)
    server.most_at_once = 0
    assert crawler.recrawl() == {"unchanged": 6}
    assert server.most_at_once <= 2


def test_recrawl_makes_a_version_only_where_the_text_changed(crawler, server):
    server["/"] = page("الرئيسية", links=["/a", "/b"])
    server["/a"] = page("أ", prose(1), "بلغ العدد 50 طالبا " + prose(2))
    server["/b"] = Reply(page("ب"), headers={"ETag": '"b"'})
    crawler.crawl(server.url())
    server["/a"] = page("أ", prose(1), "بلغ العدد 500 طالبا " + prose(2))
    assert crawler.recrawl() == {"changed": 1, "unchanged": 2}
    assert server.hits("/b")[-1].headers["if-none-match"] == '"b"'
    assert crawler.events()[3:] == [("changed", server.url("/a"))]
    assert [version for (version,) in crawler.sql("SELECT version FROM copies")] == [1, 2, 1]


def test_recrawl_fetches_links_that_are_new_but_goes_no_further(crawler, server):
    server["/"] = page("الرئيسية")
    crawler.crawl(server.url())
    server["/"] = page("الرئيسية", links=["/0"])
    chain(server, 3)
    assert crawler.recrawl()["new"] == 1
    assert crawler.page(server.url("/1")).status == "queued"


def test_recrawl_without_arguments_takes_only_what_is_due(crawler, server):
    chain(server, 2)
    crawler.crawl(server.url("/0"))
    assert not any(crawler.ask(Recrawl()).counts.values())


def test_recrawl_of_an_unknown_url_says_so(crawler, server):
    chain(server, 1)
    crawler.crawl(server.url("/0"))
    assert "is not tracked" in crawler.ask(Recrawl((server.url("/9"),))).error


def test_a_fault_in_recording_one_page_costs_only_that_page(crawler, server, monkeypatch):
    enter = duplicates.enter

    def faulty(db, page_id, *rest):
        if db.execute("SELECT url LIKE '%/bad' FROM pages WHERE id = ?", (page_id,)).fetchone()[0]:
            raise KeyError(page_id)
        enter(db, page_id, *rest)

    monkeypatch.setattr(duplicates, "enter", faulty)
    server["/"] = page("الرئيسية", links=["/bad", "/good"])
    server["/bad"], server["/good"] = page("معطوب"), page("سليم")
    with crawler.running(crawler.load(), daemon=False) as run:
        counts = run.ask(Crawl((server.url(),))).counts
        assert (counts["new"], counts["failed"]) == (2, 1)
        assert crawler.page(server.url("/bad")).reason == "internal error: KeyError"
        monkeypatch.undo()
        assert run.ask(Recrawl((server.url("/bad"),))).counts["new"] == 1
