"""What real servers do, against the real coordinator, worker and store."""

import contextlib
import gzip
import itertools
import time
from email.utils import formatdate
from urllib.parse import quote

import brotli
import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Crawl
from refreshd.daemon.crawl.jobs import tracker
from refreshd.daemon.reports.listing import listing, statuses_named
from refreshd.daemon.reports.sites import site_reports
from refreshd.daemon.store.database import reading
from refreshd.refresh.status import Status
from refreshd.refresh.trust import Trust
from tests.crawling import page, prose
from tests.daemon.fetch.conftest import Authority
from tests.server import Reply, Server, in_turn, plain, redirect

XML = {"Content-Type": "application/xml"}


def variants(**named):
    return pytest.mark.parametrize("variant", named.values(), ids=named)


class Site(Server):
    """A server, and what the store holds of it."""

    def __init__(self, crawler, *args, **options):
        super().__init__(*args, **options)
        self.crawler = crawler

    def crawl(self, *others):
        self.crawler.ask(Crawl(tuple(site.url() for site in (self, *others))))

    def recrawl(self, times=1):
        for _ in range(times):
            self.crawler.recrawl()

    def publish(self, *paths):
        self["/"] = page(self.title("/"), links=paths)
        for path in paths:
            self[path] = self.article(path)

    def title(self, path):
        return prose(self.url(path), 6)

    def article(self, path, edition=1, **options):
        paragraphs = [prose(f"{self.url(path)} {number}") for number in range(4)]
        return page(self.title(path), *paragraphs, self.ending(path, edition), **options)

    def ending(self, path, edition):
        return prose(f"{self.url(path)} edition {edition}", 20)

    def row(self, path):
        return self.crawler.page(self.url(path))

    def holds(self, path, edition=1):
        """Whether the copy is that edition, and there has been no version but the editions."""
        row = self.row(path)
        with open_store(self.crawler.store) as store:
            copy = store.page(self.url(path)) if row and row.status.has_copy else None
        return bool(copy) and self.ending(path, edition) in copy.text and copy.version == edition

    def events(self, path):
        return [kind for kind, url in self.crawler.events() if url == self.url(path)]

    def asked_with(self, path):
        return [hit.headers.get("if-none-match") for hit in self.hits(path)]

    def listed(self):
        """The reason of each URL, as `refreshd pages` shows it."""
        with reading(self.crawler.store) as db:
            return {row.url: row.reason or "" for row in listing(db, statuses_named(()), self.site)}

    def reason(self, path):
        return self.listed()[self.url(path)]

    def state(self):
        """As `refreshd status` shows it."""
        with reading(self.crawler.store) as db:
            reports = site_reports(db, self.crawler.load(), time.time())
        return next(report.state for report in reports if report.host == self.site)


@pytest.fixture
def open_site(crawler, monkeypatch):
    monkeypatch.setattr(tracker, "_FIRST_RETRY", 0.01)
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Site(crawler, *args, **options))


@pytest.fixture
def site(open_site):
    return open_site()


def tagged(body, tag):
    return Reply(body, headers={"ETag": tag})


def test_an_etag_that_matches_only_without_its_coding_is_learned(site):
    site.publish("/a")
    site["/a"] = lambda hit: Reply(
        site.article("/a"),
        304 if hit.headers.get("if-none-match") == '"a"' else 200,
        {"etag": '"a-gzip"'},
    )
    site.crawl()
    site.recrawl(times=3)
    assert site.asked_with("/a") == [None, '"a-gzip"', '"a"', '"a"']
    assert site.holds("/a")


def test_a_new_etag_every_time_is_no_change_and_hides_none(site):
    site.publish("/a")
    site["/a"] = lambda hit: tagged(site.article("/a"), f'"{hit.time}"')
    site.crawl()
    site.recrawl(times=2)
    assert site.events("/a") == ["added"]
    site["/a"] = lambda hit: tagged(site.article("/a", 2), f'"{hit.time}"')
    site.recrawl()
    assert site.holds("/a", 2)


