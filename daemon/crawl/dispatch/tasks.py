"""Starting and ending tasks: what a worker is told of a page, and what is held while it is out."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from ....refresh.schedule.sketch import merge
from ....refresh.trust import Validators, conditions
from ...store.connection import Database
from ...store.content import dictionaries, search_index, versions
from ...store.crawl import in_flight, links, pages
from ...store.format_2 import reads_documents
from ...store.packing import UNREADABLE
from ...store.records import Found, PageRow, Role
from ...worker.messages import (
    Download,
    Examine,
    Reply,
    Report,
    Result,
    Seen,
    SiteDictionary,
    Sketch,
    Sketched,
    Visit,
)
from ...worker.observation import observation
from ..context import Context
from ..corpus.capacity import Capacity
from ..corpus.timing import Timing
from .leases import Leases
from .slots import Redirect, Slot, Slots
from .workers import Split, Task, WorkerHandle, WorkerPool

# Every page that was out with a lost worker has one crash to its name, which says next to nothing.
_SUSPECT_CRASHES, _SUSPECT_WAIT = 2, 0.05
_RETURN_PAUSE = 0.05
_MOST_RETRYING = 200
_MOST_DICTIONARIES = 500  # at a worker, of about 50 kB each


class Tasks:
    def __init__(
        self,
        db: Database,
        context: Context,
        slots: Slots,
        timing: Timing,
        capacity: Capacity,
        pool: WorkerPool,
        leases: Leases,
    ) -> None:
        self._db, self._context, self._slots = db, context, slots
        self._timing, self._capacity, self._pool = timing, capacity, pool
        self._leases = leases
        self._suspect_out = False

    def fetch(
        self,
        slot: Slot,
        worker: WorkerHandle,
        page: PageRow,
        revisit: bool = False,
        redirect: Redirect | None = None,
    ) -> None:
        if redirect is None and self._must_wait(page):
            return
        state, kept = pages.state(self._db, page.id), page.status.has_copy
        held = Validators(state.etag, state.last_modified)
        form = slot.site.trust.choose(held, state.unverified) if kept and not redirect else None
        is_seed, documents = page.found is Found.SEED, self._context.settings.crawl.documents
        visit = Visit(
            id=self._pool.new_id(),
            site=slot.site.host,
            url=redirect.url if redirect else page.url,
            time=self._context.now,
            depth=page.depth,
            conditions=conditions(held, form),
            digests=state.memo if kept else None,
            history=state.history,
            seen_links=(links.seen(self._db, page.id) or b"") if page.fetched_at else b"",
            listing=page.role is not Role.PAGE,
            finished=kept and not state.unfinished,
            documents=kept or is_seed or reads_documents(self._db, documents),
            seed=is_seed,
            rendering=state.rendering if kept and state.memo else None,
            link_text=page.link_text,
        )
        task = self._begin(page, slot, visit)
        task.rank, task.form, task.redirect, task.revisit = worker.rank, form, redirect, revisit
        # The first request to a site may be preceded by one for its robots.txt.
        task.prepaid = 1 if slot.site.contacted else 2
        self._timing.budget.spend(self._context.now, task.prepaid, revisit)
        self._leases.claim(slot, worker)
        self._send_dictionary(worker, slot)
        self._pool.give(worker, task, visit.id, visit, fetch=True)
        slot.served_at = self._context.now

    def reindex(self, page: PageRow) -> bool:
        """Have a page's stored body read again, unless the page is out."""
        slot, state = self._slots[page.site_id], pages.state(self._db, page.id)
        if slot.held.get(page.id) == math.inf or self._must_wait(page):
            return False
        visit = Visit(
            *(self._pool.new_id(), slot.site.host, page.url, self._context.now, page.depth),
            digests=state.memo,
            history=state.history,
            documents=True,
            seed=True,
            link_text=page.link_text,
        )
        task = self._begin(page, slot, visit)
        task.reindex, worker = True, self._pool.least_loaded()
        task.rank = worker.rank
        self._pool.give(
            worker, task, visit.id, Examine(visit, None, self._stored(page)), fetch=False
        )
        return True

    def examine(
        self, task: Task, page: PageRow, fresh: tuple[Reply, Download], time: float, against: bool
    ) -> None:
        """Pass a fetched body on, alone or with the stored one to compare it `against`."""
        stored = self._stored(page) if against else None
        visit = replace(task.visit, id=self._pool.new_id(), time=time)
        if against and stored is None:
            visit = replace(visit, digests=None)
        holder = self._leases.holders.get(task.slot) if against else None
        worker = holder or self._pool.least_loaded()
        fresh = fresh[0], self._with_frames(fresh[1])
        order = Examine(
            visit, fresh, stored, stored and search_index.indexed_text(self._db, page.id)
        )
        self._pool.give(worker, task, visit.id, order, fetch=False)

    def scatter(self, task: Task, seen: Seen, time: float) -> None:
        """Have a very large page sketched in pieces, one for each worker."""
        assert seen.text is not None
        passages, workers = seen.text.unsketched, list(self._pool.workers.values())
        size = math.ceil(len(passages) / len(workers))
        pieces = [passages[start : start + size] for start in range(0, len(passages), size)]
        task.split = Split(seen, time, len(pieces))
        for worker, piece in zip(workers, pieces, strict=False):
            order = Sketch(self._pool.new_id(), piece, seen.text.language)
            self._pool.give(worker, task, order.id, order, fetch=False)

    def gather(self, task: Task, piece: Sketched) -> Seen | None:
        """Once the last piece is in: exactly the result that one worker would have had."""
        split = task.split
        assert split is not None and split.seen.text is not None
        split.signatures.append(piece.signature)
        if len(split.signatures) < split.pieces:
            return None
        history = pages.state(self._db, task.page_id).history
        text = replace(split.seen.text, signature=merge(split.signatures), unsketched=())
        novel = split.seen.links.novel if split.seen.links and history else 0
        seen = observation(split.time, text, novel)
        fit = self._timing.scheduler.observe(history, seen, task.home.site.row.rhythm)
        return replace(split.seen, text=text, fit=fit)

    def answered(self, worker: WorkerHandle, report: Report) -> Iterator[tuple[Task, Result]]:
        """The tasks that a report answers. After the last, the worker's load is evened out."""
        worker.backlog = report.backlog
        fetching: dict[Slot, None] = {}
        for result in report.results:
            worker.results += 1
            if task := self._pool.take_back(result.id):
                self._slots.wake(task.slot)
                if not task.slot.fetching:
                    self._leases.rest(task.slot)
                yield task, result
                fetching[task.slot] = None
        for slot in fetching:
            if slot in worker.busy:  # the bodies that it has yet to send can use a new dictionary
                self._send_dictionary(worker, slot)
        self._pool.offer_help(worker)
        self._leases.invite(worker)

    def end(self, task: Task) -> None:
        if task.ended:
            return
        task.ended = True
        self._slots.release(task.home, task.page_id)
        self._capacity.promised -= task.first
        self._suspect_out &= not task.suspect
        if self._pool.fragile:
            in_flight.drop(self._db, task.page_id)

    def postpone(self, task: Task) -> None:
        """The worker has handed the visit back unmade."""
        self.end(task)
        task.slot.lease_revision = None
        self._slots.hold(task.home, task.page_id, self._context.now + _RETURN_PAUSE)

    def hold(self, page: PageRow, until: float) -> bool:
        """Keep a page back for a retry, unless too many of its site's pages wait already."""
        slot = self._slots[page.site_id]
        if has_room := len(slot.held) <= _MOST_RETRYING:
            self._slots.hold(slot, page.id, until)
        return has_room

    def set_aside(self, page: PageRow, until: float) -> None:
        """Let nobody visit a page whose last visit has yet to be recorded."""
        self._slots.hold(self._slots[page.site_id], page.id, until)

    def take_up(self, page: PageRow) -> None:
        self._slots.release(self._slots[page.site_id], page.id)

    def release(self, worker: WorkerHandle) -> list[Task]:
        """End all of a worker's tasks and leases, and return the tasks that were unfinished."""
        busy, unfinished = set(worker.busy), []
        for order_id in [key for key, (_, held, _) in self._pool.out.items() if held is worker]:
            if (task := self._pool.take_back(order_id)) and not task.ended:
                self.end(task)
                unfinished.append(task)
        self._leases.revoke_all(worker, busy)
        return unfinished

    def _must_wait(self, page: PageRow) -> bool:
        """Suspects go out one at a time, so that the next loss tells which of them is to blame."""
        if page.strikes < _SUSPECT_CRASHES or not self._suspect_out:
            return False
        self._slots.hold(self._slots[page.site_id], page.id, self._context.now + _SUSPECT_WAIT)
        return True

    def _begin(self, page: PageRow, slot: Slot, visit: Visit) -> Task:
        first = page.role is Role.PAGE and not page.listed
        task = Task(page.id, self._slots[page.site_id], slot, visit, first=first)
        task.suspect = page.strikes >= _SUSPECT_CRASHES
        task.home.held[page.id] = math.inf
        self._capacity.promised += first
        self._suspect_out |= task.suspect
        if self._pool.fragile:
            in_flight.add(self._db, page.id)
        return task

    def _stored(self, page: PageRow) -> Download | None:
        try:
            body = versions.body(self._db, page.id, page.version)
        except UNREADABLE:
            return None
        if body is None:
            return None
        url = pages.version_url(self._db, page)
        robots = "\n".join(value for name, value in body.headers if name == "x-robots-tag") or None
        return self._with_frames(
            Download(url, body.content_type, body.headers, body.compressed, robots, body.dictionary)
        )

    def _with_frames(self, download: Download) -> Download:
        return replace(download, frames=dictionaries.frames(self._db, download.dictionary))

    def _send_dictionary(self, worker: WorkerHandle, slot: Slot) -> None:
        """Unless the worker has the site's latest."""
        latest, held = dictionaries.latest(self._db, slot.site.id), worker.dictionaries
        if latest != held.pop(slot, None):
            frames = dictionaries.frames(self._db, latest)
            worker.orders.append(SiteDictionary(slot.site.host, latest, frames))
        if latest is not None:
            held[slot] = latest
        if len(held) > _MOST_DICTIONARIES:
            del held[oldest := next(iter(held))]
            worker.orders.append(SiteDictionary(oldest.site.host, None))
