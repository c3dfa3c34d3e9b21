import pytest

from refreshd.daemon.api import NotFound, VersionDropped, open_store
from refreshd.daemon.reading.times import rfc3339
from refreshd.daemon.store.content import search_index, versions
from refreshd.daemon.store.crawl import transitions
from refreshd.daemon.store.database import DATABASE, transaction

KEPT, DENIAL = "افتتح الميناء صباح اليوم", "ونفى الوزير استقالته"


def stood(hit):
    return hit.first_version, hit.last_version, hit.stood_from, hit.stood_until


def put(writer, name, *passages, **fields):
    writer.put(name, *passages, **fields)
    return rfc3339(writer.now)


def as_of(store, time, **filters):
    pages = store.pages(as_of=time, **filters)
    return [(page.url.rpartition("/")[2], page.version, page.text) for page in pages]


def test_a_passage_that_was_edited_away_is_found_with_the_time_that_it_stood(writer, store):
    put(writer, "page", KEPT, title="ميناء جديد")
    came = put(writer, "page", KEPT, DENIAL, title="ميناء جديد")
    put(writer, "page", KEPT, DENIAL, "خاتمة", title="ميناء جديد")
    went = put(writer, "page", KEPT, "خاتمة", title="ميناء جديد")
    assert store.search("استقالة") == []
    for query in ("استقالة", "استقالة جديد", "=استقالته وزراء", '"نفى الوزير"'):
        (hit,) = store.search(query, history=True)
        assert (hit.past, hit.snippet, stood(hit)) == (True, DENIAL, (2, 3, came, went))
        assert (hit.version, hit.changed_at < went, DENIAL in hit.text) == (3, True, True)
    assert [hit.past for hit in store.search("ميناء", history=True)] == [False]
    assert store.search("استقالة -وزير", history=True) == []
    assert store.search("استقالة", history=True, host="other.example") == []


def test_the_past_comes_before_the_present_and_an_old_title_is_found(writer, store):
    put(writer, "retitled", KEPT, title="استقالة الوزير")
    put(writer, "retitled", KEPT, title="الوزير باق")
    put(writer, "other", "استقالة المدرب", "خبر")
    hits = store.search("استقالة", history=True)
    assert [(hit.past, hit.snippet) for hit in hits] == [
        (True, "استقالة الوزير"),
        (False, "استقالة المدرب"),
    ]
    assert hits[0].score > hits[1].score
    assert store.search("استقالة", history=True, offset=1) == hits[1:]
    assert [hit.past for hit in store.search("استقالة", history=True, sort="date")] == [False, True]


def test_a_gone_page_is_found_whole_until_it_comes_back(writer, store):
    came = put(writer, "page", KEPT, DENIAL)
    writer.now += 60
    writer.drop("page")
    went = rfc3339(writer.now)
    (hit,) = store.search("ميناء استقالة", history=True)
    assert (hit.status, stood(hit)) == ("gone", (1, 1, came, went))
    put(writer, "page", KEPT)
    assert [hit.past for hit in store.search("ميناء", history=True)] == [False]
    assert stood(*store.search("استقالة", history=True)) == (1, 1, came, went)


def test_history_goes_with_the_versions_and_says_so(writer, store):
    for passages in (["قديم", DENIAL], [KEPT, DENIAL], [KEPT]):
        page = writer.put("page", *passages)
    assert store.coverage().trimmed == 0
    versions.trim(writer.db, page.id, 3, 2, 2)
    assert store.search("قديم", history=True) == []
    (hit,) = store.search("استقالة", history=True)
    assert (hit.first_version, hit.earlier_dropped, store.coverage().trimmed) == (2, True, 1)
    with pytest.raises(NotFound, match="keeps versions 2 to 3; retention"):
        store.page(page.id, version=1)


def test_a_purge_leaves_no_word_of_the_past_in_the_file(writer, store):
    writer.put("other", "public")
    writer.put("other", "changed")
    writer.put("page", "confidential " * 2000)
    page = writer.put("page", "classified")
    writer.drop("page")
    assert len(store.search("confidential OR classified", history=True)) == 2
    with transaction(writer.db):
        transitions.erase(writer.db, page)
        writer.db.execute("DELETE FROM events")
        list(search_index.scrubbing(writer.db))
    writer.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    stored = (writer.folder / DATABASE).read_bytes()
    assert b"onfidential" not in stored and b"lassified" not in stored
    assert store.search("confidential OR classified", history=True) == []
    assert len(store.search("public", history=True)) == 1


def test_the_copy_as_it_was_outlives_the_feed(writer, store):
    first = put(writer, "a", "one")
    second = put(writer, "b", "brief")
    edited = put(writer, "a", "two")
    writer.move("a", "c")
    moved = rfc3339(writer.now)
    writer.now += 60
    writer.drop("b")
    gone = rfc3339(writer.now)
    back = put(writer, "b", "again")
    assert [page.cursor for page in store.pages(as_of=second)] == [2, 2]
    writer.prune(99)
    assert as_of(store, "2020-01-01") == []
    assert as_of(store, first) == [("a", 1, "one")]
    assert as_of(store, second) == [("a", 1, "one"), ("b", 1, "brief")]
    assert as_of(store, edited) == [("a", 2, "two"), ("b", 1, "brief")]
    assert as_of(store, moved) == [("c", 2, "two"), ("b", 1, "brief")]
    assert as_of(store, gone) == [("c", 2, "two")]
    assert as_of(store, back) == [("c", 2, "two"), ("b", 2, "again")]
    assert as_of(store, edited, changed_since=edited, language="ar") == [("a", 2, "two")]


@pytest.mark.parametrize("missing", [1, 2])
def test_no_other_version_stands_in_for_one_that_is_not_kept(writer, commands, missing):
    writer.put("whole", "text")
    times = [put(writer, "page", str(number)) for number in (1, 2, 3)]
    writer.db.execute("DELETE FROM versions WHERE page_id = 2 AND version = ?", (missing,))
    skipped = []
    with open_store(writer.folder, on_damage=skipped.append) as store:
        assert as_of(store, times[missing - 1], language="ar") == [("whole", 1, "text")]
    assert [(type(each), each.url) for each in skipped] == [(VersionDropped, writer.url("page"))]
    for form in ("jsonl", "warc"):
        refusal = commands.refusal(
            "export", "--format", form, "--as-of", times[missing - 1], status=1
        )
        assert "1 dropped version" in refusal


def test_the_commands_show_the_past(writer, commands):
    first = put(writer, "page", KEPT, DENIAL)
    second = put(writer, "page", KEPT)
    url = writer.url("page")
    shown = commands.output("search", "--history", "استقالة").decode()
    assert f"stood in version 1, from {first} until {second}" in shown
    assert DENIAL in commands.output("show", url, "--version", 1).decode()
    (old,) = commands.json("show", url, "--version", 1, "--json")
    assert (old["version"], old["changed_at"], old["text"]) == (1, first, f"{KEPT}\n{DENIAL}")
    assert [page["text"] for page in commands.json("export", "--as-of", first)] == [old["text"]]
    warc = commands.output("export", "--format", "warc", "--as-of", first)
    assert b"Refreshd-Version: 1" in warc and b"Refreshd-Version: 2" not in warc
    assert "no version 3" in commands.refusal("show", url, "--version", 3, status=1)
