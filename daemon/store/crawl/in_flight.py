"""The pages that workers have, where a worker's crash takes the coordinator down too."""

from ..connection import Database


def add(db: Database, page_id: int) -> None:
    db.execute("INSERT OR IGNORE INTO flights VALUES (?)", (page_id,))


def drop(db: Database, page_id: int) -> None:
    db.execute("DELETE FROM flights WHERE page_id = ?", (page_id,))


def drop_all(db: Database) -> list[int]:
    return [page_id for (page_id,) in db.execute("DELETE FROM flights RETURNING page_id")]