def test_a_host_that_always_answers_304_is_found_out_and_loses_trust(site):
    site.publish("/a")
    site["/a"] = tagged(site.article("/a"), '"same"')
    site.crawl()
    site["/a"] = tagged(site.article("/a", 2), '"same"')
    for _ in range(6):
        site.recrawl()
        if site.holds("/a", 2):
            break
    site["/a"] = tagged(site.article("/a", 3), '"same"')
    site.recrawl()
    assert site.holds("/a", 3)


def test_a_new_validator_is_kept_from_a_304_or_an_equal_body_but_not_from_a_refusal(site):
    site.publish("/a")
    site["/a"] = tagged(site.article("/a"), '"1"')
    site.crawl()
    site["/a"] = Reply(status=304, headers={"ETag": '"2"'})
    site.recrawl()
    site["/a"] = tagged(site.article("/a"), '"3"')
    site.recrawl()
    site["/a"] = tagged(NOT_FOUND, '"rejected"')
    site.recrawl()
    site["/a"] = tagged(site.article("/a"), '"3"')
    site.recrawl()
    assert site.asked_with("/a")[:4] == [None, '"1"', '"2"', '"3"']
    assert '"rejected"' not in site.asked_with("/a") and site.holds("/a")


def test_a_redirect_to_the_same_url_is_followed_and_its_cookie_outlives_the_run(site):
    site.publish("/a")
    gate = Reply(status=302, headers={"Location": "/a", "Set-Cookie": "seen=yes-indeed"})
    site["/a"] = lambda hit: site.article("/a") if "cookie" in hit.headers else gate
    site.crawl()
    site.recrawl()
    assert site.holds("/a") and len(site.hits("/a")) == 3


def test_redirects_are_checked_at_every_hop_and_each_refusal_has_its_reason(site, open_site):
    outside, inside = open_site(), open_site("127.0.7.1")
    site.publish("/loop", "/out", "/inside", "/hidden")
    site["/robots.txt"] = plain("User-agent: *\nDisallow: /private")
    site["/loop"], site["/pool"] = redirect("/pool"), redirect("/loop")
    site["/out"], site["/inside"] = redirect(outside.url("/x")), redirect(inside.url("/x"))
    site["/hidden"] = redirect("/private")
    site.crawl()
    assert outside.connections == inside.connections == 0 and not site.hits("/private")
    assert "loop" in site.reason("/loop") and "robots.txt" in site.reason("/hidden")
    assert "scope" in site.reason("/out") and "scope" in site.reason("/inside")


def test_a_seed_cannot_redirect_to_another_non_public_address(site, open_site):
    inside = open_site("127.0.7.2")
    site["/"], inside["/"] = redirect(inside.url(), 301), page("داخلي")
    site.crawl()
    site.recrawl()
    assert inside.connections == 0 and "not a public address" in site.reason("/")


def test_two_sites_that_redirect_to_each_other_are_left(site, open_site):
    other = open_site()
    site.publish("/a")
    other.publish()
    site["/a"], other["/b"] = redirect(other.url("/b")), redirect(site.url("/a"))
    site.crawl(other)
    assert "redirect" in site.reason("/a") and len(site.hits("/a")) <= 11


def test_a_location_in_raw_bytes_is_requested_as_it_came(site):
    site.publish("/a", "/b")
    site["/a"], site["/b"] = redirect("/مصر".encode(), 301), redirect(b"/\xe3\xd5\xd1", 301)
    for path in (quote("/مصر"), "/%E3%D5%D1"):
        site[path] = site.article(path)
    site.crawl()
    assert site.holds(quote("/مصر")) and site.holds("/%E3%D5%D1")


def test_a_301_moves_one_page_with_its_history(site):
    site.publish("/old")
    site.crawl()
    site["/old"] = site.article("/old", 2)
    site.recrawl()
    before = site.row("/old")
    site["/old"], site["/new"] = redirect("/new", 301), site.article("/old", 2)
    site.recrawl(times=2)
    after = site.row("/new")
    assert (after.id, after.url, after.version) == (before.id, site.url("/new"), 2)
    assert site.events("/new") == ["moved"] and len(site.hits("/old")) == 3


