"""The pages that wait for their search entries to be made afresh."""

from ..connection import Database


def add(db: Database, page_id: int) -> None:
    db.execute("INSERT OR IGNORE INTO search_backlog VALUES (?)", (page_id,))


def remove(db: Database, page_id: int) -> None:
    db.execute("DELETE FROM search_backlog WHERE page_id = ?", (page_id,))


def first(db: Database, limit: int) -> list[int]:
    query = "SELECT page_id FROM search_backlog ORDER BY page_id LIMIT ?"
    return [page_id for (page_id,) in db.execute(query, (limit,))]


def count(db: Database) -> int:
    return db.execute("SELECT count(*) FROM search_backlog").fetchone()[0]
