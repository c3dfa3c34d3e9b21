"""Sites, and what has been learned about each."""

import sqlite3

import msgspec

from ..packing import compress, decompress
from ..records import Site
from ..rows import columns, record

_SELECT = f"SELECT {columns(Site)} FROM sites"
_SAVE = f"UPDATE sites SET {', '.join(f'{n} = ?' for n in Site.__struct_fields__[2:])} WHERE id = ?"


def every(db: sqlite3.Connection) -> list[Site]:
    return [record(Site, row) for row in db.execute(f"{_SELECT} ORDER BY host")]


def create(db: sqlite3.Connection, host: str) -> Site:
    db.execute("INSERT OR IGNORE INTO sites (host) VALUES (?)", (host,))
    return record(Site, db.execute(f"{_SELECT} WHERE host = ?", (host,)).fetchone())


def save(db: sqlite3.Connection, site: Site) -> None:
    db.execute(_SAVE, (*msgspec.structs.astuple(site)[2:], site.id))


def model(db: sqlite3.Connection, site_id: int) -> bytes | None:
    return _record(db, site_id, "model")


def cookies(db: sqlite3.Connection, site_id: int) -> bytes:
    return _record(db, site_id, "cookies") or b""


def robots(db: sqlite3.Connection, site_id: int) -> list[tuple[str, float, bytes]]:
    """The origin, time and text of each robots.txt."""
    query = "SELECT name, time, value FROM site_records WHERE site_id = ? AND name LIKE 'robots %'"
    rows = db.execute(query, (site_id,))
    return [(name.partition(" ")[2], time, decompress(value)) for name, time, value in rows]


def put_record(db: sqlite3.Connection, site_id: int, name: str, time: float, value: bytes) -> None:
    values = (site_id, name, time, compress(value))
    db.execute("INSERT OR REPLACE INTO site_records VALUES (?,?,?,?)", values)


def _record(db: sqlite3.Connection, site_id: int, name: str) -> bytes | None:
    query = "SELECT value FROM site_records WHERE site_id = ? AND name = ?"
    row = db.execute(query, (site_id, name)).fetchone()
    return row and decompress(row[0])


def drop_records(db: sqlite3.Connection, site_id: int) -> None:
    for table in ("site_records", "families"):
        db.execute(f"DELETE FROM {table} WHERE site_id = ?", (site_id,))


def restore(db: sqlite3.Connection, site: Site) -> None:
    db.execute("INSERT OR IGNORE INTO sites (id, host) VALUES (?, ?)", (site.id, site.host))
