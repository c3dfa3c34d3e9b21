"""What a store of format 1 has left to do once it is open: shrink, and index its pages afresh."""

import logging
import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from ...store.connection import Database
from ...store.content import search_index
from ...store.database import transaction
from ...store.maintenance import repacking, retention
from . import search_rebuild

log = logging.getLogger(__name__)

_COMMITTED = 200  # steps at a time


def run(db: Database, folder: str) -> Generator[float | None, None, None]:
    """Each part resumes where it stopped."""
    yield from search_rebuild.run(db, folder)
    if repacking.is_pending(db):
        log.info("compressing the stored pages further; everything answers meanwhile")
        yield from repacking.shrink(db)
        yield from search_index.merging(db)
        log.info("the stored pages are compressed")


def finish(db: Database, folder: str, stopped: Callable[[], bool]) -> None:
    """For a one-shot command, as no daemon may ever run. Not in a transaction."""
    shrinks = repacking.is_pending(db)
    with closing(run(db, folder)) as steps:
        while not stopped() and _commit_some(db, steps):
            pass
    if shrinks and not stopped():
        retention.rewrite_file(db, folder, stopped)


def _commit_some(db: Database, steps: Iterator[float | None]) -> bool:
    """Say whether there is more."""
    wait = None
    with transaction(db):
        for _ in range(_COMMITTED):
            if wait := next(steps, math.inf):
                break
    if wait != math.inf:
        time.sleep(wait or 0)
    return wait != math.inf
