"""Running a coordinator: as the daemon, or for the length of one command."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..mpi.farm import Farm, FarmError
from ..mpi.launch import open_farm
from .config.settings import Settings
from .config.shards import parse_shard
from .control.commands import CommandReply, Edit, Request, Work
from .control.inbox import hand_over
from .errors import RefreshdError
from .notify import Notifier
from .store.connection import Database
from .store.database import StoreBusy, writing
from .store.saved import ignore_rules
from .store.saved.marks import marks
from .worker import ENTRY

if TYPE_CHECKING:
    from .crawl.coordinator import Coordinator
    from .sinks.group import SinkGroup
    from .web.server import Dashboard

log = logging.getLogger(__name__)

_STATUS_EVERY, _LAST_DELIVERIES = 5.0, 30.0


class Signals:
    """SIGTERM and Ctrl-C ask for a stop; SIGHUP and SIGUSR1, for a reload."""

    def __init__(self) -> None:
        self.stop: int | None = None
        self.reload = False
        self.wake: Callable[[], None] = lambda: None

    def install(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
            signal.signal(number, self._handle)

    def _handle(self, number: int, _: object) -> None:
        if number in (signal.SIGHUP, signal.SIGUSR1):
            self.reload = True
        else:
            self.stop = number
        self.wake()


class InForce:
    """The user's settings together with what the dashboard has saved, kept up to date."""

    def __init__(self, db: Database, settings: Settings, sinks: Sequence["SinkGroup"]) -> None:
        self._db, self.configured, self._sinks = db, settings, sinks
        self._saved = marks(db)

    @property
    def settings(self) -> Settings:
        return ignore_rules.with_rules(self.configured, ignore_rules.every(self._db))

    def reload(self, settings: Settings, coordinator: "Coordinator") -> None:
        self.configured = settings
        coordinator.configure(self.settings)
        self._configure_sinks()

    def catch_up(self, coordinator: "Coordinator | None") -> None:
        """Call after each commit, so that a new watch misses no change."""
        before, self._saved = self._saved, marks(self._db)
        to_read = self._saved.rereading and not before.rereading
        if coordinator and (to_read or self._saved.rules != before.rules):
            coordinator.configure(self.settings)
        if self._saved.watches != before.watches:
            self._configure_sinks()

    def _configure_sinks(self) -> None:
        for group in self._sinks:
            group.configure(self.configured)


def run_daemon(settings: Settings, reload: Callable[[], Settings]) -> None:
    signals, notifier = Signals(), Notifier()
    signals.install()
    with writing(settings.store) as db, _farm(settings, signals) as farm, ExitStack() as stack:
        # Imported while the workers start.
        from .crawl.coordinator import Coordinator

        in_force = InForce(db, settings, stack.enter_context(_sinks(settings, patience=2.0)))
        coordinator = Coordinator(db, in_force.settings, farm, daemon=True)
        stack.callback(coordinator.close)
        dashboard = _dashboard(settings, stack)
        log.info("running on %s; workers: %d", settings.store, farm.size)
        if not coordinator.has_seeds:
            where = "in the dashboard (`refreshd open` signs in), " if dashboard else ""
            log.info(
                "there are no seeds yet; add your first site %swith `refreshd add URL`, "
                "or in crawl.seeds",
                where,
            )
        notifier.ready()
        said = 0.0
        while not signals.stop:
            coordinator.turn()
            in_force.catch_up(coordinator)
            notifier.watchdog()
            if time.monotonic() > said + _STATUS_EVERY:
                notifier.status(coordinator.summary())
                said = time.monotonic()
            if signals.reload:
                signals.reload = False
                notifier.reloading()
                if fresh := _reloaded(in_force.configured, reload):
                    in_force.reload(fresh, coordinator)
                    if dashboard:
                        dashboard.configure(fresh)
                        _serve(dashboard)
                    log.info("the settings were reloaded")
                notifier.ready()
        notifier.stopping()
        coordinator.stop()
        log.info("stopped")


