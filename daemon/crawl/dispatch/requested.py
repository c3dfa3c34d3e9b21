"""Visits that do not wait for the budget: jobs' pages, and redirects that are under way."""

from ...store.connection import Database
from ...store.crawl import pages
from ...store.records import PageRow
from ..corpus.capacity import Capacity
from ..corpus.frontier import Frontier, is_retired
from ..jobs.tracker import Jobs
from .slots import Redirect, Slot, Slots
from .tasks import Tasks
from .workers import WorkerHandle


class RequestedVisits:
    def __init__(
        self,
        db: Database,
        slots: Slots,
        jobs: Jobs,
        frontier: Frontier,
        capacity: Capacity,
        tasks: Tasks,
    ) -> None:
        self._db, self._slots, self._jobs = db, slots, jobs
        self._frontier, self._capacity, self._tasks = frontier, capacity, tasks

    def give_up_if_hopeless(self, slot: Slot) -> None:
        if reason := self._jobs.hopeless(slot.site, busy=slot.fetching > 0):
            while slot.redirects:
                if page := self._resume(slot.redirects.popleft()):
                    self._jobs.fail_redirect(page, slot.site, reason)
            self._jobs.give_up(slot.site, reason)

    def send(self, slot: Slot, worker: WorkerHandle, limit: int) -> None:
        """Until `limit` of the site's visits are in flight."""
        while slot.redirects and slot.fetching < limit:
            if page := self._resume(redirect := slot.redirects.popleft()):
                self._tasks.fetch(slot, worker, page, redirect=redirect)
        if self._jobs.have_work(slot.site) and slot.fetching < limit:
            self._send_for_jobs(slot, worker, limit - slot.fetching)

    def _resume(self, redirect: Redirect) -> PageRow | None:
        self._slots.release(self._slots[redirect.home], redirect.page_id)
        page = pages.get(self._db, redirect.page_id)
        return None if page is None or is_retired(page) else page

    def _send_for_jobs(self, slot: Slot, worker: WorkerHandle, room: int) -> None:
        rows = self._jobs.next_pages(slot.site, room + len(slot.held))
        for page_id, job in [row for row in rows if row[0] not in slot.held][:room]:
            page = pages.get(self._db, page_id)
            if page is None or page_id in slot.held:
                continue
            if self._frontier.awaits_probes(page, slot.held):
                return
            limit = self._jobs.max_pages(job)
            if not self._jobs.still_wants(job, page) or self._frontier.turn_away(page):
                self._jobs.pass_over(page)
                self._slots.wake(slot)
            elif self._capacity.admits(page, limit):
                self._tasks.fetch(slot, worker, page)
            elif self._capacity.promised:
                return
            else:
                self._jobs.no_room_for(job, page)
                self._slots.wake(slot)
