"""Known URLs, and the state of each. `transitions` changes it, and `scans` searches by it."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter

import msgspec

from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ..connection import Database
from ..records import Found, PageRow, Role, StateRow
from ..rows import columns, json_array, record

SELECT = f"SELECT {columns(PageRow, 'pages')} FROM pages"
_GET = f"{SELECT} WHERE id = ?"
_AT = f"{SELECT} WHERE id = (SELECT page_id FROM addresses WHERE key = ?)"
# What a run of new pages may have in common. One statement for the run is a quarter of the work.
_SHARED = PageRow.__struct_fields__[2 : PageRow.__struct_fields__.index("priority") + 1]
_INSERT = (
    f"INSERT INTO pages ({', '.join(_SHARED)}, id, url)"
    f" SELECT {'?, ' * len(_SHARED)}? + key, value FROM json_each(?)"
)
_SELECT_STATE = f"SELECT {columns(StateRow)} FROM states WHERE page_id = ?"
_PUT_STATE = (
    f"INSERT OR REPLACE INTO states (page_id, {columns(StateRow)}) "
    f"VALUES (?{', ?' * len(StateRow.__struct_fields__)})"
)


def last_id(db: Database) -> int:
    return db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0]


def get(db: Database, page_id: int) -> PageRow | None:
    return _one(db.execute(_GET, (page_id,)).fetchone())


def scheduled_among(db: Database, ids: Sequence[int]) -> list[PageRow]:
    query = f"{SELECT} WHERE id IN (SELECT value FROM json_each(?)) AND due IS NOT NULL"
    return [record(PageRow, row) for row in db.execute(query, (json_array(ids),))]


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
    page = queued(next_id(db), url, site_id, role, depth, detour, found, priority, now)
    insert_all(db, {key: page})
    return page


def next_id(db: Database) -> int:
    """No page has ever had this id, or a higher one."""
    query = "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'pages'"
    return db.execute(query).fetchone()[0]


def queued(
    page_id: int,
    url: str,
    site_id: int,
    role: Role,
    depth: int,
    detour: int,
    found: Found,
    priority: float,
    now: float,
) -> PageRow:
    """A new page's row, for `insert_all`."""
    return PageRow(
        page_id,
        url,
        site_id,
        role,
        Status.QUEUED,
        None,
        None,
        depth,
        detour,
        found,
        now,
        None,
        priority,
    )


def insert_all(db: Database, new: Mapping[int, PageRow]) -> None:
    """Write new pages of consecutive ids, by their address keys.

    Of each, only the fields up to `priority` count.
    """
    for shared, group in groupby(new.values(), attrgetter(*_SHARED)):
        run = list(group)
        db.execute(_INSERT, (*shared, run[0].id, json_array([page.url for page in run])))
        db.notes.add(run[0].site_id)
    query = "INSERT OR REPLACE INTO addresses SELECT value, ? + key FROM json_each(?)"
    db.execute(query, (next(iter(new.values())).id, json_array(list(new))))


def distances(db: Database, keys: Sequence[int]) -> dict[int, tuple[int, int] | None]:
    """The depth and detour of the known pages among these.

    None for one that another link may do more to than bring it nearer: one that is lost, was only
    linked aside, or lies in another partition.
    """
    query = (
        "SELECT addresses.key, depth, detour, status IN ('gone', 'failed') OR found = 'aside'"
        " OR cause IS 'partition' FROM json_each(?) CROSS JOIN addresses ON addresses.key = value"
        " CROSS JOIN pages ON pages.id = page_id"
    )
    rows = db.execute(query, (json_array(keys),))
    return {key: None if open_ else (depth, detour) for key, depth, detour, open_ in rows}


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