NOT_FOUND = page("الصفحة غير موجودة", "عذرا، الصفحة التي تبحث عنها غير موجودة.")


@variants(soft_404=NOT_FOUND, home=redirect("/"), hard_404=Reply(status=404))
def test_a_missing_page_keeps_its_copy_until_a_later_visit_confirms(site, variant):
    site.publish("/a", "/b", "/c", "/d")
    site.crawl()
    site["/a"] = variant
    site.recrawl()
    assert site.holds("/a") and site.events("/a") == ["added"]
    site.recrawl(times=2)
    assert site.row("/a").status is Status.GONE, site.reason("/a")
    assert site.events("/a") == ["added", "gone"]
    assert site.events("/") == ["added"]


CHALLENGE = (
    "<html><head><title>Just a moment...</title></head><body><h1>Checking your browser</h1>"
    "<p>Enable JavaScript and cookies to continue</p>"
    '<script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script></body></html>'
)
MAINTENANCE = page("الموقع تحت الصيانة", "الموقع تحت الصيانة حاليا، سنعود قريبا.")


@variants(
    challenge_200=Reply(CHALLENGE),
    challenge_403=Reply(CHALLENGE, 403),
    challenge_503=Reply(CHALLENGE, 503),
    maintenance_200=Reply(MAINTENANCE),
    maintenance_503=Reply(MAINTENANCE, 503),
)
def test_a_wall_keeps_the_copies_and_shows_the_host_as_blocked(site, variant):
    site.publish("/a")
    site.crawl()
    site["/"] = site["/a"] = variant
    site.recrawl()
    assert site.holds("/a") and site.events("/a") == site.events("/") == ["added"]
    assert site.state() == "blocked"
    assert len({hit.headers["user-agent"] for hit in site.log}) == 1
    assert not any("cdn-cgi" in target for target in site.targets())
    site.publish("/a")
    site.recrawl(times=2)
    assert site.holds("/a") and site.row("/a").status is Status.STORED


def test_a_host_that_is_down_for_a_while_loses_nothing(site):
    site.publish("/a", "/b")
    site["/a"] = tagged(site.article("/a"), '"1"')
    site.crawl()
    site.stop()
    site.recrawl()
    assert site.holds("/a") and site.state() == "failing"
    site.start()
    site.recrawl()
    assert site.asked_with("/a") == [None, '"1"'] and site.events("/a") == ["added"]
    assert site.row("/a").status is Status.STORED


def test_a_host_that_answers_404_for_everything_loses_nothing(site):
    paths = [f"/{name}" for name in "abcde"]
    site.publish(*paths)
    site.crawl()
    site.routes = {}
    site.recrawl(times=4)
    assert all(map(site.holds, paths)) and site.state() == "missing"
    site.publish(*paths)
    site.recrawl()
    assert all(site.events(path) == ["added"] for path in paths)


@variants(seconds=(429, lambda: "2"), date=(503, lambda: formatdate(time.time() + 3, usegmt=True)))
def test_a_short_retry_after_makes_the_whole_host_wait(site, variant):
    status, value = variant
    site.publish("/a", "/b", "/c")
    site["/a"] = in_turn(lambda _: Reply("", status, {"Retry-After": value()}), site.article("/a"))
    site.crawl()
    assert site.gaps()[site.targets().index("/a")] >= 2
    assert all(map(site.holds, ["/a", "/b", "/c"]))


def test_a_long_retry_after_outlives_the_run(site):
    site.publish("/a", "/b")
    site.crawl()
    site.routes, site.default = {}, Reply(status=429, headers={"Retry-After": "3600"})
    asked = len(site.log)
    site.recrawl(times=3)
    assert len(site.log) == asked + 1 and site.holds("/a")


