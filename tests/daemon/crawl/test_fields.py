"""A page's fields, from the site to the export and the change feed."""

import json

import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Remove, Repair
from refreshd.daemon.store import meta
from refreshd.daemon.store.database import writing
from tests.crawling import page, prose

FEE = "تبلغ رسوم الاشتراك في المكتبة {} دينارا في السنة، وتشمل استعارة الكتب وحضور الندوات."


def story(fee=50, title="رسوم المكتبة", author="سلمى الراوي", date="2024-03-15", note=()):
    about = {"@type": "NewsArticle", "datePublished": date, "articleSection": "ثقافة"}
    about |= {"author": {"@type": "Person", "name": author}} if author else {}
    head = f'<script type="application/ld+json">{json.dumps(about)}</script>'
    return page(title, prose(1), FEE.format(fee), prose(2), *note, head=head)


def changes(crawler, kind=None):
    with open_store(crawler.store) as store:
        return list(store.changes(kind=kind))


def copy(crawler, number=1):
    with open_store(crawler.store) as store:
        return store.page(number)


@pytest.fixture
def site(crawler, server):
    crawler.settings["crawl.sitemaps"] = "false"
    server["/story"] = story()
    crawler.crawl(server.url("/story"))
    return server


def test_a_stored_page_has_its_fields_and_a_block_for_each_line(crawler, site):
    stored = copy(crawler)
    assert (stored.kind, stored.author, stored.section) == ("article", "سلمى الراوي", "ثقافة")
    assert stored.media_type == "text/html"
    assert len(stored.blocks) == len(stored.text.split("\n"))
    assert [change.page_kind for change in changes(crawler)] == ["article"]


@pytest.mark.parametrize(
    ("edited", "fields", "edit", "silent"),
    [
        (story(fee=500), {}, "figures", True),
        (story(fee=500, note=["تصحيح: ذكرنا سابقا رقما خاطئا للرسوم."]), {}, "figures", False),
        (story(title="إلغاء الرسوم"), {"title": "إلغاء الرسوم"}, "headline", True),
        (story(author="ليلى الحكيم"), {"author": "ليلى الحكيم"}, "metadata", False),
        (story(date="2024-03-12"), {"published": "2024-03-12"}, "metadata", False),
    ],
    ids=["figure", "correction", "headline", "author", "date"],
)
def test_a_change_says_what_kind_of_edit_it_was(crawler, site, edited, fields, edit, silent):
    site["/story"] = edited
    assert crawler.recrawl() == {"changed": 1}
    (change,) = changes(crawler, "changed")
    assert {name: field.new for name, field in change.fields.items()} == fields
    assert (edit in change.edits, change.silent) == (True, silent)


def test_a_field_that_comes_or_goes_is_no_change_and_hides_none(crawler, server):
    crawler.settings["crawl.sitemaps"] = "false"
    server["/story"] = story(author=None)
    crawler.crawl(server.url("/story"))
    for author in ("سلمى الراوي", None):
        server["/story"] = story(author=author)
        assert crawler.recrawl() == {"unchanged": 1}
        assert copy(crawler).author == "سلمى الراوي"
    server["/story"] = story(author="ليلى الحكيم")
    assert crawler.recrawl() == {"changed": 1}


def test_a_purge_erases_the_fields_of_events_too(crawler, site):
    site["/story"] = story(author="ليلى الحكيم")
    crawler.recrawl()
    crawler.ask(Remove((site.url("/story"),), (), purge=True))
    assert [change.fields for change in changes(crawler, "changed")] == [{}]


def test_damaged_fields_are_read_again_from_the_body(crawler, site):
    before = copy(crawler)
    with writing(crawler.store) as db:
        db.execute("UPDATE versions SET details = x'00'")
    assert crawler.ask(Repair((1,))).counts["rebuilt"] == 1
    assert copy(crawler) == before
    assert changes(crawler, "changed") == []


def test_bodies_of_an_older_release_are_read_again_from_where_that_left_off(crawler, server):
    crawler.settings["crawl.sitemaps"] = "false"
    for number in range(4):
        server[f"/{number}"] = page(f"مقال {number}")
    crawler.crawl(*(server.url(f"/{number}") for number in range(4)))
    server.routes.clear()
    with writing(crawler.store) as db:
        db.execute("UPDATE versions SET kind = NULL, details = NULL WHERE page_id > 2")
        db.execute(
            "UPDATE bodies SET body = (SELECT body FROM bodies WHERE page_id = 4) WHERE page_id = 1"
        )
        db.execute("UPDATE sites SET paused = 1")
        meta.put(db, "reader", 0)
    with crawler.daemon() as daemon:
        daemon.until(lambda: crawler.sql("SELECT value FROM meta WHERE key = 'reader'") != [(0,)])
    reread = changes(crawler)[4:]
    # Had page 1 been read again, its swapped body would have given it another text.
    assert sorted((each.kind, each.page_id) for each in reread) == [
        ("reindexed", 3),
        ("reindexed", 4),
    ]
    assert [each.fields["kind"].new for each in reread] == ["article"] * 2
    assert copy(crawler, 3).blocks
