"""Groups of near-duplicates, found through LSH bands. A group's first page is its original."""

from functools import cache

import msgspec

from ....refresh.schedule.sketch import bands, fingerprint, resemblance
from ..connection import Database

# A syndicated copy with its own headline and byline scores about 0.85.
_ALIKE = 0.75
# Boilerplate can put many pages in one band; comparing with a few is enough.
_PER_BAND = 8
_MOST_EQUAL = 24


def enter(db: Database, page_id: int, signature: bytes, canonical: int | None) -> None:
    """Record a page's new text, and regroup it and those that were its duplicates."""
    followers = _unlink(db, page_id)
    short, keys = fingerprint(signature), bands(signature)
    db.execute(
        "INSERT OR REPLACE INTO fingerprints VALUES (?,?,?,?)",
        (page_id, short, msgspec.msgpack.encode(keys), canonical),
    )
    _place(db, page_id, short, keys)
    _regroup(db, followers)


def leave(db: Database, page_id: int) -> None:
    followers = _unlink(db, page_id)
    db.execute("DELETE FROM fingerprints WHERE page_id = ?", (page_id,))
    _mark(db, page_id, None)
    _regroup(db, followers)


def equal(db: Database, signature: bytes) -> list[tuple[int, int | None]]:
    """Some pages whose text may be this one, each with the address that it names as canonical."""
    query = (
        "SELECT page_id, canonical FROM fingerprints"
        " WHERE substr(fingerprint, 1, 16) = substr(?1, 1, 16) AND fingerprint = ?1 LIMIT ?2"
    )
    return db.execute(query, (fingerprint(signature), _MOST_EQUAL)).fetchall()


def _read(db: Database, page_id: int) -> tuple[bytes, list[int]] | None:
    query = "SELECT fingerprint, bands FROM fingerprints WHERE page_id = ?"
    row = db.execute(query, (page_id,)).fetchone()
    return row and (row[0], msgspec.msgpack.decode(row[1]))


def _unlink(db: Database, page_id: int) -> list[int]:
    if (held := _read(db, page_id)) is None:
        return []
    rows = ((band, page_id) for band in held[1])
    db.executemany("DELETE FROM bands WHERE band = ? AND page_id = ?", rows)
    query = "SELECT id FROM pages WHERE duplicate_of = ? ORDER BY id"
    return [follower for (follower,) in db.execute(query, (page_id,))]


def _regroup(db: Database, page_ids: list[int]) -> None:
    for page_id in page_ids:
        if held := _read(db, page_id):
            _place(db, page_id, *held)


def _place(db: Database, page_id: int, short: bytes, keys: list[int]) -> None:
    near = dict(db.execute(_neighbours(len(keys)), keys))
    alike = [other for other, theirs in near.items() if resemblance(short, theirs) >= _ALIKE]
    _mark(db, page_id, min(alike, default=None))
    if not alike:
        db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", ((b, page_id) for b in keys))


@cache
def _neighbours(bands: int) -> str:
    members = f"SELECT * FROM (SELECT page_id FROM bands WHERE band = ? LIMIT {_PER_BAND})"
    every = " UNION ALL ".join([members] * bands)
    return f"SELECT page_id, fingerprint FROM ({every}) CROSS JOIN fingerprints USING (page_id)"


def _mark(db: Database, page_id: int, original: int | None) -> None:
    query = "UPDATE pages SET duplicate_of = ?1 WHERE id = ?2 AND duplicate_of IS NOT ?1"
    db.execute(query, (original, page_id))
