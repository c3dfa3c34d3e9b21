"""The coordinator's loop: take in results, give out visits, commit, and only then send."""

import itertools
import logging
import math
import time

from ...mpi.farm import Event, Farm, Joined, Lost
from ..config.settings import Settings
from ..control.commands import CommandReply, Crawl, Recrawl, Reindex, Request
from ..control.inbox import Inbox
from ..store import meta
from ..store.connection import Database
from ..store.crawl import counters, runtime
from ..store.database import transaction
from ..store.maintenance import retention
from ..worker.reports import unpack_report
from .clock import Clock
from .context import Context
from .corpus.collection import Collection
from .dispatch.crossover import cross_over
from .dispatch.dispatcher import Dispatcher
from .dispatch.leases import Leases
from .dispatch.tasks import Tasks
from .dispatch.workers import WorkerPool
from .jobs.tracker import Jobs
from .maintenance.periodic import PeriodicRunner
from .maintenance.reindexing import Reindexing
from .maintenance.timetable import Maintenance
from .results.handler import ResultHandler
from .results.losses import Losses, resume

log = logging.getLogger(__name__)

_INBOX_EVERY, _REPORT_EVERY, _CHECKPOINT_EVERY = 0.2, 2.0, 10.0
# How long work waits for the last worker to start, so that the first does not get every site.
_MUSTER, _STATIC_MUSTER = 5.0, 60.0
_DRAIN = 3.0
_HUGE_LOG = 1_000_000_000


