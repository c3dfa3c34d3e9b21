"""The change feed as a person reads it: newest first, filtered, with runs of edits folded."""

from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from ...refresh.page.edits.records import Edit, EditKind, FieldChange
from ..reading.damage import DamagedPage, OnDamage
from ..reading.feed import Interest, read_change
from ..reading.records import Change
from ..store import meta
from ..store.connection import Database
from ..store.database import snapshot
from ..store.packing import UNREADABLE, unpack
from ..store.queries import history
from ..store.queries.history import EventRow, EventWindow
from ..store.records import EventKind

# One call stops at either of these, and says where to go on: so many rows of the feed, or so many
# that pass every filter but the query.
_MOST_ROWS, _MOST_SEARCHED = 20_000, 1_000
_EARLIER_SHOWN = 5


@dataclass(frozen=True)
class Wanted:
    """A change must pass all of these, as for a watch."""

    interest: Interest
    window: EventWindow
    edits: tuple[EditKind, ...] = ()
    silent: bool = False


@dataclass
class Run:
    """A change, with the edits of the same page that led up to it."""

    latest: Change
    earlier: list[Change]  # the newest few of them
    folded: int  # how many there are
    first_cursor: int


class Timeline(NamedTuple):
    runs: list[Run]
    before: int | None  # the cursor below which to go on, if anything may be left


def timeline(
    db: Database, wanted: Wanted, size: int, on_damage: OnDamage, *, fold: bool = True
) -> Timeline:
    runs: list[Run] = []
    edited: dict[int, Run] = {}  # by page, the run that its next older edit would join
    interest, searched = wanted.interest, 0
    with snapshot(db), closing(history.events_in(db, wanted.window, interest)) as rows:
        store_id = meta.store_id(db)
        for read, row in enumerate(rows):
            if read == _MOST_ROWS or searched == _MOST_SEARCHED:
                return Timeline(runs, row.cursor + 1)
            run = edited.get(row.page_id) if row.kind == EventKind.CHANGED else None
            try:
                if not _is_wanted_edit(row, wanted):
                    continue
                searched += 1
                if interest.keywords and not interest.mentioned_in(read_change(store_id, row)):
                    continue
                if run:
                    if len(run.earlier) < _EARLIER_SHOWN:
                        run.earlier.append(_change(db, store_id, row))
                    run.folded, run.first_cursor = run.folded + 1, row.cursor
                    continue
                if len(runs) == size:
                    return Timeline(runs, row.cursor + 1)
                runs.append(Run(_change(db, store_id, row), [], 0, row.cursor))
            except DamagedPage as damage:
                on_damage(damage)
                continue
            edited.pop(row.page_id, None)
            if fold and row.kind == EventKind.CHANGED:
                edited[row.page_id] = runs[-1]
    return Timeline(runs, None)


def _is_wanted_edit(row: EventRow, wanted: Wanted) -> bool:
    if not (wanted.edits or wanted.silent):
        return True
    if row.assessment is None:
        return False
    try:
        edit = unpack(row.assessment, Edit)
    except UNREADABLE as error:
        raise DamagedPage(row.page_id, row.url, f"its change at cursor {row.cursor}") from error
    of_kind = not wanted.edits or any(kind in edit.edits for kind in wanted.edits)
    return of_kind and (edit.silent or not wanted.silent)


def _change(db: Database, store_id: str, row: EventRow) -> Change:
    change = read_change(store_id, row)
    if row.kind == EventKind.CHANGED and row.assessment is None:
        # An event of store format 1 does not say what the title was.
        old = history.title_of(db, row.page_id, row.version - 1)
        if old and row.title and old != row.title:
            return replace(change, fields={"title": FieldChange(old, row.title)})
    return change
