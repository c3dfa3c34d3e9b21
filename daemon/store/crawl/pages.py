"""Known URLs, and the state of each. `transitions` changes it, and `scans` searches by it."""

import msgspec

from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ..connection import Database
from ..records import Found, PageRow, Role, StateRow
from ..rows import columns, record

SELECT = f"SELECT {columns(PageRow, 'pages')} FROM pages"
_GET = f"{SELECT} WHERE id = ?"
_AT = f"{SELECT} WHERE id = (SELECT page_id FROM addresses WHERE key = ?)"
_SELECT_STATE = f"SELECT {columns(StateRow)} FROM states WHERE page_id = ?"
_PUT_STATE = (
    f"INSERT OR REPLACE INTO states (page_id, {columns(StateRow)}) "
    f"VALUES (?{', ?' * len(StateRow.__struct_fields__)})"
)


def last_id(db: Database) -> int:
    return db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0]


def get(db: Database, page_id: int) -> PageRow | None:
    return _one(db.execute(_GET, (page_id,)).fetchone())


def at(db: Database, key: int) -> PageRow | None:
    return _one(db.execute(_AT, (key,)).fetchone())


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
    db.notes.add(site_id)
    return record(PageRow, row)


def point(db: Database, key: int, page_id: int) -> None:
    db.execute("INSERT OR REPLACE INTO addresses VALUES (?, ?)", (key, page_id))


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


def former_urls(db: Database, page_id: int) -> list[str]:
    """As far back as the feed goes."""
    query = "SELECT previous_url FROM events WHERE page_id = ? AND kind = 'moved'"
    return [url for (url,) in db.execute(query, (page_id,))]


def version_url(db: Database, page: PageRow) -> str:
    """Where the current version was fetched from."""
    query = "SELECT url FROM versions WHERE page_id = ? AND version = ?"
    row = db.execute(query, (page.id, page.version)).fetchone()
    return row[0] if row else page.url


def _one(row: tuple | None) -> PageRow | None:
    return None if row is None else record(PageRow, row)
