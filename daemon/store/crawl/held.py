"""What pages answered that was not taken into the copy."""

from enum import StrEnum

from msgspec import Struct

from ..connection import Database
from ..packing import UNREADABLE, pack, unpack


class Hold(StrEnum):
    WALL = "wall"
    SHORT = "short"  # most of its text is missing, which is not yet believed
    EDIT = "edit"  # it differs from its copy by edits of the template alone


class HeldRow(Struct, frozen=True):
    """A row of `held`, which schema.sql explains."""

    since: float
    reason: str
    marks: frozenset[int]
    answer: bytes | None


def get(db: Database, page_id: int, kind: Hold) -> HeldRow | None:
    query = "SELECT since, reason, marks, answer FROM held WHERE page_id = ? AND kind = ?"
    if row := db.execute(query, (page_id, kind)).fetchone():
        try:
            return HeldRow(row[0], row[1], unpack(row[2], frozenset[int]), row[3])
        except UNREADABLE:
            return HeldRow(row[0], row[1], frozenset(), row[3])
    return None


def put(db: Database, page_id: int, site_id: int, kind: Hold, row: HeldRow) -> None:
    values = (page_id, kind, site_id, row.since, row.reason, pack(row.marks), row.answer)
    db.execute("INSERT OR REPLACE INTO held VALUES (?,?,?,?,?,?,?)", values)


def drop(db: Database, page_id: int, *kinds: Hold) -> bool:
    """Say whether the page had any of these."""
    query = f"DELETE FROM held WHERE page_id = ? AND kind IN ({','.join('?' * len(kinds))})"
    return db.execute(query, (page_id, *kinds)).rowcount > 0


def drop_answer(db: Database, page_id: int, kind: Hold, only_for: str | None = None) -> None:
    query = (
        "UPDATE held SET answer = NULL WHERE page_id = ? AND kind = ? AND answer IS NOT NULL"
        " AND reason = coalesce(?, reason)"
    )
    db.execute(query, (page_id, kind, only_for))


def page_ids(db: Database, site_id: int, kind: Hold, limit: int = -1) -> list[int]:
    """Those held longest come first."""
    query = (
        "SELECT page_id FROM held WHERE site_id = ? AND kind = ? AND answer IS NOT NULL"
        " ORDER BY since LIMIT ?"
    )
    return [page_id for (page_id,) in db.execute(query, (site_id, kind, limit))]


def count(db: Database, site_id: int, kind: Hold) -> int:
    query = "SELECT count(*) FROM held WHERE site_id = ? AND kind = ? AND answer IS NOT NULL"
    return db.execute(query, (site_id, kind)).fetchone()[0]
