"""Events and search entries lean on the stored text, and outlast every change to it."""

from unittest.mock import Mock

import pytest
import zstandard

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Recrawl, Reindex, Remove, Repair
from refreshd.daemon.crawl.maintenance import reindexing
from refreshd.daemon.store import meta
from refreshd.daemon.store.database import writing
from refreshd.daemon.store.packing import pack, pack_text, unpack
from refreshd.daemon.store.search_entry import indexing_of, read_entry
from refreshd.daemon.worker import analysis
from refreshd.refresh.search.terms import Terms, unpack_terms
from tests.crawling import page, prose

ODD = [
    "قَالَ الرَّئِيسُ: «إنَّ الـــوزراء»، (والمكتبات) آمنة؟",
    "",
    "— ... ¶ § {0} {} \x01ab \x02 İstanbul STRASSE Straße ﻻ ﷺ ٢٠٢٤/12 a\N{NO-BREAK SPACE}b",
    "الصلوٰة " + "و/".join(["الكتاب"] * 30) + " 東京 😀",
]


@pytest.mark.parametrize("passages", [ODD, [], [""], [prose(1), prose(1)]])
def test_an_entry_and_its_text_give_back_the_terms(passages):
    terms, entry = indexing_of("عنوان الخبر", passages)
    assert read_entry(entry, passages) == read_entry(terms, []) == unpack_terms(terms)


@pytest.mark.parametrize(
    "passages",
    [
        ODD,
        [],
        [""],
        ["", ""],
        [prose(1), "", "a\nb\r\x85 &#1587; &amp; &#; &", *ODD, ""],
        ["Привет"],
    ],
)
def test_a_text_comes_back_letter_for_letter(passages):
    assert unpack(pack_text(passages), list[str]) == passages


def test_arabic_takes_less_than_in_the_general_form():
    assert len(pack_text([prose(1, 600)])) < 0.9 * len(pack([prose(1, 600)]))


def test_terms_that_are_at_hand_are_used_only_if_they_are_the_same():
    terms, entry = indexing_of(None, ODD)
    right = dict(zip(ODD[1:], unpack_terms(terms)[1].by_passage()[1:], strict=True))
    for likely in (right, right | {ODD[0]: Terms("another", "release")}):
        assert read_entry(entry, ODD, likely) == unpack_terms(terms)


@pytest.mark.parametrize("other", [["كلمة اخرى"], ["كلمة"], ["كلمة", "واحدة"]])
def test_an_entry_refuses_another_text(other):
    with pytest.raises(zstandard.ZstdError):
        read_entry(indexing_of(None, ["كلمة واحدة"]).entry, other)


def feed(crawler):
    with open_store(crawler.store) as store:
        return list(store.changes())


def found(crawler, word, **options):
    with open_store(crawler.store) as store:
        return len(store.search(word, **options))


def ignore(crawler, selector):
    crawler.config.write_text(f'[[sites]]\nhost = "127.0.0.1"\nignore_selectors = ["{selector}"]')


@pytest.fixture
def added(crawler, server):
    server["/a"] = page("خبر", prose(1), f"{prose(2)} earlier").replace("<p>", "<p class=lead>", 1)
    crawler.crawl(server.url("/a"))
    (event,) = feed(crawler)
    assert "\n".join(each.text for each in event.added) == crawler.texts()[server.url("/a")]
    assert crawler.sql("SELECT length(edit) < 30 FROM events") == [(1,)]
    return event


@pytest.mark.parametrize("kept", [1, 50])
def test_a_change_leaves_the_first_event_and_moves_the_words(crawler, server, added, kept):
    crawler.settings["retention.versions"] = kept
    server["/a"] = page("خبر", prose(1), f"{prose(3)} later")
    crawler.recrawl()
    assert feed(crawler)[0] == added
    assert (found(crawler, "earlier"), found(crawler, "later")) == (0, 1)
    assert found(crawler, "earlier", history=True) == (kept > 1)
    assert crawler.sql("SELECT * FROM search_backlog") == []


def test_a_new_reading_leaves_the_first_event_and_moves_the_words(crawler, added):
    ignore(crawler, ".lead")
    assert crawler.ask(Reindex()).counts["reindexed"] == 1
    assert [feed(crawler)[0], feed(crawler)[1].removed[0].text] == [added, prose(1)]
    assert (found(crawler, f'"{prose(1, 8)}"'), found(crawler, "earlier")) == (0, 1)
    assert crawler.sql("SELECT * FROM search_backlog") == []


def test_a_damaged_first_text_is_rebuilt_from_the_second(crawler, server, added):
    server["/a"] = page("خبر", prose(1), prose(3))
    crawler.recrawl()
    with writing(crawler.store) as db:
        db.execute("UPDATE versions SET passages = substr(passages, 2) WHERE version = 1")
    assert crawler.ask(Repair((1,))).counts["rebuilt"] == 1
    assert feed(crawler)[0] == added


def test_a_purge_leaves_the_ids_of_the_first_event(crawler, server, added):
    crawler.ask(Remove((server.url("/a"),), (), purge=True))
    erased = feed(crawler)[0].added
    assert [(each.id, each.text) for each in erased] == [(id_, "") for id_ in added.passage_ids]


def test_a_stored_body_that_is_read_for_comparison_is_not_lemmatised_again(
    crawler, server, added, monkeypatch
):
    ignore(crawler, ".absent")
    readings = Mock(wraps=analysis.indexing_of)
    monkeypatch.setattr(analysis, "indexing_of", readings)
    server["/a"] = server.routes["/a"].replace("earlier", "later")
    assert crawler.recrawl() == {"changed": 1}
    assert (
        readings.call_count == 1 and crawler.sql("SELECT DISTINCT recipe FROM versions")[1:] == []
    )
    assert (found(crawler, "earlier"), found(crawler, "later")) == (0, 1)


def test_a_body_that_a_visit_has_read_again_is_left_out_of_the_background_pass(
    crawler, server, added, monkeypatch
):
    ignore(crawler, ".absent")
    with writing(crawler.store) as db:
        meta.put(db, "reader", 0)
    server["/a"] = server.routes["/a"].replace("earlier", "later")
    monkeypatch.setattr(reindexing, "_PER_WORKER", 0)  # the pass lines the page up, and waits
    readings = Mock(wraps=analysis.reread)
    monkeypatch.setattr(analysis, "reread", readings)
    with crawler.running(crawler.load(), daemon=False) as run:
        assert run.ask(Recrawl(everything=True)).counts["changed"] == 1
        monkeypatch.setattr(reindexing, "_PER_WORKER", 1)
        run.until(lambda: crawler.sql("SELECT value FROM meta WHERE key = 'reader'") != [(0,)])
    assert readings.call_count == 0
