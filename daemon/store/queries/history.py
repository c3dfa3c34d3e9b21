"""The change feed, and each page's earlier versions and addresses."""

from collections.abc import Generator
from contextlib import closing
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct

from ..connection import Database
from ..content.events import SHARED_TEXT
from ..rows import columns
from .filters import EventFilter, event_condition


class EventRow(Struct, frozen=True, gc=False):
    cursor: int
    kind: str
    page_id: int
    url: str
    previous_url: str | None
    title: str | None
    time: float
    version: int
    divergence: float | None
    edit: bytes  # packed
    page_kind: str | None
    assessment: bytes | None  # packed
    shared_text: bytes | None  # see events.read_edit


class VersionSummary(NamedTuple):
    version: int
    time: float
    url: str
    title: str | None
    divergence: float | None


class EventWindow(Struct, frozen=True):
    """A part of the feed. Of its bounds, only `since` is included."""

    before: int | None = None
    after: int | None = None
    since: float | None = None
    until: float | None = None
    page_id: int | None = None
    version: int | None = None
    page_kinds: tuple[str, ...] = ()


_EVENTS = f"SELECT {columns(EventRow).replace('shared_text', SHARED_TEXT)} FROM events"


def events_after(db: Database, cursor: int, wanted: EventFilter) -> Generator[EventRow, None, None]:
    query = f"{_EVENTS} WHERE cursor > ? AND {event_condition(db, wanted)} ORDER BY cursor"
    with closing(db.execute(query, (cursor,))) as rows:
        yield from starmap(EventRow, rows)


def newest_events(
    db: Database, limit: int, wanted: EventFilter, page_id: int | None
) -> list[EventRow]:
    page = "" if page_id is None else f" AND page_id = {page_id:d}"
    query = f"{_EVENTS} WHERE {event_condition(db, wanted)}{page} ORDER BY cursor DESC LIMIT ?"
    return list(starmap(EventRow, db.execute(query, (limit,))))


def events_in(
    db: Database, window: EventWindow, wanted: EventFilter
) -> Generator[EventRow, None, None]:
    """Newest first."""
    bounds = {
        "cursor < ?": window.before,
        "cursor > ?": window.after,
        "time >= ?": window.since,
        "time < ?": window.until,
        "page_id = ?": window.page_id,
        "version = ?": window.version,
    }
    given = {term: value for term, value in bounds.items() if value is not None}
    terms = [event_condition(db, wanted), *given]
    if window.page_kinds:
        terms.append(f"page_kind IN ({', '.join('?' * len(window.page_kinds))})")
    query = f"{_EVENTS} WHERE {' AND '.join(terms)} ORDER BY cursor DESC"
    with closing(db.execute(query, (*given.values(), *window.page_kinds))) as rows:
        yield from starmap(EventRow, rows)


def title_of(db: Database, page_id: int, version: int) -> str | None:
    query = "SELECT title FROM versions WHERE page_id = ? AND version = ?"
    row = db.execute(query, (page_id, version)).fetchone()
    return row and row[0]


def kept_versions(db: Database, page_id: int) -> list[VersionSummary]:
    """Oldest first."""
    names = ", ".join(VersionSummary._fields)
    query = f"SELECT {names} FROM versions WHERE page_id = ? ORDER BY version"
    return list(map(VersionSummary._make, db.execute(query, (page_id,))))


def moves(db: Database, page_id: int) -> list[tuple[float, str]]:
    """When the page left each former URL, oldest first."""
    query = (
        "SELECT time, previous_url FROM events WHERE page_id = ? AND previous_url IS NOT NULL"
        " ORDER BY cursor"
    )
    return db.execute(query, (page_id,)).fetchall()
