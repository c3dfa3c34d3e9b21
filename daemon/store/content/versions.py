"""Each page's texts through time, and the bodies that they were made of."""

import msgspec
from msgspec import Struct

from ..connection import Database
from ..packing import pack, unpack
from ..rows import columns


class VersionRow(Struct, frozen=True):
    """A row of `versions`, unpacked."""

    page_id: int
    version: int
    time: float
    url: str
    title: str | None
    language: str | None
    published: str | None
    divergence: float | None
    recipe: str
    digest: bytes
    passages: list[str]
    keys: bytes


class BodyRow(Struct, frozen=True):
    content_type: str | None
    headers: tuple[tuple[str, str], ...]
    compressed: bytes  # see packing.decompress


def get(db: Database, page_id: int, version: int) -> VersionRow | None:
    row = db.execute(
        f"SELECT {columns(VersionRow)} FROM versions WHERE page_id = ? AND version = ?",
        (page_id, version),
    ).fetchone()
    if row is None:
        return None
    return VersionRow(*row[:-2], passages=unpack(row[-2], list[str]), keys=row[-1])


def put(db: Database, version: VersionRow) -> None:
    *fields, passages, keys = msgspec.structs.astuple(version)
    db.execute(
        f"INSERT OR REPLACE INTO versions ({columns(VersionRow)}) VALUES (?,?,?,?,?,?,?,?,?,?,?,?)",
        (*fields, pack(passages), keys),
    )


def body(db: Database, page_id: int, version: int) -> BodyRow | None:
    row = db.execute(
        "SELECT content_type, headers, body FROM bodies WHERE page_id = ? AND version = ?",
        (page_id, version),
    ).fetchone()
    if row is None:
        return None
    return BodyRow(row[0], unpack(row[1], tuple[tuple[str, str], ...]), row[2])


def put_body(db: Database, page_id: int, version: int, new: BodyRow) -> None:
    db.execute(
        "INSERT INTO bodies VALUES (?,?,?,?,?)",
        (page_id, version, new.content_type, pack(new.headers), new.compressed),
    )


def trim(db: Database, page_id: int, latest: int, texts: int, bodies: int) -> None:
    """Keep only so many of a page's latest texts and bodies."""
    for table, keep in (("versions", texts), ("bodies", min(texts, bodies))):
        if latest > keep:
            db.execute(
                f"DELETE FROM {table} WHERE page_id = ? AND version <= ?", (page_id, latest - keep)
            )
