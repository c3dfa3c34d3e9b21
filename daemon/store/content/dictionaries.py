"""Each site's dictionaries: choosing the bodies that make them, reading them, and ending them.

A row adds one body to the row before it in its chain; see body_codec.py. Each row's frame is kept
twice: in the body that it was copied from, or in `spare` once that body has gone.
"""

import time
from contextlib import suppress
from typing import NamedTuple

from .. import body_codec, packing
from ..body_codec import Frames
from ..connection import Database
from ..packing import UNREADABLE

# A chain stops growing at so many bodies or bytes, since a worker has to index all of them.
_LONGEST, _FULL, _LARGEST = 8, 400_000, 1_500_000
# A site with fewer pages would not win back the second copy of a frame.
_FEWEST_PAGES = 5
# A frame that exceeds its page's packed text by this much has markup that the dictionary lacks.
_NEW_MARKUP = 2000
# Then a full chain is begun again after so many bodies, in case the site has a new design.
_RENEW_AFTER = 500
# Of a site's dropped dictionaries, so many of the latest stay in memory for so long.
_REMEMBERED, _REMEMBERED_SECONDS = 2 * _LONGEST, 3600

_COPIES = (
    "SELECT d.id, frame, coalesce(spare, body, x'') FROM dictionaries d"
    " LEFT JOIN bodies USING (page_id, version)"
    " WHERE chain = (SELECT chain FROM dictionaries WHERE id = ?1) AND d.id <= ?1 ORDER BY d.id"
)


class _Head(NamedTuple):
    id: int
    chain: int
    length: int
    size: int


def latest(db: Database, site_id: int) -> int | None:
    """The dictionary that the site's new bodies should use."""
    query = "SELECT max(id) FROM dictionaries WHERE site_id = ? AND NOT retired"
    return db.execute(query, (site_id,)).fetchone()[0]


def exists(db: Database, dictionary: int) -> bool:
    query = "SELECT 1 FROM dictionaries WHERE id = ?"
    return db.execute(query, (dictionary,)).fetchone() is not None


def frames(db: Database, dictionary: int | None) -> Frames:
    """Where a frame's two copies differ, the sound one. A dictionary that is gone has none."""
    if dictionary is None:
        return ()
    found: Frames = ()
    for _, frame, spare in db.execute(_COPIES, (dictionary,)).fetchall():
        found += (frame if frame == spare or _is_sound(frame, found) else spare,)
    return found or db.dropped_dictionaries.get(dictionary, (0, ()))[1]


def decompress(db: Database, frame: bytes, dictionary: int | None) -> bytes:
    return body_codec.decompress(frame, frames(db, dictionary))


def standalone(db: Database, frame: bytes, dictionary: int | None) -> bytes:
    """The same body in a frame that needs no dictionary. A damaged one stays unreadable."""
    if dictionary is not None:
        with suppress(*UNREADABLE):
            return packing.compress(decompress(db, frame, dictionary), quick=True)
    return frame


def consider(
    db: Database, page_id: int, version: int, frame: bytes, dictionary: int | None
) -> None:
    """Add a body that has just been stored to its site's dictionary, if that is likely to pay.

    Each addition waits for twice as many bodies as the last, so what they cost soon dwindles.
    """
    if len(frame) < _NEW_MARKUP:
        return
    query = (
        "SELECT site_id, length(passages) FROM pages CROSS JOIN versions v ON page_id = id"
        " WHERE id = ? AND v.version = ? AND kind IS NOT 'document'"
    )
    page = db.execute(query, (page_id, version)).fetchone()
    if page is None or len(frame) < page[1] + _NEW_MARKUP:
        return
    site_id, head = page[0], _head(db, page[0])
    if dictionary != (head and head.id) or not 0 < (size := body_codec.size_of(frame)) <= _LARGEST:
        return
    if head is None:
        if _count_pages(db, site_id) < _FEWEST_PAGES or not packing.is_sound(frame):
            return
    elif head.length < _LONGEST and head.size < _FULL:
        if not _has_uses(db, head.id, 1 << (head.length - 1)):
            return
    elif _has_uses(db, head.id, _RENEW_AFTER):
        frame, head = standalone(db, frame, dictionary), None
        query = "UPDATE bodies SET body = ?, dictionary = NULL WHERE page_id = ? AND version = ?"
        db.execute(query, (frame, page_id, version))
    else:
        return
    new = db.execute(
        "INSERT INTO dictionaries (site_id, chain, page_id, version, length, size, frame)"
        " VALUES (?,?,?,?,?,?,?)",
        (site_id, head.chain if head else 0, page_id, version)
        + ((head.length + 1, head.size + size) if head else (1, size))
        + (frame,),
    ).lastrowid
    if head is None:
        db.execute("UPDATE dictionaries SET chain = id WHERE id = ?", (new,))


