"""`refreshd sync` and [[sinks]], as a user runs them."""

import json
import socket

import pytest

from refreshd.daemon.config.targets import parse_target
from refreshd.daemon.sinks.sync import session
from tests.crawling import page, wait_until
from tests.daemon.sinks.sync.comparing import assert_in_step
from tests.daemon.sinks.sync.servers import PASSWORD, Postgres, free_port


def test_sync_says_what_it_wrote(writer, commands, schema, postgres):
    writer.put("a", "نص")
    label = f"postgresql://127.0.0.1:{postgres.port}/postgres"
    assert commands.json("sync", schema.url, "--json") == [
        {"target": label, "cursor": 1, "snapshot": True, "pages": 1, "chunks": 1, "changes": 1}
        | {"pages_deleted": 0, "chunks_deleted": 0}
    ]
    writer.drop("a")
    said = f"{label}: wrote 0 pages, 0 chunks, 1 change; deleted 1 page, 1 chunk\n"
    assert commands.output("sync", schema.url).decode() == said


def test_a_configured_target_keeps_its_filters_unless_others_are_given(writer, commands, schema):
    writer.put("a", "نص", published="2024-05-01")
    writer.put("b", "قديم", published="2023-05-01")
    config = f'[[sinks]]\nurl = "{schema.url}"\nsince = 2024-01-01\nlanguages = "ar"'
    (writer.folder.parent / "config.toml").write_text(config)
    assert "not fully loaded yet" in commands.output("status").decode()
    for arguments, count in ([], 1), ([schema.url], 1), ([schema.url, "--until=2030"], 2):
        commands.output("sync", *arguments)
        assert len(schema.rows("pages")) == count
    assert "/postgres: up to date" in commands.output("status").decode()
    writer.put("a", "جديد")
    assert "pages behind: 1; changes behind: 1" in commands.output("status").decode()


def test_full_mends_rows_that_were_edited_in_the_target(writer, commands, schema):
    writer.put("a", "نص")
    commands.output("sync", schema.url)
    schema.sql("UPDATE refreshd_pages SET text = ''; DELETE FROM refreshd_chunks")
    commands.output("sync", schema.url, "--full")
    assert_in_step(schema, writer.folder)


