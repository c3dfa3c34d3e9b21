"""What watches and reports ask about changes, beyond what the feed holds."""

from typing import NamedTuple

from ..connection import Database


class Arrival(NamedTuple):
    """How a page came into the copy."""

    site_id: int
    found: str  # records.Found
    published: str | None
    was_gone: bool


def arrival(db: Database, page_id: int, version: int, cursor: int) -> Arrival | None:
    """At the `added` event with this cursor. The date is of the oldest version still kept."""
    query = (
        "SELECT site_id, found,"
        " (SELECT published FROM versions WHERE page_id = p.id AND version >= ?"
        "  ORDER BY version LIMIT 1),"
        " EXISTS (SELECT 1 FROM events WHERE page_id = p.id AND cursor < ? AND kind = 'gone')"
        " FROM pages p WHERE id = ?"
    )
    row = db.execute(query, (version, cursor, page_id)).fetchone()
    return row and Arrival(*row)


def first_known(db: Database, site_id: int) -> float:
    """When the site's first URL was found."""
    query = "SELECT found_at FROM pages WHERE id = (SELECT min(id) FROM pages WHERE site_id = ?)"
    return db.execute(query, (site_id,)).fetchone()[0]


def first_dates(db: Database, site_id: int) -> list[str]:
    """The dates of publication of the pages nearest to the site's seeds."""
    query = (
        "SELECT published FROM versions WHERE published IS NOT NULL AND page_id IN ("
        " SELECT id FROM pages WHERE site_id = ? AND status = 'stored' ORDER BY depth LIMIT 200)"
    )
    return [published for (published,) in db.execute(query, (site_id,))]


def cursors_during(db: Database, since: float, until: float) -> tuple[int, int] | None:
    """The first and last change of a period, which does not include `until`."""
    query = "SELECT min(cursor), max(cursor) FROM events WHERE time >= ? AND time < ?"
    first, last = db.execute(query, (since, until)).fetchone()
    return None if first is None else (first, last)


def oldest_change_time(db: Database) -> float | None:
    row = db.execute("SELECT time FROM events ORDER BY cursor LIMIT 1").fetchone()
    return row and row[0]
