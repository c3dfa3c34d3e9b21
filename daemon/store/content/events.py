"""Writing the change feed. Each event commits together with the change that it reports."""

from collections.abc import Sequence

from msgspec import Struct

from ....refresh.page.edits.records import Edit as Assessment
from ....refresh.page.text.passages import passage_ids
from ..connection import Database
from ..packing import UNREADABLE, pack, unpack
from ..records import EventKind, PageRow


class Edit(Struct, frozen=True, array_like=True):
    """The `edit` column. `added` and `removed` are pairs of id and text."""

    passage_ids: list[str]
    added: list[tuple[str, str]]
    removed: list[tuple[str, str]]
    site_wide_pages: int | None = None  # so many pages had this edit, which is reported only here


def edit_between(page_id: int, old: Sequence[str], new: Sequence[str]) -> Edit:
    before = dict(zip(passage_ids(page_id, old), old, strict=True))
    after = dict(zip(passage_ids(page_id, new), new, strict=True))
    return Edit(
        list(after),
        [passage for passage in after.items() if passage[0] not in before],
        [passage for passage in before.items() if passage[0] not in after],
    )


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
) -> None:
    db.execute(
        "INSERT INTO events (kind, page_id, site_id, url, previous_url, title, time, version,"
        " divergence, edit, page_kind, assessment) VALUES (?,?,?,?,?,?,?,?,?,?,?,?)",
        (
            *(kind, page.id, page.site_id, page.url, previous_url, title),
            *(
                now,
                page.version,
                divergence,
                pack(edit),
                page_kind,
                assessment and pack(assessment),
            ),
        ),
    )


def erase(db: Database, page_id: int) -> None:
    """Take the text out of a page's events. The rows stay, so that the feed has no hole."""
    query = "SELECT cursor, edit FROM events WHERE page_id = ?"
    for cursor, packed in db.execute(query, (page_id,)).fetchall():
        try:
            edit = unpack(packed, Edit)
        except UNREADABLE:
            edit = Edit([], [], [])
        added, removed = ([(id_, "") for id_, _ in each] for each in (edit.added, edit.removed))
        blank = pack(Edit(edit.passage_ids, added, removed))
        query = "UPDATE events SET title = NULL, assessment = NULL, edit = ? WHERE cursor = ?"
        db.execute(query, (blank, cursor))
