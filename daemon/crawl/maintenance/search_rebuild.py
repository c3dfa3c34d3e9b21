"""Making the search entries of the backlog afresh, as after an upgrade.

The terms are made from stored text by a process of its own, which runs this module, so that the
coordinator loads no lexicon and waits for nothing. A page leaves the backlog in the transaction
that indexes it, so the work resumes wherever it stopped.
"""

import logging
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import suppress
from itertools import pairwise
from typing import IO, NamedTuple

from ....refresh.search.terms import Terms, joined, lost_passages
from ...store import lexicon
from ...store.connection import Database
from ...store.content import search_backlog, search_index, search_past, versions
from ...store.content.search_past import PastEntry
from ...store.crawl import pages
from ...store.database import reading, snapshot
from ...store.packing import UNREADABLE
from ...store.queries import history
from ...store.search_entry import Indexing, indexing_of
from .child import run_module

log = logging.getLogger(__name__)

# A process stops after so many pages or bytes. Each has to load the lexicon and warm its caches.
_PAGES, _BYTES = 10_000, 1 << 26
_WAIT = 0.05


class _Remade(NamedTuple):
    page_id: int
    state: tuple[int, bool] | None  # what the terms were made of; see _state
    indexing: Indexing | None
    past: list[PastEntry]


def run(db: Database, folder: str) -> Generator[float | None, None, None]:
    if not (waiting := search_backlog.count(db)):
        return
    log.info("rebuilding the search index of %s pages; search answers meanwhile", f"{waiting:,}")
    while search_backlog.first(db, 1):
        try:
            with tempfile.TemporaryFile(dir=folder) as output:
                yield from _remake_elsewhere(folder, output)
                output.seek(0)
                while output.peek(1):
                    _apply(db, _Remade(*pickle.load(output)))
                    yield None
        except (OSError, subprocess.CalledProcessError) as error:
            log.warning("rebuilding the search index will be tried again later: %s", error)
            return
        yield _WAIT  # the turn ends and commits, so the next process sees what is left
    log.info("the search index is rebuilt")


def _remake_elsewhere(folder: str, output: IO[bytes]) -> Generator[float, None, None]:
    status = yield from run_module(__name__, folder, output=output, wait=_WAIT)
    if status:
        raise subprocess.CalledProcessError(status, __name__)


def _apply(db: Database, remade: _Remade) -> None:
    page_id = remade.page_id
    if remade.state != _state(db, page_id):
        return  # it changed meanwhile, and is taken up by the next process
    if remade.indexing is not None and search_index.lacks_lemmas(db, page_id):
        search_index.index(db, page_id, *remade.indexing)
    search_past.replace(db, page_id, remade.past)
    search_backlog.remove(db, page_id)


def _state(db: Database, page_id: int) -> tuple[int, bool] | None:
    page = pages.get(db, page_id)
    return (page.version, page.listed) if page else None


def _remake(db: Database, page_id: int) -> _Remade:
    """A version whose text is damaged is passed over."""
    state, terms = _state(db, page_id), lexicon.analyzer().terms
    (latest, listed), indexing = state or (0, False), None
    texts: dict[int, list[Terms]] = {}  # each title, and then its passages
    kept_versions = history.kept_versions(db, page_id)
    has_past = len(kept_versions) > 1 or not listed
    for kept in kept_versions:
        with suppress(*UNREADABLE):
            if version := versions.get(db, page_id, kept.version):
                if has_past:
                    texts[kept.version] = list(map(terms, (version.title or "", *version.passages)))
                if listed and kept.version == latest and search_index.lacks_lemmas(db, page_id):
                    indexing = indexing_of(version.title, version.passages)
    steps = list(pairwise([*texts.items(), *([] if listed else [(0, [])])]))
    past = [PastEntry(n, old[0], joined(lost_passages(old, new))) for (n, old), (_, new) in steps]
    return _Remade(page_id, state, indexing, past)


def _main(folder: str) -> None:
    written = 0
    with reading(folder) as db:
        for page_id in search_backlog.first(db, _PAGES):
            with snapshot(db):
                remade = _remake(db, page_id)
            written += sys.stdout.buffer.write(pickle.dumps(tuple(remade)))
            if written > _BYTES:
                break


if __name__ == "__main__":
    _main(sys.argv[1])
