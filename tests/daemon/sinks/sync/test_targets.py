"""What holds of every kind of target, on real servers."""

import shutil
from contextlib import closing

import pytest

from refreshd.daemon.config.settings import SinkSettings
from refreshd.daemon.control.commands import Remove
from refreshd.daemon.sinks.sync import batches
from refreshd.daemon.sinks.sync.session import Session
from refreshd.daemon.store.database import writing
from refreshd.daemon.store.maintenance.backup import back_up
from tests.crawling import page, prose
from tests.daemon.sinks.sync.comparing import assert_in_step, catch_up, comparable, exported, sync
from tests.daemon.stocking import Writer, set_columns
from tests.server import Reply, redirect

LONG = [prose(number, 150) for number in range(8)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "ROWS", 3)


def stock(writer, names="abcdefg"):
    return {name: writer.put(name, prose(name), prose(name * 2), title=name) for name in names}


def urls(target, kind="pages"):
    return "".join(sorted({row["url"].rpartition("/")[2] for row in target.rows(kind)}))


def test_a_snapshot_is_followed_by_edits_moves_and_deletions(writer, target):
    stock(writer)
    assert sync(writer.folder, target)["pages"] == 7
    assert_in_step(target, writer.folder)
    assert sync(writer.folder, target) == {}
    writer.put("a", prose("new"))
    writer.move("b", "x")
    writer.drop("c")
    stock(writer, "hi")
    counts = sync(writer.folder, target)
    assert (counts["pages"], counts["pages_deleted"], counts.get("snapshots")) == (4, 1, None)
    assert urls(target) == urls(target, "chunks") == "adefghix"
    assert_in_step(target, writer.folder)


def test_what_changes_with_no_event_arrives(crawler, server, target):
    """A visit's times, a first author, a failing status, a duplicate that loses its original."""
    text = [prose(number) for number in range(3)]
    server["/"] = page("الرئيسية", links=["/a", "/b", "/copy", "/failing"])
    server["/a"], server["/copy"] = page("خبر", *text), page("خبر منقول", *text, "نقلا عن وكالة.")
    server["/b"], server["/failing"] = page("ثان"), page("ثالث")
    crawler.crawl(server.url("/"))
    sync(crawler.store, target)
    before = {row["url"]: row for row in target.rows("pages")}
    (duplicate,) = (url for url, row in before.items() if row["duplicate_of"])
    assert duplicate not in {row["url"] for row in target.rows("chunks")}

    events = len(crawler.events())
    server["/b"] = page("ثان", head='<meta name="author" content="ليلى حداد">')
    server["/failing"] = Reply(status=404)
    crawler.recrawl()
    assert len(crawler.events()) == events
    crawler.ask(Remove((server.url("/a" if "copy" in duplicate else "/copy"),), (), False))
    assert "snapshots" not in sync(crawler.store, target)
    after = {row["url"]: row for row in target.rows("pages")}
    assert after[server.url("/")]["fetched_at"] > before[server.url("/")]["fetched_at"]
    assert after[server.url("/b")]["author"] == "ليلى حداد"
    assert after[server.url("/failing")]["status"] == "failing"
    assert duplicate in {row["url"] for row in target.rows("chunks")}
    assert_in_step(target, crawler.store)


def test_an_edit_is_not_lost_behind_a_later_visit(writer, target):
    pages = stock(writer)
    sync(writer.folder, target)
    edited = writer.put("a", prose("edited"))
    stock(writer, "hijk")
    set_columns(writer.db, edited, fetched_at=writer.now + 5)
    set_columns(writer.db, pages["b"], due=writer.now + 5)
    sync(writer.folder, target)
    assert_in_step(target, writer.folder)


def test_what_changes_during_a_snapshot_follows_it(writer, target):
    stock(writer)
    with closing(Session(str(writer.folder), SinkSettings(target.url))) as session:
        assert not session.step().caught_up
    writer.put("a", prose("behind"))
    writer.drop("b")
    writer.put("g", prose("ahead"))
    assert "snapshots" not in sync(writer.folder, target)
    assert_in_step(target, writer.folder)


def test_an_embedding_survives_an_edit_elsewhere_a_new_title_a_move_and_a_snapshot(writer, target):
    writer.put("a", *LONG, title="قديم")
    sync(writer.folder, target)
    target.embed()
    before = {row["id"] for row in target.rows("chunks")}
    writer.put("a", *LONG[:-1], prose("other", 150), title="جديد")
    writer.move("a", "b")
    sync(writer.folder, target)
    assert sync(writer.folder, target, languages=("ar",))["snapshots"]
    rows = target.rows("chunks")
    assert {row["id"] for row in rows if row.get("embedding")} == before & {r["id"] for r in rows}
    assert 0 < sum(not row.get("embedding") for row in rows) <= 3 < len(rows)
    assert_in_step(target, writer.folder)


def test_pages_enter_and_leave_the_filter_and_the_filter_may_change(writer, target):
    stock(writer, "ab")
    writer.put("c", "English text", language="en")
    sync(writer.folder, target, languages=("ar",))
    assert urls(target) == "ab"
    writer.put("a", "Now in English", language="en")
    writer.put("c", *LONG)
    sync(writer.folder, target, languages=("ar",))
    assert urls(target) == "bc"
    sync(writer.folder, target, min_words=200, chunk_chars=300)
    assert urls(target) == "c"
    assert_in_step(target, writer.folder, flags=["--min-words=200", "--chunk-chars=300"])


