"""Each page's texts through time, and the bodies that they were made of."""

import msgspec
from msgspec import Struct

from ....refresh.page.findings import Details
from ..connection import Database
from ..packing import pack, pack_text, unpack
from ..rows import columns
from . import dictionaries, events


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
    kind: str | None = None
    details: Details | None = None  # both are None until a body of format 1 is read again


class BodyRow(Struct, frozen=True):
    content_type: str | None
    headers: tuple[tuple[str, str], ...]
    compressed: bytes  # see `content_of`
    dictionary: int | None = None


_PUT = (
    f"INSERT OR REPLACE INTO versions ({columns(VersionRow)}, author, section)"
    f" VALUES ({'?, ' * len(VersionRow.__struct_fields__)}?, ?)"
)


def get(db: Database, page_id: int, version: int) -> VersionRow | None:
    row = db.execute(
        f"SELECT {columns(VersionRow)} FROM versions WHERE page_id = ? AND version = ?",
        (page_id, version),
    ).fetchone()
    if row is None:
        return None
    *fields, passages, keys, kind, details = row
    text, details = unpack(passages, list[str]), details and unpack(details, Details)
    return VersionRow(*fields, passages=text, keys=keys, kind=kind, details=details)


def put(db: Database, version: VersionRow, packed: bytes | None = None) -> None:
    """`packed` is its passages, where a worker has packed them."""
    *fields, passages, keys, kind, details = msgspec.structs.astuple(version)
    facets = (details.author, details.section) if details else (None, None)
    packed = packed or pack_text(passages)
    db.execute(_PUT, (*fields, packed, keys, kind, details and pack(details), *facets))


def recipes_after(db: Database, page_id: int, count: int) -> list[tuple[int, str, str | None]]:
    """The id, host and recipe of the next few copies. One without details has no recipe."""
    query = (
        "SELECT p.id, host, iif(details IS NULL, NULL, recipe) FROM copies p"
        " CROSS JOIN sites s ON s.id = p.site_id"
        " CROSS JOIN versions v ON v.page_id = p.id AND v.version = p.version"
        " WHERE p.id > ? ORDER BY p.id LIMIT ?"
    )
    return db.execute(query, (page_id, count)).fetchall()


def body(db: Database, page_id: int, version: int) -> BodyRow | None:
    row = db.execute(
        "SELECT content_type, headers, body, dictionary FROM bodies"
        " WHERE page_id = ? AND version = ?",
        (page_id, version),
    ).fetchone()
    if row is None:
        return None
    return BodyRow(row[0], unpack(row[1], tuple[tuple[str, str], ...]), *row[2:])


def content_of(db: Database, stored: BodyRow) -> bytes:
    return dictionaries.decompress(db, stored.compressed, stored.dictionary)


def put_body(db: Database, page_id: int, version: int, new: BodyRow) -> None:
    frame, dictionary = new.compressed, new.dictionary
    if dictionary is not None and not dictionaries.exists(db, dictionary):  # since it was sent
        frame, dictionary = dictionaries.standalone(db, frame, dictionary), None
    db.execute(
        "INSERT INTO bodies VALUES (?,?,?,?,?,?)",
        (page_id, version, new.content_type, pack(new.headers), frame, dictionary),
    )
    dictionaries.consider(db, page_id, version, frame, dictionary)


def trim(db: Database, page_id: int, latest: int, texts: int, bodies: int) -> None:
    """Keep only so many of a page's latest texts and bodies."""
    if latest > texts:
        events.keep_text(db, page_id, 0, latest - texts, ())
    for table, keep in (("versions", texts), ("bodies", min(texts, bodies))):
        if latest > keep:
            db.execute(
                f"DELETE FROM {table} WHERE page_id = ? AND version <= ?", (page_id, latest - keep)
            )
