from typing import get_args, get_type_hints

import pytest
from lxml import etree
from msgspec.structs import replace

from refreshd.daemon.config.settings import DAY, KindOfEdit, WatchSettings
from refreshd.daemon.sinks.watches.atom import atom_feed
from refreshd.daemon.sinks.watches.message import Composer, Tally
from refreshd.daemon.sinks.watches.watch import Watch
from refreshd.daemon.sinks.watches.wording import Wording
from refreshd.daemon.store.database import reading
from refreshd.refresh.page.edits.records import EditKind, FieldChange
from refreshd.refresh.page.findings import Kind
from tests.crawling import page, prose


def caught(db, **filters):
    found = Watch(WatchSettings("w", **filters)).recent(db, 1000)
    return [(change.kind, change.url.rpartition("/")[2]) for change in reversed(found)]


@pytest.fixture
def change(writer):
    writer.put("a", "ارتفعت الأسعار", "فقرة باقية عن القمح")
    writer.put("a", "انخفضت التكاليف", "فقرة باقية عن القمح", title="السوق اليوم")
    (found,) = Watch(WatchSettings("w")).recent(writer.db, 1)
    fields = {"title": FieldChange("البورصة اليوم", "السوق اليوم")}
    return replace(found, page_kind="article", edits=["headline", "wording"], fields=fields)


@pytest.mark.parametrize(
    ("filters", "matches"),
    [
        ({"query": "اسعار"}, True),
        ({"query": "سوق تكاليف"}, True),
        ({"query": "البورصة"}, True),
        ({"query": "القمح"}, False),
        ({"query": "سوق -تكاليف"}, False),
        ({"hosts": ("other.example", ".example")}, True),
        ({"hosts": ("other.example",)}, False),
        ({"kinds": ("gone",)}, False),
        ({"page_kinds": ("hub", "article"), "edits": ("figures", "headline")}, True),
        ({"page_kinds": ("hub",), "edits": ("headline",)}, False),
        ({"edits": ("figures",)}, False),
        ({"silent": True}, False),
    ],
)
def test_a_change_must_pass_every_filter(writer, change, filters, matches):
    assert Watch(WatchSettings("w", **filters)).matches(writer.db, change) is matches


def test_settings_and_both_languages_know_every_kind():
    assert set(get_args(KindOfEdit)) == set(EditKind)
    page_kinds = get_args(get_args(get_type_hints(WatchSettings)["page_kinds"])[0])
    assert set(page_kinds) == set(Kind) - {Kind.FEED, Kind.SITEMAP}
    english, arabic = (Wording(language, "UTC")._words for language in ("en", "ar"))
    assert set(english) == set(arabic)
    assert set(english["edit"]) == set(arabic["edit"]) == set(EditKind)


def test_a_first_crawl_is_no_news_even_in_several_runs_but_a_new_article_is(crawler, server):
    for name in ("old1", "old2", "new"):
        server[f"/{name}"] = page(name)
    server["/"] = page("الرئيسية", links=["/old1", "/old2"])
    crawler.crawl(server.url("/"), max_pages=2)
    server["/"] = page("الرئيسية", links=["/new", "/old1", "/old2"])
    crawler.recrawl(server.url("/"))
    crawler.crawl(server.url("/"))
    assert [kind for kind, _ in crawler.events()].count("added") == 4
    with reading(crawler.store) as db:
        assert caught(db, kinds=("added",)) == [("added", "new")]


def test_a_page_is_news_if_dated_after_the_crawl_began_or_back_from_being_gone(writer):
    writer.put("back", "نص")
    writer.put("same-day", "نص", published="2024-03-15T09:00:00Z")
    writer.put("misdated", "نص", published="2030-01-01")
    writer.drop("back")
    writer.now += 5 * DAY
    writer.put("archive", "نص", published="2020-01-01")
    writer.put("fresh", "نص", published="2024-03-19")
    writer.put("back", "نص")
    assert caught(writer.db) == [("gone", "back"), ("added", "fresh"), ("added", "back")]


def test_a_new_link_to_the_archive_is_no_news(writer):
    writer.put("first", "نص", published="2024-03-14")
    writer.put("related", "نص", published="2019-05-01", found="news")
    writer.put("today", "نص", published="2024-03-15", found="news")
    assert caught(writer.db) == [("added", "today")]


def test_a_message_shows_a_headline_and_first_the_place_that_holds_the_query(writer, change):
    message = Composer(Watch(WatchSettings("w", query="تكاليف"))).single(change).body(html=False)
    assert message.index("[انخفضت التكاليف]") < message.index("Headline (Before): [البورصة] اليوم")


def test_a_summary_fits_a_short_channel_and_lists_silent_edits_first(change):
    changes = [change] * 40 + [replace(change, silent=True, title=prose("silent", 5))]
    body = Composer(Watch(WatchSettings("w"))).summary(Tally(changes)).body(False, longest=1000)
    assert len(body) <= 1000
    assert body.index("Silent edit") < body.index("Edited")
    assert f"Not listed here: {41 - body.count('https://')}." in body


def test_the_atom_feed_is_well_formed_newest_first_and_keeps_its_ids(writer, change):
    def entries():
        feed = etree.fromstring(atom_feed(writer.db, WatchSettings("w"), "http://localhost/w"))
        return [(e.findtext("{*}id"), e.findtext("{*}title")) for e in feed.findall("{*}entry")]

    before = entries()
    writer.put("a", "نص\x01 ]]> <i>", title="<b>\x02\ufffeخبر")
    assert entries()[1:] == before != []
    assert entries()[0][1] == "Edited: <b>  خبر"
