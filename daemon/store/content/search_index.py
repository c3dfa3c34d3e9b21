"""Keeping the full-text index in step with the copy, inside the writer's transaction."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....refresh.search.terms import Terms, unpack_terms
from ..connection import Database
from ..packing import UNREADABLE, unpack
from ..search_entry import needs_text, read_entry, text_digest
from . import search_backlog, search_past

_TABLES = ("search_words", "search_stems")
_MERGE_STEP = 200  # pages of the index
_STRUCTURE_ROW = 10  # of FTS5's data table; it lists the segments
_FILLER_BYTES = 1 << 24


class _Entry(NamedTuple):
    terms: bytes
    version: int | None


def index(
    db: Database,
    page_id: int,
    terms: bytes,
    entry: bytes | None = None,
    passages: Sequence[str] = (),
) -> None:
    """Make a page's latest version findable by these terms. What it lost goes to the past.

    `entry` is kept in place of the terms, and must be of the passages that the version will have.
    So call this while the text that the page was indexed under is still stored. The
    `passages` that the terms are of make it quicker to forget those of the earlier text.
    """
    row = db.execute("SELECT version FROM pages WHERE id = ?", (page_id,)).fetchone()
    version, old = row[0] if row else 0, _entry(db, page_id)
    if old == (entry := entry or terms, version):
        return
    title, text = unpack_terms(terms)
    db.execute("INSERT OR REPLACE INTO search_entries VALUES (?, ?, ?)", (page_id, entry, version))
    if old is None:
        search_past.come_back(db, page_id, version, title, text)
    else:
        later = text.by_passage()
        before = _forget(db, page_id, old, dict(zip(passages, later, strict=False)))
        if before and old.version and old.version != version:
            search_past.record(db, page_id, old.version, *before, [title, *later])
    for table, head, body in zip(_TABLES, title, text, strict=True):
        _tell(db, table, None, page_id, head, body)


def unindex(db: Database, page_id: int) -> None:
    """From now on only a search of the past finds the page."""
    if (old := _entry(db, page_id)) is not None:
        db.execute("DELETE FROM search_entries WHERE page_id = ?", (page_id,))
        if (before := _forget(db, page_id, old, {})) and old.version is not None:
            search_past.record(db, page_id, old.version, *before, [])


def terms_of(db: Database, page_id: int) -> tuple[Terms, Terms]:
    """What a page's title and text are indexed under. To have no entry is damage too."""
    return _read(db, page_id, _entry(db, page_id) or _Entry(b"", None), {})


def indexed_text(db: Database, page_id: int) -> int | None:
    """A digest of the text that a page is indexed under, unless its entry is of format 1."""
    query = (
        "SELECT title, passages FROM search_entries CROSS JOIN versions USING (page_id, version)"
        " WHERE page_id = ?"
    )
    row = db.execute(query, (page_id,)).fetchone()
    return row and text_digest(*row)


def lacks_lemmas(db: Database, page_id: int) -> bool:
    found = _entry(db, page_id)
    return found is None or found.version is None


def problems(db: Database) -> list[str]:
    """How the index differs from the copy. A reading connection will do."""
    checks = {
        "pages are missing from the search index": (
            "SELECT id FROM copies EXCEPT SELECT page_id FROM search_entries"
        ),
        "search entries belong to no stored page": (
            "SELECT page_id FROM search_entries EXCEPT SELECT id FROM copies"
        ),
    }
    for table in _TABLES:
        rows, entries = f"SELECT id FROM {table}_docsize", "SELECT page_id FROM search_entries"
        checks[f"search entries are missing from {table}"] = f"{entries} EXCEPT {rows}"
        checks[f"rows of {table} have no search entry"] = f"{rows} EXCEPT {entries}"
    return [
        f"{count} {fault}"
        for fault, query in checks.items()
        if (count := db.execute(f"SELECT count(*) FROM ({query})").fetchone()[0])
    ]


def scrubbing(db: Database) -> Iterator[None]:
    """Leave no word of an unindexed page in the database file.

    That rewrites the whole index, so it works in short steps. Between them the caller may commit,
    and index other pages.
    """
    erasure = ("OFF", "ON", "FAST")[db.execute("PRAGMA secure_delete").fetchone()[0]]
    db.execute("PRAGMA secure_delete = ON")
    yield from merging(db)
    _overwrite_free_pages(db)
    db.execute(f"PRAGMA secure_delete = {erasure}")


