"""Sites, and what has been learned about each."""

from typing import TypeVar

import msgspec

from ....refresh.site.events.edits import EditRecord
from ....refresh.site.events.walls import Acceptance, WallRecord
from ..connection import Database
from ..packing import UNREADABLE, compress, decompress
from ..records import SiteRow
from ..rows import columns, record

_SELECT = f"SELECT {columns(SiteRow)} FROM sites"
_SAVED = ", ".join(f"{name} = ?" for name in SiteRow.__struct_fields__[2:])
_SAVE = f"UPDATE sites SET {_SAVED} WHERE id = ?"
_LEARNED = {WallRecord: "walls", EditRecord: "edits", Acceptance: "accepted"}

Learned = TypeVar("Learned", WallRecord, EditRecord, Acceptance)


def every(db: Database) -> list[SiteRow]:
    return [record(SiteRow, row) for row in db.execute(f"{_SELECT} ORDER BY host")]


def create(db: Database, host: str) -> SiteRow:
    db.execute("INSERT OR IGNORE INTO sites (host) VALUES (?)", (host,))
    return record(SiteRow, db.execute(f"{_SELECT} WHERE host = ?", (host,)).fetchone())


def save(db: Database, site: SiteRow) -> None:
    db.execute(_SAVE, (*msgspec.structs.astuple(site)[2:], site.id))


def model(db: Database, site_id: int) -> bytes | None:
    return _record(db, site_id, "model")


def cookies(db: Database, site_id: int) -> bytes:
    return _record(db, site_id, "cookies") or b""


def robots(db: Database, site_id: int) -> list[tuple[str, float, bytes]]:
    """The origin, time and text of each robots.txt."""
    query = "SELECT name, time, value FROM site_records WHERE site_id = ? AND name LIKE 'robots %'"
    rows = db.execute(query, (site_id,))
    return [(name.partition(" ")[2], time, decompress(value)) for name, time, value in rows]


def tdmrep(db: Database, site_id: int, origin: str) -> bytes | None:
    """None if it has not been read, or must be read again."""
    try:
        return _record(db, site_id, f"tdmrep {origin}")
    except UNREADABLE:
        return None


def learned(db: Database, site_id: int, kind: type[Learned]) -> Learned:
    """A record that cannot be read is only learned again."""
    try:
        stored = _record(db, site_id, _LEARNED[kind])
        return msgspec.msgpack.decode(stored, type=kind) if stored else kind()
    except UNREADABLE:
        return kind()


def put_learned(
    db: Database, site_id: int, time: float, value: WallRecord | EditRecord | Acceptance
) -> None:
    put_record(db, site_id, _LEARNED[type(value)], time, msgspec.msgpack.encode(value))


def having_learned(db: Database, kind: type[Learned]) -> list[int]:
    rows = db.execute("SELECT site_id FROM site_records WHERE name = ?", (_LEARNED[kind],))
    return [site_id for (site_id,) in rows]


def put_record(db: Database, site_id: int, name: str, time: float, value: bytes) -> None:
    values = (site_id, name, time, compress(value))
    db.execute("INSERT OR REPLACE INTO site_records VALUES (?,?,?,?)", values)


def _record(db: Database, site_id: int, name: str) -> bytes | None:
    query = "SELECT value FROM site_records WHERE site_id = ? AND name = ?"
    row = db.execute(query, (site_id, name)).fetchone()
    return row and decompress(row[0])


def drop_records(db: Database, site_id: int) -> None:
    for table in ("site_records", "url_patterns", "passed_over"):
        db.execute(f"DELETE FROM {table} WHERE site_id = ?", (site_id,))


def restore(db: Database, site: SiteRow) -> None:
    db.execute("INSERT OR IGNORE INTO sites (id, host) VALUES (?, ?)", (site.id, site.host))