def test_a_pruned_cursor_leads_to_a_snapshot(writer, target):
    stock(writer)
    sync(writer.folder, target)
    writer.drop("g")
    stock(writer, "hi")
    writer.prune(9)
    assert sync(writer.folder, target)["snapshots"] == 1
    assert urls(target) == "abcdefhi"
    assert_in_step(target, writer.folder, kinds=["pages", "chunks"])


@pytest.mark.parametrize("written", ["", "uvwxyz"])
@pytest.mark.parametrize("copy", [back_up, shutil.copytree])
def test_a_restored_store_takes_back_what_came_after_it(tmp_path, target, copy, written):
    """Even a plain copy of the folder that has since overtaken its original."""
    store, backup = tmp_path / "store", tmp_path / "backup"
    with writing(store) as db:
        stock(Writer(store, db), "abc")
    copy(str(store), backup)
    with writing(store) as db:
        stock(writer := Writer(store, db), "ade")
        writer.drop("b")
    sync(store, target)
    if written:
        with writing(backup) as db:
            stock(Writer(backup, db), written)
    assert sync(backup, target)["snapshots"] == 1
    assert urls(target) == f"abc{written}"
    assert_in_step(target, backup)


def test_a_restart_of_the_writer_costs_no_snapshot(tmp_path, target):
    for names in ("ab", "", "c"):
        with writing(tmp_path / "store") as db:
            stock(Writer(tmp_path / "store", db), names)
        assert ("snapshots" in sync(tmp_path / "store", target)) == (names == "ab")


@pytest.mark.parametrize("kind", ["pages", "chunks"])
def test_a_dropped_table_or_index_is_filled_again(writer, target, kind):
    stock(writer, "ab")
    with closing(Session(str(writer.folder), SinkSettings(target.url))) as session:
        catch_up(session)
        target.drop(kind)
        catch_up(session)
    assert_in_step(target, writer.folder)


def test_a_damaged_page_is_never_deleted_as_stale(writer, target):
    stock(writer, "abcd")
    sync(writer.folder, target)
    good = writer.db.execute("SELECT * FROM versions").fetchall()
    writer.db.execute("UPDATE versions SET passages = x'00ff' WHERE page_id = 2")
    writer.db.execute("DELETE FROM versions WHERE page_id = 4")
    writer.db.execute("UPDATE pages SET url = url || 'x' WHERE id = 2")
    assert sync(writer.folder, target)["problems"] == 1
    counts = sync(writer.folder, target, languages=("ar",))
    assert counts["snapshots"] == 1 and counts["problems"] >= 2
    assert urls(target) == urls(target, "chunks") == "abcd"

    # Mended in a way that leaves no revision, they are still tried again.
    last = writer.db.execute("SELECT * FROM revisions").fetchall()
    marks = ", ".join("?" * len(good[0]))
    writer.db.executemany(f"INSERT OR REPLACE INTO versions VALUES ({marks})", good)
    writer.db.executemany("INSERT OR REPLACE INTO revisions VALUES (?, ?, ?, ?)", last)
    assert "problems" not in sync(writer.folder, target, languages=("ar",))
    assert_in_step(target, writer.folder)


def test_more_damage_than_can_be_listed_is_tried_again_by_a_snapshot(writer, target, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_LEFT", 1)
    stock(writer, "abc")
    writer.db.execute("UPDATE versions SET passages = x'00ff' WHERE page_id > 1")
    assert sync(writer.folder, target)["snapshots"] == 1
    assert sync(writer.folder, target)["snapshots"] == 1
    assert urls(target) == "a"


def test_stores_leave_each_others_rows_alone(writer, tmp_path, target):
    stock(writer)
    sync(writer.folder, target)
    with writing(tmp_path / "other") as db:
        stock(other := Writer(tmp_path / "other", db), "ab")
        sync(other.folder, target)
        other.drop("a")
        sync(other.folder, target)
    assert len(target.rows("pages")) == 8
    assert_in_step(target, writer.folder, other.folder)


def test_a_purge_leaves_none_of_the_text_even_of_pruned_changes(crawler, server, target):
    server["/"] = page("الرئيسية", links=["/a"])
    server["/a"] = page("مكتوم", prose(1) + " مكتوم", prose(2))
    crawler.crawl(server.url("/"))
    sync(crawler.store, target)
    with writing(crawler.store) as db:
        db.execute("DELETE FROM events")
    server["/a"] = redirect("/b", 301)
    server["/b"] = page("مكتوم", prose(1) + " مكتوم", prose(2) + " مكتوم")
    crawler.recrawl()
    crawler.ask(Remove((server.url("/b"),), (), False))
    sync(crawler.store, target)
    crawler.ask(Remove((server.url("/b"),), (), True))
    assert "snapshots" not in sync(crawler.store, target)
    assert "مكتوم" not in str([target.rows(kind) for kind in target.kinds])
    assert_in_step(target, crawler.store, kinds=["pages", "chunks"])
    if "changes" in target.kinds:
        rows = comparable("changes", target.rows("changes"))
        assert rows[0]["added"][0]["text"] and rows[2:] == exported(crawler.store, "changes")


def test_awkward_text_stays_text(writer, target):
    text = "a\\u0000 '); DROP TABLE x; -- %s {\"\\\u2028\U0001f600"
    writer.put("a", text, "\N{ARABIC LETTER BEH}" * 40_000, title="NULL", published="1445")
    sync(writer.folder, target)
    assert_in_step(target, writer.folder)
