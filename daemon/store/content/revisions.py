"""Which pages have changed in any way that an export shows, with an event or without one.

The feed tells of what a site did. It is silent on a visit that found nothing new, a new comment or
a page that stops being a near-duplicate. Triggers number all of these, so no writer can forget to.
"""

from typing import NamedTuple

from ..connection import Database
from . import cursors

_NEXT = "(SELECT coalesce(max(revision), 0) + 1 FROM revisions)"
_REVISE = (
    f"INSERT INTO revisions (page_id, revision, content) VALUES ({{}}, {_NEXT}, {_NEXT})"
    " ON CONFLICT (page_id) DO UPDATE SET revision = excluded.revision, content = excluded.content"
)
_VISIT = (
    f"INSERT INTO revisions (page_id, revision) VALUES (new.id, {_NEXT})"
    " ON CONFLICT (page_id) DO UPDATE SET revision = excluded.revision"
)
_SCHEMA = (
    # No constraints: a trigger that may abort needs a statement journal, which flushes FTS5.
    "CREATE TABLE revisions (page_id INTEGER PRIMARY KEY, revision INTEGER, content INTEGER,"
    " purged INTEGER)",
    "CREATE INDEX revisions_order ON revisions (revision)",
    "CREATE TRIGGER revise_page AFTER UPDATE OF"
    " url, site_id, role, status, version, changed_at, duplicate_of ON pages"
    f" WHEN new.version > 0 OR old.version > 0 BEGIN {_REVISE.format('new.id')}; END",
    "CREATE TRIGGER revise_visit AFTER UPDATE OF fetched_at, due ON pages"
    f" WHEN new.version > 0 BEGIN {_VISIT}; END",
    "CREATE TRIGGER revise_new_version AFTER INSERT ON versions"
    f" BEGIN {_REVISE.format('new.page_id')}; END",
    "CREATE TRIGGER revise_version AFTER UPDATE ON versions"
    " WHEN new.version = (SELECT version FROM pages WHERE id = new.page_id)"
    f" BEGIN {_REVISE.format('new.page_id')}; END",
    # A row for each time that the store was opened for writing, with where it then stood.
    "CREATE TABLE timelines (id INTEGER PRIMARY KEY, token INTEGER NOT NULL UNIQUE,"
    " revision INTEGER NOT NULL, cursor INTEGER NOT NULL)",
)
_TIMELINES_KEPT = 10_000


class Head(NamedTuple):
    """A moment in the life of a store. No copy that is written to goes on in the same timeline."""

    timeline: int
    revision: int
    cursor: int


class Revision(NamedTuple):
    page_id: int
    revision: int
    content: int  # the last revision that changed more than the times of its visits
    purged: int  # its events up to this cursor have had their text taken out
    listed: bool  # it is in the copy
    fetched_at: float | None
    due: float | None


_SELECT = (
    "SELECT id, coalesce(revision, 0), coalesce(content, 0), coalesce(purged, 0),"
    " role = 'page' AND status IN ('stored', 'failing'), fetched_at, due"
)


def create(db: Database) -> None:
    for statement in _SCHEMA:
        db.execute(statement)


def begin_timeline(db: Database) -> None:
    query = "INSERT INTO timelines (token, revision, cursor) VALUES (random(), ?, ?)"
    number = db.execute(query, head(db)[1:]).lastrowid or 0
    db.execute("DELETE FROM timelines WHERE id <= ?", (number - _TIMELINES_KEPT,))


def note_purge(db: Database, page_id: int) -> None:
    db.execute(_REVISE.format("?"), (page_id,))
    db.execute("UPDATE revisions SET purged = ? WHERE page_id = ?", (cursors.latest(db), page_id))


def head(db: Database) -> Head:
    timeline = "coalesce((SELECT token FROM timelines ORDER BY id DESC LIMIT 1), 0)"
    token, revision = db.execute(f"SELECT {timeline}, {_NEXT} - 1").fetchone()
    return Head(token, revision, cursors.latest(db))


def has_passed(db: Database, moment: Head) -> bool:
    """Whether this store was once at that moment, and not only a copy of it or its original."""
    now = head(db)
    query = (
        "SELECT revision, cursor FROM timelines"
        " WHERE id = (SELECT id + 1 FROM timelines WHERE token = ?)"
    )
    end = now[1:] if moment.timeline == now.timeline else None
    end = end or db.execute(query, (moment.timeline,)).fetchone()
    return end is not None and moment.revision <= end[0] and moment.cursor <= end[1]


def since(db: Database, revision: int, count: int) -> list[Revision]:
    """The pages that were revised next."""
    query = (
        f"{_SELECT} FROM revisions CROSS JOIN pages ON id = page_id"
        " WHERE revision > ? ORDER BY revision LIMIT ?"
    )
    return list(map(Revision._make, db.execute(query, (revision, count))))


def count_since(db: Database, revision: int) -> int:
    query = "SELECT count(*) FROM revisions WHERE revision > ?"
    return db.execute(query, (revision,)).fetchone()[0]


def after_page(db: Database, page_id: int, count: int) -> list[Revision]:
    """The next pages by id, of those that have or ever had a version."""
    query = (
        f"{_SELECT} FROM pages LEFT JOIN revisions ON id = page_id"
        " WHERE id > ? AND (version > 0 OR page_id IS NOT NULL) ORDER BY id LIMIT ?"
    )
    return list(map(Revision._make, db.execute(query, (page_id, count))))


def of_pages(db: Database, page_ids: list[int]) -> list[Revision]:
    query = (
        f"{_SELECT} FROM pages LEFT JOIN revisions ON id = page_id"
        f" WHERE id IN ({', '.join('?' * len(page_ids))}) ORDER BY id"
    )
    return list(map(Revision._make, db.execute(query, page_ids)))


def without_version(db: Database, page_ids: list[int]) -> list[tuple[int, str]]:
    """The id and URL of those that are in the copy, but whose current version has been lost."""
    query = (
        f"SELECT id, url FROM copies p WHERE id IN ({', '.join('?' * len(page_ids))})"
        " AND NOT EXISTS (SELECT 1 FROM versions WHERE page_id = id AND version = p.version)"
    )
    return db.execute(query, page_ids).fetchall()
