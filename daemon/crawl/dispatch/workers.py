"""The workers, and the tasks that are in their hands."""

import itertools
import math
from dataclasses import dataclass, field

from msgspec.structs import replace

from ....mpi.farm import Farm
from ....refresh.trust import Form
from ...config.settings import WebSettings
from ...store.crawl import sites
from ...store.crawl.runtime import WorkerHealth
from ...store.packing import pack
from ...worker.messages import Configure, Download, Order, Seen, Share, SiteUpdate, Visit
from ..context import Context
from ..corpus.site_states import Redirect, SiteState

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
    leased: set[SiteState] = field(default_factory=set)
    busy: set[SiteState] = field(default_factory=set)
    waiting: dict[SiteState, None] = field(default_factory=dict)
    briefed: dict[SiteState, tuple[int, float]] = field(default_factory=dict)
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
    home: SiteState  # the page's site
    lane: SiteState  # the site that is asked
    visit: Visit
    rank: int = 0  # of the worker that fetched it
    form: Form | None = None
    hop: Redirect | None = None
    first: bool = False  # the page has no copy yet
    suspect: bool = False  # workers keep being lost while they hold the page
    jobs_begun: int = 0  # when it was sent
    prepaid: int = 0
    revisit: bool = False  # the scheduler's own choice
    reindex: bool = False
    download: Download | None = None  # kept while the body is examined elsewhere
    split: Split | None = None
    ended: bool = False


class WorkerPool:
    def __init__(self, context: Context, farm: Farm) -> None:
        self._context, self._farm = context, farm
        self._ids = itertools.count(1)
        self.hands: dict[int, WorkerHandle] = {}
        # By the id of the order: the task, who has it, and whether it is a fetch.
        self.out: dict[int, tuple[Task, WorkerHandle, bool]] = {}
        self.lost = 0

    def join(self, worker: int, rank: int, machine: str) -> None:
        self.hands[worker] = WorkerHandle(worker, rank, machine, orders=[self._configuration()])

    def configure(self) -> None:
        for hand in self.hands.values():
            hand.orders.append(self._configuration())

    def machines(self) -> dict[int, str]:
        return {hand.rank: hand.machine for hand in self.hands.values()}

    def new_id(self) -> int:
        return next(self._ids)

    def give(
        self, hand: WorkerHandle, task: Task, order_id: int, order: Order, fetch: bool
    ) -> None:
        self._brief(hand, task.lane)
        hand.orders.append(order)
        self.out[order_id] = (task, hand, fetch)
        hand.tasks += 1
        if fetch:
            task.lane.fetching += 1
            hand.busy.add(task.lane)
        else:
            hand.examining += 1

    def take_back(self, order_id: int) -> Task | None:
        if order_id not in self.out:
            return None
        task, hand, fetch = self.out.pop(order_id)
        hand.tasks -= 1
        if not hand.tasks:
            hand.backlog = 0.0
        if fetch:
            task.lane.fetching -= 1
            if not task.lane.fetching:
                hand.busy.discard(task.lane)
        else:
            hand.examining -= 1
        return task

    def least_loaded(self) -> WorkerHandle:
        return min(self.hands.values(), key=lambda h: (h.backlog > _IDLE, h.examining, h.tasks))

    def offer_help(self, hand: WorkerHandle) -> None:
        """Let a worker that is behind hand bodies back, as many as the others can take."""
        if hand.backlog < _BEHIND:
            return
        idle = (other for other in self.hands.values() if other.backlog < _IDLE)
        if spare := sum(max(_HELPINGS - other.tasks, 0) for other in idle):
            hand.orders.append(Share(spare))

    def flush(self) -> None:
        for hand in self.hands.values():
            if hand.orders:
                self._farm.send(hand.id, pack(hand.orders))
                hand.orders = []

    def health(self) -> tuple[WorkerHealth, ...]:
        hands = sorted(self.hands.values(), key=lambda hand: hand.rank)
        return tuple(
            WorkerHealth(h.rank, h.machine, h.tasks, h.results, len(h.leased)) for h in hands
        )

    def _brief(self, hand: WorkerHandle, lane: SiteState) -> None:
        now = self._context.now
        stamp, time = hand.briefed.get(lane, (None, -math.inf))
        behind = stamp != lane.model_stamp
        if abs(now - time) < (_MODEL_EVERY if behind else _RHYTHM_EVERY):
            return
        model = sites.model(self._context.db, lane.site.id) if behind else None
        hand.orders.append(SiteUpdate(lane.site.host, model, lane.site.rhythm))
        hand.briefed[lane] = (lane.model_stamp, now)

    def _configuration(self) -> Configure:
        """The settings, without the secrets and lists that workers have no use for."""
        settings = self._context.settings
        crawl = replace(settings.crawl, seeds=())
        return Configure(replace(settings, crawl=crawl, web=WebSettings(), webhooks=()))
