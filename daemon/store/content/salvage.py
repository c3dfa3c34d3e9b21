"""What the writer can still read of a page whose current version is damaged."""

from msgspec.structs import replace

from ..connection import Database
from ..packing import UNREADABLE, unpack
from ..records import PageRow
from . import versions
from .events import Edit
from .versions import BodyRow, VersionRow


def version(db: Database, page: PageRow) -> VersionRow:
    """The current version without its text."""
    names = ("time", "url", "title", "language", "published", "divergence", "recipe", "digest")
    query = f"SELECT {', '.join(names)} FROM versions WHERE page_id = ? AND version = ?"
    row = db.execute(query, (page.id, page.version)).fetchone()
    blank = VersionRow(page.id, page.version, 0, page.url, None, None, None, None, "", b"", [], b"")
    return replace(blank, **dict(zip(names, row, strict=True)))


def announced_ids(db: Database, page_id: int) -> list[str] | None:
    """The ids of the page's passages, as the feed's readers last heard them, if an event tells."""
    query = "SELECT edit, in_version FROM events WHERE page_id = ? ORDER BY cursor DESC LIMIT 1"
    row = db.execute(query, (page_id,)).fetchone()
    try:
        ids = row and unpack(row[0], Edit).passage_ids
    except UNREADABLE:
        return None
    return None if row and row[1] and not ids else ids


def has_body(db: Database, page: PageRow) -> bool:
    try:
        body = versions.body(db, page.id, page.version)
        return body is not None and versions.content_of(db, body) is not None
    except UNREADABLE:
        return False


def replace_body(db: Database, page: PageRow, body: BodyRow) -> None:
    db.execute("DELETE FROM bodies WHERE page_id = ? AND version = ?", (page.id, page.version))
    versions.put_body(db, page.id, page.version, body)
