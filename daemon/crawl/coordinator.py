"""The coordinator's loop: take in results, give out visits, commit, and only then send."""

import itertools
import logging
import math
import time
from functools import partial

from ...mpi.farm import Farm, Joined, Lost
from ..config.settings import Settings
from ..control.commands import CommandReply, Crawl, Recrawl, Reindex, Repair, Request
from ..control.inbox import Inbox
from ..memory import tune_memory
from ..store import meta
from ..store.connection import Database
from ..store.crawl import counters, runtime
from ..store.database import transaction
from ..store.savepoint import journal_in_memory
from .clock import Clock
from .context import Context
from .corpus.capacity import Capacity
from .corpus.claims.hints import Hints
from .corpus.copies import Copies
from .corpus.discovery import Discovery
from .corpus.failures import Failures
from .corpus.frontier import Frontier
from .corpus.guard import Guard
from .corpus.holding.edits import SiteEdits
from .corpus.holding.walls import Walls
from .corpus.moves import Moves
from .corpus.outcomes import Outcomes
from .corpus.partition import Partition
from .corpus.recorder import Recorder
from .corpus.retention import Retention
from .corpus.seeding import Seeding
from .corpus.site_states import SiteStates
from .corpus.timing import Timing
from .dispatch.auction import Auction
from .dispatch.crossover import Crossover
from .dispatch.dispatcher import Dispatcher
from .dispatch.leases import Leases
from .dispatch.picker import Picker
from .dispatch.requested import RequestedVisits
from .dispatch.slots import Slots
from .dispatch.tasks import Tasks
from .dispatch.workers import WorkerPool
from .jobs.edits import Edits
from .jobs.selection import JobSelection
from .jobs.tracker import Jobs
from .maintenance.periodic import PeriodicRunner
from .maintenance.ranker import Ranker
from .maintenance.reindexing import Reindexing
from .maintenance.repairs import Repairs
from .maintenance.review import Review
from .maintenance.steering import Steering
from .maintenance.timetable import Maintenance
from .results.batches import Arrival, next_batch
from .results.handler import ResultHandler
from .results.losses import Losses, resume
from .results.redirects import Redirects
from .results.site_updates import SiteUpdates
from .visit import Visits

log = logging.getLogger(__name__)

_INBOX_EVERY, _REPORT_EVERY, _CHECKPOINT_EVERY = 0.2, 2.0, 10.0
# How long work waits for the last worker to start, so that the first does not get every site.
_STARTUP_WAIT, _STATIC_STARTUP_WAIT = 5.0, 60.0
_DRAIN = 3.0
_HUGE_LOG = 1_000_000_000


