import csv
import gzip
import io
import json
import os
import random
import resource
import subprocess
import sys
import time
from datetime import datetime

import pytest
from warcio import ArchiveIterator

from refreshd.daemon.api import StoreError
from refreshd.daemon.export import spool
from refreshd.daemon.export.csv_format import CELL_LIMIT, write_csv
from refreshd.daemon.export.job import Export
from refreshd.daemon.export.snapshot import export
from refreshd.daemon.store.crawl.visits import VisitOutcome
from refreshd.daemon.store.packing import pack


def csv_rows(store, **dialect):
    out = io.BytesIO()
    write_csv(store.pages(), out)
    return list(csv.reader(io.StringIO(out.getvalue().decode("utf-8-sig"), newline=""), **dialect))


def fill(writer):
    """More than a pipe holds."""
    chance = random.Random(1)
    for number in range(40):
        writer.put(str(number), chance.randbytes(5000).hex())


def wait_until_the_log_can_be_emptied(writer):
    writer.db.execute("PRAGMA busy_timeout = 0")
    deadline = time.monotonic() + 60
    while writer.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        assert time.monotonic() < deadline, "a reader still holds its snapshot"
        time.sleep(0.02)


def test_json_lines_hold_the_current_copy(writer, store, commands):
    writer.put("gone", "نص")
    writer.put("مصر", "قديم")
    writer.put("مصر", "سطر\u2028واحد", "ثان", title="عنوان", published="2024-03-01")
    writer.drop("gone")
    output = commands.output("export").decode()
    assert "عنوان" in output
    (line,) = output.splitlines()
    assert json.loads(line) == {
        "id": 2,
        "url": "https://news.example/%D9%85%D8%B5%D8%B1",
        "title": "عنوان",
        "text": "سطر\u2028واحد\nثان",
        "passage_ids": next(store.changes(2)).passage_ids,
        "language": "ar",
        "published": "2024-03-01",
        "version": 2,
        "fetched_at": "2024-03-15T00:03:00.000Z",
        "changed_at": "2024-03-15T00:03:00.000Z",
        "next_visit": "2024-03-15T01:03:00.000Z",
        "duplicate_of": None,
        "host": "news.example",
        "status": "stored",
        "cursor": 4,
        "store_id": store.id,
        **dict.fromkeys(("kind", "media_type", "author", "modified", "section", "description")),
        **dict.fromkeys(("image", "licence")),
        **{name: [] for name in ("tags", "attachments", "comments", "blocks", "opt_outs")},
        "ocr": False,
    }


def test_a_stalled_pipe_gets_one_snapshot_and_does_not_hold_the_log(writer, commands):
    fill(writer)
    before = commands.output("export")
    with commands.start("export") as exporting:
        first = exporting.stdout.readline()
        writer.put("39", "جديد")
        writer.drop("38")
        wait_until_the_log_can_be_emptied(writer)
        assert first + exporting.stdout.read() == before
    assert exporting.returncode == 0


def test_a_snapshot_that_cannot_be_set_aside_fails_rather_than_ends(writer, store, monkeypatch):
    monkeypatch.setattr(spool, "_PATIENCE", 0.01)
    monkeypatch.setattr(spool.tempfile, "TemporaryFile", lambda **_: open("/dev/full", "wb"))  # noqa: SIM115
    fill(writer)
    pages = store.pages()
    next(pages)
    writer.put("new", "نص")
    wait_until_the_log_can_be_emptied(writer)
    with pytest.raises(StoreError, match="No space left"):
        list(pages)


def test_a_reader_that_has_seen_enough_is_no_error(writer, commands):
    fill(writer)
    with commands.start("export") as exporting:
        exporting.stdout.readline()
        exporting.stdout.close()
        assert (exporting.wait(), exporting.stderr.read()) == (0, b"")


@pytest.mark.parametrize("name", ["copy.jsonl", "copy.csv.gz", "copy.warc", "copy.parquet"])
def test_a_failed_export_leaves_the_good_file(writer, commands, tmp_path, name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    fill(writer)
    (folder := tmp_path / "exports").mkdir()
    (folder / name).write_text("good")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    # Under the limit, Python would leave cut-off bytecode that breaks every later import.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    message = commands.failure("export", "-o", folder / name, preexec_fn=small_disk, env=env)
    assert "File too large" in message
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "good")]


def test_the_output_keeps_its_permissions_and_links_and_goes_by_its_name(
    writer, commands, tmp_path
):
    writer.put("a", "نص")
    real, link = tmp_path / "real", tmp_path / "latest.csv.gz"
    real.touch(0o600)
    link.symlink_to(real)
    commands.output("export", "--output", link)
    assert gzip.decompress(real.read_bytes()).startswith("\ufeffid,url,".encode())
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)


def test_a_named_pipe_is_written_to_and_not_replaced(writer, commands, tmp_path):
    writer.put("a", "نص")
    os.mkfifo(fifo := tmp_path / "fifo")
    with commands.start("export", "--output", fifo):
        assert json.loads(fifo.read_bytes())["text"] == "نص"
    assert fifo.is_fifo()


