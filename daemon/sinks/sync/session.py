"""One store and one target: where to go on from, and a step at a time from there."""

import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec

from msgspec import Struct
from msgspec.structs import replace

from ...config.settings import SinkSettings
from ...config.targets import TargetUrl, parse_target
from ...errors import UsageError
from ...memory import tune_memory
from ...store import meta
from ...store.connection import Database
from ...store.content import cursors, revisions
from ...store.database import reading, snapshot
from .batches import BatchReader, beginning, leaving
from .filters import filter_of
from .target import Position, Target, TargetError, Written

# What was left out is tried again this often. Where it is too much to list, that takes a snapshot.
_RETRY_LISTED, _RETRY_ALL = 300.0, 3600.0


class Step(Struct, frozen=True):
    position: Position
    caught_up: bool
    counts: dict[str, int]
    began: str | None  # why a snapshot began
    problems: list[str]  # each page that was damaged or refused


def require_driver(url: TargetUrl) -> None:
    module, extra = ("psycopg", "postgres") if url.is_postgres else ("opensearchpy", "opensearch")
    if find_spec(module) is None:
        raise UsageError(f"this target needs the {extra} extra: pip install 'refreshd[{extra}]'")


class Session:
    def __init__(self, store: str, sink: SinkSettings, full: bool = False) -> None:
        self._store, self._url, self._wanted = store, parse_target(sink.url), filter_of(sink)
        self._release, self._full = version("refreshd"), full
        self._target: Target | None = None
        self._store_id = ""
        self._ahead: BatchReader | None = None
        self._retried_at: float | None = None
        self._pages_again: list[int] = []
        self._changes_again: list[int] = []
        tune_memory()

    def step(self) -> Step:
        """Write one batch. Raises RefreshdError, after which it may be called again."""
        try:
            return self._step()
        except BaseException as error:
            self.close()
            if isinstance(error, TargetError):
                raise TargetError(self._url.without_secrets(str(error))) from None
            raise

    def close(self) -> None:
        target, self._target, self._ahead = self._target, None, None
        if target:
            target.close()

    def _step(self) -> Step:
        ahead, self._ahead = self._ahead, None
        with reading(self._store) as db:
            target = self._open(meta.store_id(db))
            tables, saved = target.prepare()
            with snapshot(db):
                start, began = self._start(db, tables, saved)
                if ahead and _goes_on(db, ahead, start) and not (began or self._has_retries):
                    reader = ahead
                else:
                    reader = self._read(db, start, target.takes_changes)
            end, counts, problems = reader.end, {}, list(map(str, reader.damage))
            if end != saved or reader.batch.pages:
                written = self._write(db, target, reader)
                end = leaving(end, {*end.pages_left, *written.refused}, set(end.changes_left))
                target.commit(end)
                counts, problems = dict(written.counts), problems + _refusals(reader, written)
        self._full = False
        if start.loaded is not None:
            self._retried_at = time.monotonic()
        caught_up = end.is_at_head and reader is not ahead and not self._has_retries
        return Step(end, caught_up, counts, began, problems)

    def _write(self, db: Database, target: Target, reader: BatchReader) -> Written:
        """While the target works, the next batch is read. No transaction waits for the target."""
        end = reader.end
        if end.is_at_head or self._has_retries:
            return target.write(reader.batch)
        with ThreadPoolExecutor(1) as pool:
            ahead = pool.submit(self._read_after, db, end, target.takes_changes)
            written = target.write(reader.batch)
            self._ahead = ahead.result()
        return written

    def _read_after(self, db: Database, end: Position, changes: bool) -> BatchReader:
        with snapshot(db):
            return self._read(db, replace(end, seen=revisions.head(db)), changes)

    @property
    def _has_retries(self) -> bool:
        return bool(self._pages_again or self._changes_again)

    def _open(self, store_id: str) -> Target:
        if store_id != self._store_id:
            self.close()
        if self._target is None:
            require_driver(self._url)
            if self._url.is_postgres:
                from ..postgres.target import PostgresTarget as Driver
            else:
                from ..opensearch.target import OpenSearchTarget as Driver
            self._target, self._store_id = Driver(self._url, store_id), store_id
        return self._target

    def _start(
        self, db: Database, tables: str, saved: Position | None
    ) -> tuple[Position, str | None]:
        """Where this step starts, and the reason if that is a new snapshot."""
        head, pruned = revisions.head(db), cursors.pruned(db)
        basis = sha256(repr((self._release, self._wanted, tables)).encode()).hexdigest()[:32]
        if saved is None:
            why = "the target is new to this store"
        elif self._full:
            why = "it was asked for"
        elif not revisions.has_passed(db, saved.seen):
            why = "the store was restored or copied"
        elif saved.basis != basis:
            why = "the filters, the release or the target's tables have changed"
        elif saved.loaded is None and saved.cursor < pruned:
            why = "changes were pruned before they were sent"
        elif saved.loaded is None and saved.more_left and self._is_due(_RETRY_ALL):
            why = "many pages were left out"
        else:
            if not saved.more_left and self._is_due(_RETRY_LISTED):
                self._retried_at = time.monotonic()
                self._pages_again = list(saved.pages_left)
                self._changes_again = list(saved.changes_left)
            return replace(saved, seen=head, cursor=max(saved.cursor, pruned)), None
        self._pages_again, self._changes_again = [], []
        return beginning(basis, head, pruned), why

    def _is_due(self, period: float) -> bool:
        return self._retried_at is None or time.monotonic() - self._retried_at >= period

    def _read(self, db: Database, start: Position, changes: bool) -> BatchReader:
        reader = BatchReader(db, self._wanted, start)
        if self._pages_again:
            del self._pages_again[: reader.read_again(self._pages_again)]
        elif start.loaded is not None:
            reader.read_snapshot(start.loaded)
        else:
            reader.read_revisions()
        if changes:
            del self._changes_again[: reader.read_changes_again(self._changes_again)]
            reader.read_changes()
        else:
            reader.skip_changes()
        return reader


def _goes_on(db: Database, ahead: BatchReader, start: Position) -> bool:
    """Whether a batch that was read a moment ago is still the next one."""
    its = ahead.batch.start
    return its == replace(start, seen=its.seen) and revisions.has_passed(db, its.seen)


def _refusals(reader: BatchReader, written: Written) -> list[str]:
    urls = {page.id: page.url for page in reader.batch.pages}
    return [
        f"{urls.get(page_id, f'page {page_id}')}: the target refused it: {reason}"
        for page_id, reason in written.refused.items()
    ]
