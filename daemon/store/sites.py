"""Sites, and what has been learned about each."""

import sqlite3

import msgspec

from .records import Site
from .rows import columns, record

_SELECT = f"SELECT {columns(Site)} FROM sites"
_SAVE = f"UPDATE sites SET {', '.join(f'{n} = ?' for n in Site.__struct_fields__[2:])} WHERE id = ?"


def every(db: sqlite3.Connection) -> list[Site]:
    return [record(Site, row) for row in db.execute(f"{_SELECT} ORDER BY host")]


def create(db: sqlite3.Connection, host: str) -> Site:
    db.execute("INSERT OR IGNORE INTO sites (host) VALUES (?)", (host,))
    return record(Site, db.execute(f"{_SELECT} WHERE host = ?", (host,)).fetchone())


def save(db: sqlite3.Connection, site: Site) -> None:
    db.execute(_SAVE, (*msgspec.structs.astuple(site)[2:], site.id))


def records(db: sqlite3.Connection, site_id: int) -> dict[str, tuple[float, bytes]]:
    """By name, the time and value of each of a site's records."""
    rows = db.execute("SELECT name, time, value FROM site_records WHERE site_id = ?", (site_id,))
    return {name: (time, value) for name, time, value in rows}


def put_record(db: sqlite3.Connection, site_id: int, name: str, time: float, value: bytes) -> None:
    db.execute("INSERT OR REPLACE INTO site_records VALUES (?,?,?,?)", (site_id, name, time, value))