def test_an_impossible_output_is_named(writer, commands, tmp_path):
    writer.put("a", "نص")
    assert "No such file" in commands.refusal("export", "-o", tmp_path / "no/file", status=1)
    assert "Is a directory" in commands.refusal("export", "-o", tmp_path, status=1)
    assert "store itself" in commands.refusal("export", "-o", writer.folder / "store.sqlite")
    with open("/dev/full", "wb") as full:
        assert "No space left" in commands.failure("export", stdout=full)


def test_csv_reads_back_as_the_text(writer, store):
    passages = ('قال: "نعم"، ثم سكت, قليلا', "- بند أول (1)", "-5 درجات; +2")
    writer.put("a", *passages, title="عنوان")
    row = dict(zip(*csv_rows(store), strict=True))
    assert (row["title"], row["text"]) == ("عنوان", "\n".join(passages))
    assert (row["published"], row["truncated"]) == ("", "false")
    assert row["passage_ids"].split() == store.page(1).passage_ids


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-2+cmd|x", "@SUM(A1)", " =1+1", "\t=1"])
def test_csv_holds_no_formula_whatever_the_list_separator(writer, store, formula):
    writer.put("a", formula, formula, f"نص;{formula}", title=formula)
    for delimiter in ",;":
        cells = [cell for row in csv_rows(store, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert csv_rows(store)[1][2].replace("'", "") == formula


def test_a_text_too_long_for_a_cell_is_cut_and_said_to_be(writer, commands):
    writer.put("a", "😀" * 20_000)
    done = commands.run("export", "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(done.stdout.decode("utf-8-sig")))
    assert (row["text"], row["truncated"]) == ("😀" * (CELL_LIMIT // 2), "true")
    assert "cut short" in done.stderr


def test_parquet_holds_what_json_lines_do(writer, commands, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    empty = tmp_path / "empty.parquet"
    export(writer.folder, Export("parquet", empty))
    writer.put("a", "نص", "آخر", title="عنوان")
    writer.put("b", "نص", duplicate_of=1)
    expected = commands.json("export")
    for page in expected:
        for name in ("fetched_at", "changed_at", "next_visit"):
            page[name] = datetime.fromisoformat(page[name])
    table = parquet.read_table(io.BytesIO(commands.output("export", "--format", "parquet")))
    assert table.to_pylist() == expected
    assert parquet.read_table(empty).schema == table.schema


@pytest.mark.parametrize("name", ["copy.warc", "copy.warc.gz"])
def test_warc_has_responses_and_revisits_and_passes_warcio_check(writer, commands, tmp_path, name):
    writer.put("a", "قديم")
    writer.visit("a")
    writer.put("a", "جديد")
    writer.visit("a", status=304)
    writer.visit("a", VisitOutcome.FAILED, 500)
    writer.move("a", "b")
    path = tmp_path / name
    commands.output("export", "--output", path)
    checker = [sys.executable, "-m", "warcio.cli", "check", "-v", path]
    assert subprocess.check_output(checker, text=True).count("digest pass") >= 2

    with path.open("rb") as file:
        records = [(r.rec_headers, r.content_stream().read()) for r in ArchiveIterator(file)]
    (info, fields), (response, body), (unmodified, _), (unchanged, _) = records
    assert (info.protocol, b"refreshd-cursor: 3" in fields) == ("WARC/1.1", True)
    assert (response["WARC-Date"], body.decode()) == ("2024-03-15T00:03:00.000Z", "<p>جديد</p>")
    assert unmodified["WARC-Profile"].endswith("1.1/revisit/server-not-modified")
    assert [each["WARC-Target-URI"][-1] for each in (unmodified, unchanged)] == ["a", "b"]
    for revisit in (unmodified, unchanged):
        assert revisit["WARC-Type"] == "revisit"
        assert revisit["WARC-Refers-To"] == response["WARC-Record-ID"]
        assert revisit["WARC-Payload-Digest"] == response["WARC-Payload-Digest"]

    whole = io.BytesIO(commands.output("export", "--format", "warc", "--all-versions"))
    kinds = [record.rec_type for record in ArchiveIterator(whole)]
    assert kinds == ["warcinfo", "response", "revisit", "response", "revisit", "revisit"]


def test_warc_keeps_header_bytes_as_served(writer, commands):
    lines = [
        'link: <https://news.example/مصر>; rel="canonical"; title="أخبار"'.encode(),
        'etag: "خبر"'.encode("cp1256"),
        b"x-robots-tag: googlebot: nofollow",
        b"x-robots-tag: noarchive",
    ]
    writer.put("a", "نص")
    stored = [line.decode("latin-1").split(": ", 1) for line in lines]
    writer.db.execute("UPDATE bodies SET headers = ?", (pack(stored),))
    output = commands.output("export", "--format", "warc")
    assert b"\r\n".join([b"HTTP/1.1 200 OK", *lines, b""]) in output
    records = ArchiveIterator(io.BytesIO(output), check_digests="raise")
    assert [record.content_stream().read() for record in records][1] == "<p>نص</p>".encode()
