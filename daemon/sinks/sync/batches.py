"""Reading from the store what a target lacks, a batch at a time."""

from contextlib import closing
from itertools import islice

from msgspec.structs import replace

from ...reading.chunks import page_chunks
from ...reading.copies import exported
from ...reading.damage import DamagedPage
from ...reading.export_filter import ExportFilter
from ...reading.feed import read_change
from ...reading.times import rfc3339
from ...store import meta
from ...store.connection import Database
from ...store.content import revisions
from ...store.content.revisions import Head, Revision
from ...store.queries.filters import EventFilter
from ...store.queries.history import EventRow, events_after
from .target import LAST_ID, Batch, Position, Purge, Span, Visit

ROWS = 250
_CHARACTERS = 1_000_000
_MOST_LEFT = 1000


def beginning(basis: str, head: Head, pruned: int) -> Position:
    """Of a snapshot. It is read in many short transactions; what changes meanwhile follows it."""
    return Position(basis, head, 0, head.revision, head.revision, pruned)


def leaving(position: Position, pages: set[int], changes: set[int]) -> Position:
    """With these to be tried again."""
    return replace(
        position,
        pages_left=tuple(sorted(pages)[:_MOST_LEFT]),
        changes_left=tuple(sorted(changes)[:_MOST_LEFT]),
        more_left=position.more_left or max(len(pages), len(changes)) > _MOST_LEFT,
    )


class BatchReader:
    """Fills one batch, within one snapshot of the store."""

    def __init__(self, db: Database, wanted: ExportFilter, start: Position) -> None:
        self._db, self._wanted, self._store_id = db, wanted, meta.store_id(db)
        self._events = EventFilter(wanted.pages.hosts)
        self._end = start
        self._pages_left, self._changes_left = set(start.pages_left), set(start.changes_left)
        self.batch = Batch(start)
        self.damage: list[DamagedPage] = []

    @property
    def end(self) -> Position:
        return leaving(self._end, self._pages_left, self._changes_left)

    def read_snapshot(self, after: int) -> None:
        found = revisions.after_page(self._db, after, ROWS)
        taken = self._take(found, settled=-1)
        last = None if len(taken) == len(found) < ROWS else taken[-1].page_id
        self.batch.covered_pages = Span(after, last or LAST_ID, self._damaged_ids())
        self._end = replace(self._end, loaded=last)

    def read_revisions(self) -> None:
        end = self._end
        found = revisions.since(self._db, end.revision, ROWS)
        taken = self._take(found, end.settled)
        if len(taken) == len(found) < ROWS:
            self._end = replace(end, revision=end.seen.revision, settled=end.seen.revision)
        else:
            self._end = replace(end, revision=taken[-1].revision)

    def read_again(self, page_ids: list[int]) -> int:
        """Returns how many of them fitted."""
        return len(self._take(revisions.of_pages(self._db, page_ids[:ROWS]), settled=-1))

    def read_changes(self) -> None:
        after, last, size, spared = self._end.cursor, None, 0, []
        with closing(events_after(self._db, after, self._events)) as rows:
            for number, row in enumerate(rows, 1):
                if (characters := self._take_change(row)) is None:
                    spared.append(row.cursor)
                size += characters or 0
                if number == ROWS or size > _CHARACTERS:
                    last = row.cursor
                    break
        if last == self._end.seen.cursor:
            last = None
        self.batch.covered_changes = Span(after, last or LAST_ID, spared)
        self._end = replace(self._end, cursor=last or self._end.seen.cursor)

    def read_changes_again(self, cursors: list[int]) -> int:
        """Returns how many of them fitted."""
        for cursor in cursors[:ROWS]:
            self._changes_left.discard(cursor)
            with closing(events_after(self._db, cursor - 1, self._events)) as rows:
                for row in islice(rows, 1):
                    if row.cursor == cursor:
                        self._take_change(row)
        return ROWS

    def skip_changes(self) -> None:
        self._end = replace(self._end, cursor=self._end.seen.cursor)

    def _take(self, found: list[Revision], settled: int) -> list[Revision]:
        """Put as many of these pages in the batch as fit, and return those."""
        batch, size, covered, taken = self.batch, 0, [], []
        whole = [each.page_id for each in found if each.listed and each.content > settled]
        rows = {row[0].id: row for row in self._wanted.rows(self._db, whole)} if whole else {}
        lost = dict(revisions.without_version(self._db, [i for i in whole if i not in rows]))
        for each in found:
            if size > _CHARACTERS:
                break
            taken.append(each)
            page_id = each.page_id
            if each.content <= settled:
                if each.listed:
                    times = rfc3339(each.fetched_at), rfc3339(each.due)
                    batch.visits.append(Visit(self._store_id, page_id, *times))
                continue
            if each.purged:
                batch.purges.append(Purge(page_id, each.purged))
            try:
                if page_id in lost:
                    raise DamagedPage(page_id, lost[page_id], "its text")
                page = exported(rows[page_id]) if page_id in rows else None
            except DamagedPage as damage:
                self.damage.append(damage)
                self._pages_left.add(page_id)
                continue
            self._pages_left.discard(page_id)
            covered.append(page_id)
            if page and self._wanted.keeps(page):
                batch.pages.append(page)
                batch.chunks += page_chunks(page, self._wanted)
                size += len(page.text)
        batch.covered_pages = covered
        return taken

    def _take_change(self, row: EventRow) -> int | None:
        """Its size in characters, unless it is damaged."""
        try:
            change = read_change(self._store_id, row)
        except DamagedPage as damage:
            self.damage.append(damage)
            self._changes_left.add(row.cursor)
            return None
        self.batch.changes.append(change)
        return sum(len(passage.text) for passage in (*change.added, *change.removed))

    def _damaged_ids(self) -> list[int]:
        return [damage.page_id for damage in self.damage]
