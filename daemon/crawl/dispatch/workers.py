"""The workers, and the tasks that they have."""

import itertools
import math
from dataclasses import dataclass, field
from time import monotonic

from msgspec.structs import replace

from ....mpi.farm import Farm
from ....refresh.trust import Form
from ...config.settings import WebSettings
from ...store.connection import Database
from ...store.crawl import sites
from ...store.crawl.runtime import WorkerHealth
from ...store.packing import pack
from ...worker.messages import Configure, Download, Order, Seen, Share, SiteUpdate, Visit
from ..context import Context
from .slots import Redirect, Slot

# Seconds of queued examining above which a worker is behind, and below which it can help.
_BEHIND, _IDLE = 0.03, 0.02
_HELPINGS = 4
# A site's model goes to a helping worker at most this often, and its rhythm at least this often.
_MODEL_EVERY, _RHYTHM_EVERY = 2.0, 600.0


@dataclass(eq=False)
class WorkerHandle:
    id: int
    rank: int
    machine: str
    tasks: int = 0
    examining: int = 0  # of its tasks, those that need no fetch
    results: int = 0
    backlog: float = 0.0
    leased: set[Slot] = field(default_factory=set)
    busy: set[Slot] = field(default_factory=set)
    waiting: dict[Slot, None] = field(default_factory=dict)
    # The revision of each site's model that it has, and when it was last updated.
    updated: dict[Slot, tuple[int, float]] = field(default_factory=dict)
    dictionaries: dict[Slot, int] = field(default_factory=dict)  # that it has, oldest first
    orders: list[Order] = field(default_factory=list)


@dataclass
class Split:
    """A visit that waits for the sketches of its page's pieces."""

    seen: Seen
    time: float
    pieces: int
    signatures: list[bytes] = field(default_factory=list)


@dataclass(eq=False)
class Task:
    """One visit, through all the workers that have a part in it."""

    page_id: int
    home: Slot  # the page's site
    slot: Slot  # the site that is asked
    visit: Visit
    rank: int = 0  # of the worker that fetched it
    form: Form | None = None
    redirect: Redirect | None = None
    first: bool = False  # the page has no copy yet
    suspect: bool = False  # workers keep being lost while they hold the page
    sent_at: float = field(default_factory=monotonic)
    prepaid: int = 0
    revisit: bool = False  # the scheduler's own choice
    reindex: bool = False
    download: Download | None = None  # kept while the body is examined elsewhere
    split: Split | None = None
    ended: bool = False


class WorkerPool:
    def __init__(self, db: Database, context: Context, farm: Farm) -> None:
        self._db, self._context, self._farm = db, context, farm
        self.fragile = farm.fragile
        self._ids = itertools.count(1)
        self.workers: dict[int, WorkerHandle] = {}
        # By the id of the order: the task, who has it, and whether it is a fetch.
        self.out: dict[int, tuple[Task, WorkerHandle, bool]] = {}
        self.lost = 0

    def join(self, worker: int, rank: int, machine: str) -> None:
        self.workers[worker] = WorkerHandle(worker, rank, machine, orders=[self._configuration()])

    def configure(self) -> None:
        for worker in self.workers.values():
            worker.orders.append(self._configuration())

    def machines(self) -> dict[int, str]:
        return {worker.rank: worker.machine for worker in self.workers.values()}

    def new_id(self) -> int:
        return next(self._ids)

    def give(
        self, worker: WorkerHandle, task: Task, order_id: int, order: Order, fetch: bool
    ) -> None:
        self._update_site(worker, task.slot)
        worker.orders.append(order)
        self.out[order_id] = (task, worker, fetch)
        worker.tasks += 1
        if fetch:
            task.slot.fetching += 1
            worker.busy.add(task.slot)
        else:
            worker.examining += 1

    def take_back(self, order_id: int) -> Task | None:
        if order_id not in self.out:
            return None
        task, worker, fetch = self.out.pop(order_id)
        worker.tasks -= 1
        if not worker.tasks:
            worker.backlog = 0.0
        if fetch:
            task.slot.fetching -= 1
            if not task.slot.fetching:
                worker.busy.discard(task.slot)
        else:
            worker.examining -= 1
        return task

    def least_loaded(self) -> WorkerHandle:
        return min(self.workers.values(), key=lambda h: (h.backlog > _IDLE, h.examining, h.tasks))

    def offer_help(self, worker: WorkerHandle) -> None:
        """Let a worker that is behind hand bodies back, as many as the others can take."""
        if worker.backlog < _BEHIND:
            return
        idle = (other for other in self.workers.values() if other.backlog < _IDLE)
        if spare := sum(max(_HELPINGS - other.tasks, 0) for other in idle):
            worker.orders.append(Share(spare))

    def flush(self) -> None:
        for worker in self.workers.values():
            if worker.orders:
                self._farm.send(worker.id, pack(worker.orders))
                worker.orders = []

    def health(self) -> tuple[WorkerHealth, ...]:
        workers = sorted(self.workers.values(), key=lambda worker: worker.rank)
        return tuple(
            WorkerHealth(h.rank, h.machine, h.tasks, h.results, len(h.leased)) for h in workers
        )

    def _update_site(self, worker: WorkerHandle, slot: Slot) -> None:
        now = self._context.now
        revision, time = worker.updated.get(slot, (None, -math.inf))
        behind = revision != slot.site.model_revision
        if abs(now - time) < (_MODEL_EVERY if behind else _RHYTHM_EVERY):
            return
        model = sites.model(self._db, slot.site.id) if behind else None
        worker.orders.append(SiteUpdate(slot.site.host, model, slot.site.row.rhythm))
        worker.updated[slot] = (slot.site.model_revision, now)

    def _configuration(self) -> Configure:
        """The settings, without the secrets and lists that workers have no use for."""
        settings = self._context.settings
        crawl = replace(settings.crawl, seeds=())
        return Configure(replace(settings, crawl=crawl, web=WebSettings(), webhooks=()))
