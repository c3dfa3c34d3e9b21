"""Reading one snapshot at the consumer's pace, without holding up the store's checkpoints.

SQLite cannot recycle its write-ahead log under an open read transaction. So rows are handed on
straight from the database only while that costs nothing. Once the snapshot is a little old and the
store is being written to, a thread moves the remaining rows to an unnamed file and ends it.
"""

import pickle
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, Generic, TypeVar

from ..store.connection import Database
from ..store.database import DATABASE, StoreError, reading, snapshot

Row = TypeVar("Row", bound=tuple)
Reader = Callable[[Database], Generator[Row, None, None]]

_PATIENCE = 1.0


def in_snapshot(folder: Path, read: Reader[Row]) -> Generator[Row, None, None]:
    """For a consumer that never waits."""
    with reading(folder) as db, snapshot(db):
        yield from read(db)


def spooled(folder: Path, read: Reader[Row]) -> Generator[Row, None, None]:
    with closing(_Spool(folder, in_snapshot(folder, read))) as spool:
        while (row := spool.take()) is not None:
            yield row


def scratch_file(folder: Path) -> IO[bytes]:
    """Beside the store if we may, since the system's temporary folder is often memory."""
    try:
        return tempfile.TemporaryFile(dir=folder)
    except OSError:
        return tempfile.TemporaryFile()


class _Spool(Generic[Row]):
    def __init__(self, folder: Path, rows: Generator[Row, None, None]) -> None:
        self._folder = folder
        self._rows: Iterator[Row] = rows
        self._resources = ExitStack()
        self._resources.callback(rows.close)
        self._failure: Exception | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=(self._last_write(),), daemon=True).start()

    def take(self) -> Row | None:
        with self._lock:
            if self._failure:
                raise self._failure
            return next(self._rows, None)

    def close(self) -> None:
        self._closed.set()
        # An exiting interpreter freezes the thread where it is, perhaps holding the lock.
        if self._lock.acquire(timeout=_PATIENCE):
            try:
                self._resources.close()
            finally:
                self._lock.release()

    def _watch(self, last_write: int) -> None:
        while self._last_write() == last_write:
            if self._closed.wait(_PATIENCE):
                return

        if self._closed.wait(_PATIENCE):
            return
        with self._lock:
            try:
                self._spill()
            except OSError as error:
                self._failure = StoreError(
                    f"cannot set the rest of the snapshot aside in {self._folder}: {error.strerror}"
                )
            except Exception as error:
                self._failure = error
            if self._failure or self._closed.is_set():
                with suppress(OSError):
                    self._resources.close()

    def _spill(self) -> None:
        file = self._resources.enter_context(scratch_file(self._folder))
        count = 0
        for row in self._rows:
            if self._closed.is_set():
                return
            pickle.dump(row, file)
            count += 1
        file.seek(0)
        self._rows = (pickle.load(file) for _ in range(count))

    def _last_write(self) -> int:
        try:
            log = (self._folder / f"{DATABASE}-wal").stat()
        except OSError:
            return 0
        return log.st_mtime_ns if log.st_size else 0
