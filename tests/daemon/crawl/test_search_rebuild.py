import time

import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.crawl.maintenance import search_rebuild, upgrading
from refreshd.daemon.store.content import search_index
from refreshd.daemon.store.database import DATABASE, writing
from tests.daemon.stocking import Writer
from tests.daemon.store.test_formats import SITE, serve, unpack


@pytest.fixture
def folder(tmp_path):
    unpack(1, tmp_path / "store")
    return tmp_path / "store"


def work(steps, until=lambda: False):
    for wait in steps:
        if until():
            steps.close()
            return
        time.sleep(wait or 0)


def answers(store):
    queries = ("المكتبات", '"ميناء جديد"', "50", "موجز")
    hits = (hit for query in queries for hit in store.search(query, history=True))
    return {(hit.url.removeprefix(SITE), hit.last_version, hit.stood_until) for hit in hits}


def test_an_upgraded_store_answers_before_during_and_after_its_rebuild(folder):
    with writing(folder) as db, open_store(folder) as store:
        before = answers(store)
        assert {each[:2] for each in before} >= {("/port", None), ("/library", 1), ("/brief", 1)}
        assert store.search("وزراء") == []
        waiting = store.coverage().rebuilding
        work(search_rebuild.run(db, str(folder)), lambda: store.coverage().rebuilding < waiting)
        assert (store.coverage().rebuilding, answers(store)) == (waiting - 1, before)
        upgrading.finish(db, str(folder), lambda: False)
        assert (store.coverage().rebuilding, answers(store)) == (0, before)
        assert f"{SITE}/port" in [hit.url for hit in store.search("وزراء")]
        assert search_index.problems(db) == []
        assert db.execute("PRAGMA auto_vacuum").fetchone() == (2,)


def test_a_page_that_changes_while_its_terms_are_made_keeps_its_new_text(folder):
    with writing(folder) as db, open_store(folder) as store:
        steps, waiting = search_rebuild.run(db, str(folder)), store.coverage().rebuilding
        while store.coverage().rebuilding == waiting:
            time.sleep(next(steps) or 0)
        Writer(folder, db).put(f"{SITE}/library", "أغلقت الأبواب")
        work(steps)
        assert [hit.past for hit in store.search("باب", history=True)] == [False]
        assert [hit.last_version for hit in store.search("60", history=True)] == [2]


def test_an_upgraded_store_knows_where_its_pages_were(folder):
    with open_store(folder) as store:
        last_added = [change for change in store.changes() if change.kind == "added"][-1]
        then = {page.url.removeprefix(SITE) for page in store.pages(as_of=last_added.time)}
        assert then == {"/", "/harbour", "/library", "/brief"}
        assert [p.url for p in store.pages(as_of="2999-01-01")] == [p.url for p in store.pages()]


def test_a_one_shot_command_rebuilds_an_upgraded_index_and_a_purge_erases_it(refreshd, server):
    unpack(1, refreshd.store)
    serve(refreshd, server, edition=1)
    refreshd.recrawl("--all")
    with open_store(refreshd.store) as store:
        assert store.coverage().rebuilding == 0
        assert [hit.last_version for hit in store.search("50", history=True)] == [1]
        refreshd.run("remove", "--purge", f"{SITE}/library")
        assert store.search("رسوم", history=True) == []
    assert "اشتراك".encode() not in (refreshd.store / DATABASE).read_bytes()


def test_a_daemon_rebuilds_an_upgraded_index(crawler, server):
    unpack(1, crawler.store)
    serve(crawler, server, edition=1)
    with crawler.daemon() as daemon:
        daemon.until(lambda: not crawler.sql("SELECT 1 FROM search_backlog"))
    assert crawler.sql("SELECT 1 FROM search_past('50')")
