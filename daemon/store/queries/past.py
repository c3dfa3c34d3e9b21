"""When a page's versions stood, and how much of the past is kept."""

from ..connection import Database


def left_copy_at(db: Database, page_id: int, since: float, before: float | None) -> float | None:
    """When the page left the copy in that time, if it stayed away for the rest of it."""
    query = (
        "SELECT kind, time FROM listings WHERE page_id = ? AND time >= ? AND time < ?"
        " AND kind != 'moved' ORDER BY time DESC, rowid DESC"
    )
    row = db.execute(query, (page_id, since, before or float("inf"))).fetchone()
    return row[1] if row and row[0] != "added" else None


def count_trimmed(db: Database) -> int:
    """Pages whose first versions are no longer kept."""
    query = (
        "SELECT count(*) FROM pages p WHERE version > 1"
        " AND NOT EXISTS (SELECT 1 FROM versions WHERE page_id = p.id AND version = 1)"
    )
    return db.execute(query).fetchone()[0]