@variants(headers="drip_head", body="drip")
def test_a_dripping_answer_is_cut_and_never_a_version(site, variant):
    site.publish("/a")
    site.crawl()
    site["/a"] = Reply(site.article("/a", 2), **{variant: 0.05})
    site.crawler.settings["fetch.timeout"] = 0.2
    site.crawler.recrawl(site.url("/a"))
    assert site.holds("/a") and "timed out" in site.reason("/a")


@variants(with_a_length={}, without_a_length={"Content-Length": None})
def test_a_body_that_closes_early_is_never_a_version(site, variant):
    site.publish("/a")
    site.crawl()
    site["/a"] = Reply(site.article("/a"), headers=variant, cut_at=2000)
    site.recrawl()
    assert site.holds("/a") and "cut off" in site.reason("/a")


def test_bombs_videos_and_monstrous_markup_are_refused_with_their_reasons(site):
    spaces = b" " * 2**24
    hostile = {
        "/gzip": Reply(gzip.compress(spaces) * 200, headers={"Content-Encoding": "gzip"}),
        "/br": Reply(brotli.compress(spaces, quality=2), headers={"Content-Encoding": "br"}),
        "/video": Reply(itertools.repeat(bytes(65536)), headers={"Content-Type": "video/mp4"}),
        "/nested": "<html><body>" + "<div>" * 100_000 + prose(1),
        "/table": "<html><body><table>" + "<tr><td>1<td>2<td>3" * 200_000,
    }
    site.publish(*hostile, "/a")
    site.routes |= hostile
    site.crawl()
    assert site.holds("/a")
    assert [(site.row(path).version, len(site.hits(path))) for path in hostile] == [(0, 1)] * 5
    assert "unpacks" in site.reason("/gzip") and "unpacks" in site.reason("/br")
    assert "video" in site.reason("/video") and "nested" in site.reason("/nested")
    assert "200,000" in site.reason("/table")


def test_a_broken_chain_is_explained_and_a_ca_file_mends_it(site, open_site):
    authority = Authority()
    broken, mended = (open_site(tls=authority.context(site.address)) for _ in range(2))
    for each in (broken, mended):
        each.publish("/a")
    (site.crawler.folder / "ca.pem").write_text(authority.pem)
    with site.crawler.config.open("a") as config:
        config.write(f'[[sites]]\nhost = "{mended.site}"\nca_file = "ca.pem"\n')
    broken.crawl(mended)
    assert mended.holds("/a") and broken.log == [] and "ca_file" in broken.reason("/")


def test_a_sites_secrets_reach_it_and_nothing_that_is_kept_or_shown(site, open_site):
    with site.crawler.config.open("a") as config:
        config.write(f'[[sites]]\nhost = "{site.site}"\nheaders = {{ X-Key = "s3cret-key" }}\n')
    other = open_site()
    other.publish("/b")
    site.publish("/a", "/away")
    site["/a"] = Reply(site.article("/a"), headers={"X-Key": "s3cret-key"})
    site["/away"] = redirect(other.url("/b"))
    site.crawl(other)
    assert {hit.headers.get("x-key") for hit in site.log} == {"s3cret-key"}
    assert {hit.headers.get("x-key") for hit in other.log} == {None} and site.holds("/a")
    files = [path for path in site.crawler.store.rglob("*") if path.is_file()]
    assert files and not any(b"s3cret" in path.read_bytes() for path in files)


def test_an_endless_calendar_is_starved_and_shown(site):
    def month(hit):
        number = int(hit.target.rpartition("=")[2])
        links = [f"/calendar?month={number + step}" for step in (1, 2, 10, 100)]
        anchors = "".join(f'<a href="{link}">التالي</a>' for link in links)
        text = f"لا توجد فعاليات مسجلة في الشهر رقم {number} من تقويم المكتبة العامة."
        return page("تقويم الفعاليات", text).replace("<ul>", f"{anchors}<ul>")

    site.publish("/calendar?month=1", "/a")
    del site.routes["/calendar?month=1"]
    site["/calendar"] = month
    site.crawl()
    assert site.holds("/a") and len(site.log) < 60
    assert any("new text" in reason for reason in site.listed().values())