def is_source(db: Database, page_id: int, version: int) -> bool:
    """Whether this body is the second copy of a frame in use, and so must stay as it is."""
    query = (
        "SELECT 1 FROM dictionaries"
        " WHERE page_id = ? AND version = ? AND spare IS NULL AND NOT retired"
    )
    return db.execute(query, (page_id, version)).fetchone() is not None


def retire_made_of(db: Database, page_id: int) -> None:
    """No new body will use a dictionary that holds one of this page's."""
    _retire(db, "page_id = ?", page_id)


def retire_outlived(db: Database, site_id: int) -> None:
    """Nor one that holds a body that is no longer kept, which may have quoted any page."""
    _retire(db, "site_id = ? AND spare IS NOT NULL", site_id)


def retired(db: Database) -> list[int]:
    return [each for (each,) in db.execute("SELECT id FROM dictionaries WHERE retired")]


def drop(db: Database, ids: list[int]) -> None:
    """Bodies that workers are sending may still use them, so they stay in memory for a while."""
    now = time.monotonic()
    recent = {key: held for key, held in db.dropped_dictionaries.items() if held[0] > now}
    later = (
        "SELECT 1 FROM dictionaries WHERE id > ?1"
        " AND site_id = (SELECT site_id FROM dictionaries WHERE id = ?1) LIMIT 1 OFFSET ?2"
    )
    for each in ids:
        if not db.execute(later, (each, _REMEMBERED)).fetchone():
            recent[each] = now + _REMEMBERED_SECONDS, frames(db, each)
    db.dropped_dictionaries = recent
    db.executemany("DELETE FROM dictionaries WHERE id = ?", ((each,) for each in ids))


def unused(db: Database) -> list[int]:
    """Those of chains that later ones have replaced, and that no body uses."""
    query = """
        SELECT id FROM dictionaries WHERE chain IN (
            SELECT chain FROM dictionaries d GROUP BY chain
            HAVING NOT max(EXISTS (SELECT 1 FROM bodies WHERE dictionary = d.id))
            AND chain < (SELECT max(chain) FROM dictionaries WHERE site_id = d.site_id)
        )
    """
    return [each for (each,) in db.execute(query)]


def damaged(db: Database, first_page: int, last_page: int) -> list[tuple[int, int]]:
    """The page and version that each frame was made of, where either of its copies is damaged."""
    query = "SELECT id, page_id, version FROM dictionaries WHERE page_id BETWEEN ? AND ?"
    return [
        (page_id, version)
        for each, page_id, version in db.execute(query, (first_page, last_page)).fetchall()
        if len(set(db.execute(_COPIES, (each,)).fetchall()[-1][1:])) > 1
        or not _is_whole(frames(db, each))
    ]


def mend(db: Database, page_id: int, version: int) -> None:
    """Restore one copy of a frame from the other. If both are lost, so are the rows from there."""
    query = "SELECT id, chain FROM dictionaries WHERE page_id = ? AND version = ?"
    for each, chain in db.execute(query, (page_id, version)).fetchall():
        if not _is_whole(found := frames(db, each)):
            db.execute("DELETE FROM dictionaries WHERE chain = ? AND id >= ?", (chain, each))
            continue
        db.execute(
            "UPDATE bodies SET body = ?1 WHERE (page_id, version) IN"
            " (SELECT page_id, version FROM dictionaries WHERE id = ?2 AND spare IS NULL)",
            (found[-1], each),
        )
        db.execute(
            "UPDATE dictionaries SET frame = ?1, spare = iif(spare IS NULL, NULL, ?1)"
            " WHERE id = ?2",
            (found[-1], each),
        )


def _head(db: Database, site_id: int) -> _Head | None:
    query = (
        "SELECT id, chain, length, size FROM dictionaries WHERE site_id = ? AND NOT retired"
        " ORDER BY id DESC LIMIT 1"
    )
    row = db.execute(query, (site_id,)).fetchone()
    return row and _Head(*row)


def _count_pages(db: Database, site_id: int) -> int:
    query = (
        "SELECT total(count) FROM tallies"
        " WHERE site_id = ? AND role = 'page' AND status IN ('queued', 'stored', 'failing')"
    )
    return db.execute(query, (site_id,)).fetchone()[0]


def _has_uses(db: Database, dictionary: int, count: int) -> bool:
    query = "SELECT 1 FROM bodies WHERE dictionary = ? LIMIT 1 OFFSET ?"
    return db.execute(query, (dictionary, count - 1)).fetchone() is not None


def _retire(db: Database, condition: str, value: int) -> None:
    query = f"SELECT chain, min(id) FROM dictionaries WHERE {condition} GROUP BY chain"
    firsts = db.execute(query, (value,)).fetchall()
    db.executemany("UPDATE dictionaries SET retired = 1 WHERE chain = ? AND id >= ?", firsts)


def _is_sound(frame: bytes, before: Frames) -> bool:
    try:
        body_codec.decompress(frame, before)
    except UNREADABLE:
        return False
    return True


def _is_whole(found: Frames) -> bool:
    return bool(found) and _is_sound(found[-1], found[:-1])
