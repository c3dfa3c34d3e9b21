"""One flipped byte costs one page, and every reader says which."""

import json

import pytest
from warcio import ArchiveIterator

from refreshd.daemon.api import DamagedPage, open_store
from refreshd.daemon.cli.main import refreshd
from refreshd.daemon.config.settings import Settings, WebhookSettings
from refreshd.daemon.sinks.webhooks import Webhooks
from refreshd.daemon.store.crawl import pages
from refreshd.daemon.store.maintenance import damage
from refreshd.daemon.store.packing import UNREADABLE, pack, unpack
from refreshd.daemon.web.app import create_app

URL = "https://news.example/b"
BLOBS = {
    "text": ("versions", "passages", 2),
    "old text": ("versions", "passages", 1),
    "body": ("bodies", "body", 2),
    "old body": ("bodies", "body", 1),
    "headers": ("bodies", "headers", 2),
    "event": ("events", "edit", 2),
    "old event": ("events", "edit", 1),
}


@pytest.fixture
def flip(writer):
    writer.put("a", "خبر أول")
    writer.put("b", "خبر ثان", "قديم")
    writer.put("b", "خبر ثان", "جديد")
    writer.put("c", "خبر ثالث")

    def flip(name):
        table, column, version = BLOBS[name]
        where = f"WHERE page_id = 2 AND version = {version}"
        blob = bytearray(writer.db.execute(f"SELECT {column} FROM {table} {where}").fetchone()[0])
        blob[-6] ^= 0xFF
        writer.db.execute(f"UPDATE {table} SET {column} = ? {where}", (bytes(blob),))

    return flip