def merging(db: Database) -> Iterator[None]:
    """Drop what pages no longer say from the index's own pages, in short steps."""
    # FTS5 deletes by writing the terms again, as tombstones, and only a full merge drops both.
    # A savepoint makes it write those that it still holds in memory.
    db.execute("SAVEPOINT flush")
    db.execute("RELEASE flush")
    for table in (*_TABLES, "search_past"):
        yield from _merging(db, table)


def _merging(db: Database, table: str) -> Iterator[None]:
    """Merge all the segments that the table has now. They go together, in the merge's last step.

    The count of changes cannot tell when that is: what it includes differs between SQLite's
    releases, and pages that are indexed meanwhile give every step more work.
    """
    command = f"INSERT INTO {table} ({table}, rank) VALUES (?, ?)"
    structure = f"SELECT block FROM {table}_data WHERE id = {_STRUCTURE_ROW}"
    remains = f"SELECT 1 FROM {table}_idx WHERE segid = ?"
    segments = db.execute(f"SELECT DISTINCT segid FROM {table}_idx").fetchall()
    db.execute(command, ("usermerge", 2))
    db.execute(command, ("merge", -_MERGE_STEP))  # a negative amount starts a full merge
    yield
    while len(segments) > 1 and all(db.execute(remains, each).fetchone() for each in segments):
        before = db.execute(structure).fetchone()
        db.execute(command, ("merge", _MERGE_STEP))
        if db.execute(structure).fetchone() == before:
            return  # other writes finished the merge, and new segments took the old ids
        yield


def _overwrite_free_pages(db: Database) -> None:
    """Earlier merges left their input in free pages. Freeing them again erases it."""
    page_bytes = db.execute("PRAGMA page_size").fetchone()[0]
    filler = 0
    while free := db.execute("PRAGMA freelist_count").fetchone()[0]:
        filler -= 1
        size = min(free * page_bytes, _FILLER_BYTES)
        db.execute("INSERT INTO search_entries VALUES (?, zeroblob(?), NULL)", (filler, size))
    db.execute("DELETE FROM search_entries WHERE page_id < 0")


def _entry(db: Database, page_id: int) -> _Entry | None:
    query = "SELECT terms, version FROM search_entries WHERE page_id = ?"
    row = db.execute(query, (page_id,)).fetchone()
    return row and _Entry(*row)


def _read(
    db: Database, page_id: int, entry: _Entry, likely: dict[str, Terms]
) -> tuple[Terms, Terms]:
    passages = []
    if needs_text(entry.terms):
        query = "SELECT passages FROM versions WHERE page_id = ? AND version = ?"
        row = db.execute(query, (page_id, entry.version)).fetchone()
        passages = unpack(row[0] if row else b"", list[str])
    return read_entry(entry.terms, passages, likely)


def _forget(
    db: Database, page_id: int, entry: _Entry, likely: dict[str, Terms]
) -> tuple[Terms, Terms] | None:
    """Returns the title's terms and the text's, unless they are damaged."""
    try:
        unpacked = _read(db, page_id, entry, likely)
        rows = list(zip(*(reversed(unpacked) if entry.version is None else unpacked), strict=True))
    except UNREADABLE:
        unpacked, rows = None, [_as_indexed(db, table, page_id) for table in _TABLES]
        search_backlog.add(db, page_id)
    for table, (title, text) in zip(_TABLES, rows, strict=True):
        _tell(db, table, "delete", page_id, title, text)
    return unpacked


def _as_indexed(db: Database, table: str, page_id: int) -> tuple[str, str]:
    """A row's title and text, read back from the index. That takes a pass over all of it."""
    instances = f"temp.{table}_instances"
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {instances} USING fts5vocab(main, {table}, instance)"
    )
    query = f"SELECT col, term FROM {instances} WHERE doc = ? ORDER BY offset"
    found = db.execute(query, (page_id,)).fetchall()
    title, text = (
        " ".join(term for col, term in found if col == each) for each in ("title", "text")
    )
    return title, text


def _tell(db: Database, table: str, command: str | None, row: int, title: str, text: str) -> None:
    statement = f"INSERT INTO {table} ({table}, rowid, title, text) VALUES (?,?,?,?)"
    db.deferred.write(statement, row, (command, row, title, text))
