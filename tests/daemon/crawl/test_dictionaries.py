"""Bodies are compressed against their site's, and that costs no safety."""

import random

import pytest

from refreshd.daemon.api import open_store
from refreshd.daemon.control.commands import Reindex, Remove, Repair
from refreshd.daemon.crawl.maintenance import upgrading
from refreshd.daemon.store import body_codec, meta
from refreshd.daemon.store.content import dictionaries, versions
from refreshd.daemon.store.database import DATABASE, reading, transaction, writing
from refreshd.daemon.store.maintenance import check, damage, repacking
from refreshd.daemon.store.maintenance.damage import Part
from refreshd.daemon.store.packing import compress, decompress, pack
from refreshd.daemon.store.queries import copies
from tests.crawling import page, prose

PAGES, SECRET = 7, "confidentialword"


def article(number, *more, design=0):
    """In a template of 20 kB that does not compress by itself."""
    script = random.Random(design).randbytes(10_000).hex()
    paragraphs = (prose(number), prose(-number - 1), *more)
    return page(f"خبر {number}", *paragraphs, head=f"<script>var a='{script}'</script>")


def path(number):
    return f"/{number}"


@pytest.fixture
def site(crawler, server):
    """The first page is the dictionary."""
    for number in range(PAGES):
        server[path(number)] = article(number, *([] if number else [f"{prose(99)} {SECRET}"]))
    urls = [server.url(path(number)) for number in range(PAGES)]
    crawler.settings["fetch.delay"] = 0.02
    crawler.crawl(*urls)
    with writing(crawler.store) as db, transaction(db):  # those that were sent before it was made
        meta.put(db, repacking.PROGRESS, 0)
        list(repacking.shrink(db))
    assert crawler.sql("SELECT page_id FROM dictionaries") == [(1,)]
    return server


def bodies(crawler):
    """As a WARC export gets them."""
    with reading(crawler.store) as db:
        found = (each for n in range(PAGES) for each in copies.captures(db, n + 1, 0, 99))
        return {(each.url, each.version): decompress(each.body).decode() for each in found}


def in_dictionaries(crawler):
    with reading(crawler.store) as db:
        chains = [
            dictionaries.frames(db, *row) for row in db.execute("SELECT id FROM dictionaries")
        ]
    return b"".join(body_codec.decompress(each[-1], each[:-1]) for each in chains).decode()


def spoil(crawler, table, column, condition="1"):
    with writing(crawler.store) as db:
        query = f"SELECT rowid, {column} FROM {table} WHERE {condition}"
        for row, blob in db.execute(query).fetchall():
            flipped = blob[:-9] + bytes([blob[-9] ^ 1]) + blob[-8:]
            db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (flipped, row))


def repair(crawler):
    with reading(crawler.store) as db:
        page_ids = tuple(sorted({each.page_id for each in damage.find(db)}))
    return crawler.ask(Repair(page_ids)).counts


def test_workers_compress_against_the_sites_dictionary_and_read_bodies_again(crawler, site):
    site["/3"] = article(3, prose("later"))
    assert crawler.recrawl() == {"changed": 1, "unchanged": PAGES - 1}
    [(size, dictionary)] = crawler.sql(
        "SELECT length(body), dictionary FROM bodies WHERE version=2"
    )
    assert dictionary == 1 and size < 1500
    served = {(site.url(path(n)), 2 if n == 3 else 1): site.routes[path(n)] for n in range(PAGES)}
    assert bodies(crawler) == served | {(site.url("/3"), 1): article(3)}
    assert crawler.ask(Reindex()).counts == {"reindexed": 0, "unchanged": PAGES, "failed": 0}


def test_a_new_design_joins_the_dictionary(crawler, site):
    for number in (2, 3):
        site[path(number)] = article(number, prose("later"), design=1)
        crawler.recrawl(site.url(path(number)))
    sizes = crawler.sql("SELECT length(body) FROM bodies WHERE version = 2 ORDER BY page_id")
    assert sizes[0][0] > 10_000 > 1500 > sizes[1][0]


def test_a_full_chain_is_begun_again_and_goes_with_its_last_body(crawler, site, monkeypatch):
    monkeypatch.setattr(dictionaries, "_LONGEST", 1)
    monkeypatch.setattr(dictionaries, "_RENEW_AFTER", 3)
    crawler.settings["retention.bodies"] = 1
    for number in range(PAGES):
        site[path(number)] = article(number, prose("later"), design=1)
    crawler.recrawl(site.url("/2"))
    assert crawler.sql("SELECT chain FROM dictionaries") == [(1,), (2,)]
    crawler.recrawl()
    assert crawler.sql("SELECT chain FROM dictionaries") == [(2,)]
    assert sorted(bodies(crawler).values()) == sorted(site.routes[path(n)] for n in range(PAGES))