class Coordinator:
    def __init__(self, db: Database, settings: Settings, farm: Farm, daemon: bool) -> None:
        self.context = context = Context(settings)
        self._db, self._farm, self._daemon = db, farm, daemon
        self._clock, self._inbox = Clock(), Inbox(settings.store)
        self._started_at, self._first_joined = context.now, math.inf
        self._deadlines: dict[str, float] = {}
        self._names = itertools.count()
        self._stopping = self._started = False
        self._wait, self._received, self._requests = 0.0, 0, 0
        tune_memory()
        journal_in_memory(db)
        with transaction(db):
            self._build_corpus()
            self._build_crawl()
            resume(db, context.now, self._sites, self._timing, self._failures, daemon)
            self._seeding.follow_settings()
            self._site_edits.configure()
            self._maintenance.plan(daemon)
            if not daemon:
                list(self._review.run())
            self._check_sketches()
            self._save(report=True)

    def _build_corpus(self) -> None:
        db, _ = base = self._db, self.context
        retention = self._retention = Retention(*base)
        sites = self._sites = SiteStates(*base)
        slots = self._slots = Slots(*base, sites)
        copies = self._copies = Copies(*base, retention)
        seeding = self._seeding = Seeding(*base, sites)
        timing = self._timing = Timing(*base, sites)
        partition = self._partition = Partition(self.context, sites)
        capacity = self._capacity = Capacity(*base, sites, copies)
        failures = self._failures = Failures(*base, sites, copies)
        frontier = self._frontier = Frontier(*base, sites, seeding, copies)
        hints = Hints(*base, sites, timing)
        discovery = self._discovery = Discovery(*base, sites, seeding, frontier, hints, partition)
        moves = self._moves = Moves(*base, sites, seeding, copies, frontier, slots.is_held)
        outcomes = Outcomes(db, sites, timing, failures, retention, hints)
        guard = self._guard = Guard(db, sites, copies, seeding, frontier)
        self._site_edits = SiteEdits(*base, sites, copies, guard)
        holding = Walls(*base, sites, copies), self._site_edits
        self._recorder = Recorder(*base, copies, capacity, discovery, moves, outcomes, *holding)
        self._edits = Edits(*base, sites, seeding, copies, retention)
        self._review = Review(*base, frontier, seeding, discovery)
        runner = self._runner = PeriodicRunner(self._farm.wake)
        ranker = Ranker(*base, copies, capacity, timing)
        steering = Steering(runner, timing, copies, discovery, ranker)
        self._maintenance = Maintenance(*base, runner, steering, self._review, retention, failures)

    def _build_crawl(self) -> None:
        db, context = base = self._db, self.context
        sites, slots, seeding, timing = self._sites, self._slots, self._seeding, self._timing
        frontier, capacity, failures = self._frontier, self._capacity, self._failures
        recorder, guard = self._recorder, self._guard
        selection = JobSelection(*base, sites, seeding, frontier)
        jobs = self._jobs = Jobs(*base, sites, frontier, self._partition, failures, selection)
        pool = self._pool = WorkerPool(*base, self._farm)
        leases = self._leases = Leases(*base, sites, slots, pool, self._partition, seeding)
        tasks = Tasks(*base, slots, timing, capacity, pool, leases)
        picker = Picker(*base, slots, frontier, timing, capacity)
        auction = Auction(context, slots, timing, picker, leases, tasks) if self._daemon else None
        requested = RequestedVisits(db, slots, jobs, frontier, capacity, tasks)
        dispatcher = Dispatcher(context, slots, leases, jobs, requested, auction)
        self._crossover = Crossover(db, slots, pool, leases, jobs, frontier)
        reindexing = Reindexing(*base, self._copies, recorder, guard, pool, tasks)
        redirects = Redirects(*base, slots, seeding, frontier, self._moves)
        results = ResultHandler(*base, tasks, jobs, recorder, redirects, guard)
        updates = SiteUpdates(*base, sites, timing, self._discovery, frontier, leases)
        self._visits = Visits(
            *base, dispatcher, tasks, updates, results, reindexing, self._site_edits
        )
        self._losses = Losses(db, pool, tasks, jobs, reindexing, failures)
        self._reindexing, self._repairs = reindexing, Repairs(db, reindexing, jobs)

    @property
    def has_seeds(self) -> bool:
        return bool(self._seeding.remembered())

    def summary(self) -> str:
        workers = f"{len(self._pool.workers)} of {self._farm.size} workers"
        facts = f"{self._copies.count:,} pages; {workers}"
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
            self._retention.configure()
            self._sites.configure()
            self._site_edits.configure()
            self._timing.configure()
            self._capacity.forget()
            self._seeding.follow_settings()
            self._assign_sites()
            self._pool.configure()
            self._maintenance.plan(self._daemon)
            self._check_sketches()
        self._wait = 0.0

    def turn(self) -> None:
        events = next_batch(self._farm, self._pool, self._wait)
        self.context.now, jump = self._clock.read()
        look = self._is_due("inbox", _INBOX_EVERY)
        with transaction(self._db):
            if jump:
                self._handle_jump(jump)
            with self._db.deferred.gathering():
                for event in events:
                    self._handle(event)
            if look and not self._stopping:
                self._read_inbox()
            waits = [_INBOX_EVERY if self._started else 0.05]
            if not self._stopping:
                waits += self._runner.work(), self._give_out()
            self._save(report=self._is_due("report", _REPORT_EVERY))
        self._pool.flush()
        self._wait = max(min(waits), 0.0)
        if self._retention.purged or self._is_due("checkpoint", _CHECKPOINT_EVERY):
            self._handle_log()
        if look:
            self._inbox.reply()

    def stop(self, wind_up: bool = False) -> None:
        """Wait a moment for requests in flight, and leave the store ready for the next run."""
        self._stopping = True
        for slot in self._slots:
            self._leases.revoke(slot)
        self._pool.flush()
        end = time.monotonic() + _DRAIN
        while self._pool.out and time.monotonic() < end:
            self.turn()
        with transaction(self._db):
            for worker in self._pool.workers.values():
                self._losses.release(worker)
            meta.put(self._db, "running", False)
            self._save(report=True)
        if wind_up:
            with transaction(self._db):
                list(self._maintenance.wind_up())
                self._save(report=True)
        self._inbox.reply()

    def close(self) -> None:
        self._runner.close()

    def _handle(self, event: Arrival) -> None:
        if isinstance(event, Joined):
            self._pool.join(event.worker, event.rank, event.machine)
            self._first_joined = min(self._first_joined, time.monotonic())
            self._assign_sites()
        elif worker := self._pool.workers.get(event.worker):
            if isinstance(event, Lost):
                self._losses.lose(worker, event.reason)
                self._assign_sites()
            else:
                self._visits.take_in(worker, event.report)

    def _assign_sites(self) -> None:
        workers = self._pool.workers
        # While a lost worker is being replaced, its sites wait rather than being given up.
        if len(workers) >= self._farm.size or self._farm.fragile or not self._started:
            self._partition.assign(self._pool.machines())

    def _give_out(self) -> float:
        partition, workers = self._partition, self._pool.workers
        if not self._started:
            pinned = any(site.ranks for site in self.context.settings.sites)
            patience = _STATIC_STARTUP_WAIT if partition.is_static or pinned else _STARTUP_WAIT
            waited = time.monotonic() - self._first_joined
            self._started = len(workers) >= self._farm.size or waited > patience
        wait, working = math.inf, self._started and workers and "log" not in self.context.warnings
        if working:
            self._jobs.inherit()
            self._capacity.recheck()
            wait = self._visits.start()
            if partition.is_walled and self.context.settings.farm.mode == "crossover":
                self._crossover.run()
        self._slots.refresh()
        if not self._slots.ready or not self._started:
            self._jobs.conclude()
        return 0.0 if working and self._slots.ready else wait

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
            self._reindexing.catch_up()
        elif isinstance(request, Repair):
            repair = partial(self._repairs.run, request, answer)
            self._runner.call(f"repair {next(self._names)}", repair)
        else:
            steps = self._edits.apply(request, answer)
            self._runner.call(f"edit {next(self._names)}", lambda: steps)
            self._runner.call("review", self._review.run)

    def _check_sketches(self) -> None:
        if self._daemon and self._reindexing.is_needed:
            log.info("the stored sketches were made under other settings; reindexing")
            self._reindexing.start(CommandReply())
        elif self._daemon:
            self._reindexing.catch_up()

    def _handle_jump(self, jump: float) -> None:
        way = "forward" if jump > 0 else "back"
        warning = f"the clock jumped {way} by {abs(jump):,.0f} s; visits are being timed again"
        log.warning("%s", warning)
        self.context.warnings["clock"] = warning
        self._sites.shift(jump)
        self._slots.shift(jump)
        self._timing.distrust()
        self._maintenance.plan(self._daemon)

    def _handle_log(self) -> None:
        warnings = self.context.warnings
        if self._retention.checkpoint() < _HUGE_LOG:
            warnings.pop("log", None)
        elif "log" not in warnings:
            warnings["log"] = "fetching waits for a program that holds the store open for reading"
            log.warning("%s", warnings["log"])

    def _save(self, report: bool) -> None:
        context, timing = self.context, self._timing
        self._sites.save()
        self._requests += context.counts.get("requests", 0)
        if report:
            received = self._farm.traffic().received
            context.counts["bytes.farm"] += received - self._received
            self._received = received
            runtime.write(self._db, self._runtime())
        if report or context.counts or any(worker.orders for worker in self._pool.workers.values()):
            timing.save()
        if context.counts:
            counters.add(self._db, context.counts, context.now)
            context.counts.clear()

    def _runtime(self) -> runtime.Runtime:
        context, timing = self.context, self._timing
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
            workers=self._pool.health(),
            workers_lost=self._pool.lost,
            requests=self._requests,
            warnings=tuple(context.warnings.values()),
        )

    def _is_due(self, name: str, every: float) -> bool:
        now = time.monotonic()
        if now < self._deadlines.get(name, 0):
            return False
        self._deadlines[name] = now + every
        return True