def test_damage_is_named_and_fails_the_command_once_the_rest_is_in(
    writer, commands, schema, capfdbinary
):
    writer.put("a", "أول"), writer.put("b", "ثان")
    writer.db.execute("UPDATE versions SET passages = x'00ff' WHERE page_id = 1")
    assert "in step but for" in commands.refusal("sync", schema.url, status=1)
    assert b"https://news.example/a: its text is damaged" in capfdbinary.readouterr().err
    assert [row["text"] for row in schema.rows("pages")] == ["ثان"]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("postgresql://u:s3cret@127.0.0.1:PORT/db", "refused"),
        ("postgres://127.0.0.1:PORT/db?user=u&password=s3cret", "refused"),
        ("postgresql+psycopg://u:s3cret@127.0.0.1:PORT/db", "refused"),
        ("postgresql://u:a?s3cret#b@127.0.0.1:PORT/db", "refused"),
        ("postgresql://u:a@s3cret@127.0.0.1:PORT/db", "write @ as %40"),
        ("postgresql://u:12/s3cret@127.0.0.1:PORT/db", "write @ as %40"),
        ("postgresql://u:s3cret%@127.0.0.1:PORT/db", "% as %25"),
        ("postgresql://u:a s3cret@127.0.0.1:PORT/db", "a space as %20"),
        ("postgresql://127.0.0.1:PORT/db?password=a&s3cret=b", "does not know"),
        ("postgresql://u:${NO_SUCH_NAME}@127.0.0.1:PORT/db", "NO_SUCH_NAME is not set"),
        ("host=127.0.0.1 port=PORT password=s3cret", "must be a URL"),
        ("http://u:s3cret@127.0.0.1:PORT/index", "must be a URL"),
        ("opensearch+http://u:s3cret@127.0.0.1:PORT/index", "refused"),
        ("opensearch+http://u:s3cret@127.0.0.1:PORT", "needs one host and an index"),
        ("opensearch+http://u:s3cret@127.0.0.1:PORT/News", "small letters"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_password(writer, commands, typed, cause):
    typed = typed.replace("PORT", str(free_port()))
    status = 1 if cause in ("refused", "does not know") else 2
    said = commands.refusal("sync", *typed.split(), status=status)
    (writer.folder.parent / "config.toml").write_text(f'[[sinks]]\nurl = "{typed}"')
    again = commands.refusal("sync", status=status)
    shown = commands.output("status").decode() if status == 1 else again
    for text in (said, again, shown):
        assert cause in text and "s3cret" not in text
    assert not any(b"s3cret" in path.read_bytes() for path in writer.folder.glob("sinks/*"))


def test_a_wrong_password_is_said_to_be_one(commands, schema):
    said = commands.refusal("sync", schema.url.replace(PASSWORD, "s3cret"), status=1)
    assert "password authentication failed" in said and "s3cret" not in said


def test_a_password_that_a_server_repeats_is_taken_out():
    url = parse_target("opensearch+https://u:p%40ss@127.0.0.1/news")
    assert url.without_secrets("wrong: p@ss.") == "wrong: ***." and "ss" not in repr(url)


def test_a_missing_extra_is_named(commands, monkeypatch):
    monkeypatch.setattr(session, "find_spec", lambda _: None)
    assert "refreshd[postgres]" in commands.refusal("sync", "postgresql://127.0.0.1:1/db", "-f")
    assert "refreshd[opensearch]" in commands.refusal("sync", "opensearch+http://127.0.0.1:1/a")


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ('since = "soon"', "sinks[1]: 'soon' is not a date"),
        ("chunk_chars = 5", "sinks[1].chunk_chars: must be at least 100"),
        ('[[sinks]]\nurl = "postgresql://127.0.0.1:1/db"', "is also the target of sinks[1]"),
    ],
)
def test_check_finds_a_wrong_sink(writer, commands, entries, problem):
    config = f'[[sinks]]\nurl = "postgresql://127.0.0.1:1/db"\n{entries}'
    (writer.folder.parent / "config.toml").write_text(config)
    assert problem in commands.refusal("check")


def test_the_daemon_crawls_on_while_one_target_hangs_and_one_is_down(refreshd, server, postgres):
    server["/"], server["/a"] = page("الرئيسية", links=["/a"]), page("خبر")
    with Postgres("fsync=off") as own, socket.create_server(("127.0.0.1", 0)) as silent:
        target = own.target()
        hung = f"postgresql://u:{PASSWORD}@127.0.0.1:{silent.getsockname()[1]}/db"
        refreshd.config.write_text("".join(f'[[sinks]]\nurl = "{u}"\n' for u in (target.url, hung)))
        own.kill()
        with refreshd.daemon("--set", f"crawl.seeds={server.url('/')}") as daemon:
            wait_until(lambda: refreshd.has(server.url("/a")) and "refused" in daemon.log())
            status = refreshd.json("status")
            assert "refused" in status["sinks"][0]["last_error"]
            own.start()
            wait_until(lambda: len(target.rows("pages")) == 2)
        assert_in_step(target, refreshd.store)
        assert PASSWORD not in daemon.log() + json.dumps(status)


def test_follow_goes_on_until_stopped_and_shows_in_status_meanwhile(writer, commands, schema):
    writer.put("a", "نص")
    with commands.start("sync", schema.url, "--follow") as process:
        try:
            wait_until(lambda: schema.rows("pages"))
            writer.put("b", "آخر")
            wait_until(
                lambda: [s["cursor"] for s in commands.json("status", "--json")[0]["sinks"]] == [2]
            )
        finally:
            process.terminate()
        errors = process.communicate()[1].decode()
    assert process.returncode == 0 and PASSWORD not in errors and "warning" not in errors
    assert commands.json("status", "--json")[0]["sinks"] == []
    assert_in_step(schema, writer.folder)
