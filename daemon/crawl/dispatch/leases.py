"""Which worker talks to each site. A lease moves only while nothing of the site is in flight."""

import logging
from pathlib import Path

from ...fetch.records import Lease, RobotsFile
from ...store.connection import Database
from ...store.crawl import scans, sites
from ...worker.messages import GrantLease, RevokeLease
from ..context import Context
from ..corpus.partition import Partition
from ..corpus.seeding import Seeding
from ..corpus.site_states import SiteState, SiteStates
from .slots import Slot, Slots
from .workers import WorkerHandle, WorkerPool

log = logging.getLogger(__name__)

# Work that a worker holds ahead: half a second of it for each site, within these bounds.
_AHEAD, _MOST_PER_SITE, _MOST_PER_WORKER = 0.5, 32, 96
_LEAST_AHEAD = 0.125
_RECHECK = 1.0
_TROUBLED = "troubled"


class Leases:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        slots: Slots,
        pool: WorkerPool,
        partition: Partition,
        seeding: Seeding,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._slots, self._pool, self._partition = slots, pool, partition
        self._seeding = seeding
        self.holders: dict[Slot, WorkerHandle] = {}
        self.guests: dict[Slot, WorkerHandle] = {}  # workers that have crossed over to a site
        self._leaving: dict[Slot, WorkerHandle] = {}
        # Sites that share an address, or are in trouble, take turns: who is in, and who waits.
        self._inside: dict[str, set[Slot]] = {}
        self._outside: dict[str, dict[Slot, None]] = {}
        self._entered: dict[Slot, list[str]] = {}

    def room(self, slot: Slot, for_job: bool = False) -> tuple[WorkerHandle, int] | None:
        """Who may fetch from the site now, and how many pages. Otherwise it is woken later."""
        worker = self._place(slot)
        if worker is None:
            self._slots.wake(slot, self._context.now + _RECHECK)
            return None
        gates = self._gates(slot)
        if slot.fetching:
            if worker.waiting or any(self._outside.get(gate) for gate in gates):
                return None
        elif (queue := self._obstacle(worker, gates)) is not None:
            queue[slot] = None
            self._slots.wake(slot, self._context.now + _RECHECK)
            return None
        room = self._window(slot, worker, for_job) - slot.fetching
        return (worker, room) if room > 0 else None

    def claim(self, slot: Slot, worker: WorkerHandle) -> None:
        """Called before each visit is given out."""
        if not slot.fetching:
            self._entered[slot] = self._gates(slot)
            for gate in self._entered[slot]:
                self._inside.setdefault(gate, set()).add(slot)
        holder = self.holders.get(slot)
        if holder is not worker:
            if holder:
                holder.leased.discard(slot)
            self.holders[slot], slot.lease_revision = worker, None
            worker.leased.add(slot)
        if slot.lease_revision != slot.site.revision:
            worker.orders.append(self._lease(slot))
            slot.lease_revision = slot.site.revision

    def accept_model(self, site: SiteState, worker: WorkerHandle) -> bool:
        """Those who only help with a site would overwrite what its holder has learned."""
        slot = self._slots[site.id]
        if accepted := self.holders.get(slot, worker) is worker:
            site.model_revision += 1
            worker.updated[slot] = (site.model_revision, worker.updated[slot][1])
        return accepted

    def rest(self, slot: Slot) -> None:
        """Nothing of the site is in flight any more."""
        for gate in self._entered.pop(slot, ()):
            self._inside[gate].discard(slot)

    def next_in_line(self) -> Slot | None:
        """A site whose obstacle has gone. It leaves the queue."""
        for worker in self._pool.workers.values():
            if worker.waiting and not self._is_full(worker):
                return _first(worker.waiting)
        for gate, waiting in list(self._outside.items()):
            if not waiting:
                del self._outside[gate]
            elif self._is_open(gate):
                return _first(waiting)
        return None

    def invite(self, worker: WorkerHandle) -> None:
        """A worker has room and no queue: let the first site in the longest queue choose again."""
        if not worker.waiting and not self._is_full(worker):
            longest = max((other.waiting for other in self._pool.workers.values()), key=len)
            if longest:
                self._slots.wake(_first(longest))

    def idle(self, slot: Slot) -> None:
        """The site has nothing to fetch, so no worker need wait for it."""
        self.guests.pop(slot, None)
        self._leaving.pop(slot, None)

    def revoke(self, slot: Slot) -> None:
        if slot.fetching and (worker := self.holders.get(slot)):
            worker.orders.append(RevokeLease(slot.site.host))

    def revoke_all(self, worker: WorkerHandle, busy: set[Slot]) -> None:
        """End a worker's leases. It may have asked the `busy` sites a moment ago."""
        for slot in worker.leased:
            del self.holders[slot]
        worker.leased.clear()
        for slot in busy:
            self.rest(slot)
            self._sites.hold(slot.site, self._context.now + slot.site.delay)
        for moves in (self.guests, self._leaving):
            for slot in [slot for slot, to in moves.items() if to is worker]:
                del moves[slot]
        for slot in self._slots:
            self._slots.wake(slot)

    def _place(self, slot: Slot) -> WorkerHandle | None:
        holder = self.holders.get(slot)
        wanted = self.guests.get(slot) or self._leaving.get(slot) or self._choose(slot, holder)
        if wanted is None or wanted is holder or not slot.fetching:
            self._leaving.pop(slot, None)
            return wanted
        self._leaving[slot] = wanted
        return None

    def _choose(self, slot: Slot, holder: WorkerHandle | None) -> WorkerHandle | None:
        workers, host = list(self._pool.workers.values()), slot.site.host
        if self._partition.is_static:
            owner = self._partition.owner(host)
            workers = [worker for worker in workers if worker.rank == owner]
        elif slot.site.rules.ranks:
            eligible = self._partition.eligible(host)
            workers = [worker for worker in workers if worker.rank in eligible]
        if not workers:
            self._note_unplaced(slot)
            return None
        if holder is None or holder not in workers:
            return min(workers, key=_load)
        moving = any(other.fetching for other in self._leaving)
        if moving or not (slot.fetching or self._is_full(holder)):
            return holder
        # A move costs the site's open connection, so the holder must be clearly the busier. But a
        # site that would have to queue loses nothing by going to any worker that has room.
        best, margin = min(workers, key=_load), 2 if slot.fetching else 1
        return holder if len(holder.busy) < len(best.busy) + margin else best

    def _note_unplaced(self, slot: Slot) -> None:
        topic = f"pins {slot.site.host}"
        if self._pool.workers and topic not in self._context.warnings:
            pins = ", ".join(map(str, slot.site.rules.ranks))
            warning = f"{slot.site.host} is pinned to {pins}, but no such worker is running"
            self._context.warnings[topic] = warning
            log.warning("%s", warning)

    def _window(self, slot: Slot, worker: WorkerHandle, for_job: bool) -> int:
        least = self._context.settings.fetch.per_host
        each = max(slot.site.latency / least + slot.site.delay, 0.001)
        share = _MOST_PER_WORKER // (len(worker.busy) + len(worker.waiting) + 1)
        # A fast page must not spend its interval in the worker's queue.
        short = max(self._context.settings.refresh.min_interval / 4, _LEAST_AHEAD)
        seconds = _AHEAD if for_job else min(_AHEAD, short)
        ahead = 0 if slot.site.row.failures or slot.site.refusals else int(seconds / each)
        return least + min(ahead, _MOST_PER_SITE, max(share, 1))

    def _is_full(self, worker: WorkerHandle) -> bool:
        return len(worker.busy) >= 2 * self._context.settings.farm.threads

    def _gates(self, slot: Slot) -> list[str]:
        gates = [_TROUBLED] if slot.site.row.failures else []
        if slot.site.row.address and slot.site.named:
            gates.append(slot.site.row.address)
        return gates

    def _is_open(self, gate: str) -> bool:
        settings = self._context.settings
        limit = settings.fetch.per_address
        if gate == _TROUBLED:
            # Hosts that hang until the deadline must leave most threads to the others.
            limit = max(settings.farm.threads * len(self._pool.workers) // 4, 1)
        return len(self._inside.get(gate, ())) < limit

    def _obstacle(self, worker: WorkerHandle, gates: list[str]) -> dict[Slot, None] | None:
        for gate in gates:
            if not self._is_open(gate):
                return self._outside.setdefault(gate, {})
        return worker.waiting if self._is_full(worker) else None

    def _lease(self, slot: Slot) -> GrantLease:
        db, now, site = self._db, self._context.now, slot.site.row
        lease = Lease(
            site=site.host,
            wait=max(site.next_allowed - now, 0.0),
            pace=site.pace,
            robots=tuple(
                RobotsFile(origin, text, now - time, sites.tdmrep(db, site.id, origin))
                for origin, time, text in sites.robots(db, site.id)
            ),
            trusted=bool(site.trusted),
            ca_pem=_certificates(slot),
            cookies=sites.cookies(db, site.id),
            failures=site.failures,
            cookie_epoch=slot.site.cookie_epoch,
        )
        # A seed may redirect out of its own path, and so move the scope.
        unsettled = scans.has_unsettled_seed(db, site.id)
        return GrantLease(lease, () if unsettled else self._seeding.scope.folders(site.host))


def _load(worker: WorkerHandle) -> tuple[int, int]:
    return len(worker.busy), len(worker.leased)


def _first(queue: dict[Slot, None]) -> Slot:
    slot = next(iter(queue))
    del queue[slot]
    return slot


def _certificates(slot: Slot) -> str | None:
    if slot.site.rules.ca_file is None:
        return None
    try:
        return Path(slot.site.rules.ca_file).read_text("ascii", "ignore")
    except OSError as error:
        log.warning("cannot read %s: %s", slot.site.rules.ca_file, error.strerror)
        return None
