"""The remembered seeds, and the places that they led to."""

import sqlite3
from collections.abc import Iterable


def every(db: sqlite3.Connection) -> dict[str, bool]:
    """Each seed, and whether it came from the settings."""
    return {url: bool(configured) for url, configured in db.execute("SELECT * FROM seeds")}


def add(db: sqlite3.Connection, url: str, configured: bool) -> None:
    db.execute("INSERT OR IGNORE INTO seeds VALUES (?, ?)", (url, configured))


def drop(db: sqlite3.Connection, urls: Iterable[str]) -> None:
    db.executemany("DELETE FROM seeds WHERE url = ?", ((url,) for url in urls))


def landings(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Pairs of origin and destination, oldest first."""
    return db.execute("SELECT origin, url FROM landings ORDER BY rowid").fetchall()


def add_landing(db: sqlite3.Connection, origin: str, url: str) -> None:
    db.execute("INSERT OR IGNORE INTO landings VALUES (?, ?)", (origin, url))
