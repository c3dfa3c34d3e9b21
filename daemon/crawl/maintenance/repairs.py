"""Mending damaged pages: from their own history, else their stored bodies, else their sites."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...control.commands import CommandReply, Recrawl, Repair
from ...store.connection import Database
from ...store.crawl import pages
from ...store.maintenance import damage
from ...store.maintenance.damage import Part
from ...store.records import PageRow
from ..jobs.tracker import Jobs
from .reindexing import Reindexing

_POLL = 0.02


class Repairs:
    def __init__(self, db: Database, reindexing: Reindexing, jobs: Jobs) -> None:
        self._db, self._reindexing, self._jobs = db, reindexing, jobs

    def run(self, request: Repair, answer: CommandReply) -> Iterator[float | None]:
        answer.counts = {"rebuilt": 0, "refetched": 0, "failed": 0}
        to_read, to_fetch = [], []
        for page in self._pages(request):
            if Part.BODY in (left := damage.mend(self._db, page)):
                # Nothing must let the visit end as unchanged before it has brought the body.
                state = replace(pages.state(self._db, page.id), memo=None)
                pages.put_state(self._db, page.id, replace(state, etag=None, last_modified=None))
                to_fetch.append(page.url)
            elif left:
                to_read.append(page.id)
            yield None
        reading, fetching = CommandReply(), CommandReply(done=not to_fetch)
        self._reindexing.start_some(reading, to_read)
        if to_fetch:
            self._jobs.start(Recrawl(tuple(to_fetch)), fetching)
        while not (reading.done and fetching.done):
            answer.left = reading.left + fetching.left
            yield _POLL
        for note in (*reading.notes, *fetching.notes):
            answer.note(note)
        refetched = set(to_fetch)
        for page in self._pages(request):
            if left := damage.mend(self._db, page):  # events that needed the text are mended now
                answer.count("failed")
                parts, why = " and ".join(sorted(left)), f": {page.reason}" if page.reason else ""
                answer.note(f"the {parts} of {page.url} could not be restored{why}")
            else:
                answer.count("refetched" if page.url in refetched else "rebuilt")
            yield None
        answer.done = True

    def _pages(self, request: Repair) -> Iterator[PageRow]:
        return filter(None, (pages.get(self._db, page_id) for page_id in request.page_ids))
