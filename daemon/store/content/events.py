"""Writing the change feed. Each event commits together with the change that it reports."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ....refresh.page.edits.records import Edit as Assessment
from ....refresh.page.text.passages import passage_ids
from ..connection import Database
from ..packing import UNREADABLE, pack, unpack
from ..records import EventKind, PageRow
from . import revisions

# For a select list on `events`: the packed text that `read_edit` needs, if it needs one.
SHARED_TEXT = (
    "iif(in_version, coalesce((SELECT passages FROM versions"
    " WHERE page_id = events.page_id AND version = events.version), x''), NULL)"
)


class Edit(Struct, frozen=True, array_like=True):
    """The `edit` column. `added` and `removed` are pairs of id and text."""

    passage_ids: list[str]
    added: list[tuple[str, str]]
    removed: list[tuple[str, str]]
    site_wide_pages: int | None = None  # so many pages had this edit, which is reported only here


# Of an event that is `in_version`: it adds just what the version has, so even the ids are there.
WHOLE_VERSION = Edit([], [], [])


def edit_between(page_id: int, old: Sequence[str], new: Sequence[str]) -> Edit:
    before, after = _by_id(page_id, old), _by_id(page_id, new)
    return Edit(
        list(after),
        [passage for passage in after.items() if passage[0] not in before],
        [passage for passage in before.items() if passage[0] not in after],
    )


def read_edit(page_id: int, packed: bytes, shared_text: bytes | None) -> Edit:
    edit = unpack(packed, Edit)
    if shared_text is None:
        return edit
    known = _by_id(page_id, unpack(shared_text, list[str])) | dict(edit.added)
    if not edit.passage_ids:
        return replace(edit, passage_ids=list(known), added=list(known.items()))
    if not known.keys() >= set(edit.passage_ids):
        raise msgspec.DecodeError("the version lacks a passage of its event")
    return replace(edit, added=[(id_, known[id_]) for id_ in edit.passage_ids])


def append(
    db: Database,
    kind: EventKind,
    page: PageRow,
    title: str | None,
    edit: Edit,
    now: float,
    *,
    page_kind: str | None = None,
    assessment: Assessment | None = None,
    divergence: float | None = None,
    previous_url: str | None = None,
    in_version: bool = False,
) -> None:
    """With `in_version`, all of the page's stored version is added, and the edit omits it."""
    db.execute(
        "INSERT INTO events (kind, page_id, site_id, url, previous_url, title, time, version,"
        " divergence, edit, page_kind, assessment, in_version) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)",
        (
            *(kind, page.id, page.site_id, page.url, previous_url, title),
            *(
                now,
                page.version,
                divergence,
                pack(edit),
                page_kind,
                assessment and pack(assessment),
                in_version,
            ),
        ),
    )


def share_text(db: Database, page_id: int) -> None:
    """Take out of a page's `added` events the passages that their versions have."""
    query = (
        "SELECT cursor, edit, passages, version = (SELECT version FROM pages WHERE id = page_id)"
        " FROM events CROSS JOIN versions USING (page_id, version)"
        " WHERE page_id = ? AND events.kind = 'added' AND NOT in_version"
    )
    for cursor, packed, text, is_latest in db.execute(query, (page_id,)).fetchall():
        with suppress(*UNREADABLE):
            edit = unpack(packed, Edit)
            shared = _by_id(page_id, unpack(text, list[str]))
            if is_latest and edit == Edit(list(shared), list(shared.items()), []):
                query = "UPDATE events SET edit = ?, in_version = 1 WHERE cursor = ?"
                db.execute(query, (pack(WHOLE_VERSION), cursor))
            # One from before a purge has lost its text for good.
            elif [id_ for id_, passage in edit.added if passage] == edit.passage_ids:
                _put_edit(db, cursor, edit, shared)


def keep_text(db: Database, page_id: int, first: int, last: int, staying: Sequence[str]) -> None:
    """Before these versions are dropped or read anew: give their events what will not stay.

    The events also get their passages' ids, by which a damaged text is rebuilt from a later one.
    """
    query = (
        f"SELECT cursor, edit, {SHARED_TEXT} FROM events"
        " WHERE in_version AND page_id = ? AND version BETWEEN ? AND ?"
    )
    for cursor, packed, text in db.execute(query, (page_id, first, last)).fetchall():
        with suppress(*UNREADABLE):
            _put_edit(db, cursor, read_edit(page_id, packed, text), _by_id(page_id, staying))


def erase(db: Database, page_id: int) -> None:
    """Take the text out of a page's events, before its versions go.

    The rows stay, so that the feed has no hole.
    """
    revisions.note_purge(db, page_id)
    query = f"SELECT cursor, edit, {SHARED_TEXT} FROM events WHERE page_id = ?"
    for cursor, packed, text in db.execute(query, (page_id,)).fetchall():
        try:
            edit = read_edit(page_id, packed, text)
        except UNREADABLE:
            edit = Edit([], [], [])
        added, removed = ([(id_, "") for id_, _ in each] for each in (edit.added, edit.removed))
        db.execute(
            "UPDATE events SET title = NULL, assessment = NULL, edit = ?, in_version = 0"
            " WHERE cursor = ?",
            (pack(Edit(edit.passage_ids, added, removed)), cursor),
        )


def _put_edit(db: Database, cursor: int, edit: Edit, shared: dict[str, str]) -> None:
    own = [passage for passage in edit.added if passage[0] not in shared]
    query = "UPDATE events SET edit = ?, in_version = ? WHERE cursor = ?"
    db.execute(query, (pack(replace(edit, added=own)), len(own) < len(edit.added), cursor))


def _by_id(page_id: int, passages: Sequence[str]) -> dict[str, str]:
    return dict(zip(passage_ids(page_id, passages), passages, strict=True))
