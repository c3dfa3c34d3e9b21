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


def lone_pages(db: Database) -> list[str]:
    """Pages that are in scope alone. They are kept as landings with no origin."""
    return [url for (url,) in db.execute("SELECT url FROM landings WHERE origin = ''")]


def add_lone_page(db: Database, url: str) -> None:
    add_landing(db, "", url)


def drop_lone_pages(db: Database, urls: Iterable[str]) -> None:
    db.executemany("DELETE FROM landings WHERE origin = '' AND url = ?", ((url,) for url in urls))


def landings(db: Database) -> list[tuple[str, str]]:
    """Pairs of origin and destination, oldest first."""
    query = "SELECT origin, url FROM landings WHERE origin != '' ORDER BY rowid"
    return db.execute(query).fetchall()


def add_landing(db: Database, origin: str, url: str) -> None:
    db.execute("INSERT OR IGNORE INTO landings VALUES (?, ?)", (origin, url))