def perform(
    settings: Settings, request: Request, progress: Callable[[CommandReply], None]
) -> CommandReply:
    """Do what a command asks: here, or through the process that is writing to the store."""
    while True:
        try:
            if isinstance(request, Edit):
                return edit_alone(settings, request, patience=_LAST_DELIVERIES)
            with _sole_writer(settings, _LAST_DELIVERIES) as (db, in_force):
                return _work(db, in_force, request, progress)
        except StoreBusy:
            if answer := hand_over(settings.store, request, progress):
                return answer


def edit_alone(settings: Settings, edit: Edit, patience: float = 2.0) -> CommandReply:
    """Raises StoreBusy if another process writes to the store. `patience` is for the sinks."""
    with _sole_writer(settings, patience) as (db, in_force):
        from .crawl.jobs.edits import apply_alone

        answer = apply_alone(db, in_force.settings, edit)
        in_force.catch_up(None)
        return answer


@contextmanager
def _sole_writer(settings: Settings, patience: float) -> Iterator[tuple[Database, InForce]]:
    with writing(settings.store) as db, _sinks(settings, patience) as sinks:
        yield db, InForce(db, settings, sinks)


def _work(
    db: Database, in_force: InForce, work: Work, progress: Callable[[CommandReply], None]
) -> CommandReply:
    settings, signals = in_force.settings, Signals()
    signals.install()
    with _farm(settings, signals) as farm:
        from .crawl.coordinator import Coordinator

        with closing(Coordinator(db, settings, farm, daemon=False)) as coordinator:
            answer = coordinator.submit(work)
            while not answer.done and not signals.stop:
                coordinator.turn()
                in_force.catch_up(coordinator)
                progress(answer)
            coordinator.stop(wind_up=answer.done)
    if answer.done:
        from .crawl.maintenance import upgrading

        upgrading.finish(db, settings.store, lambda: bool(signals.stop))
    else:
        answer.error = "interrupted; what was fetched is stored, so run it again to go on"
    return answer


@contextmanager
def _farm(settings: Settings, signals: Signals) -> Iterator[Farm]:
    workers = settings.farm.workers
    count = _cores() if workers == "auto" else workers
    status = 1
    try:
        farm = open_farm(ENTRY, count, settings.farm.max_worker_bytes, version("refreshd"))
        try:
            # Starting MPI replaces signal handlers.
            signals.install()
            signals.wake = farm.wake
            yield farm
            status = 0
        finally:
            farm.close(status)
    except FarmError as error:
        raise RefreshdError(str(error)) from error


@contextmanager
def _sinks(settings: Settings, patience: float) -> Iterator[list["SinkGroup"]]:
    from .sinks.group import stop_all
    from .sinks.sync.sinks import Sinks
    from .sinks.watches.alerts import Alerts
    from .sinks.webhooks import Webhooks

    groups: list[SinkGroup] = [Webhooks(settings), Alerts(settings), Sinks(settings)]
    try:
        for group in groups:
            group.start()
        yield groups
    finally:
        stop_all(groups, patience)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _dashboard(settings: Settings, stack: ExitStack) -> "Dashboard | None":
    if not settings.web.listen:
        return None
    from .web.server import Dashboard

    dashboard = Dashboard(settings)
    stack.callback(dashboard.stop)
    _serve(dashboard)
    return dashboard


def _serve(dashboard: "Dashboard") -> None:
    try:
        if not dashboard.is_serving:
            log.info("the dashboard is at %s", dashboard.start())
    except RefreshdError as error:
        # The copy matters more than the view of it.
        log.warning("%s", error)


def _reloaded(old: Settings, reload: Callable[[], Settings]) -> Settings | None:
    try:
        new = reload()
        if parse_shard(new.crawl.shard) != parse_shard(old.crawl.shard):
            raise RefreshdError("crawl.shard changes only with a restart")
    except RefreshdError as error:
        log.error("the old settings stay: %s", error)
        return None
    fixed = {name: getattr(old.farm, name) for name in ("workers", "threads", "max_worker_bytes")}
    kept = replace(new, store=old.store, web=old.web, farm=replace(new.farm, **fixed))
    if kept != new:
        names = ", ".join(f"farm.{name}" for name in fixed)
        log.warning("store, %s and [web] change only with a restart", names)
    return kept
