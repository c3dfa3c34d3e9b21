import pytest

from refreshd.daemon.store.crawl import held, signals, sites, url_patterns
from refreshd.daemon.store.crawl.held import HeldRow, Hold
from refreshd.daemon.store.crawl.url_patterns import Key, page_shape
from refreshd.daemon.store.records import Role, Trouble
from refreshd.refresh import trust
from refreshd.refresh.site.events.edits import EditRecord, Phase, Tally
from refreshd.refresh.site.patterns import Record
from refreshd.refresh.site.shapes import Via
from refreshd.refresh.site.signals import Kind, Signals, Source
from refreshd.refresh.site.yields import Yield
from refreshd.refresh.status import Status
from tests.daemon.web.reading import get, in_language, target, words
from tests.daemon.web.stores import HOUR, MARKUP, furnish

languages = pytest.mark.parametrize("language", ["en", "ar"])


def test_every_count_equals_its_list(fill, client):
    furnish(fill)
    for number in range(5):
        fill.page(f"http://blocked.example/{number}", ["نص"], status=Status.FAILING)
    for status in Status:
        fill.url(f"http://news.example/{status}.xml", Role.SITEMAP, status=status)
    fill.page("http://news.example:8080/", ["نص"])
    fill.refuse("http://news.example/deep", "news.example", "depth", "too deep")
    counts = {}
    for path in ("/", "/sites", "/sites/news.example", "/sites/blocked.example"):
        links = get(client, path).css("a.count")
        counts |= {link.attributes["href"]: int(link.text()) for link in links}
    assert counts["/pages?host=blocked.example&status=stored&role=page"] == 5
    assert len(counts) > 15
    assert counts == {path: len(get(client, path).css("tbody tr")) for path in counts}
    for chip in get(client, "/sites").css(".chips a"):
        listed = get(client, "/sites" + chip.attributes["href"]).css("tbody tr")
        assert len(listed) == int(chip.text().split()[-1])


@languages
def test_sites_that_are_down_lead_the_overview_and_are_not_fresh(fill, client, language):
    for url in ("a.example/1", "a.example/2", "a.example/3", "b.example/"):
        fill.page(f"http://{url}", ["نص"])
    fill.report()
    path = in_language("/", language)
    tree = get(client, path)
    assert (tree.css("#trouble"), len(tree.css(".is-running"))) == ([], 1)
    for down, (host, fresh) in enumerate([("b.example", "72%"), ("a.example", "0%")], 1):
        fill.site(host, trouble=Trouble.FAILING, reason="connection refused")
        tree = get(client, path)
        assert tree.css("main > .heading + #trouble")
        assert not tree.css(".is-running")
        assert words(tree, "#freshness .figure")[0].startswith(f"{fresh} ")
        assert len(get(client, target(tree, "#trouble a")).css("tbody tr")) == down


def test_a_failing_page_of_a_healthy_site_is_not_fresh(fill, client):
    for number, status in enumerate([Status.STORED] * 3 + [Status.FAILING]):
        fill.page(f"http://a.example/{number}", ["نص"], status=status)
    fill.report()
    assert words(get(client, "/"), "#freshness .figure") == ["72% estimated"]


def test_an_arabic_address_is_shown_as_people_read_it_and_json_is_unchanged(fill, client):
    page = fill.page("http://موقع.مصر/أخبار/اليوم", ["كتاب"], title=None)
    fill.site(host := page.url.split("/")[2], delay=10**7)
    site = f"/sites/{host}"
    for path in ("/", "/sites", site, "/pages", "/pages/1", "/changes", "/search?q=كتاب"):
        text = get(client, path).css_first("html").text()
        assert "موقع.مصر" in text
        assert "xn--" not in text, path
        assert "%D8" not in text, path
    assert client.get("/api/pages/1").json["url"] == page.url
    assert client.get("/api/sites/موقع.مصر").json["site"]["host"] == host


