"""The writer goes on where a page's stored text, body or events are damaged."""

import pytest

from refreshd.daemon.control.commands import Recrawl, Remove, Repair
from refreshd.daemon.store.database import writing
from tests.crawling import page, prose
from tests.server import redirect

TEXT, BODY, EVENT = ("versions", "passages"), ("bodies", "body"), ("events", "edit")
ARTICLE = page("خبر", prose(1), prose(2))


def damage(crawler, *columns):
    with writing(crawler.store) as db:
        for table, column in columns:
            (blob,) = db.execute(f"SELECT {column} FROM {table}").fetchone()
            flipped = blob[:-9] + bytes([blob[-9] ^ 1]) + blob[-8:]
            db.execute(f"UPDATE {table} SET {column} = ?", (flipped,))


def kinds(crawler):
    return [kind for (kind,) in crawler.sql("SELECT kind FROM events ORDER BY cursor")]


@pytest.fixture(autouse=True)
def article(crawler, server):
    server["/a"] = ARTICLE
    crawler.crawl(server.url("/a"))


@pytest.mark.parametrize(
    ("columns", "way"),
    [([TEXT], "rebuilt"), ([TEXT, EVENT], "rebuilt"), ([TEXT, EVENT, BODY], "refetched")],
)
def test_a_repair_restores_the_text_and_alerts_no_one(crawler, server, columns, way):
    texts = crawler.texts()
    damage(crawler, *columns)
    assert crawler.ask(Repair((1,))).counts[way] == 1
    assert (crawler.texts(), kinds(crawler)) == (texts, ["added"])
    assert len(server.hits("/a")) == 1 + (way == "refetched")


@pytest.mark.parametrize("columns", [[TEXT], [TEXT, EVENT, BODY]])
@pytest.mark.parametrize("kind", ["changed", "moved", "removed"])
def test_a_damaged_page_can_change_move_and_be_purged(crawler, server, columns, kind):
    damage(crawler, *columns)
    server["/a"] = redirect("/b", 301) if kind == "moved" else page("خبر", prose(1), prose(3))
    server["/b"] = ARTICLE
    purge = Remove((server.url("/a"),), (), purge=True)
    with crawler.running(crawler.load(), daemon=False) as run:
        assert run.ask(purge if kind == "removed" else Recrawl(everything=True)).error is None
        assert kinds(crawler) == ["added", kind]
        assert run.ask(Repair((1,))).counts["failed"] == 0
