"""Asking a site what has changed, and putting its news before its archive."""

import json
import struct
import time
from html import escape

import pytest

from refreshd.daemon.reports.page import page_report
from refreshd.daemon.reports.signals import signal_reports
from refreshd.daemon.store.database import reading, transaction, writing
from refreshd.refresh.schedule.budget import Budget
from refreshd.refresh.urls.wordpress import change_listings
from tests.crawling import page, prose
from tests.server import Reply, Server

NEVER = {"refresh.min_interval": 3600, "refresh.max_interval": 30 * 86400}
NAMES = ("harbour_plan", "wheat_prices", "city_library", "new_airport", "river_bridge")
ATOM = '<link rel="alternate" type="application/atom+xml" href="/changes">'
JSON = {"Content-Type": "application/json"}
LONG_AGO = 1_600_000_000


def stamp(moment):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))


def xml(text):
    return Reply(text, headers={"Content-Type": "application/xml"})


class Site:
    """Articles under a front page. `edits` is what the site admits to: a name and a time each."""

    def __init__(self, server, address="/{}", head="", headers=None):
        self.server, self.address, self.head = server, address, head
        self.edits = [(name, LONG_AGO + number) for number, name in enumerate(NAMES)]
        front = page("الرئيسية", links=[address.format(name) for name in NAMES], head=head)
        server["/"] = Reply(front, headers=headers or {})
        for name in NAMES:
            self.write(name)

    def url(self, name):
        return self.server.url(self.address.format(name))

    def write(self, name, edition=0):
        text = (prose(f"{name} {edition * (line == 1)} {line}") for line in range(3))
        self.server[self.address.format(name)] = page(name.replace("_", " "), *text)

    def correct(self, name, ahead=2):
        self.write(name, len(self.edits))
        self.edits.append((name, time.time() + ahead))

    def atom(self, link, title="{}", last=50):
        entries = "".join(
            f"<entry><title>{title.format(name.replace('_', ' '))}</title>"
            f'<link href="{escape(link.format(name, number))}"/>'
            f"<updated>{stamp(moment)}Z</updated></entry>"
            for number, (name, moment) in reversed(list(enumerate(self.edits))[-last:])
        )
        return xml(f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>')

    def sitemap(self, _hit):
        urls = "".join(
            f"<url><loc>{self.url(name)}</loc><lastmod>{stamp(moment)}Z</lastmod></url>"
            for name, moment in dict(self.edits).items()
        )
        return xml(f"<urlset>{urls}</urlset>")


def wordpress(server):
    link = f'<{server.url("/wp-json/")}>; rel="https://api.w.org/"'
    site = Site(server, headers={"Link": f"<{server.url('/?p=1')}>; rel=shortlink, {link}"})

    def posts(_hit):
        dates = dict(site.edits).items()
        found = [{"link": site.url(name), "modified_gmt": stamp(at)} for name, at in dates]
        return Reply(json.dumps(found), headers=JSON | {"X-Robots-Tag": "noindex"})

    server["/wp-json/wp/v2/posts"], server["/wp-json/wp/v2/pages"] = (
        posts,
        Reply("[]", headers=JSON),
    )
    return site, change_listings(server.url("/wp-json/"))[0]


def hinted(crawler):
    return [url for (url,) in crawler.sql("SELECT url FROM pages WHERE hinted_at IS NOT NULL")]


def signal(crawler, url):
    with reading(crawler.store) as db:
        return next(each for each in signal_reports(db, crawler.load()) if each.url == url)


def shown(crawler, url):
    with reading(crawler.store) as db:
        return page_report(db, crawler.load(), url, time.time())


@pytest.mark.parametrize(
    ("address", "diff"),
    [
        ("/wiki/{}", "/w/index.php?title={}&diff={}&oldid=1"),
        ("/doku.php?id={}", "/doku.php?id={}&rev={}&do=diff"),
        ("/{}.html", "/{}/revisions/{}"),
        ("/view/{}/", "/view/{}/?action=diff&to={}"),
    ],
)
def test_an_entry_that_links_to_a_diff_means_its_page(crawler, server, address, diff):
    site = Site(server, address, ATOM)
    server["/changes"] = lambda _: site.atom(diff)
    crawler.crawl(server.url())
    site.correct("wheat_prices")
    site.correct("unlinked_page")
    crawler.recrawl(server.url("/changes"))
    assert hinted(crawler) == [site.url("wheat_prices")]
    assert crawler.has(site.url("unlinked_page"))
    assert not [target for target in server.targets() if "diff" in target or "revis" in target]
    assert signal(crawler, server.url("/changes")).kind == "changes"


@pytest.mark.parametrize(
    ("diff", "title"), [("/edit/{1}", "{}"), ("/log?page={}&n={}", "{} - a typing error")]
)
def test_an_entry_that_only_shares_a_title_is_a_claim_too(crawler, server, diff, title):
    site = Site(server, head=ATOM)
    server["/changes"] = lambda _: site.atom(diff, title)
    crawler.crawl(server.url())
    site.correct("wheat_prices")
    crawler.recrawl(server.url("/changes"))
    assert hinted(crawler) == [site.url("wheat_prices")]


@pytest.mark.parametrize("link", ["/2026/{1}/{0}", "/story.php?id={1}&title={0}"])
def test_a_new_article_with_an_old_headline_is_still_fetched(crawler, server, link):
    site = Site(server, head=ATOM)
    server["/changes"] = site.atom("/{}")
    crawler.crawl(server.url())
    site.edits.append(("wheat_prices", time.time()))
    new = link.format("wheat_prices", len(NAMES))
    server["/changes"], server[new] = site.atom(link, last=1), page("wheat prices")
    crawler.recrawl(server.url("/changes"))
    assert crawler.has(server.url(new))


def test_a_feed_that_brings_back_an_old_page_proves_a_list_of_changes(crawler, server):
    site, url = Site(server, head=ATOM), server.url("/changes")
    server["/changes"] = lambda _: site.atom("/{}", last=2)
    crawler.crawl(server.url())
    assert signal(crawler, url).kind == "feed"
    site.correct("harbour_plan")
    crawler.recrawl(url)
    crawler.recrawl(site.url("harbour_plan"))
    assert signal(crawler, url).kind == "changes"


def test_a_daemon_learns_of_a_correction_from_wordpress(crawler, server):
    site, posts = wordpress(server)
    crawler.crawl(server.url())
    assert len(crawler.events()) == len(NAMES) + 1
    site.correct("city_library")
    crawler.recrawl(posts)
    known = len(server.log)
    with crawler.daemon(**NEVER | {"refresh.min_interval": 0.05}) as daemon:
        daemon.until(lambda: crawler.has(site.url("city_library"), version=2))
    assert next(t for t in server.targets()[known:] if t[1:] in NAMES) == "/city_library"
    assert signal(crawler, posts).true_claims == 1
    article = shown(crawler, site.url("new_airport"))
    assert posts in [each.url for each in article.signals]
    assert "spot checks" in article.schedule.summary


def test_a_json_feed_is_found_and_is_no_page(crawler, server):
    site = Site(server, head='<link rel="alternate" type="application/feed+json" href="/f">')

    def feed(_hit):
        dates = dict(site.edits).items()
        items = [{"url": site.url(name), "date_modified": f"{stamp(at)}Z"} for name, at in dates]
        body = {"version": "https://jsonfeed.org/version/1.1", "items": items}
        return Reply(json.dumps(body), headers={"Content-Type": "application/feed+json"})

    server["/f"] = feed
    crawler.settings["crawl.documents"] = "false"
    crawler.crawl(server.url())
    site.correct("new_airport")
    crawler.recrawl(server.url("/f"))
    assert hinted(crawler) == [site.url("new_airport")]
    assert server.url("/f") not in crawler.texts()


def test_a_site_whose_clock_is_hours_behind_is_still_understood(crawler, server):
    site, posts = wordpress(server)
    crawler.crawl(server.url())
    crawler.recrawl(posts)
    site.correct("city_library", ahead=-3 * 3600)
    crawler.recrawl(posts)
    assert hinted(crawler) == [site.url("city_library")]


def test_a_sitemap_that_keeps_quiet_about_changes_no_longer_stands_in(crawler, server):
    site, sitemap = Site(server), server.url("/sitemap.xml")
    server["/sitemap.xml"] = site.sitemap
    crawler.crawl(server.url())
    assert signal(crawler, sitemap).reliance == 0.5
    for name in NAMES[:3]:
        site.write(name, edition=1)
    crawler.recrawl(*map(site.url, NAMES[:3]))
    assert signal(crawler, sitemap).missed == 0
    crawler.recrawl(sitemap)
    report = signal(crawler, sitemap)
    assert (round(report.missed), report.reliance, report.credence) == (3, 0, 1)
    assert "missed 3 of 3" in report.summary
    assert "spot checks" not in shown(crawler, site.url(NAMES[4])).schedule.summary


def test_a_signal_that_stops_answering_no_longer_stands_in(crawler, server):
    site, posts = wordpress(server)
    crawler.crawl(server.url())
    assert shown(crawler, site.url(NAMES[0])).schedule.spot_weight == 0.5
    server["/wp-json/wp/v2/posts"] = Reply(status=401)
    crawler.recrawl(posts)
    assert signal(crawler, posts).standing == "not_answering"
    assert shown(crawler, site.url(NAMES[0])).schedule.spot_weight is None


def test_with_signals_off_no_claim_is_heeded_and_wordpress_is_not_asked(crawler, server):
    site, _ = wordpress(server)
    server["/sitemap.xml"] = site.sitemap
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nsignals = "off"\n')
    crawler.crawl(server.url())
    site.correct("city_library")
    crawler.recrawl(server.url("/sitemap.xml"))
    assert hinted(crawler) == []
    assert not [target for target in server.targets() if "wp-json" in target]


def test_overdue_spot_checks_do_not_spend_the_savings_at_once(crawler, server):
    site = Site(server)
    server["/sitemap.xml"] = site.sitemap
    crawler.crawl(server.url())
    with writing(crawler.store) as db, transaction(db):
        for row in map(crawler.page, map(site.url, NAMES)):
            an_hour_older = struct.pack("<d", row.fetched_at - 3600) + row.outlook[8:]
            db.execute(
                "UPDATE pages SET due = 1, outlook = ? WHERE id = ?", (an_hour_older, row.id)
            )
    known = len(server.log)

    def checks():
        return [hit.time for hit in server.log[known:] if hit.target[1:] in NAMES]

    limits = {"refresh.max_interval": 3000, "refresh.fetches_per_day": 86400}
    with crawler.daemon(**limits, **{"refresh.min_interval": 600}) as daemon:
        began = time.monotonic()
        daemon.until(lambda: len(checks()) == len(NAMES))
    assert checks()[-1] - began > 1.5


def archive(server, count, links=()):
    server["/"] = lambda _: page("الرئيسية", links=links)
    urls = "".join(f"<url><loc>{server.url(f'/old/{n}')}</loc></url>" for n in range(count))
    server["/sitemap.xml"] = xml(f"<urlset>{urls}</urlset>")
    server.default = lambda hit: page(prose(server.url(hit.target), 5))


def old(server):
    return sum(target.startswith("/old/") for target in server.targets())


def ration(monkeypatch, daemon):
    """One request at a time, so that every site bids for each, however fast the machine is."""
    pool = daemon.coordinator._pool
    monkeypatch.setattr(Budget, "available", lambda *_: int(not pool.out))
    monkeypatch.setattr(Budget, "wait", lambda *_: 0.05)


def test_a_front_page_and_its_sections_are_soon_revisited(crawler, server):
    links = "".join(f'<li><a href="/{name}">{prose(name, 8)}</a></li>' for name in NAMES * 3)
    server["/"] = page("الرئيسية", links=["/sport"])
    server["/sport"] = f"<html><body><h1>رياضة</h1><ul>{links}</ul></body></html>"
    server.default = lambda hit: page(hit.target)
    crawler.settings |= NEVER
    crawler.crawl(server.url())
    for path in ("/", "/sport"):
        hub = shown(crawler, server.url(path))
        assert hub.schedule.interval == pytest.approx(3600, abs=1)
        assert [each.kind for each in hub.signals] == ["section" if path[1:] else "front_page"]


def test_news_of_a_small_site_goes_before_a_heavy_sites_archive(crawler, server, monkeypatch):
    links = []
    archive(server, 1000)
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.1"\nweight = 100\n')
    with Server("127.0.0.2") as small:
        archive(small, 0, links)
        crawler.settings["crawl.seeds"] = f"{server.url()},{small.url()}"
        with crawler.daemon(**NEVER | {"refresh.min_interval": 0.5}) as daemon:
            ration(monkeypatch, daemon)
            daemon.until(lambda: old(server) > 3 and small.hits("/"))
            links += [f"/news/{number}" for number in range(6)]
            daemon.until(lambda: all(map(small.hits, links)))
        times = [small.hits(link)[0].time for link in links]
    firsts = {hit.target: hit.time for hit in reversed(server.log) if "/old/" in hit.target}
    assert not [at for at in firsts.values() if min(times) < at < max(times)]
    assert len(firsts) < 1000


def test_archives_share_the_budget_by_weight(crawler, server, monkeypatch):
    crawler.config.write_text('[[sites]]\nhost = "127.0.0.2"\nweight = 3\n')
    with Server("127.0.0.2") as other:
        for each in (server, other):
            archive(each, 100)
        crawler.settings["crawl.seeds"] = f"{server.url()},{other.url()}"
        with crawler.daemon(**NEVER) as daemon:
            ration(monkeypatch, daemon)
            daemon.until(lambda: old(server) >= 10)
    assert 24 <= old(other) <= 36


def test_a_sitemap_that_opens_an_archive_brings_no_news(crawler, server):
    archive(server, 1)
    crawler.crawl(server.url())
    archive(server, 400)
    crawler.settings["crawl.max_pages"] = 2
    crawler.recrawl(server.url("/sitemap.xml"))
    [(count, top)] = crawler.sql(
        "SELECT count(*), max(priority) FROM pages WHERE status = 'queued'"
    )
    assert count == 399 and top < 2.5
