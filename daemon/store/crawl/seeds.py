"""The remembered seeds, and the places that they led to."""

from collections.abc import Iterable

from ..connection import Database


def every(db: Database) -> dict[str, bool]:
    """Each seed, and whether it came from the settings."""
    return {url: bool(configured) for url, configured in db.execute("SELECT * FROM seeds")}


def add(db: Database, url: str, configured: bool) -> None:
    db.execute("INSERT OR IGNORE INTO seeds VALUES (?, ?)", (url, configured))


def drop(db: Database, urls: Iterable[str]) -> None:
    db.executemany("DELETE FROM seeds WHERE url = ?", ((url,) for url in urls))


def landings(db: Database) -> list[tuple[str, str]]:
    """Pairs of origin and destination, oldest first."""
    return db.execute("SELECT origin, url FROM landings ORDER BY rowid").fetchall()


def add_landing(db: Database, origin: str, url: str) -> None:
    db.execute("INSERT OR IGNORE INTO landings VALUES (?, ?)", (origin, url))
