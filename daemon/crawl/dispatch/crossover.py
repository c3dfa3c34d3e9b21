"""Crossover mode: a worker with nothing left of its own follows the links that it found."""

from ...store.connection import Database
from ...store.crawl import scans
from ..corpus.frontier import Frontier
from ..jobs.tracker import Jobs
from .leases import Leases
from .slots import Slots
from .workers import WorkerPool

_AT_ONCE = 32


class Crossover:
    def __init__(
        self,
        db: Database,
        slots: Slots,
        pool: WorkerPool,
        leases: Leases,
        jobs: Jobs,
        frontier: Frontier,
    ) -> None:
        self._db, self._slots, self._pool = db, slots, pool
        self._leases, self._jobs, self._frontier = leases, jobs, frontier

    def run(self) -> None:
        guests = self._leases.guests
        for worker in self._pool.workers.values():
            own = [slot.site for slot in worker.leased if guests.get(slot) is not worker]
            if worker.tasks or worker in guests.values() or any(map(self._jobs.have_work, own)):
                continue
            for page in scans.found_by(self._db, worker.rank, _AT_ONCE):
                # The site's lease comes along, so that still only one worker talks to it.
                if guests.setdefault(self._slots[page.site_id], worker) is worker:
                    self._frontier.judge(page, None)
        self._jobs.inherit()
