"""Finding blobs that fail their checksums, and mending those that need no worker."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from ....refresh.page.text.passages import passage_ids
from ..connection import Database
from ..content import dictionaries
from ..content.events import SHARED_TEXT, Edit, edit_between, read_edit
from ..database import snapshot
from ..packing import UNREADABLE, decompress, is_sound, pack, pack_text, unpack
from ..records import EventKind, PageRow
from ..search_entry import frame_of

_STEP = 200


class Part(StrEnum):
    TEXT = "text"
    BODY = "body"
    HEADERS = "headers"
    EVENT = "event"
    DETAILS = "fields"
    ASSESSMENT = "kinds of edit"
    TERMS = "search entry"
    DICTIONARY = "site's dictionary that was made of the body"


class Damage(NamedTuple):
    page_id: int
    url: str
    part: Part
    number: int  # a version, or an event's cursor

    def __str__(self) -> str:
        where = "at cursor" if self.part in (Part.EVENT, Part.ASSESSMENT) else "of version"
        return f"{self.url} cannot be unpacked: the {self.part} {where} {self.number}"


# The table, the column that numbers a page's rows, the blob, and what else it takes to read it.
_BLOBS = {
    Part.TEXT: ("versions", "versions.version", "passages, NULL"),
    Part.BODY: ("bodies", "bodies.version", "body, dictionary"),
    Part.HEADERS: ("bodies", "bodies.version", "headers, NULL"),
    Part.EVENT: ("events", "cursor", f"edit, {SHARED_TEXT}"),
    Part.DETAILS: ("versions", "versions.version", "details, NULL"),
    Part.ASSESSMENT: ("events", "cursor", "assessment, NULL"),
    Part.TERMS: ("search_entries", "p.version", "terms, NULL"),
}


def find(db: Database) -> Iterator[Damage]:
    """All of it, in short reads, so that the store may be in use meanwhile."""
    (last,) = db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()
    for first in range(1, last + 1, _STEP):
        with snapshot(db):
            found = list(_among(db, first, first + _STEP - 1))
        yield from found


def mend(db: Database, page: PageRow) -> set[Part]:
    """Mend a page's history, and return what is damaged of its current version. Writes no event.

    An event is made again from the versions, and an earlier text from the events. What the others
    cannot supply is dropped, but an event keeps its row, so that the feed has no hole. Events
    wait while the current text is damaged: call this again once that is back.
    """
    left = set()
    for _, _, part, number in _among(db, page.id, page.id):
        row = (page.id, number)
        if part is Part.DICTIONARY:
            dictionaries.mend(db, *row)
        elif part is Part.EVENT:
            if Part.TEXT in left:
                continue
            edit = pack(_edit_from_versions(db, page.id, number))
            query = "UPDATE events SET edit = ?, in_version = 0 WHERE cursor = ?"
            db.execute(query, (edit, number))
        elif part is Part.ASSESSMENT:
            db.execute("UPDATE events SET assessment = NULL WHERE cursor = ?", (number,))
        elif part is Part.DETAILS:
            db.execute("UPDATE versions SET details = NULL WHERE page_id = ? AND version = ?", row)
            left |= {part} if number == page.version and page.listed else set()
        elif part is Part.HEADERS:
            query = "UPDATE bodies SET headers = ? WHERE page_id = ? AND version = ?"
            db.execute(query, (pack(()), *row))
        elif part is Part.TEXT and (text := _text_from_events(db, *row)):
            query = "UPDATE versions SET passages = ? WHERE page_id = ? AND version = ?"
            db.execute(query, (pack_text(text), *row))
        elif part is Part.TERMS or (number == page.version and page.listed):
            left.add(part)
        else:
            for table in {"bodies", _BLOBS[part][0]}:
                db.execute(f"DELETE FROM {table} WHERE page_id = ? AND version = ?", row)
    return left


def _among(db: Database, first: int, last: int) -> Iterator[Damage]:
    """Each part is looked at once those before it have been mended, as it may need them."""
    for page_id, version in dictionaries.damaged(db, first, last):
        (url,) = db.execute("SELECT url FROM pages WHERE id = ?", (page_id,)).fetchone()
        yield Damage(page_id, url, Part.DICTIONARY, version)
    for part, (table, numbered, columns) in _BLOBS.items():
        query = (
            f"SELECT p.id, p.url, {numbered}, {columns} FROM pages p"
            f" JOIN {table} ON page_id = p.id WHERE p.id BETWEEN ? AND ?"
        )
        yield from [
            Damage(page_id, url, part, number)
            for page_id, url, number, blob, needed in db.execute(query, (first, last))
            if blob is not None and not _is_readable(db, page_id, part, blob, needed)
        ]


def _is_readable(db: Database, page_id: int, part: Part, blob: bytes, needed: Any) -> bool:
    try:
        if part is Part.BODY:
            dictionaries.decompress(db, blob, needed)
        elif part is Part.EVENT and needed is not None:
            read_edit(page_id, blob, needed)
        else:
            decompress(frame_of(blob) if part is Part.TERMS else blob)
    except UNREADABLE:
        return False
    return True


def _texts(db: Database, page_id: int) -> dict[int, list[str]]:
    rows = db.execute("SELECT version, passages FROM versions WHERE page_id = ?", (page_id,))
    return {number: unpack(blob, list[str]) for number, blob in rows if is_sound(blob)}


def _edit_from_versions(db: Database, page_id: int, cursor: int) -> Edit:
    query = "SELECT kind, version FROM events WHERE cursor = ?"
    kind, number = db.execute(query, (cursor,)).fetchone()
    texts = _texts(db, page_id)
    text = texts.get(number, [])
    if kind in (EventKind.GONE, EventKind.REMOVED):
        return edit_between(page_id, text, ())
    if kind == EventKind.MOVED:
        return edit_between(page_id, text, text)
    before = texts.get(number - 1, []) if kind == EventKind.CHANGED and text else []
    return edit_between(page_id, before, text)


def _text_from_events(db: Database, page_id: int, number: int) -> list[str] | None:
    """An event lists its version's passages by id, and an id is a hash of the passage."""
    known: dict[str, str] = {}
    for text in _texts(db, page_id).values():
        known.update(zip(passage_ids(page_id, text), text, strict=True))
    ids = None
    query = "SELECT version, edit FROM events WHERE page_id = ? ORDER BY cursor"
    for version, blob in db.execute(query, (page_id,)):
        edit = unpack(blob, Edit) if is_sound(blob) else None
        if edit:
            known.update(edit.added + edit.removed)
        if version == number:
            ids = edit and (edit.passage_ids or ids)
    text = [known.get(id_, "") for id_ in ids or ()]
    return text if passage_ids(page_id, text) == ids else None