def test_no_flipped_bit_passes_for_other_text():
    text = ["فقرة طويلة " * 40, "وأخرى"]
    blob = pack(text)
    for bit in range(8 * len(blob)):
        flipped = bytearray(blob)
        flipped[bit // 8] ^= 1 << bit % 8
        try:
            assert unpack(bytes(flipped), list[str]) == text
        except UNREADABLE:
            continue


def urls_in(path):
    if path.suffix == ".parquet":
        return pytest.importorskip("pyarrow.parquet").read_table(path)["url"].to_pylist()
    if path.suffix == ".warc":
        with path.open("rb") as file:
            return [each.rec_headers["WARC-Target-URI"] for each in ArchiveIterator(file)][1:]
    return [url for name in "abc" if (url := URL[:-1] + name) in path.read_text()]


@pytest.mark.parametrize(
    ("part", "suffix"),
    [
        ("text", "jsonl"),
        ("text", "csv"),
        ("text", "parquet"),
        ("body", "warc"),
        ("headers", "warc"),
    ],
)
def test_export_writes_the_rest_and_fails(flip, commands, capfdbinary, tmp_path, part, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    flip(part)
    path = tmp_path / f"copy.{suffix}"
    assert "1 damaged page" in commands.refusal("export", "-o", path, status=1)
    assert URL in capfdbinary.readouterr().err.decode()
    assert urls_in(path) == ["https://news.example/a", "https://news.example/c"]


def test_changes_goes_on_past_a_damaged_event(flip, commands):
    flip("event")
    done = commands.run("changes")
    assert [json.loads(line)["cursor"] for line in done.stdout.splitlines()] == [1, 2, 4]
    assert done.returncode == 1
    assert f"{URL}: its change at cursor 3" in done.stderr


def test_show_gives_all_but_the_text(flip, commands, capfdbinary):
    flip("text")
    commands.refusal("show", URL, "--json", status=1)
    out, errors = capfdbinary.readouterr()
    assert (json.loads(out)["text"], len(json.loads(out)["versions"])) == (None, 2)
    assert URL in errors.decode()


def test_diff_names_the_version(flip, commands):
    flip("old text")
    assert f"{URL}: the text of version 1" in commands.refusal("diff", URL, status=1)


def test_the_library_skips_in_lists_and_raises_for_one_page(flip, writer, store, caplog):
    flip("text")
    flip("event")
    met = []
    with open_store(writer.folder, on_damage=met.append) as told:
        assert [page.id for page in told.pages()] == [1, 3]
        assert [change.cursor for change in told.changes()] == [1, 2, 4]
        assert [change.cursor for change in told.latest_changes()] == [4, 2, 1]
    assert [(each.page_id, each.url) for each in met] == [(2, URL)] * 3
    with pytest.raises(DamagedPage, match=URL):
        store.page(URL)
    assert len(list(store.pages())) == 2
    assert URL in caplog.text


def test_the_dashboard_and_its_api_name_what_they_leave_out(flip, writer):
    flip("text")
    flip("event")
    client = create_app(Settings(store=str(writer.folder))).test_client()
    for path in ("/", "/changes", "/pages/2", "/pages/2?lang=ar"):
        answer = client.get(path)
        assert (answer.status_code, answer.text.count("check --repair")) == (200, 1), path
    for path in ("/api/changes", "/api/changes/latest", "/api/pages/2"):
        assert [each["url"] for each in client.get(path).json["damaged"]] == [URL]
    assert URL in client.get("/api/pages/2/diff").json["error"]
    assert "damaged" not in client.get("/api/pages/1").json


@pytest.mark.parametrize("part", BLOBS)
def test_backup_warns_and_check_fails(flip, commands, capfdbinary, tmp_path, part):
    flip(part)
    commands.refusal("check", status=1)
    assert f"{URL} cannot be unpacked" in capfdbinary.readouterr().out.decode()
    line = ["--config", str(tmp_path / "config.toml"), "--store", str(tmp_path / "store")]
    refreshd([*line, "backup", str(tmp_path / "backup")], standalone_mode=False)
    assert f"{URL} is damaged" in capfdbinary.readouterr().err.decode()
    with open_store(tmp_path / "backup") as copy:
        assert copy.page(1).text == "خبر أول"


@pytest.mark.parametrize("part", BLOBS)
def test_mending_restores_the_history_and_adds_no_event(flip, writer, store, part):
    before = list(store.changes()), store.diff(URL)
    flip(part)
    left = damage.mend(writer.db, pages.get(writer.db, 2))
    assert left == ({damage.Part.BODY} if part == "body" else set())
    assert {each.part for each in damage.find(writer.db)} == left
    assert (list(store.changes()), store.diff(URL)) == before


def test_an_old_text_that_no_event_holds_is_dropped(flip, writer, store):
    flip("old text")
    writer.prune(4)
    assert damage.mend(writer.db, pages.get(writer.db, 2)) == set()
    assert [each.version for each in store.versions(URL)] == [2]


def test_a_title_that_is_no_longer_text_is_one_line(writer, commands):
    writer.put("a", "نص", title="عنوان")
    writer.db.execute("UPDATE versions SET title = CAST(x'd8ff' AS TEXT)")
    assert "a title or URL in it is damaged" in commands.refusal("export", status=1)


def test_a_webhook_logs_a_damaged_change_and_goes_on(writer, server, caplog):
    server.default = "ok"
    hooks = (WebhookSettings(server.url("/hook"), "secret"),)
    settings = Settings(store=str(writer.folder), webhooks=hooks)
    first = Webhooks(settings)
    first.start()
    first.stop(patience=0)
    for name in "abc":
        writer.put(name, "نص")
    writer.db.execute("UPDATE events SET edit = substr(edit, 2) WHERE page_id = 2")
    webhooks = Webhooks(settings)
    webhooks.start()
    try:
        server.wait_for(lambda: len(server.log) == 2)
    finally:
        webhooks.stop(patience=0)
    assert [json.loads(hit.body)["cursor"] for hit in server.log] == [1, 3]
    assert f"{URL}: its change at cursor 2" in caplog.text


def test_search_leaves_out_a_damaged_hit(flip, writer):
    flip("text")
    met = []
    with open_store(writer.folder, on_damage=met.append) as store:
        assert {hit.id for hit in store.search("خبر", limit=3)} == {1, 3}
    assert [each.url for each in met] == [URL]
