"""`check --repair`, as a user runs it on a crawled store."""

import json

import pytest

from refreshd.daemon.store.database import writing
from tests.crawling import page, prose


@pytest.mark.parametrize(
    "blobs",
    [
        ["versions.passages", "bodies.headers"],
        ["versions.passages", "events.edit"],
        ["versions.passages", "events.edit", "bodies.body", "search_entries.terms"],
    ],
    ids=["from the events", "from the body", "from the site"],
)
def test_a_damaged_page_comes_back_and_no_one_is_alerted(refreshd, server, blobs):
    server["/a"] = page("مقال", prose(1), prose(2))
    refreshd.crawl(server.url("/a"))
    text, changes = refreshd.export()[server.url("/a")]["text"], refreshd.run("changes").stdout
    with writing(refreshd.store) as db:
        for table, column in (name.split(".") for name in blobs):
            blob = bytearray(db.execute(f"SELECT {column} FROM {table}").fetchone()[0])
            blob[-6] ^= 0xFF
            db.execute(f"UPDATE {table} SET {column} = ?", (bytes(blob),))
    report = json.loads(refreshd.run("check", "--repair", "--json").stdout)
    assert (report["problems"], report["repaired"]["pages"]) == ([], 1)
    assert refreshd.export()[server.url("/a")]["text"] == text
    assert refreshd.run("changes").stdout == changes
    assert len(server.hits("/a")) == 1 + ("bodies.body" in blobs)