@pytest.mark.parametrize("purged", ["/0", "/5"], ids=["its own page", "a page that it quoted"])
def test_purged_text_survives_in_no_dictionary(crawler, site, purged):
    if purged == "/5":  # the body that quoted it is no longer kept, but is in the dictionary
        crawler.settings["retention.bodies"] = 1
        site["/0"] = article(0, prose("later"))
        crawler.recrawl(site.url("/0"))
    others = {key: body for key, body in bodies(crawler).items() if key[0] != site.url(purged)}
    [(frame,)] = crawler.sql("SELECT frame FROM dictionaries")
    assert SECRET in in_dictionaries(crawler)
    with crawler.running(crawler.load(), daemon=False) as run:
        run.ask(Remove((site.url(purged),), (), purge=True))
        files = b"".join(each.read_bytes() for each in crawler.store.glob(f"{DATABASE}*"))
    assert not any(frame[at : at + 40] in files for at in range(len(frame) - 600, len(frame), 200))
    assert SECRET not in in_dictionaries(crawler) and bodies(crawler) == others
    assert crawler.sql("SELECT count(*) FROM bodies WHERE dictionary IS NULL") == [(1,)]


def test_a_body_on_its_way_during_a_purge_is_stored_whole(crawler, site):
    with writing(crawler.store) as db, transaction(db):
        late = body_codec.compress(article(3).encode(), dictionaries.frames(db, 1))
        dictionaries.retire_made_of(db, 1)
        list(repacking.drop_retired(db))
        db.execute("DELETE FROM bodies WHERE page_id = 4")
        versions.put_body(db, 4, 1, versions.BodyRow("text/html", (), late, 1))
    assert bodies(crawler)[site.url("/3"), 1] == article(3)


@pytest.mark.parametrize("copy", [("dictionaries", "frame"), ("bodies", "body", "page_id = 1")])
def test_one_damaged_copy_of_a_dictionary_costs_nothing(crawler, site, copy):
    before, asked = bodies(crawler), len(site.log)
    spoil(crawler, *copy)
    with reading(crawler.store) as db:
        assert {each.page_id for each in damage.find(db)} == {1}
        assert "dictionary" in next(check.problems(db))
    assert repair(crawler) == {"rebuilt": 1, "refetched": 0, "failed": 0}
    assert (bodies(crawler), len(site.log)) == (before, asked)


def test_a_lost_dictionary_leaves_every_text_and_its_bodies_are_fetched_again(crawler, site):
    before = bodies(crawler), crawler.texts(), crawler.events()
    spoil(crawler, "dictionaries", "frame")
    spoil(crawler, "bodies", "body", "page_id = 1")
    with open_store(crawler.store) as store, reading(crawler.store) as db:
        assert {each.url: each.text for each in store.pages()} == before[1]
        assert len(list(store.changes())) == PAGES and len(store.search(SECRET)) == 1
        assert sum(each.part is Part.BODY for each in damage.find(db)) == PAGES
    assert repair(crawler) == {"rebuilt": 0, "refetched": PAGES, "failed": 0}
    assert (bodies(crawler), crawler.texts(), crawler.events()) == before


def test_pruning_gives_freed_space_back(crawler, site):
    size = (crawler.store / DATABASE).stat().st_size
    crawler.ask(Remove((), ("127.0.0.1",), purge=True))
    assert crawler.sql("PRAGMA freelist_count") == [(0,)]
    assert (crawler.store / DATABASE).stat().st_size < size - 20_000


def as_format_1_left_it(crawler):
    with open_store(crawler.store) as store:
        changes = list(store.changes())
    with writing(crawler.store) as db, transaction(db):
        for page_id in range(1, PAGES + 1):
            plain = compress(versions.content_of(db, versions.body(db, page_id, 1)))
            query = "UPDATE bodies SET body = ?, dictionary = NULL WHERE page_id = ?"
            db.execute(query, (plain, page_id))
        db.execute("DELETE FROM dictionaries")
        for each in changes:
            edit = pack((each.passage_ids, [(p.id, p.text) for p in each.added], []))
            query = "UPDATE events SET edit = ?, in_version = 0 WHERE cursor = ?"
            db.execute(query, (edit, each.cursor))
        meta.put(db, repacking.PROGRESS, 0)
    return changes


def test_shrinking_goes_on_from_its_last_commit_and_gives_the_space_back(crawler, site):
    before, changes = bodies(crawler), as_format_1_left_it(crawler)
    size = (crawler.store / DATABASE).stat().st_size
    with writing(crawler.store) as db:
        steps = repacking.shrink(db)
        with transaction(db):
            next(step for step in steps if step is None)
        with pytest.raises(KeyboardInterrupt), transaction(db):
            next(step for step in steps if step is None)
            raise KeyboardInterrupt
        steps.close()
        assert 0 < meta.get(db, repacking.PROGRESS) < PAGES and list(check.problems(db)) == []
    with writing(crawler.store) as db:
        upgrading.finish(db, str(crawler.store), lambda: False)
        assert not repacking.is_pending(db) and list(check.problems(db)) == []
    assert (crawler.store / DATABASE).stat().st_size < size - 30_000
    assert crawler.sql("SELECT count(*) FROM events WHERE in_version") == [(PAGES,)]
    with open_store(crawler.store) as store:
        assert (bodies(crawler), list(store.changes())) == (before, changes)


def test_a_purge_during_shrinking_is_not_undone(crawler, site):
    as_format_1_left_it(crawler)
    with writing(crawler.store) as db, transaction(db):
        jobs = list(repacking._plan_plain(db, 1, PAGES))
        assert len(jobs) == PAGES - 1 and all(repacking._is_current(db, job) for job in jobs)
        dictionaries.retire_made_of(db, 1)
        assert not any(repacking._is_current(db, job) for job in jobs)
