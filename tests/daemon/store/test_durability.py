import sqlite3
import time
from contextlib import closing

import pytest

from benchmarks import kills
from refreshd.daemon.control.commands import Crawl
from refreshd.daemon.store import database, migrations
from refreshd.daemon.store.database import StoreError, reading, writing
from refreshd.daemon.store.maintenance import check, retention
from refreshd.daemon.store.maintenance.backup import back_up
from tests.crawling import page, prose


@pytest.fixture
def site(crawler, server):
    server["/"] = page("الرئيسية", links=["/a", "/b"])
    server["/a"], server["/b"] = page("أ"), page("ب")
    crawler.crawl(server.url())
    return server


def tamper(crawler, statement):
    with closing(sqlite3.connect(crawler.store / database.DATABASE, isolation_level=None)) as db:
        db.execute(statement)


def edit(crawler, site, times):
    for _ in range(times):
        site["/a"] = page("أ", prose("أ 0"), prose("أ 1"), prose(len(site.hits("/a"))))
        assert crawler.recrawl(site.url("/a")) == {"changed": 1}


def test_kills_at_random_moments_lose_and_double_nothing(tmp_path):
    assert kills.run(tmp_path, kills=3, seed=7)["versions"] >= kills.PAGES


@pytest.mark.parametrize(
    ("damage", "report"),
    [
        ("DELETE FROM bodies WHERE page_id = 1", "lacks the body"),
        ("UPDATE versions SET passages = x'00'", "cannot be unpacked"),
        ("DELETE FROM events WHERE cursor = 2", "the change feed lacks 1"),
        ("UPDATE events SET version = 2", "differs from what its last event says"),
        ("UPDATE events SET page_id = 1, kind = 'changed'", "two events for one version"),
        ("UPDATE pages SET due = NULL", "has no next visit"),
        ("UPDATE tallies SET count = count + 1", "counts that differ"),
        ("DELETE FROM addresses", "cannot be found by its address"),
    ],
)
def test_check_finds_damage(crawler, site, damage, report):
    tamper(crawler, damage)
    with reading(crawler.store) as db:
        assert report in "\n".join(check.problems(db))


def test_a_store_from_a_newer_release_is_refused_untouched(crawler, site):
    tamper(crawler, f"PRAGMA user_version = {migrations.FORMAT + 1}")
    before = (crawler.store / database.DATABASE).read_bytes()
    for opening in (reading, writing):
        with pytest.raises(StoreError, match="from a newer refreshd"), opening(crawler.store):
            pass
    assert (crawler.store / database.DATABASE).read_bytes() == before


def test_a_migration_happens_whole_or_not_at_all(crawler, site, monkeypatch):
    def failing(db):
        db.execute("DELETE FROM pages")
        raise ZeroDivisionError

    steps = [*migrations.STEPS, lambda db: db.execute("CREATE TABLE later (x)"), failing]
    found = migrations.FORMAT
    monkeypatch.setattr(migrations, "STEPS", steps)
    monkeypatch.setattr(database, "FORMAT", found + 2)
    with pytest.raises(ZeroDivisionError), reading(crawler.store):
        pass
    steps[-1] = lambda db: db.execute("INSERT INTO later VALUES (1)")
    assert crawler.sql("SELECT * FROM later") == [(1,)]
    assert crawler.sql("PRAGMA user_version") == [(found + 2,)]
    assert len(crawler.texts()) == 3


def test_a_file_that_is_no_store_is_named(tmp_path):
    (tmp_path / database.DATABASE).write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="cannot use the store"), writing(tmp_path):
        pass


def test_a_full_disk_is_named_and_the_crawl_goes_on_once_there_is_room(crawler, site):
    site["/c"] = page("ج", links=[f"/{number}" for number in range(40)])
    for number in range(40):
        site[f"/{number}"] = page(f"مقال {number}")
    with (
        pytest.raises(StoreError, match="the disk is full"),
        crawler.running(crawler.load(), daemon=False) as run,
    ):
        db = run.coordinator._db
        db.execute(f"PRAGMA max_page_count = {db.execute('PRAGMA page_count').fetchone()[0] + 15}")
        run.ask(Crawl((site.url("/c"),)))
    crawler.crawl()
    assert len(crawler.texts()) == len(crawler.events()) == 44


