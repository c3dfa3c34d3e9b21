"""Pages with their text or their bodies, still packed, so that a snapshot can end early."""

from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct

from ..connection import Database
from .filters import PageFilter, page_conditions

_COLUMNS = (
    "p.id, p.url, v.title, v.passages, v.language, v.published, p.version, p.fetched_at,"
    " p.changed_at, p.due, p.duplicate_of, s.host, p.status, v.kind, v.details"
)
_TABLES = (
    "pages p CROSS JOIN versions v ON v.page_id = p.id AND v.version = p.version"
    " CROSS JOIN sites s ON s.id = p.site_id"
)


class CopyRow(Struct, frozen=True, gc=False):
    id: int
    url: str
    title: str | None
    passages: bytes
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


class CaptureRow(NamedTuple):
    page_id: int
    version: int
    url: str
    time: float
    content_type: str | None
    headers: bytes
    body: bytes


def last_copy(db: Database, page_id: int) -> CopyRow | None:
    row = db.execute(f"SELECT {_COLUMNS} FROM {_TABLES} WHERE p.id = ?", (page_id,)).fetchone()
    return row and CopyRow(*row)


def current(db: Database, wanted: PageFilter, duplicates: bool) -> Iterator[CopyRow]:
    """In the order of their ids."""
    return starmap(CopyRow, _select(db, _COLUMNS, wanted, duplicates))


def current_versions(
    db: Database, wanted: PageFilter, duplicates: bool
) -> Iterator[tuple[int, str, int]]:
    """The id, URL and version of the same pages."""
    return _select(db, "p.id, p.url, p.version", wanted, duplicates)


def captures(db: Database, page_id: int, first_version: int) -> Iterator[CaptureRow]:
    query = (
        f"SELECT {', '.join(CaptureRow._fields)} FROM bodies JOIN versions USING (page_id, version)"
        " WHERE page_id = ? AND version >= ? ORDER BY version"
    )
    return map(CaptureRow._make, db.execute(query, (page_id, first_version)))


def _select(db: Database, columns: str, wanted: PageFilter, duplicates: bool) -> Iterator[tuple]:
    terms, values = page_conditions(db, wanted)
    terms.append("p.role = 'page' AND +p.status IN ('stored', 'failing')")
    if not duplicates:
        terms.append("+p.duplicate_of IS NULL")
    query = f"SELECT {columns} FROM {_TABLES} WHERE {' AND '.join(terms)} ORDER BY p.id"
    return db.execute(query, values)
