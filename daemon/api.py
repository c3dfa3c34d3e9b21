"""Read a store from Python, beside a running daemon or without one."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Self

from ..refresh.page.edits.records import FieldChange
from ..refresh.page.findings import Attachment, Block
from ..refresh.page.text.chunks import DEFAULT_CHARS
from ..refresh.word_diff import Span
from .errors import RefreshdError, UsageError
from .export.spool import spooled
from .reading import copies, feed, history, search
from .reading.chunks import page_chunks
from .reading.damage import DamagedPage, OnDamage, VersionDropped, intact, log_damage
from .reading.export_filter import export_filter
from .reading.feed import CursorError, Interest
from .reading.history import NotFound
from .reading.records import (
    Change,
    Chunk,
    Coverage,
    Diff,
    ExportedPage,
    Hit,
    Page,
    Passage,
    Version,
)
from .reading.selection import Day, Names, count, page_filter
from .store import meta
from .store.connection import Database
from .store.content import cursors
from .store.database import StoreError, connect_reader, explained, snapshot

__all__ = [
    "Attachment",
    "Block",
    "Change",
    "Chunk",
    "Coverage",
    "CursorError",
    "DamagedPage",
    "Diff",
    "ExportedPage",
    "FieldChange",
    "Hit",
    "NotFound",
    "Page",
    "Passage",
    "RefreshdError",
    "Span",
    "Store",
    "StoreError",
    "UsageError",
    "Version",
    "VersionDropped",
    "open_store",
]


def open_store(
    folder: str | os.PathLike[str] = "refreshd-data", *, on_damage: OnDamage = log_damage
) -> "Store":
    """Open a store for reading. Raises StoreError if there is none."""
    return Store(folder, on_damage=on_damage)


class Store:
    """A store, read-only. Threads may share it.

    `host`, `language`, `kind`, `author`, `section` and `keyword` each take one value or several,
    of which any may match.
    `since` and `until` are days, both included, and go by `published`, or else by `changed_at`.

    A call that lists pages or changes leaves a damaged one out and passes it to `on_damage`, which
    by default logs a warning. `page` and `diff` raise DamagedPage.
    """

    def __init__(self, folder: str | os.PathLike[str], *, on_damage: OnDamage = log_damage) -> None:
        self._on_damage = on_damage
        self._idle = [connect_reader(Path(folder))]
        self._folder = Path(folder).absolute()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @property
    def id(self) -> str:
        """The `store_id` of its changes."""
        with self._connection() as db:
            return meta.store_id(db)

    @property
    def cursor(self) -> int:
        """The cursor of the latest change; 0 before the first."""
        with self._connection() as db:
            return cursors.latest(db)

    def page(self, page: str | int, version: int | None = None) -> Page | None:
        """The last copy of the page with this URL or id. Its `status` tells whether it is gone.

        With `version`, that version in full; raises NotFound if it is not kept.
        """
        with self._connection() as db, snapshot(db):
            if version is not None:
                return history.read_version(db, page, version)
            found = copies.locate(db, page)
            return None if found is None else copies.read_page(db, found.id)

    def pages(
        self,
        *,
        host: Names = None,
        language: Names = None,
        since: Day = None,
        until: Day = None,
        changed_since: str | datetime | None = None,
        kind: Names = None,
        author: Names = None,
        section: Names = None,
        as_of: str | datetime | None = None,
        duplicates: bool = True,
    ) -> Iterator[ExportedPage]:
        """The current copy as one snapshot, however slowly it is read; or the copy as it was.

        A page whose version of that time is not kept goes to `on_damage`, as VersionDropped.
        """
        selection = page_filter(
            host, language, since, until, changed_since, kind, author, section, as_of
        )
        read = partial(copies.export_rows, wanted=selection, duplicates=duplicates)
        return intact(copies.exported, spooled(self._folder, read), self._on_damage)

    def chunks(
        self,
        *,
        host: Names = None,
        language: Names = None,
        since: Day = None,
        until: Day = None,
        changed_since: str | datetime | None = None,
        kind: Names = None,
        author: Names = None,
        section: Names = None,
        as_of: str | datetime | None = None,
        duplicates: bool = False,
        chunk_chars: int = DEFAULT_CHARS,
    ) -> Iterator[Chunk]:
        """The chunks of `pages`, in the order of their text. Listings have some if `kind` asks."""
        selection = page_filter(
            host, language, since, until, changed_since, kind, author, section, as_of
        )
        wanted = replace(
            export_filter(duplicates=duplicates, chunk_chars=chunk_chars), pages=selection
        )
        pages = intact(copies.exported, spooled(self._folder, wanted.rows), self._on_damage)
        return (chunk for page in pages for chunk in page_chunks(page, wanted))

    def changes(
        self,
        since: int | None = None,
        *,
        store_id: str | None = None,
        host: Names = None,
        kind: Names = None,
        keyword: Names = None,
        limit: int | None = None,
        follow: bool = False,
    ) -> Iterator[Change]:
        """The changes after a cursor, in order; with `follow`, it waits for more.

        Raises CursorError, at once or while it is read, rather than leave a change out.
        """
        interest = Interest.parse(host, kind, keyword)
        batches = feed.batches(self._folder, since, interest, store_id, self._on_damage)
        first = next(batches)

        def read() -> Iterator[Change]:
            with closing(batches):
                for batch in chain([first], batches):
                    yield from batch.changes
                    if batch.caught_up and not follow:
                        return

        return islice(read(), None if limit is None else count("limit", limit))

    def latest_changes(
        self,
        limit: int = 20,
        *,
        host: Names = None,
        kind: Names = None,
        page: str | int | None = None,
    ) -> list[Change]:
        """The newest first."""
        interest, limit = Interest.parse(host, kind), count("limit", limit)
        with self._connection() as db, snapshot(db):
            if page is None:
                return feed.newest(db, limit, interest, None, self._on_damage)
            found = copies.locate(db, page)
            return (
                [] if found is None else feed.newest(db, limit, interest, found.id, self._on_damage)
            )

    def search(
        self,
        query: str,
        *,
        host: Names = None,
        language: Names = None,
        since: Day = None,
        until: Day = None,
        changed_since: str | datetime | None = None,
        kind: Names = None,
        author: Names = None,
        section: Names = None,
        any: bool = False,
        history: bool = False,
        sort: str = "relevance",
        duplicates: bool = False,
        limit: int = 20,
        offset: int = 0,
    ) -> list[Hit]:
        """The best pages first; of near-duplicates only the best, unless `duplicates` is set.

        `any` adds pages that hold only some of the words, and `history` passages that no longer
        stand. `sort="date"` puts the newest first.
        """
        selection = page_filter(host, language, since, until, changed_since, kind, author, section)
        options = search.Options(selection, duplicates, any, history, search.Order.parse(sort))
        limit, offset = count("limit", limit), count("offset", offset)
        with self._connection() as db, snapshot(db):
            return search.search(db, query, options, limit, offset, self._on_damage)

    def coverage(self) -> Coverage:
        """What a search may miss: for want of a finished index, or of old versions."""
        with self._connection() as db, snapshot(db):
            return search.coverage(db)

    def versions(self, page: str | int) -> list[Version]:
        """The versions that are kept of a page, oldest first."""
        with self._connection() as db, snapshot(db):
            found = copies.locate(db, page)
            return [] if found is None else history.kept_versions(db, found.id)

    def diff(self, page: str | int, old: int | None = None, new: int | None = None) -> Diff:
        """From `old` to `new`: by default the latest version, and the one before `new`.

        Version 0 is the empty page. Raises NotFound.
        """
        with self._connection() as db:
            return history.diff(db, page, old, new)

    @contextmanager
    def _connection(self) -> Iterator[Database]:
        try:
            db = self._idle.pop()
        except IndexError:
            db = connect_reader(self._folder)
        try:
            with explained(self._folder):
                yield db
        finally:
            self._idle.append(db)