def test_a_backup_is_a_store_and_never_overwrites(crawler, site, tmp_path):
    texts = crawler.texts()
    with crawler.daemon():
        back_up(str(crawler.store), tmp_path / "copy")
    with pytest.raises(StoreError, match="exists already"):
        back_up(str(crawler.store), tmp_path / "copy")
    crawler.store = tmp_path / "copy"
    assert crawler.texts() == texts
    assert crawler.recrawl() == {"unchanged": 3}
    edit(crawler, site, 1)
    assert len(crawler.events()) == 4


@pytest.mark.parametrize("sink", ["webhooks", "watches"])
def test_a_backup_keeps_how_far_each_sink_has_got(crawler, site, tmp_path, sink):
    (crawler.store / sink).mkdir(exist_ok=True)
    (crawler.store / sink / "a-b.json").write_text('{"cursor": 2}')
    back_up(str(crawler.store), tmp_path / "copy")
    assert (tmp_path / "copy" / sink / "a-b.json").read_text() == '{"cursor": 2}'


def test_retention_bounds_versions_bodies_and_visits(crawler, site):
    crawler.settings |= {"retention.versions": 3, "retention.bodies": 2, "retention.visits": 2}
    edit(crawler, site, 4)
    kept = "SELECT version FROM {} WHERE page_id = ?"
    page_id = crawler.page(site.url("/a")).id
    assert crawler.sql(kept.format("versions"), page_id) == [(3,), (4,), (5,)]
    assert crawler.sql(kept.format("bodies"), page_id) == [(4,), (5,)]
    assert crawler.sql("SELECT max(length(visits)) FROM states") == [(2 * 19,)]
    crawler.settings["retention.versions"] = 1
    crawler.crawl()
    assert crawler.sql(kept.format("bodies"), page_id) == [(5,)]


def test_a_raised_limit_holds_until_a_lower_one_is_named(crawler, site):
    bare = crawler.settings
    crawler.settings = bare | {"retention.bodies": 9, "retention.events": "365d"}
    edit(crawler, site, 4)
    tamper(crawler, f"UPDATE events SET time = {time.time() - 100 * 86400}")
    crawler.settings = bare
    edit(crawler, site, 1)
    bodies = "SELECT count(*) FROM bodies WHERE page_id = ?", crawler.page(site.url("/a")).id
    assert crawler.sql(*bodies) == [(6,)] and len(crawler.events()) == 8
    crawler.settings = bare | {"retention.bodies": 1}
    crawler.crawl()
    assert crawler.sql(*bodies) == [(1,)] and len(crawler.events()) == 8
    crawler.settings = bare
    edit(crawler, site, 4)
    assert crawler.sql(*bodies) == [(3,)]


def test_old_events_are_pruned_and_cursors_go_on(crawler, site):
    tamper(crawler, f"UPDATE events SET time = {time.time() - 100 * 86400} WHERE cursor < 3")
    edit(crawler, site, 1)
    assert crawler.sql("SELECT cursor FROM events ORDER BY 1") == [(3,), (4,)]


def test_a_large_log_is_emptied_once_its_reader_has_left(crawler, site, monkeypatch):
    monkeypatch.setattr(retention, "_LARGE_LOG", 1000)
    with writing(crawler.store) as db:
        with reading(crawler.store) as reader, database.snapshot(reader):
            reader.execute("SELECT * FROM meta").fetchall()
            db.execute("INSERT INTO meta VALUES ('filler', zeroblob(100000))")
            assert retention.checkpoint(db, str(crawler.store)) > 100_000
        assert retention.checkpoint(db, str(crawler.store)) == 0


def test_a_closed_store_keeps_the_files_that_a_reader_without_write_access_needs(crawler, site):
    with writing(crawler.store) as db:
        db.execute("INSERT INTO meta VALUES ('last', 1)")
    assert (crawler.store / f"{database.DATABASE}-shm").exists()
    assert (crawler.store / f"{database.DATABASE}-wal").stat().st_size == 0