def test_links_that_lengthen_the_path_are_left(site):
    site.default = lambda hit: page(site.title(hit.target), links=["news/"])
    site["/robots.txt"] = site["/sitemap.xml"] = Reply(status=404)
    site.crawl()
    assert len(site.log) < 8 and "repeats" in site.reason("/news/news/news/")


def test_robots_rules_and_crawl_delay_hold(site):
    paths = ["/a/open", "/a/shut", "/b?print=1", quote("/خاص/1")]
    site.publish(*paths)
    rules = "Disallow: /a\nAllow: /a/open\nDisallow: /*print=\nDisallow: /خاص\nCrawl-delay: 0.2"
    site["/robots.txt"] = plain(f"User-agent: *\n{rules}".encode("utf-8-sig"))
    site.crawl()
    site.recrawl()
    assert [path for path in paths if site.hits(path)] == ["/a/open"]
    assert "robots.txt" in site.reason("/a/shut")
    assert len(site.hits("/robots.txt")) == 1 and min(site.gaps()) >= 0.2


@variants(meta=True, header=False)
def test_noindex_and_nofollow_hold(site, variant):
    site.publish("/noindex", "/nofollow")
    for word in ("noindex", "nofollow"):
        head = f'<meta name="robots" content="{word.upper()}">' if variant else ""
        body = site.article(f"/{word}", head=head, links=[f"/after-{word}"])
        site[f"/{word}"] = Reply(body, headers={} if variant else {"X-Robots-Tag": word})
        site[f"/after-{word}"] = site.article(f"/after-{word}")
    site.crawl()
    assert not site.holds("/noindex") and "indexed" in site.reason("/noindex")
    assert site.holds("/nofollow") and site.holds("/after-noindex")
    assert not site.hits("/after-nofollow")


def test_a_failing_robots_txt_holds_the_host_until_it_answers(site):
    site.publish()
    site["/robots.txt"] = Reply(status=500)
    site.crawl()
    assert set(site.targets()) == {"/robots.txt"} and "robots.txt" in site.reason("/")
    site["/robots.txt"] = page("الرئيسية")
    site.recrawl(times=2)
    assert site.row("/").status is Status.STORED


def sitemap(site, entries, root="urlset", item="url"):
    """`entries` maps paths to their dates, or to None."""
    items = ""
    for path, date in entries.items():
        lastmod = f"<lastmod>{date}</lastmod>" if date else ""
        items += f"<{item}><loc>{site.url(path)}</loc>{lastmod}</{item}>"
    space = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><{root} xmlns="{space}">{items}</{root}>'.encode()
    )


def with_entities(xml):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    doctype = f'?><!DOCTYPE urlset [<!ENTITY e0 "x">{levels}]>'.encode()
    return xml.replace(b"?>", doctype).replace(b"</url>", b"<note>&e10;</note></url>")


@variants(
    plain_named_gz=lambda xml: xml,
    junk_after_gzip=lambda xml: gzip.compress(xml) + b"<!-- served from cache -->",
    bom_and_blank_lines=lambda xml: b"\xef\xbb\xbf\r\n\r\n" + xml,
    expanding_entities=with_entities,
    broken_end=lambda xml: xml.replace(b"</urlset>", b"<url><loc>htt<b>Fatal error"),
)
def test_an_odd_sitemap_still_gives_its_pages(site, variant):
    site.publish()
    site["/robots.txt"] = plain(f"Sitemap: {site.url('/map.xml.gz')}")
    body = variant(sitemap(site, {"/a": None, "/b": "2024-03-15"}))
    site["/map.xml.gz"] = Reply(body, headers={"Content-Type": "application/x-gzip"})
    site["/a"], site["/b"] = site.article("/a"), site.article("/b")
    site.crawl()
    assert site.holds("/a") and site.holds("/b") and site.events("/map.xml.gz") == []


