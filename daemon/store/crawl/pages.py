"""Known URLs, and the state of each."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ..connection import Database
from ..records import Found, PageRow, Role, StateRow
from ..rows import columns, record

SELECT = f"SELECT {columns(PageRow, 'pages')} FROM pages"
_SELECT_STATE = f"SELECT {columns(StateRow)} FROM states WHERE page_id = ?"
_PUT_STATE = (
    f"INSERT OR REPLACE INTO states (page_id, {columns(StateRow)}) VALUES (?,?,?,?,?,?,?,?)"
)
# The changes that put a page without a copy back in the frontier.
REQUEUED: dict[str, Any] = {
    "status": Status.QUEUED,
    "cause": None,
    "reason": None,
    "due": None,
    "finder": None,
}


def select(db: Database, clauses: str, *values: Any) -> list[PageRow]:
    return [record(PageRow, row) for row in db.execute(f"{SELECT} {clauses}", values)]


def batches(db: Database, size: int, where: str, *values: Any) -> Iterator[list[PageRow]]:
    """The matching pages among each run of `size` ids, so that every step is short."""
    for start in range(0, last_id(db), size):
        clauses = f"NOT INDEXED WHERE id > ? AND id <= ? AND ({where})"
        yield select(db, clauses, start, start + size, *values)


def last_id(db: Database) -> int:
    return db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0]


def get(db: Database, page_id: int) -> PageRow | None:
    return next(iter(select(db, "WHERE id = ?", page_id)), None)


def at(db: Database, key: int) -> PageRow | None:
    clauses = "WHERE id = (SELECT page_id FROM addresses WHERE key = ?)"
    return next(iter(select(db, clauses, key)), None)


def find(db: Database, url: str) -> PageRow | None:
    """The page at a resolved URL, under any of its spellings or former addresses."""
    return at(db, address_key(url))


def insert(
    db: Database,
    url: str,
    key: int,
    site_id: int,
    *,
    role: Role,
    depth: int,
    detour: int,
    found: Found,
    priority: float,
    now: float,
) -> PageRow:
    row = db.execute(
        "INSERT INTO pages (url, site_id, role, status, depth, detour, found, found_at, priority)"
        f" VALUES (?,?,?,?,?,?,?,?,?) RETURNING {columns(PageRow)}",
        (url, site_id, role, Status.QUEUED, depth, detour, found, now, priority),
    ).fetchall()[0]
    point(db, key, row[0])
    return record(PageRow, row)


def point(db: Database, key: int, page_id: int) -> None:
    db.execute("INSERT OR REPLACE INTO addresses VALUES (?, ?)", (key, page_id))


def update(db: Database, page: PageRow, **values: Any) -> PageRow:
    """Write the columns that differ from `page`, so that other indexes are left alone."""
    changes = {name: value for name, value in values.items() if getattr(page, name) != value}
    if not changes:
        return page
    db.execute(_update_statement(tuple(changes)), (*changes.values(), page.id))
    return msgspec.structs.replace(page, **changes)


@cache
def _update_statement(names: tuple[str, ...]) -> str:
    return f"UPDATE pages SET {', '.join(f'{name} = ?' for name in names)} WHERE id = ?"


def state(db: Database, page_id: int) -> StateRow:
    row = db.execute(_SELECT_STATE, (page_id,)).fetchone()
    return StateRow() if row is None else StateRow(*row)


def put_state(db: Database, page_id: int, new: StateRow) -> None:
    db.execute(_PUT_STATE, (page_id, *msgspec.structs.astuple(new)))


def count_copies(db: Database, site_id: int | None = None) -> int:
    query = "SELECT total(count) FROM tallies WHERE role = 'page' AND status IN (?, ?)"
    values = (Status.STORED, Status.FAILING)
    if site_id is not None:
        query, values = f"{query} AND site_id = ?", (*values, site_id)
    return int(db.execute(query, values).fetchone()[0])


def count_status(db: Database, status: Status) -> int:
    query = "SELECT total(count) FROM tallies WHERE status = ?"
    return int(db.execute(query, (status,)).fetchone()[0])


def erase(db: Database, page_id: int) -> None:
    """Delete all that was stored of a page, but its row and its events."""
    for table in ("versions", "bodies", "states", "links"):
        db.execute(f"DELETE FROM {table} WHERE page_id = ?", (page_id,))
