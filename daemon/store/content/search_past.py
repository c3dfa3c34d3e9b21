"""Keeping the index of what pages no longer say. A trigger drops a row with its version."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....refresh.search.terms import Terms, joined, lost_passages
from ..connection import Database

VERSION_BITS = 24  # of a row's id; as in search.sql


class PastEntry(NamedTuple):
    version: int
    title: Terms  # so that a query may have words of both
    lost: Terms  # with the title, if that was lost too


def record(
    db: Database, page_id: int, version: int, title: Terms, text: Terms, later: Sequence[Terms]
) -> None:
    """Index what a version has and the `later` title and passages lack."""
    lost = lost_passages([title, *text.by_passage()], later)
    _put(db, page_id, PastEntry(version, title, joined(lost)))


def come_back(db: Database, page_id: int, version: int, title: Terms, text: Terms) -> None:
    """A page is in the copy again, so not all that it last said is lost."""
    query = (
        "SELECT rowid, * FROM search_past WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT 1"
    )
    if row := db.execute(query, (_row_id(page_id, 0), _row_id(page_id, version))).fetchone():
        last, passages = row[0] - _row_id(page_id, 0), [title, *text.by_passage()]
        lost = lost_passages(Terms(*row[3:]).by_passage(), passages) if last < version else []
        _put(db, page_id, PastEntry(last, Terms(*row[1:3]), joined(lost)))


def replace(db: Database, page_id: int, entries: Iterable[PastEntry]) -> None:
    bounds = (_row_id(page_id, 0), _row_id(page_id + 1, 0) - 1)
    db.execute("DELETE FROM search_past WHERE rowid BETWEEN ? AND ?", bounds)
    for entry in entries:
        _put(db, page_id, entry)


def _put(db: Database, page_id: int, entry: PastEntry) -> None:
    row_id = _row_id(page_id, entry.version)
    db.execute("DELETE FROM search_past WHERE rowid = ?", (row_id,))
    kept = "SELECT 1 FROM versions WHERE page_id = ? AND version = ?"
    if entry.lost.words and db.execute(kept, (page_id, entry.version)).fetchone():
        db.execute(
            "INSERT INTO search_past (rowid, title_words, title_lemmas, words, lemmas)"
            " VALUES (?,?,?,?,?)",
            (row_id, *entry.title, *entry.lost),
        )


def _row_id(page_id: int, version: int) -> int:
    return (page_id << VERSION_BITS) + version