class Coordinator:
    def __init__(self, db: Database, settings: Settings, farm: Farm, daemon: bool) -> None:
        self.context = context = Context(db, settings)
        self._db, self._farm, self._daemon = db, farm, daemon
        self._clock, self._inbox = Clock(), Inbox(settings.store)
        self._started_at, self._first_joined = context.now, math.inf
        self._deadlines: dict[str, float] = {}
        self._names = itertools.count()
        self._stopping = self._mustered = False
        self._wait, self._received, self._requests = 0.0, 0, 0
        with transaction(db):
            self._assemble()
            resume(self._collection, daemon)
            self._collection.seeding.follow_settings()
            self._upkeep.plan()
            if not daemon:
                list(self._upkeep.review())
            self._check_sketches()
            self._save(report=True)

    def _assemble(self) -> None:
        parts = self._collection = Collection(self.context)
        crew = self._crew = WorkerPool(self.context, self._farm)
        leases = self._leases = Leases(parts, crew)
        tasks = Tasks(parts, crew, leases, self._farm.fragile)
        jobs = self._jobs = Jobs(parts)
        self._reindexing = Reindexing(parts, crew, tasks)
        self._intake = ResultHandler(parts, crew, leases, tasks, jobs, self._reindexing)
        self._losses = Losses(parts, crew, leases, tasks, jobs, self._reindexing)
        self._dispatcher = Dispatcher(parts, leases, tasks, jobs, self._daemon)
        self._chores = PeriodicRunner(self._farm.wake)
        self._upkeep = Maintenance(parts, self._chores, self._daemon)

    @property
    def has_seeds(self) -> bool:
        return bool(self._collection.seeding.remembered())

    def summary(self) -> str:
        workers = f"{len(self._crew.hands)} of {self._farm.size} workers"
        facts = f"{self._collection.copies.count:,} pages; {workers}"
        return "; ".join([facts, *self.context.warnings.values()])

    def submit(self, request: Request) -> CommandReply:
        """Start a job. Its answer fills in as the loop turns."""
        answer = CommandReply()
        with transaction(self._db):
            self._start(request, answer)
        self._wait = 0.0
        return answer

    def configure(self, settings: Settings) -> None:
        self.context.settings, self.context.now = settings, time.time()
        self.context.warnings.clear()
        with transaction(self._db):
            self._collection.configure()
            self._seat()
            self._crew.configure()
            self._upkeep.plan()
            self._check_sketches()
        self._wait = 0.0

    def turn(self) -> None:
        events = self._farm.poll(self._wait)
        self.context.now, jump = self._clock.read()
        look = self._is_due("inbox", _INBOX_EVERY)
        with transaction(self._db):
            if jump:
                self._mind_jump(jump)
            for event in events:
                self._handle(event)
            if look and not self._stopping:
                self._read_inbox()
            waits = [_INBOX_EVERY if self._mustered else 0.05]
            if not self._stopping:
                waits += self._chores.work(), self._give_out()
            self._save(report=self._is_due("report", _REPORT_EVERY))
        self._crew.flush()
        self._wait = max(min(waits), 0.0)
        if self.context.purged or self._is_due("checkpoint", _CHECKPOINT_EVERY):
            self._mind_log()
        if look:
            self._inbox.reply()

    def stop(self, wind_up: bool = False) -> None:
        """Wait a moment for requests in flight, and leave the store ready for the next run."""
        self._stopping = True
        for lane in self._collection.lanes:
            self._leases.recall(lane)
        self._crew.flush()
        end = time.monotonic() + _DRAIN
        while self._crew.out and time.monotonic() < end:
            self.turn()
        with transaction(self._db):
            for hand in self._crew.hands.values():
                self._losses.release(hand)
            meta.put(self._db, "running", False)
            self._save(report=True)
        if wind_up:
            with transaction(self._db):
                list(self._upkeep.wind_up())
                self._save(report=True)
        self._inbox.reply()

    def close(self) -> None:
        self._chores.close()

    def _handle(self, event: Event) -> None:
        if isinstance(event, Joined):
            self._crew.join(event.worker, event.rank, event.machine)
            self._first_joined = min(self._first_joined, time.monotonic())
            self._seat()
        elif hand := self._crew.hands.get(event.worker):
            if isinstance(event, Lost):
                self._losses.lose(hand, event.reason)
                self._seat()
            else:
                self._intake.report(hand, unpack_report(event.payload))

    def _seat(self) -> None:
        hands = self._crew.hands
        # While a lost worker is being replaced, its sites wait rather than being given up.
        if len(hands) >= self._farm.size or self._farm.fragile or not self._mustered:
            self._collection.partition.seat(self._crew.machines())

    def _give_out(self) -> float:
        partition, hands = self._collection.partition, self._crew.hands
        if not self._mustered:
            pinned = any(site.ranks for site in self.context.settings.sites)
            patience = _STATIC_MUSTER if partition.is_static or pinned else _MUSTER
            waited = time.monotonic() - self._first_joined
            self._mustered = len(hands) >= self._farm.size or waited > patience
        wait = math.inf
        if self._mustered and hands and "log" not in self.context.warnings:
            self._jobs.inherit()
            self._reindexing.advance()
            wait = self._dispatcher.run()
            if partition.is_walled and self.context.settings.farm.mode == "crossover":
                cross_over(self._collection, self._crew, self._leases, self._jobs)
        if not self._collection.lanes.awake or not self._mustered:
            self._jobs.conclude()
        return 0.0 if self._mustered and hands and self._collection.lanes.awake else wait

    def _read_inbox(self) -> None:
        for answer in self._inbox.departures():
            self._jobs.cancel(answer)
            self._reindexing.cancel(answer)
        for request, answer in self._inbox.arrivals():
            self._start(request, answer)

    def _start(self, request: Request, answer: CommandReply) -> None:
        if isinstance(request, Reindex):
            self._reindexing.start(answer)
        elif isinstance(request, Crawl | Recrawl):
            self._jobs.start(request, answer)
        else:
            steps = self._collection.edits.apply(request, answer)
            self._chores.call(f"edit {next(self._names)}", lambda: steps)
            self._chores.call("review", self._upkeep.review)

    def _check_sketches(self) -> None:
        if self._daemon and self._reindexing.is_needed:
            log.info("the stored sketches were made under other settings; reindexing")
            self._reindexing.start(CommandReply())

    def _mind_jump(self, jump: float) -> None:
        way = "forward" if jump > 0 else "back"
        warning = f"the clock jumped {way} by {abs(jump):,.0f} s; visits are being timed again"
        log.warning("%s", warning)
        self.context.warnings["clock"] = warning
        self._collection.lanes.shift(jump)
        self._collection.timing.distrust()
        self._upkeep.plan()

    def _mind_log(self) -> None:
        context, warnings = self.context, self.context.warnings
        size = retention.checkpoint(self._db, context.settings.store, force=context.purged)
        context.purged = False
        if size < _HUGE_LOG:
            warnings.pop("log", None)
        elif "log" not in warnings:
            warnings["log"] = "fetching waits for a program that holds the store open for reading"
            log.warning("%s", warnings["log"])

    def _save(self, report: bool) -> None:
        context, timing = self.context, self._collection.timing
        self._collection.lanes.save()
        self._requests += context.counts.get("requests", 0)
        if report:
            received = self._farm.traffic().received
            context.counts["bytes.farm"] += received - self._received
            self._received = received
            runtime.write(self._db, self._runtime())
        if report or context.counts or any(hand.orders for hand in self._crew.hands.values()):
            timing.save()
        if context.counts:
            counters.add(self._db, context.counts, context.now)
            context.counts.clear()

    def _runtime(self) -> runtime.Runtime:
        context, timing = self.context, self._collection.timing
        refresh = context.settings.refresh
        return runtime.Runtime(
            time=context.now,
            started_at=self._started_at,
            daemon=self._daemon,
            policy=refresh.policy,
            min_interval=refresh.min_interval,
            max_interval=refresh.max_interval,
            fetches_per_day=refresh.fetches_per_day,
            threshold=timing.budget.threshold,
            forecast=timing.forecast,
            workers=self._crew.health(),
            workers_lost=self._crew.lost,
            requests=self._requests,
            warnings=tuple(context.warnings.values()),
        )

    def _is_due(self, name: str, every: float) -> bool:
        now = time.monotonic()
        if now < self._deadlines.get(name, 0):
            return False
        self._deadlines[name] = now + every
        return True
