import signal
from contextlib import closing

import pytest

from refreshd.daemon.config.settings import SinkSettings
from refreshd.daemon.sinks.postgres import connection, target
from refreshd.daemon.sinks.sync.session import Session
from refreshd.daemon.sinks.sync.target import TargetError
from tests.crawling import prose
from tests.daemon.sinks.sync.comparing import assert_in_step, catch_up, sync

LONG = [prose(number, 150) for number in range(8)]


def test_untouched_rows_are_not_rewritten(writer, schema):
    def versions():
        return {
            row["id"]: row["xmin"] for row in schema.sql("SELECT id, xmin FROM refreshd_chunks")
        }

    writer.put("a", *LONG)
    sync(writer.folder, schema)
    before = versions()
    writer.put("a", prose("a new first paragraph", 150), *LONG)
    sync(writer.folder, schema)
    assert sync(writer.folder, schema, languages=("ar",)) == {"snapshots": 1}
    kept = {id_: xmin for id_, xmin in versions().items() if id_ in before}
    assert len(kept) >= len(before) - 2 > 0 and kept.items() <= before.items()


def test_rows_and_position_commit_together(writer, schema):
    writer.put("a", "أول")
    sync(writer.folder, schema)
    before = schema.rows("pages"), schema.rows("sync")
    schema.sql("ALTER TABLE refreshd_changes ADD CONSTRAINT one CHECK (cursor < 2)")
    writer.put("a", "ثان")
    with pytest.raises(TargetError, match=r'violates check constraint "one"$'):
        sync(writer.folder, schema)
    assert (schema.rows("pages"), schema.rows("sync")) == before
    schema.sql("ALTER TABLE refreshd_changes DROP CONSTRAINT one")
    sync(writer.folder, schema)
    assert_in_step(schema, writer.folder)


@pytest.mark.parametrize(
    "statement",
    [
        "TRUNCATE refreshd_chunks",
        "DROP TABLE refreshd_changes",
        "DROP TABLE refreshd_sync",
        "ALTER TABLE refreshd_pages DROP COLUMN title",
    ],
)
def test_what_was_emptied_or_dropped_comes_back(writer, schema, statement):
    writer.put("a", "نص", title="عنوان")
    sync(writer.folder, schema)
    schema.sql(statement)
    assert sync(writer.folder, schema)["snapshots"] == 1
    assert_in_step(schema, writer.folder)


def test_much_that_is_stale_is_deleted_in_parts(writer, schema, monkeypatch):
    monkeypatch.setattr(target, "_DELETED_AT_ONCE", 2)
    writer.put("a", *LONG)
    chunks = sync(writer.folder, schema)["chunks"]
    writer.drop("a")
    assert sync(writer.folder, schema)["chunks_deleted"] == chunks > 4


def test_nul_becomes_the_replacement_character(writer, schema):
    writer.put("a", "a\0b \\\0 \\u0000", title="\0")
    sync(writer.folder, schema)
    (page,), (change,) = schema.rows("pages"), schema.rows("changes")
    assert page["text"] == change["added"][0]["text"] == "a\ufffdb \\\ufffd \\u0000"
    assert sync(writer.folder, schema, languages=("ar",)) == {"snapshots": 1}


def test_a_damaged_change_keeps_its_row_and_is_sent_once_mended(writer, schema):
    writer.put("a", "أول")
    sync(writer.folder, schema)
    writer.put("a", "ثان")
    good = writer.db.execute("SELECT edit, cursor FROM events").fetchall()
    writer.db.execute("UPDATE events SET edit = x'00ff'")
    assert sync(writer.folder, schema, languages=("ar",))["problems"] == 2
    assert [row["cursor"] for row in schema.rows("changes")] == [1]
    writer.db.executemany("UPDATE events SET edit = ? WHERE cursor = ?", good)
    assert sync(writer.folder, schema, languages=("ar",)) == {"changes": 1}
    assert_in_step(schema, writer.folder)


def test_one_sync_of_a_store_writes_at_a_time(writer, schema, monkeypatch):
    monkeypatch.setitem(connection._SETTINGS, "lock_timeout", "50ms")
    writer.put("a", "نص")
    with closing(Session(str(writer.folder), SinkSettings(schema.url))) as first:
        catch_up(first)
        with pytest.raises(TargetError, match="another sync of this store"):
            sync(writer.folder, schema, min_words=5)
    assert len(schema.rows("pages")) == 1


def test_a_server_that_hangs_is_given_up_and_tried_again(writer, postgres, schema, monkeypatch):
    writer.put("a", "نص")
    with closing(Session(str(writer.folder), SinkSettings(schema.url))) as session:
        catch_up(session)
        query = "SELECT pid FROM pg_locks WHERE locktype = 'advisory'"
        holders = [row["pid"] for row in schema.sql(query)]
        (backend,) = (each for each in postgres.processes() if each.pid in holders)
        backend.send_signal(signal.SIGSTOP)
        with monkeypatch.context() as patch, pytest.raises(TargetError, match="no answer within"):
            patch.setattr(connection, "ANSWER_TIMEOUT", 0.2)
            session.step()
        backend.send_signal(signal.SIGCONT)
        writer.put("b", "آخر")
        catch_up(session)
    assert_in_step(schema, writer.folder)


def test_a_role_that_may_only_write_rows_is_enough_once_the_tables_exist(writer, schema):
    sync(writer.folder, schema)
    (row,) = schema.sql("SELECT current_schema() AS name")
    schema.sql(
        "CREATE ROLE loader LOGIN PASSWORD 'p@ss/word';"
        f"GRANT USAGE ON SCHEMA {row['name']} TO loader;"
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {row['name']} TO loader"
    )
    writer.put("a", "نص")
    schema.url = f"postgresql://loader:p%40ss%2Fword@{schema.url.partition('@')[2]}"
    sync(writer.folder, schema)
    assert_in_step(schema, writer.folder)
