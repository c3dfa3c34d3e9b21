"""Chunks, Markdown and plain text, and the options that choose among pages and passages."""

import gzip
import io
import json
import os
from importlib.metadata import version

import msgspec
import pytest
import yaml
from warcio import ArchiveIterator

from refreshd.daemon.errors import RefreshdError
from refreshd.daemon.store.content import versions
from refreshd.refresh.page.findings import Block, BlockType, Details
from tests.crawling import prose

HEADING, PARAGRAPH = Block(BlockType.HEADING, 2), Block(BlockType.PARAGRAPH)


def put(writer, name, *passages, kind="article", duplicate_of=None, title=None, **details):
    page = writer.put(name, *passages, title=title, duplicate_of=duplicate_of)
    row = versions.get(writer.db, page.id, page.version)
    versions.put(writer.db, msgspec.structs.replace(row, kind=kind, details=Details(**details)))


def damage(writer, page_id):
    writer.db.execute("UPDATE versions SET passages = x'00' WHERE page_id = ?", (page_id,))


def test_a_chunk_has_its_pages_fields_and_keeps_its_id_through_a_move(writer, store, commands):
    blocks = (HEADING, PARAGRAPH)
    put(writer, "a", "فصل", "نص", title="عنوان", blocks=blocks, author="كاتب", tags=("وسم",))
    (chunk,) = commands.json("export", "--format", "chunks")
    (page,) = commands.json("export")
    assert (chunk["page_id"], chunk["headings"], chunk["author"]) == (1, ["فصل"], "كاتب")
    assert {name for name in chunk if chunk[name] != page.get(name)} == {
        "id",
        "page_id",
        "headings",
    }
    assert msgspec.to_builtins(list(store.chunks())) == [chunk]
    writer.move("a", "b")
    assert commands.json("export", "--format", "chunks") == [chunk | {"url": writer.url("b")}]


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        ((), [1]),
        (("--kind", "hub,article"), [1, 2]),
        (("--duplicates",), [1, 3]),
        (("--duplicates", "--max-per-host", 2), [1, 3]),
    ],
)
def test_listings_and_duplicates_have_chunks_only_if_asked(writer, commands, options, pages):
    put(writer, "a", "نص")
    put(writer, "front", "قائمة", kind="hub")
    put(writer, "again", "نص", duplicate_of=1)
    assert [c["page_id"] for c in commands.json("export", "--format", "chunks", *options)] == pages


def test_the_size_of_chunks_can_be_chosen(writer, commands):
    put(writer, "a", *(prose(number, 10) for number in range(12)))
    assert len(commands.json("export", "--format", "chunks")) == 1
    assert len(commands.json("export", "--format", "chunks", "--chunk-chars", 200)) > 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--chunk-chars", 5), "100 characters or more"),
        (("--min-words", -1), "0 or more"),
        (("--max-per-host", 0), "1 or more"),
        (("--format", "markdown"), "--output FOLDER"),
        (("--format", "markdown", "--output", os.devnull), "is a file"),
        (("--format", "warc", "--unique-passages"), "whole responses"),
        (("--output", os.devnull, "--manifest", os.devnull), "both"),
    ],
)
def test_what_cannot_be_done_is_refused(commands, options, cause):
    assert cause in commands.refusal("export", *options)


@pytest.mark.parametrize(
    "title",
    ['"a": \\ #b', "\n---\nid: 0", "\x00\x1b\x7f\x85\u2028\ufeff\uffff😀", "no", 'checksum: "0"'],
)
def test_front_matter_is_yaml_whatever_the_page_says(writer, commands, tmp_path, title):
    put(writer, "a", "---", "نص", title=title, tags=(title, "1.0"))
    for _ in range(2):
        commands.output("export", "--format", "markdown", "--output", tmp_path / "pages")
    (file,) = (tmp_path / "pages").iterdir()
    _, front, body = f"\n{file.read_text('utf-8')}".split("\n---\n")
    fields, (page,) = yaml.safe_load(front), commands.json("export")
    del fields["checksum"]
    assert fields.items() <= page.items()
    assert (fields["title"], body.endswith("\n\nنص\n")) == (title, True)


def test_file_names_are_readable_and_safe(writer, commands, tmp_path):
    names = ["/", "أخبار/مِصر.html", "%2e%2e%2f..%2fetc%00", "A?p=1", "a?p=1", "ط" * 300]
    for name in (*names, "http://127.0.0.1:8080/a"):
        writer.put(name, "نص")
    commands.output("export", "--format", "markdown", "--output", tmp_path / "a/b")
    assert set(os.listdir(tmp_path / "a/b")) == {
        "news.example-1.md",
        "news.example-أخبار-مصر-2.md",
        "news.example-etc-3.md",
        "news.example-a-p-1-4.md",
        "news.example-a-p-1-5.md",
        f"news.example-{'ط' * 68}-6.md",
        "127.0.0.1-8080-a-7.md",
    }


