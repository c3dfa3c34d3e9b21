import time
from email.utils import formatdate

from refreshd.daemon.control.commands import Crawl
from tests.crawling import page, prose
from tests.server import Reply, plain

ENGLISH = (
    "The committee met on Tuesday and agreed that the harbour should be widened before the "
    "winter, although several of its members said that they would rather have a new road."
)


def xml(text):
    return Reply(text, headers={"Content-Type": "application/xml"})


def sitemap(entries, kind="urlset", tag="url"):
    items = "".join(
        f"<{tag}><loc>{url}</loc>{f'<lastmod>{date}</lastmod>' if date else ''}</{tag}>"
        for url, date in entries.items()
    )
    return xml(f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{kind}>')


def feed(entries):
    items = "".join(
        f"<item><title>{prose(url, 5)}</title><link>{url}</link>"
        f"<pubDate>{formatdate(date, usegmt=True)}</pubDate></item>"
        for url, date in entries.items()
    )
    return xml(f'<rss version="2.0"><channel><title>أخبار</title>{items}</channel></rss>')


def english(title, **more):
    return page(title, ENGLISH, f"{title}: {ENGLISH}", **more).replace('lang="ar"', 'lang="en"')


def test_sitemaps_and_feeds_lead_to_pages_but_are_none_themselves(crawler, server):
    server["/robots.txt"] = plain(f"Sitemap: {server.url('/index.xml')}")
    server["/index.xml"] = sitemap({server.url("/map.xml"): None}, "sitemapindex", "sitemap")
    server["/map.xml"] = sitemap({server.url("/orphan"): None})
    server["/"] = page(
        "الرئيسية", head='<link rel="alternate" type="application/rss+xml" href="/f">'
    )
    server["/f"] = feed({server.url("/news"): time.time()})
    server["/orphan"], server["/news"] = page("يتيم"), page("خبر")
    assert crawler.crawl(server.url()) == {"new": 3}
    assert crawler.sql("SELECT count(*) FROM pages WHERE role != 'page' AND due") == [(3,)]


def test_sitemaps_that_nest_without_end_are_cut_off(crawler, server):
    server["/"] = page("الرئيسية")
    server.default = lambda hit: sitemap(
        {server.url(f"{hit.target}x"): None}, "sitemapindex", "sitemap"
    )
    server["/robots.txt"] = Reply(status=404)
    crawler.crawl(server.url())
    assert "nested more than 3" in crawler.page(server.url("/sitemap.xmlxxxx")).reason


def test_a_new_article_is_fetched_within_one_visit_of_its_hub(crawler, server):
    links = [f"/{number}" for number in range(5)]
    server["/"] = lambda _: page("الرئيسية", links=links)
    server.default = lambda hit: page(hit.target)
    crawler.crawl(server.url())
    with crawler.daemon(**{"refresh.min_interval": 0.5, "refresh.max_interval": 1}) as daemon:
        links.insert(0, "/fresh")
        known = len(server.log)
        daemon.until(lambda: server.hits("/fresh"))
    targets = server.targets()
    assert targets[known : targets.index("/fresh")].count("/") == 1


def test_a_newer_date_in_a_feed_pulls_a_visit_forward(crawler, server):
    server["/f"] = feed({server.url("/a"): time.time() - 500, server.url("/b"): time.time() - 500})
    server["/a"], server["/b"] = page("أ"), page("ب")
    crawler.settings |= {"refresh.fetches_per_day": 100, "refresh.min_interval": 0.01}
    crawler.crawl(server.url("/f"))
    assert crawler.page(server.url("/a")).due > time.time() + 30
    server["/f"] = feed({server.url("/a"): time.time() + 2, server.url("/b"): time.time() - 500})
    crawler.recrawl(server.url("/f"))
    assert crawler.page(server.url("/a")).due <= time.time() + 0.01
    assert crawler.page(server.url("/b")).due > time.time() + 30


def test_dates_that_never_prove_true_stop_pulling(crawler, server):
    urls = [server.url(f"/{number}") for number in range(8)]
    server["/f"] = feed(dict.fromkeys(urls, time.time() - 500))
    server.default = lambda hit: page(hit.target)
    crawler.settings |= {"refresh.fetches_per_day": 100, "refresh.min_interval": 0.01}
    crawler.crawl(server.url("/f"))
    for lie in (5, 10):
        server["/f"] = feed(dict.fromkeys(urls, time.time() + lie))
        crawler.recrawl(server.url("/f"))
        pulled = crawler.page(urls[0]).due < time.time() + 5
        assert pulled == (lie == 5)
        crawler.recrawl(*urls)


def test_an_endless_calendar_is_starved(crawler, server):
    def month(hit):
        year, number = divmod(int(hit.target.rpartition("=")[2]) + 1, 12)
        text = f"لا توجد فعاليات في الشهر {number + 1} من سنة {year}"
        link = f'<a href="/calendar?month={year * 12 + number}">التالي</a>'
        return page("التقويم", text + " " + prose("calendar")).replace("</body>", f"{link}</body>")

    server["/"] = page("الرئيسية", links=["/calendar?month=24000"])
    server["/calendar"] = month
    crawler.settings["crawl.max_depth"] = 1000
    crawler.crawl(server.url())
    assert len(server.log) < 40
    assert (
        "yield no new text" in crawler.sql("SELECT reason FROM pages WHERE cause = 'starved'")[0][0]
    )


def test_a_focused_crawl_keeps_arabic_and_follows_other_pages_a_short_way(crawler, server):
    crawler.settings["crawl.languages"] = "ar"
    server["/"] = english(
        "home", head='<link rel="alternate" hreflang="ar-EG" href="/ar">'
    ).replace("</body>", '<a href="/1">next</a></body>')
    for number in range(1, 8):
        more = f'<a href="/{number + 1}">next</a><a href="/ar{number}">ar</a></body>'
        server[f"/{number}"] = english(f"story {number}").replace("</body>", more)
        server[f"/ar{number}"] = page(f"مقال {number}")
    server["/ar"] = page("الرئيسية")
    crawler.crawl(server.url())
    assert set(crawler.texts()) == {server.url("/ar"), server.url("/ar1")}
    assert crawler.page(server.url("/1")).reason == 'its language is "en"'
    assert not server.hits("/3")


def test_pagerank_weights_a_page_that_many_link_to(crawler, server):
    leaves = [f"/{number}" for number in range(12)]
    server["/"] = page("الرئيسية", links=leaves)
    for leaf in leaves:
        server[leaf] = page(leaf, prose(leaf), f'{prose(leaf * 2)} <a href="/star">المرجع</a>')
    server["/star"] = page("المرجع")
    crawler.crawl(server.url())
    star, leaf = (crawler.page(server.url(path)).importance for path in ("/star", "/3"))
    assert star > 2 * leaf


def test_a_large_store_is_ranked_in_another_process(crawler, server, monkeypatch):
    monkeypatch.setattr("refreshd.daemon.crawl.maintenance.ranker._SMALL", 0)
    server["/"] = page("الرئيسية", links=["/a", "/b", "/c"])
    server.default = lambda hit: page(hit.target)
    crawler.crawl(server.url())
    assert crawler.page(server.url()).importance == 1
    with crawler.daemon(**{"refresh.min_interval": 600, "refresh.max_interval": 3600}) as daemon:
        daemon.until(lambda: crawler.page(server.url()).importance > 1.2)


def test_a_full_collection_stops_growing_or_lets_news_displace(crawler, server):
    links = ["/a", "/b", "/c"]
    server["/"] = lambda _: page("الرئيسية", links=links)
    server.default = lambda hit: page(hit.target)
    crawler.settings["crawl.max_pages"] = 4
    crawler.crawl(server.url())
    links.insert(0, "/news")
    assert "new" not in crawler.recrawl()
    crawler.settings["crawl.when_full"] = "displace"
    assert crawler.ask(Crawl(())).counts["new"] == 1
    assert [kind for kind, _ in crawler.events()[-2:]] == ["removed", "added"]
    assert len(crawler.texts()) == 4
    assert {server.url(), server.url("/news")} <= set(crawler.texts())


def test_a_lastmod_that_moves_to_today_is_a_hint_though_it_has_no_time(crawler, server):
    def list_article(days_ago):
        day = time.strftime("%Y-%m-%d", time.gmtime(time.time() - days_ago * 86400))
        server["/sitemap.xml"] = sitemap({server.url("/a"): day})

    server["/"], server["/a"] = page("الرئيسية"), page("خبر")
    list_article(days_ago=2)
    crawler.crawl(server.url())
    assert crawler.page(server.url("/a")).hinted_at is None
    list_article(days_ago=0)
    crawler.recrawl(server.url("/sitemap.xml"))
    assert crawler.page(server.url("/a")).hinted_at is not None
