"""Pages with their text or their bodies, still packed, so that a snapshot can end early."""

from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct

from ..connection import Database
from ..content import dictionaries
from .filters import PageFilter, page_conditions

# Of the page's origin. The ninth character of a URL is past its scheme, and not past its host.
_TDMREP = (
    "(SELECT value FROM site_records WHERE site_id = p.site_id"
    " AND name = 'tdmrep ' || substr(p.url, 1, instr(substr(p.url, 9), '/') + 7))"
)
_COLUMNS = (
    "p.id, p.url, v.title, v.passages, v.language, v.published, p.version, p.fetched_at,"
    " p.changed_at, p.due, p.duplicate_of, s.host, p.status, v.kind, v.details,"
    f" {_TDMREP}"
)
_JOINS = (
    "{} JOIN versions v ON v.page_id = p.id AND v.version = p.version"
    " CROSS JOIN sites s ON s.id = p.site_id"
)
# The columns of `pages` as they were at time ?1. A page counts as listed if it had a version by
# then, or may have had one that is no longer kept, and had not left the copy. Its version is the
# last one by then, if it is the newest or its successor is kept too; else it is NULL.
_THEN = """
    SELECT id, site_id, 'stored' AS status, NULL AS due, v.version, v.time AS changed_at,
        iif(fetched_at < ?1, fetched_at, v.time) AS fetched_at,
        iif(v.version = p.version, duplicate_of, NULL) AS duplicate_of,
        coalesce((
            SELECT previous_url FROM listings WHERE page_id = id AND kind = 'moved' AND time >= ?1
            ORDER BY time, rowid
        ), p.url) AS url
    FROM pages p LEFT JOIN versions v ON v.page_id = id
        AND v.version = (SELECT max(version) FROM versions WHERE page_id = id AND time < ?1)
        AND (v.version = p.version
            OR EXISTS (SELECT 1 FROM versions WHERE page_id = id AND version = v.version + 1))
    WHERE role = 'page' AND p.version > 0
        AND coalesce((SELECT time FROM versions WHERE page_id = id AND version = 1), found_at) < ?1
        AND coalesce((
            SELECT kind FROM listings WHERE page_id = id AND kind != 'moved' AND time < ?1
            ORDER BY time DESC, rowid DESC
        ), 'added') = 'added'
"""
# Times are shown to the millisecond, and one that is shown stands for all of it.
_RESOLUTION = 0.001


class CopyRow(Struct, frozen=True, gc=False):
    id: int
    url: str
    title: str | None
    passages: bytes | None  # None: the version that stood at that time is not kept
    language: str | None
    published: str | None
    version: int
    fetched_at: float | None
    changed_at: float | None
    due: float | None
    duplicate_of: int | None
    host: str
    status: str
    kind: str | None
    details: bytes | None
    tdmrep: bytes | None  # the tdmrep.json of its origin; None if that has not been read


class CaptureRow(NamedTuple):
    page_id: int
    version: int
    url: str
    time: float
    content_type: str | None
    headers: bytes
    body: bytes


def last_copy(db: Database, page_id: int) -> CopyRow | None:
    query = f"SELECT {_COLUMNS} FROM pages p {_JOINS.format('CROSS')} WHERE p.id = ?"
    row = db.execute(query, (page_id,)).fetchone()
    return row and CopyRow(*row)


def earlier_copy(db: Database, page_id: int, version: int) -> CopyRow | None:
    """With the page's present URL and status, and the version's own time."""
    page = (
        "SELECT id, pages.url, site_id, status, versions.version, time AS changed_at,"
        " time AS fetched_at, NULL AS due, NULL AS duplicate_of"
        " FROM pages JOIN versions ON page_id = id WHERE id = ? AND versions.version = ?"
    )
    query = f"SELECT {_COLUMNS} FROM ({page}) p {_JOINS.format('CROSS')}"
    row = db.execute(query, (page_id, version)).fetchone()
    return row and CopyRow(*row)


def tdmrep(db: Database, page_id: int) -> bytes | None:
    return db.execute(f"SELECT {_TDMREP} FROM pages p WHERE id = ?", (page_id,)).fetchone()[0]


def cursor_at(db: Database, time: float) -> int:
    """Of the last change by then; 0 if that is not kept."""
    query = "SELECT cursor FROM events WHERE time < ? ORDER BY cursor DESC LIMIT 1"
    row = db.execute(query, (time + _RESOLUTION,)).fetchone()
    return row[0] if row else 0


def current(db: Database, wanted: PageFilter, duplicates: bool) -> Iterator[CopyRow]:
    """In the order of their ids."""
    return starmap(CopyRow, _select(db, _COLUMNS, wanted, duplicates))


def current_versions(
    db: Database, wanted: PageFilter, duplicates: bool
) -> Iterator[tuple[int, str, int | None]]:
    """The id, URL and version of the same pages."""
    return _select(db, "p.id, p.url, p.version", wanted, duplicates)


def captures(
    db: Database, page_id: int, first_version: int, last_version: int
) -> Iterator[CaptureRow]:
    """Their bodies need no dictionary, so they can be read once the snapshot has ended."""
    query = (
        f"SELECT dictionary, {', '.join(CaptureRow._fields)}"
        " FROM bodies JOIN versions USING (page_id, version)"
        " WHERE page_id = ? AND version BETWEEN ? AND ? ORDER BY version"
    )
    for dictionary, *fields, body in db.execute(query, (page_id, first_version, last_version)):
        yield CaptureRow(*fields, body=dictionaries.standalone(db, body, dictionary))


def _select(db: Database, columns: str, wanted: PageFilter, duplicates: bool) -> Iterator[tuple]:
    terms, values = page_conditions(db, wanted)
    if not duplicates:
        terms.append("+p.duplicate_of IS NULL")
    if wanted.as_of is None:
        tables = f"pages p {_JOINS.format('CROSS')}"
        condition = " AND ".join(("p.role = 'page' AND +p.status IN ('stored', 'failing')", *terms))
    else:
        tables = f"({_THEN}) p {_JOINS.format('LEFT')}"
        # Of a version that is not kept, it is not known whether it passes a filter.
        condition = " AND ".join(f"coalesce({term}, v.version IS NULL)" for term in terms) or "1"
        values.insert(0, wanted.as_of + _RESOLUTION)
    return db.execute(f"SELECT {columns} FROM {tables} WHERE {condition} ORDER BY p.id", values)