def test_a_folder_loses_stale_pages_and_keeps_the_users_files(
    writer, commands, tmp_path, capfdbinary
):
    names = ("same", "changed", "gone", "moved", "damaged", "annotated", "linked")
    for name in names:
        writer.put(name, "نص")
    folder = tmp_path / "pages"
    command = ("export", "--format", "markdown", "--output", folder)
    commands.output(*command)
    file = {name: folder / f"news.example-{name}-{n}.md" for n, name in enumerate(names, 1)}
    untouched = file["same"].stat().st_ino
    (folder / "notes-3.md").write_bytes(file["gone"].read_bytes())
    (folder / "folder-1.md").mkdir()
    file["annotated"].write_bytes(annotated := file["annotated"].read_bytes() + b"mine")
    file["linked"].symlink_to(file["linked"].rename(tmp_path / file["linked"].name))
    for name in ("changed", "annotated", "linked"):
        writer.put(name, "جديد")
    writer.drop("gone")
    writer.move("moved", "there")
    damage(writer, 5)

    with pytest.raises(RefreshdError, match="1 damaged page"):
        commands.output(*command)
    warnings = capfdbinary.readouterr().err.decode()
    assert all(f"left {file[name].name} alone" in warnings for name in ("annotated", "linked"))
    kept = {path.name for name, path in file.items() if name not in ("gone", "moved")}
    assert set(os.listdir(folder)) == kept | {
        "notes-3.md",
        "folder-1.md",
        "news.example-there-4.md",
    }
    assert (file["same"].stat().st_ino, file["annotated"].read_bytes()) == (untouched, annotated)
    assert [name for name in ("changed", "linked") if "جديد" in file[name].read_text()] == [
        "changed"
    ]


def test_text_has_a_manifest_that_says_where_each_line_came_from(writer, store, commands, tmp_path):
    put(writer, "a", "أول | سطر", "ثان\x1b\u2028هنا", licence="CC BY 4.0")
    put(writer, "short", "كلمة | - ،")
    put(writer, "https://other.example/", "نص آخر", opt_outs=("noai",))
    commands.output("export", "--format", "text", "-o", tmp_path / "c.txt.gz", "--min-words", 2)
    text = gzip.decompress((tmp_path / "c.txt.gz").read_bytes())
    assert text.decode() == "أول | سطر\nثان  هنا\n\nنص آخر\n\n"
    assert commands.output("export", "--format", "text", "--min-words", 2) == text

    manifest = json.loads((tmp_path / "c.txt.gz.manifest.json").read_bytes())
    assert manifest["counts"] == {
        "hosts": 2,
        "pages": 2,
        "passages": 3,
        "words": 6,
        "characters": 23,
        "passages_left_out": 0,
        "pages_left_out": {"under_min_words": 1},
    }
    assert (manifest["refreshd_version"], manifest["filters"]) == (
        version("refreshd"),
        {"min_words": 2},
    )
    assert (manifest["store_id"], manifest["cursor"]) == (store.id, store.cursor)
    first, last = store.page(1), store.page(3)
    assert [(p["url"], p["captured_at"], p["line"], p["lines"]) for p in manifest["pages"]] == [
        (first.url, manifest["first_captured_at"], 1, 2),
        (last.url, manifest["last_captured_at"], 4, 1),
    ]
    assert manifest["last_captured_at"] == last.changed_at
    assert [(s["host"], s["licences"], s["opt_outs"]) for s in manifest["sources"]] == [
        ("news.example", {"CC BY 4.0": 1}, {}),
        ("other.example", {}, {"noai": 1}),
    ]


def test_an_empty_corpus_has_a_manifest_too(commands, tmp_path):
    commands.output("export", "--format", "text", "--output", tmp_path / "c.txt")
    manifest = json.loads((tmp_path / "c.txt.manifest.json").read_bytes())
    assert (manifest["counts"]["pages"], manifest["pages"]) == (0, [])


def test_a_passage_is_kept_once_and_by_a_page_that_is_exported(writer, commands):
    put(writer, "a", "كتاب أحمد", "خبر أول", "خبر أول")
    put(writer, "respelt", "كِتَـاب احمد", "خبر أول")
    put(writer, "shortened", "خبر أول", "خبر ثان")
    put(writer, "b", "خبر ثان", "كتاب أحمد", "خبر ثالث", blocks=(PARAGRAPH, HEADING, PARAGRAPH))
    whole = commands.json("export")[-1]
    options = ("--unique-passages", "--min-words", 3)
    first, last = commands.json("export", *options)
    assert (first["text"], last["text"]) == ("كتاب أحمد\nخبر أول", "خبر ثان\nخبر ثالث")
    assert [last[name] for name in ("passage_ids", "blocks")] == [
        whole[name][::2] for name in ("passage_ids", "blocks")
    ]
    assert commands.json("export", "--format", "chunks", *options)[-1]["headings"] == ["كتاب أحمد"]


@pytest.mark.parametrize("form", ["jsonl", "warc"])
def test_a_hosts_quota_goes_to_pages_that_pass_the_other_filters(writer, commands, form):
    put(writer, "noai", "نص", opt_outs=("noai",))
    put(writer, "reserved", "نص", opt_outs=("tdm-reservation",))
    put(writer, "pictures", "نص", opt_outs=("noimageai",))
    for name in ("a", "b", "https://other.example/"):
        put(writer, name, "نص")
    done = commands.run("export", "--format", form, "--no-opted-out", "--max-per-host", 2)
    if form == "warc":
        _, *records = (r.rec_headers for r in ArchiveIterator(io.BytesIO(done.stdout)))
        ids = [int(record["Refreshd-Page-Id"]) for record in records]
    else:
        ids = [json.loads(line)["id"] for line in done.stdout.splitlines()]
    assert ids == [3, 4, 6]
    assert "tdmrep.json of 2 sites, such as news.example, has not been read" in done.stderr
