"""Keeping the full-text index in step with the copy, inside the writer's transaction."""

from collections.abc import Iterator

from ....refresh.search.terms import unpack_terms
from ..connection import Database
from ..packing import UNREADABLE

_TABLES = ("search_words", "search_stems")
_MERGE_STEP = 200  # pages of the index
_STRUCTURE_ROW = 10  # of FTS5's data table; it lists the segments
_FILLER_BYTES = 1 << 24


def index(db: Database, page_id: int, terms: bytes) -> None:
    """Make the page findable by these terms, and by no earlier ones."""
    old = entry(db, page_id)
    if old == terms:
        return
    db.execute("INSERT OR REPLACE INTO search_entries VALUES (?, ?)", (page_id, terms))
    if old is not None:
        _forget(db, page_id, old)
    for table, title, text in zip(_TABLES, *unpack_terms(terms), strict=True):
        _tell(db, table, None, page_id, title, text)


def unindex(db: Database, page_id: int) -> None:
    if (old := entry(db, page_id)) is not None:
        db.execute("DELETE FROM search_entries WHERE page_id = ?", (page_id,))
        _forget(db, page_id, old)


def damaged_entries(db: Database) -> list[int]:
    """The pages whose entries cannot be unpacked. Indexing them again mends that."""
    damaged = []
    for page_id, terms in db.execute("SELECT page_id, terms FROM search_entries"):
        try:
            unpack_terms(terms)
        except UNREADABLE:
            damaged.append(page_id)
    return damaged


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
    # FTS5 deletes by writing the terms again, as tombstones, and only a full merge drops both.
    # A savepoint makes it write those that it still holds in memory.
    db.execute("SAVEPOINT flush")
    db.execute("RELEASE flush")
    for table in _TABLES:
        yield from _merging(db, table)
    _overwrite_free_pages(db)
    db.execute(f"PRAGMA secure_delete = {erasure}")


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
        db.execute("INSERT INTO search_entries VALUES (?, zeroblob(?))", (filler, size))
    db.execute("DELETE FROM search_entries WHERE page_id < 0")


def entry(db: Database, page_id: int) -> bytes | None:
    row = db.execute("SELECT terms FROM search_entries WHERE page_id = ?", (page_id,)).fetchone()
    return None if row is None else row[0]


def _forget(db: Database, page_id: int, terms: bytes) -> None:
    try:
        rows = list(zip(*unpack_terms(terms), strict=True))
    except UNREADABLE:
        rows = [_as_indexed(db, table, page_id) for table in _TABLES]
    for table, (title, text) in zip(_TABLES, rows, strict=True):
        _tell(db, table, "delete", page_id, title, text)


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
    db.execute(
        f"INSERT INTO {table} ({table}, rowid, title, text) VALUES (?,?,?,?)",
        (command, row, title, text),
    )
