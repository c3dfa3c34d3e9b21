"""The thread that takes one webhook through the change feed, in order."""

import logging
import threading
import time
from pathlib import Path

from msgspec.structs import replace

from ..config.settings import WebhookSettings
from ..errors import RefreshdError
from ..reading.feed import POLL, Batch, Interest, read_batch
from ..store.content import cursors
from ..store.database import reading, snapshot
from .progress import Progress, label, save
from .webhook_sink import Undelivered, WebhookSink

log = logging.getLogger(__name__)

FIRST_RETRY, LONGEST_RETRY = 1.0, 300.0
_LONGEST_ASKED = 3600.0
_LEAST_GRACE = 2.0
# A crash repeats what was sent since the last save.
_SAVE_EVERY = 1.0


class Delivery:
    def __init__(self, store: str, hook: WebhookSettings, path: Path, start: Progress) -> None:
        self.hook = hook
        self._store, self._path, self._label = store, path, label(hook)
        self._sink = WebhookSink(hook)
        self._progress = self._saved = start
        self._saved_at = 0.0
        self._saving = threading.Lock()
        self._retry = 0.0
        self._asked_at: float | None = None
        self._finishing, self._halted = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="webhook", daemon=True)
        self._thread.start()

    @property
    def worth_waiting_for(self) -> bool:
        """An endpoint that is left in mid-request gets twice as long the next time."""
        grace = max(_LEAST_GRACE, 2 * self._progress.answer_time)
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
        self._sink.interrupt()

    def _run(self) -> None:
        while not self._halted.is_set():
            finishing = self._finishing.is_set()
            try:
                if not self._deliver(self._read()):
                    continue
                wait = POLL
            except Undelivered as error:
                wait = max(self._failed(str(error)), min(error.retry_after, _LONGEST_ASKED))
            except RefreshdError as error:
                wait = self._failed(str(error))
            except Exception as error:
                # Only its type: a library's message may quote the URL.
                wait = self._failed(f"internal error, {type(error).__name__}")
            self._sink.hang_up()
            self._save()
            if finishing:
                break
            self._finishing.wait(wait)
        self._sink.hang_up()

    def _read(self) -> Batch:
        interest = Interest.parse(self.hook.hosts, self.hook.kinds, self.hook.keywords)
        with reading(self._store) as db, snapshot(db):
            pruned = cursors.pruned(db)
            cursor = cursors.at_or_before(db, self._progress.cursor)
            self._progress = replace(self._progress, cursor=cursor)
            if missed := cursors.between(db, cursor, pruned):
                log.warning("webhook %s: %d changes were pruned unsent", self._label, missed)
                missed += self._progress.missed
                self._progress = replace(self._progress, cursor=pruned, missed=missed)
            return read_batch(db, self._progress.cursor, interest, self._progress.store_id)

    def _deliver(self, batch: Batch) -> bool:
        """Say whether it has caught up."""
        for change in batch.changes:
            if self._halted.is_set():
                return True
            self._progress = replace(self._progress, cursor=change.cursor - 1)
            asked_at = self._asked_at = time.monotonic()
            try:
                self._sink.post(change, self._progress.missed)
            finally:
                self._asked_at = None
            if self._retry:
                log.info("webhook %s: delivering again", self._label)
            self._retry = 0.0
            took = time.monotonic() - asked_at
            self._advance(Progress(batch.store_id, change.cursor, answer_time=took))
        self._advance(replace(self._progress, cursor=batch.reached, last_error=None))
        return batch.caught_up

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
            log.warning("webhook %s: %s; it will be tried again", self._label, reason)
        self._progress = replace(self._progress, last_error=reason, answer_time=0.0)
        self._retry = min(max(2 * self._retry, FIRST_RETRY), LONGEST_RETRY)
        return self._retry

    def _save(self, last: bool = False) -> None:
        with self._saving:
            progress = self._progress
            if progress != self._saved and not self._halted.is_set():
                self._saved, self._saved_at = progress, time.monotonic()
                try:
                    save(self._path, progress)
                except OSError as error:
                    log.warning(
                        "webhook %s: cannot save its cursor: %s", self._label, error.strerror
                    )
            if last:
                self._halted.set()
