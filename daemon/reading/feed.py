"""Reading the change feed."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from ...refresh.page.edits.records import Edit as Assessment
from ...refresh.search.matcher import Matcher
from ..errors import UsageError
from ..store import meta
from ..store.connection import Database
from ..store.content import cursors, events
from ..store.database import reading, snapshot
from ..store.packing import UNREADABLE, unpack
from ..store.queries.filters import EventFilter
from ..store.queries.history import EventRow, events_after, newest_events
from ..store.records import EventKind
from .damage import DamagedPage, OnDamage, intact, log_damage
from .matching import keyword_matcher
from .records import Change, Passage
from .selection import Names, host_patterns, listed, names
from .times import rfc3339

POLL = 0.25
_BATCH = 200
_BATCH_BYTES = 4_000_000
_UNASSESSED = Assessment({}, (), False)
_START_OVER = "start again from a new export"


class CursorError(UsageError):
    """The feed cannot go on from this cursor without leaving changes out."""


@dataclass(frozen=True)
class Interest(EventFilter):
    """Which changes are wanted. The store picks by host and kind; keywords need the text."""

    keywords: Matcher | None = None

    @classmethod
    def parse(cls, host: Names = None, kind: Names = None, keyword: Names = None) -> Self:
        kinds = [name.lower() for name in names(kind)]
        if unknown := [name for name in kinds if name not in tuple(EventKind)]:
            raise UsageError(f"no change is of kind {unknown[0]!r}; use {', '.join(EventKind)}")
        keywords = keyword_matcher(listed(keyword))
        return cls(host_patterns(host), tuple(map(EventKind, kinds)), keywords)

    def mentioned_in(self, change: Change) -> bool:
        if self.keywords is None:
            return True
        texts = (change.title or "", *(each.text for each in change.added + change.removed))
        return self.keywords.matches(texts)


class Batch(NamedTuple):
    changes: list[Change]
    reached: int  # every wanted change up to this cursor is here, or came before
    store_id: str
    caught_up: bool


def read_batch(
    db: Database,
    since: int | None,
    interest: Interest,
    store_id: str | None = None,
    on_damage: OnDamage = log_damage,
) -> Batch:
    """The next few changes after a cursor, or from the oldest that is kept."""
    with snapshot(db):
        own_id, latest = meta.store_id(db), cursors.latest(db)
        if store_id not in (None, own_id):
            raise CursorError(
                f"the cursor is from the store {store_id!r}, but this is {own_id!r}; {_START_OVER}"
            )
        if since is not None:
            _check(db, since, latest)
        rows, size, reached = [], 0, latest
        with closing(events_after(db, since or 0, interest)) as found:
            for row in found:
                rows.append(row)
                size += len(row.edit) + len(row.shared_text or b"")
                if len(rows) == _BATCH or size > _BATCH_BYTES:
                    reached = row.cursor
                    break
    changes = filter(interest.mentioned_in, intact(partial(read_change, own_id), rows, on_damage))
    return Batch(list(changes), reached, own_id, reached == latest)


def batches(
    folder: Path, since: int | None, interest: Interest, store_id: str | None, on_damage: OnDamage
) -> Generator[Batch, None, None]:
    """Batches without end. No transaction is open between them."""
    while True:
        # A connection that was kept would go on reading a store that has since been replaced.
        with reading(folder) as db:
            batch = read_batch(db, since, interest, store_id, on_damage)
        yield batch
        since, store_id = batch.reached, batch.store_id
        if batch.caught_up:
            time.sleep(POLL)


def newest(
    db: Database, limit: int, interest: Interest, page_id: int | None, on_damage: OnDamage
) -> list[Change]:
    rows = newest_events(db, limit, interest, page_id)
    return list(intact(partial(read_change, meta.store_id(db)), rows, on_damage))


def _check(db: Database, since: int, latest: int) -> None:
    if since < 0:
        raise UsageError(f"a cursor is 0 or more, not {since}")
    if (kept := cursors.at_or_before(db, since)) != since:
        raise CursorError(
            f"cursor {since} was undone: this store was restored from a backup that ended at "
            f"cursor {kept}; {_START_OVER}"
        )
    if since > latest:
        raise CursorError(
            f"cursor {since} is past this store's last change, {latest}: it is from another store, "
            f"or this one was restored from a backup; {_START_OVER}"
        )
    if since < (pruned := cursors.pruned(db)):
        raise CursorError(
            f"cursor {since} is too old: the changes up to {pruned} were pruned "
            f"(retention.events); {_START_OVER}"
        )


def read_change(store_id: str, row: EventRow) -> Change:
    try:
        edit = events.read_edit(row.page_id, row.edit, row.shared_text)
        assessed = unpack(row.assessment, Assessment) if row.assessment else _UNASSESSED
    except UNREADABLE as error:
        raise DamagedPage(row.page_id, row.url, f"its change at cursor {row.cursor}") from error
    return Change(
        *(row.cursor, store_id, row.kind, row.page_id, row.url, row.previous_url, row.title),
        *(rfc3339(row.time), row.version, row.divergence),
        edit.passage_ids,
        added=[Passage(*pair) for pair in edit.added],
        removed=[Passage(*pair) for pair in edit.removed],
        page_kind=row.page_kind,
        fields=dict(assessed.fields),
        edits=[each.value for each in assessed.edits],
        silent=assessed.silent,
        site_wide_pages=edit.site_wide_pages,
    )