def test_a_sitemap_whose_every_lastmod_is_now_loses_credence(site):
    def credence():
        [(trust,)] = site.crawler.sql("SELECT trust FROM sites WHERE host = ?", site.site)
        return Trust.load(trust).credence

    def all_new(_hit):
        # A date counts whole seconds, and all these runs may fit in one.
        then = time.time() + len(site.hits("/sitemap.xml"))
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(then))
        return Reply(sitemap(site, dict.fromkeys(paths, now)), headers=XML)

    paths = [f"/{name}" for name in "abcdefghij"]
    site.publish(*paths)
    site["/sitemap.xml"] = all_new
    site.crawl()
    assert credence() > 0.5
    site.recrawl(times=4)
    assert credence() == 0 and all(map(site.holds, paths))


def test_a_feeds_new_entry_is_fetched_though_no_page_links_to_it(site):
    def feed(*paths):
        items = (
            f"<item><title>{prose(p, 6)}</title><link>{site.url(p)}</link></item>" for p in paths
        )
        xml = f'\n<?xml version="1.0"?><rss version="2.0"><channel>{"".join(items)}</channel></rss>'
        return Reply(xml, headers=XML)

    site["/"] = page("أخبار", head='<link rel="alternate" type="application/rss+xml" href="/rss">')
    site["/rss"], site["/a"], site["/b"] = feed("/a"), site.article("/a"), site.article("/b")
    site.crawl()
    site["/rss"] = feed("/b", "/a")
    site.recrawl()
    assert site.holds("/a") and site.holds("/b")


def test_of_3000_daily_sitemaps_the_newest_come_first_and_within_the_budget(crawler, server):
    days = {
        f"/day/{age}.xml": time.strftime("%Y-%m-%d", time.gmtime(time.time() - age * 86400))
        for age in range(3000, 0, -1)
    }
    server["/"] = page("أرشيف")
    server["/sitemap.xml"] = Reply(sitemap(server, days, "sitemapindex", "sitemap"), headers=XML)
    for path, date in days.items():
        server[path] = lambda hit, date=date: sitemap(server, {f"/story/{date}": date})
    server.default = lambda hit: page(prose(hit.target, 6))
    crawler.settings |= {"refresh.fetches_per_day": 5 * 86400, "refresh.max_interval": 4}
    crawler.settings |= {"refresh.min_interval": 4, "crawl.seeds": f'["{server.url()}"]'}

    def seen(folder):
        return list(dict.fromkeys(t for t in server.targets() if t.startswith(folder)))

    with crawler.daemon() as daemon:
        daemon.until(lambda: len(seen("/day/")) >= 3 and seen("/story/"))
    assert seen("/day/")[:3] == ["/day/1.xml", "/day/2.xml", "/day/3.xml"]
    assert len(server.log) <= 5 * (server.log[-1].time - server.log[0].time + 4) + 2


def test_the_commands_show_each_trouble_and_no_secret(refreshd, open_site):
    good, walled, down = open_site(), open_site("127.0.0.2"), open_site("127.0.0.3")
    good.publish("/a", "/loop", "/private")
    good["/robots.txt"], good["/loop"] = plain("User-agent: *\nDisallow: /p"), redirect("/loop")
    walled["/"] = Reply(CHALLENGE, 403)
    down.stop()
    refreshd.config.write_text(
        f'[[sites]]\nhost = "{good.site}"\nheaders = {{ X-Key = "s3cret" }}\n'
        f'[[sites]]\nhost = "{down.site}"\nproxy = "http://me:s3cret@{down.site}"\n'
    )
    runs = [refreshd.run("crawl", good.url(), walled.url(), down.url())]
    runs += [refreshd.run(*words) for words in (["pages"], ["status"], ["export"])]
    _, listed, status, exported = (run.stdout for run in runs)
    for reason in ("redirects in a loop", "robots.txt", "bot challenge", "the proxy failed"):
        assert reason in listed
    assert any(walled.site in line and "blocked" in line for line in status.splitlines())
    assert len(exported.splitlines()) == 2 and good.log[-1].headers["x-key"] == "s3cret"
    assert not any("s3cret" in run.stdout + run.stderr or "Warning" in run.stderr for run in runs)
