"""When to rank, and what a new ranking does to the frontier and to revisits."""

import logging
import tempfile
from collections.abc import Generator, Iterator

import numpy as np

from ....refresh.status import Status
from ...store import meta
from ...store.connection import Database
from ...store.crawl import counters, pages, transitions
from ..context import Context
from ..corpus.capacity import Capacity
from ..corpus.copies import Copies
from ..corpus.timing import TOLERANCE, Timing
from . import ranking
from .child import run_module

log = logging.getLogger(__name__)

# Up to so many URLs, ranking takes less time than starting a process.
_SMALL = 5000
_GROWTH = 1.5
_STEP = 200
_WAIT = 0.25


class Ranker:
    def __init__(
        self, db: Database, context: Context, copies: Copies, capacity: Capacity, timing: Timing
    ) -> None:
        self._db, self._context, self._copies = db, context, copies
        self._capacity, self._timing = capacity, timing

    @property
    def is_small(self) -> bool:
        return pages.last_id(self._db) <= _SMALL

    def has_grown(self) -> bool:
        return self._copies.count > _GROWTH * meta.get(self._db, "ranked pages", 10)

    def run(self) -> Iterator[float | None]:
        """Rank, if any page's links have changed since the last time."""
        db, refresh = self._db, self._context.settings.refresh
        updates = counters.read(db).get("links.updated", 0) + self._context.counts["links.updated"]
        if updates == meta.get(db, "ranked links", 0):
            return
        meta.put(db, "ranked pages", max(self._copies.count, 10))
        young_since = self._context.now - refresh.max_interval / 10
        if self.is_small:
            changes = ranking.rank(db, young_since)
        else:
            changes = yield from self._rank_elsewhere(young_since)
        for start in range(0, len(changes), _STEP):
            self._apply(changes[start : start + _STEP].tolist())
            yield None
        self._capacity.forget()
        meta.put(db, "ranked links", updates)

    def _rank_elsewhere(self, young_since: float) -> Generator[float | None, None, np.ndarray]:
        folder = self._context.settings.store
        with tempfile.TemporaryFile(dir=folder) as output:
            status = yield from run_module(
                ranking.__name__, folder, repr(young_since), output=output, wait=_WAIT
            )
            if status:
                log.warning("ranking failed with status %d; the old ranks stay", status)
                return np.empty(0, ranking.CHANGE)
            output.seek(0)
            return np.frombuffer(output.read(), ranking.CHANGE)

    def _apply(self, importances: list[tuple[int, float]]) -> None:
        transitions.reweigh(self._db, importances)
        for page in pages.scheduled_among(self._db, [page_id for page_id, _ in importances]):
            if page.status is not Status.QUEUED:
                self._timing.retime(page, TOLERANCE)
