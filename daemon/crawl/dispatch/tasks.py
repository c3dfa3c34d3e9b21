"""Starting and ending tasks: what a worker is told of a page, and what is held while it is out."""

import math

from msgspec.structs import replace

from ....refresh.trust import Validators, conditions
from ...store.content import versions
from ...store.crawl import links, pages
from ...store.records import PageRow, Role
from ...worker.messages import Download, Examine, Reply, Visit
from ..corpus.collection import Collection
from ..corpus.site_states import Redirect, SiteState
from .leases import Leases
from .workers import Task, WorkerHandle, WorkerPool

# Every page that was out with a lost worker has one strike, which says next to nothing.
_SUSPECT_STRIKES, _SUSPECT_WAIT = 2, 0.05


class Tasks:
    def __init__(
        self, collection: Collection, crew: WorkerPool, leases: Leases, fragile: bool
    ) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._lanes, self._timing = collection.lanes, collection.timing
        self._capacity, self._crew, self._leases = collection.capacity, crew, leases
        self._fragile = fragile
        self._suspect_out = False

    def fetch(
        self,
        lane: SiteState,
        hand: WorkerHandle,
        page: PageRow,
        revisit: bool = False,
        hop: Redirect | None = None,
    ) -> None:
        if hop is None and self._must_wait(page):
            return
        state, kept = pages.state(self._db, page.id), page.status.has_copy
        held = Validators(state.etag, state.last_modified)
        form = lane.trust.choose(held, state.unverified) if kept and not hop else None
        visit = Visit(
            id=self._crew.new_id(),
            site=lane.site.host,
            url=hop.url if hop else page.url,
            time=self._context.now,
            depth=page.depth,
            conditions=conditions(held, form),
            memo=state.memo if kept else None,
            history=state.history,
            seen_links=(links.seen(self._db, page.id) or b"") if page.fetched_at else b"",
            listing=page.role is not Role.PAGE,
            finished=kept and not state.unfinished,
        )
        task = self._begin(page, lane, visit)
        task.rank, task.form, task.hop, task.revisit = hand.rank, form, hop, revisit
        # The first request to a site may be preceded by one for its robots.txt.
        task.prepaid = 1 if lane.contacted else 2
        self._timing.budget.spend(self._context.now, task.prepaid, revisit)
        self._leases.claim(lane, hand)
        self._crew.give(hand, task, visit.id, visit, fetch=True)
        lane.served_at = self._context.now

    def reindex(self, page: PageRow) -> bool:
        """Have a page's stored body read again, unless the page is out."""
        lane, state = self._lanes[page.site_id], pages.state(self._db, page.id)
        if lane.held.get(page.id) == math.inf or self._must_wait(page):
            return False
        visit = Visit(
            *(self._crew.new_id(), lane.site.host, page.url, self._context.now, page.depth),
            memo=state.memo,
            history=state.history,
        )
        task = self._begin(page, lane, visit)
        task.reindex, hand = True, self._crew.least_loaded()
        task.rank = hand.rank
        self._crew.give(hand, task, visit.id, Examine(visit, None, self._stored(page)), fetch=False)
        return True

    def examine(
        self, task: Task, page: PageRow, fresh: tuple[Reply, Download], time: float, against: bool
    ) -> None:
        """Pass a fetched body on, alone or with the stored one to compare it `against`."""
        stored = self._stored(page) if against else None
        visit = replace(task.visit, id=self._crew.new_id(), time=time)
        if against and stored is None:
            visit = replace(visit, memo=None)
        holder = self._leases.holders.get(task.lane) if against else None
        hand = holder or self._crew.least_loaded()
        self._crew.give(hand, task, visit.id, Examine(visit, fresh, stored), fetch=False)

    def end(self, task: Task) -> None:
        if task.ended:
            return
        task.ended = True
        task.home.held.pop(task.page_id, None)
        self._capacity.promised -= task.first
        self._suspect_out &= not task.suspect
        if self._fragile:
            self._db.execute("DELETE FROM flights WHERE page_id = ?", (task.page_id,))
        self._lanes.wake(task.home)

    def _must_wait(self, page: PageRow) -> bool:
        """Suspects go out one at a time, so that the next loss tells which of them is to blame."""
        if page.strikes < _SUSPECT_STRIKES or not self._suspect_out:
            return False
        lane, until = self._lanes[page.site_id], self._context.now + _SUSPECT_WAIT
        lane.held[page.id] = until
        self._lanes.wake(lane, until)
        return True

    def _begin(self, page: PageRow, lane: SiteState, visit: Visit) -> Task:
        first = page.role is Role.PAGE and not page.listed
        task = Task(page.id, self._lanes[page.site_id], lane, visit, first=first)
        task.suspect, task.jobs_begun = page.strikes >= _SUSPECT_STRIKES, self._context.jobs_begun
        task.home.held[page.id] = math.inf
        self._capacity.promised += first
        self._suspect_out |= task.suspect
        if self._fragile:
            self._db.execute("INSERT OR IGNORE INTO flights VALUES (?)", (page.id,))
        return task

    def _stored(self, page: PageRow) -> Download | None:
        body = versions.body(self._db, page.id, page.version)
        if body is None:
            return None
        query = "SELECT url FROM versions WHERE page_id = ? AND version = ?"
        (url,) = self._db.execute(query, (page.id, page.version)).fetchone()
        robots = next((value for name, value in body.headers if name == "x-robots-tag"), None)
        return Download(url, body.content_type, body.headers, body.compressed, robots)
