"""What is gathered to be written together must come out as if it had been written at once."""

from types import SimpleNamespace

import pytest

from refreshd.daemon.crawl.results.batches import next_batch
from refreshd.daemon.store.content import search_index
from refreshd.daemon.store.crawl import links, pages
from refreshd.daemon.store.crawl.intake import Intake
from refreshd.daemon.store.database import transaction, writing
from refreshd.daemon.store.records import Found, Role
from refreshd.daemon.store.savepoint import attempt
from refreshd.daemon.store.search_entry import needs_text
from refreshd.daemon.worker.messages import Report, Result, Sketched
from refreshd.daemon.worker.reports import pack_report
from refreshd.mpi.farm import Lost, Message
from refreshd.refresh.search.terms import Terms, pack_terms
from tests.crawling import page


@pytest.fixture
def db(tmp_path):
    with writing(tmp_path) as db, transaction(db):
        yield db


def index(db, page_id, word):
    search_index.index(db, page_id, pack_terms(Terms("", ""), [Terms(word, word)]))


def found(db, word):
    return [row for (row,) in db.execute("SELECT rowid FROM search_words(?)", (word,))]


def test_a_page_that_changes_twice_in_a_batch_is_found_by_its_last_text(db):
    with db.deferred.gathering():
        for page_id, word in [(2, "first"), (1, "first"), (2, "second"), (2, "third")]:
            index(db, page_id, word)
    assert [found(db, word) for word in ("first", "second", "third")] == [[1], [], [2]]


def test_a_step_that_fails_leaves_no_terms_and_costs_its_neighbours_none(db):
    def step():
        index(db, 2, "word")
        raise ValueError

    with db.deferred.gathering():
        index(db, 1, "word")
        attempt(db, step, lambda _: None)
        index(db, 3, "word")
    assert found(db, "word") == [1, 3]


def test_new_pages_are_stored_as_they_were_built_and_no_id_comes_twice(db):
    intake, built = Intake(db), {}
    for key, depth in [(-(2**63), 1), (2**63 - 1, 1), (0, 2), (7, 1)]:
        url = f'http://site.example/{key}?q="\\'
        built[key] = pages.queued(
            intake.new_id(), url, 1, Role.PAGE, depth, 0, Found.LINK, 0.5, 9.0
        )
        intake.add(key, built[key])
    intake.write(9.0)
    assert {key: pages.at(db, key) for key in built} == built
    db.execute("DELETE FROM pages")
    assert Intake(db).new_id() == 5


def test_only_new_refusals_are_counted_and_only_the_latest_kept(db, monkeypatch):
    monkeypatch.setattr(links, "MOST_REFUSALS", 3)
    counts = []
    for names in ("aba", "bcd"):
        intake = Intake(db)
        for name in names:
            intake.refuse(name, "site.example", "trap", "why")
        counts.append(intake.write(0.0))
    assert counts == [{"trap": 2}, {"trap": 2}]
    assert [url for (url,) in db.execute("SELECT url FROM refusals ORDER BY id")] == list("bcd")


def test_a_page_is_stored_with_the_short_search_entry_that_its_worker_made(crawler, server):
    server["/"] = page("الرئيسية")
    crawler.crawl(server.url())
    [(entry,)] = crawler.sql("SELECT terms FROM search_entries")
    assert needs_text(entry)


def report(backlog, results=0):
    return Message(1, pack_report(Report([Result(1, 0.0, Sketched(b""))] * results, {}, backlog)))


@pytest.mark.parametrize("urgent", [report(0.0), Lost(1, "died"), report(3600, results=100)])
def test_reports_gather_until_a_worker_needs_an_answer_or_there_are_enough(urgent, monkeypatch):
    monkeypatch.setattr("refreshd.daemon.crawl.results.batches._LONGEST", 3600)
    coming = iter([report(3600), report(3600), urgent, report(3600)])
    farm = SimpleNamespace(poll=lambda _: [next(coming)])
    pool = SimpleNamespace(workers={1: SimpleNamespace(tasks=9)})
    assert len(next_batch(farm, pool, 0)) == 3
