"""The thread that takes one sink through the change feed, in order."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from ..errors import RefreshdError
from ..reading.feed import POLL
from ..store.connection import Database
from ..store.content import cursors
from ..store.database import reading, snapshot
from .progress import Progress, save

log = logging.getLogger(__name__)

FIRST_RETRY, LONGEST_RETRY = 1.0, 300.0
_LONGEST_ASKED = 3600.0
_LEAST_GRACE = 2.0
# A crash repeats what was sent since the last save.
_SAVE_EVERY = 1.0


class Undelivered(Exception):
    """The message is logged, so it holds neither the URL nor anything that the endpoint said."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Delivery(ABC):
    """Retries, the saved cursor and stopping. A subclass reads and sends."""

    poll, longest_retry = POLL, LONGEST_RETRY

    def __init__(self, store: str, label: str, path: Path, start: Progress) -> None:
        self._store, self._path, self._label = store, path, label
        self._progress = self._saved = start
        self._saved_at = 0.0
        self._saving = threading.Lock()
        self._retry = 0.0
        self._asked_at: float | None = None
        self._finishing, self._halted = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="delivery", daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def worth_waiting_for(self) -> bool:
        """An endpoint that is left in mid-request gets twice as long the next time."""
        grace = max(self._least_grace(), 2 * self._progress.answer_time)
        return self._thread.is_alive() and self._waited() < grace

    def finish(self) -> None:
        """Let it end when it has caught up, or at its next failure."""
        self._finishing.set()

    def halt(self) -> None:
        """End it now, without waiting for the endpoint. It writes nothing from here on."""
        if waited := self._waited():
            self._progress = replace(self._progress, answer_time=waited)
        self._save(last=True)
        self._finishing.set()

    @abstractmethod
    def _step(self, finishing: bool) -> bool:
        """Deliver a little, and say whether it has caught up. Raises Undelivered."""

    def _rest(self) -> None:  # noqa: B027
        """Let go of what is not needed during a wait."""

    def _least_grace(self) -> float:
        return _LEAST_GRACE

    def _store_progress(self, progress: Progress) -> None:
        save(self._path, progress)

    def _run(self) -> None:
        while not self._halted.is_set():
            finishing = self._finishing.is_set()
            try:
                if not self._step(finishing):
                    continue
                wait = self.poll
            except Undelivered as error:
                wait = max(self._failed(str(error)), min(error.retry_after, _LONGEST_ASKED))
            except RefreshdError as error:
                wait = self._failed(str(error))
            except Exception as error:
                # Only its type: a library's message may quote the URL.
                wait = self._failed(f"internal error, {type(error).__name__}")
            self._rest()
            self._save()
            if finishing:
                break
            self._finishing.wait(wait)
        self._rest()

    @contextmanager
    def _reading(self) -> Iterator[Database]:
        """A snapshot of the store, from which the feed can be read at the cursor."""
        with reading(self._store) as db, snapshot(db):
            pruned = cursors.pruned(db)
            cursor = cursors.at_or_before(db, self._progress.cursor)
            self._progress = replace(self._progress, cursor=cursor)
            if missed := cursors.between(db, cursor, pruned):
                log.warning("%s: %d changes were pruned unsent", self._label, missed)
                missed += self._progress.missed
                self._progress = replace(self._progress, cursor=pruned, missed=missed)
            yield db

    @contextmanager
    def _sending(self, cursor: int) -> Iterator[None]:
        """If the block ends well, everything up to `cursor` has been accepted."""
        asked_at = self._asked_at = time.monotonic()
        try:
            yield
        finally:
            self._asked_at = None
        if self._retry:
            log.info("%s: delivering again", self._label)
        self._retry = 0.0
        took = time.monotonic() - asked_at
        self._advance(
            replace(self._progress, cursor=cursor, missed=0, last_error=None, answer_time=took)
        )

    def _waited(self) -> float:
        """For the answer to the request in flight."""
        asked_at = self._asked_at
        return 0.0 if asked_at is None else time.monotonic() - asked_at

    def _advance(self, progress: Progress) -> None:
        self._progress = progress
        if time.monotonic() - self._saved_at >= _SAVE_EVERY:
            self._save()

    def _failed(self, reason: str) -> float:
        """Note a failure, and say how long to wait."""
        if not self._halted.is_set() and (not self._retry or reason != self._progress.last_error):
            log.warning("%s: %s; it will be tried again", self._label, reason)
        self._progress = replace(self._progress, last_error=reason, answer_time=0.0)
        self._retry = min(max(2 * self._retry, FIRST_RETRY), self.longest_retry)
        return self._retry

    def _save(self, last: bool = False) -> None:
        with self._saving:
            progress = self._progress
            if progress != self._saved and not self._halted.is_set():
                self._saved, self._saved_at = progress, time.monotonic()
                try:
                    self._store_progress(progress)
                except OSError as error:
                    log.warning("%s: cannot save its cursor: %s", self._label, error.strerror)
            if last:
                self._halted.set()
