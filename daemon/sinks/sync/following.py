"""Taking a session's steps for as long as is wanted, and noting how they went."""

import logging
import os
import time
from contextlib import suppress

from msgspec.structs import replace

from ...config.settings import SinkSettings
from ...config.targets import parse_target
from ...errors import RefreshdError
from ..delivery import Delivery
from ..progress import Progress, SyncProgress, save
from .process import SessionProcess
from .session import Session, Step
from .standing import standing_path
from .target import CONNECT_TIMEOUT

log = logging.getLogger(__name__)

_MOST_NAMED = 1000


class SyncDelivery(Delivery):
    # Visits are many, and are cheaper written together.
    poll, longest_retry = 1.0, 15.0

    def __init__(
        self, store: str, sink: SinkSettings, start: Progress, session: Session | SessionProcess
    ) -> None:
        self._target, self._session = str(parse_target(sink.url)), session
        super().__init__(store, f"sink {self._target}", standing_path(store, sink), start)
        self._sync = replace(start.sync or SyncProgress(self._target, 0), pid=os.getpid())
        self._progress = replace(start, sync=self._sync, answer_time=0.0)
        self._named: set[str] = set()

    def run_once(self) -> Step:
        """One step on the caller's thread. Raises RefreshdError."""
        try:
            step = self._session.step()
        except RefreshdError as error:
            self._progress = replace(self._progress, last_error=str(error))
            raise
        at = step.position
        left_out = len(at.pages_left) + len(at.changes_left)
        sync = replace(
            self._sync, revision=at.revision, loading=at.loaded is not None, left_out=left_out
        )
        self._advance(replace(self._progress, cursor=at.cursor, last_error=None, sync=sync))
        return step

    def halt(self) -> None:
        if self._finishing.is_set() and self._thread.is_alive():
            log.warning("%s: not up to date yet; the next run or sync goes on", self._label)
        super().halt()
        if isinstance(self._session, SessionProcess):
            self._session.interrupt()

    def _run(self) -> None:
        try:
            super()._run()
        finally:
            self._session.close()

    def _least_grace(self) -> float:
        return 1.5 * CONNECT_TIMEOUT

    def _step(self, finishing: bool) -> bool:
        self._asked_at = time.monotonic()
        try:
            step = self.run_once()
        finally:
            self._asked_at = None
        if self._retry:
            log.info("%s: writing again", self._label)
        self._retry = 0.0
        if step.began:
            log.info("%s: loading a snapshot, as %s", self._label, step.began)
        for problem in step.problems:
            if problem not in self._named and len(self._named) < _MOST_NAMED:
                self._named.add(problem)
                log.warning("%s: left out %s", self._label, problem)
        return step.caught_up

    def _store_progress(self, progress: Progress) -> None:
        """A sync only reads the store. Another user's files there would be in its daemon's way."""
        with suppress(OSError):
            if os.stat(self._store).st_uid == os.geteuid() or os.geteuid():
                save(self._path, progress)