@pytest.mark.parametrize(
    ("language", "told"), [("en", "in place of 3 pages"), ("ar", "مكان 3 صفحات")]
)
def test_a_site_says_what_is_held_back(fill, client, language, told):
    for number in range(3):
        page = fill.page(f"http://a.example/{number}", ["نص"], status=Status.FAILING)
        held.put(
            fill.db, page.id, page.site_id, Hold.WALL, HeldRow(fill.now, MARKUP, frozenset(), b"x")
        )
    tree = get(client, target(get(client, in_language("/sites", language)), "tbody .title"))
    (card,) = words(tree, "#held")
    assert told in card
    assert MARKUP in card
    assert "refreshd accept a.example" in card


@pytest.mark.parametrize(
    ("language", "told"),
    [("en", "It is polled for new pages."), ("ar", "تُفحص بحثًا عن صفحات جديدة.")],
)
def test_a_site_says_where_it_tells_of_its_news(fill, client, language, told):
    feed = fill.url("http://a.example/rss", Role.FEED, status=Status.STORED, due=fill.now + HOUR)
    model = Signals({feed.id: Source(Kind.FEED, fill.now, fill.now)})
    signals.put(fill.db, feed.site_id, model, fill.now)
    (row,) = words(get(client, f"/sites/a.example?lang={language}"), "#signals li")
    assert row.startswith(feed.url)
    assert told in row
    (signal,) = client.get("/api/sites/a.example").json["signals"]
    assert signal["standing"] == "news_only"


@pytest.mark.parametrize(("true", "standing"), [(0, "not_believed"), (3, "believed")])
def test_a_feed_is_believed_only_if_its_claims_come_true(fill, client, true, standing):
    feed = fill.url("http://a.example/rss", Role.FEED, status=Status.STORED, due=fill.now + HOUR)
    source = Source(Kind.FEED, fill.now, fill.now, claims=trust.Record(true, 4))
    signals.put(fill.db, feed.site_id, Signals({feed.id: source}), fill.now)
    assert client.get("/api/sites/a.example").json["signals"][0]["standing"] == standing


@pytest.mark.parametrize(
    ("language", "told"),
    [
        ("en", ["A copy: 3", "URLs passed over: 1", "New text: 9"]),
        ("ar", ["نسخة مكررة: 3", "الروابط المتخطّاة: 1", "نص جديد: 9"]),
    ],
)
def test_a_site_says_what_its_url_patterns_have_given(fill, client, language, told):
    page = fill.url("http://a.example/?print=4", status=Status.SKIPPED, cause="starved")
    printed = Key(page.site_id, page_shape(page).pattern, Via.LINK)
    url_patterns.put(fill.db, printed, Record({Yield.COPY: 3}, since=fill.now))
    url_patterns.pass_over(fill.db, printed, page.id)
    url_patterns.put(fill.db, Key(page.site_id, "/news/*", Via.LINK), Record({Yield.TEXT: 9}))
    tree = get(client, f"/sites/a.example?lang={language}")
    (card,) = words(tree, "#patterns")
    assert [phrase for phrase in (*told, "always_fetch") if phrase not in card] == []
    assert told[0] in words(get(client, target(tree, "#patterns a")), "#learned")[0]
    patterns = client.get("/api/sites/a.example").json["patterns"]
    assert [each["worthless"] for each in patterns] == [True, False]


@pytest.mark.parametrize(("language", "state"), [("en", "Restyled"), ("ar", "تغيّر قالبه")])
def test_a_restyled_site_shows_the_words_of_its_edit(fill, client, language, state):
    row = HeldRow(fill.now, "", frozenset(), b"x")
    for number in range(5):
        page = fill.page(f"http://a.example/{number}", ["نص"])
        held.put(fill.db, page.id, page.site_id, Hold.EDIT, row)
    tally = Tally(fill.now, fill.now, pages=5, phase=Phase.HELD, removed="بقلم", added=MARKUP)
    sites.put_learned(fill.db, page.site_id, fill.now, EditRecord({1: tally}))
    tree = get(client, f"/sites/a.example?lang={language}")
    assert words(tree, ".heading .badge") == [state]
    assert words(tree, "#held del, #held ins") == ["بقلم", MARKUP]


def test_a_site_that_is_not_tracked_is_not_found(fill, client):
    get(client, "/sites/a.example", 404)
    assert client.get("/api/sites/a.example").status_code == 404
