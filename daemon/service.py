"""Running a coordinator: as the daemon, or for the length of one command."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..mpi.farm import Farm, FarmError
from ..mpi.launch import open_farm
from .config.settings import Settings
from .control.commands import CommandReply, Edit, Request, Work
from .control.inbox import hand_over
from .errors import RefreshdError
from .notify import Notifier
from .store.connection import Database
from .store.database import StoreBusy, writing
from .worker import ENTRY

if TYPE_CHECKING:
    from .sinks.group import SinkGroup

log = logging.getLogger(__name__)

_STATUS_EVERY = 5.0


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


def run_daemon(settings: Settings, reload: Callable[[], Settings]) -> None:
    signals, notifier = Signals(), Notifier()
    signals.install()
    with writing(settings.store) as db, _farm(settings, signals) as farm, ExitStack() as stack:
        # Imported while the workers start.
        from .crawl.coordinator import Coordinator

        coordinator = stack.enter_context(closing(Coordinator(db, settings, farm, daemon=True)))
        sinks = stack.enter_context(_sinks(settings, patience=2.0))
        serving = stack.enter_context(ExitStack())
        _serve_dashboard(settings, serving)
        log.info("running on %s; workers: %d", settings.store, farm.size)
        if not coordinator.has_seeds:
            log.info("there are no seeds yet: run `refreshd add URL`, or set crawl.seeds; waiting")
        notifier.ready()
        said = 0.0
        while not signals.stop:
            coordinator.turn()
            notifier.watchdog()
            if time.monotonic() > said + _STATUS_EVERY:
                notifier.status(coordinator.summary())
                said = time.monotonic()
            if signals.reload:
                signals.reload = False
                notifier.reloading()
                if fresh := _reloaded(coordinator.context.settings, reload):
                    coordinator.configure(fresh)
                    for group in sinks:
                        group.configure(fresh)
                    serving.close()
                    _serve_dashboard(fresh, serving)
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
            with writing(settings.store) as db, ExitStack() as stack:
                if settings.webhooks or settings.watches:
                    stack.enter_context(_sinks(settings, patience=30.0))
                if isinstance(request, Edit):
                    from .crawl.jobs.edits import apply_alone

                    return apply_alone(db, settings, request)
                return _work(db, settings, request, progress)
        except StoreBusy:
            if answer := hand_over(settings.store, request, progress):
                return answer


def _work(
    db: Database, settings: Settings, work: Work, progress: Callable[[CommandReply], None]
) -> CommandReply:
    signals = Signals()
    signals.install()
    with _farm(settings, signals) as farm:
        from .crawl.coordinator import Coordinator

        with closing(Coordinator(db, settings, farm, daemon=False)) as coordinator:
            answer = coordinator.submit(work)
            while not answer.done and not signals.stop:
                coordinator.turn()
                progress(answer)
            coordinator.stop(wind_up=answer.done)
    if answer.done:
        from .crawl.maintenance import search_rebuild

        search_rebuild.finish(db, settings.store, lambda: bool(signals.stop))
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
    from .sinks.watches.alerts import Alerts
    from .sinks.webhooks import Webhooks

    groups: list[SinkGroup] = [Webhooks(settings), Alerts(settings)]
    try:
        for group in groups:
            group.start()
        yield groups
    finally:
        stop_all(groups, patience)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve_dashboard(settings: Settings, stack: ExitStack) -> None:
    if not settings.web.listen:
        return
    from .web.server import Dashboard

    dashboard = Dashboard(settings)
    try:
        log.info("the dashboard is at %s", dashboard.start())
    except RefreshdError as error:
        # The copy matters more than the view of it.
        log.warning("%s", error)
    stack.callback(dashboard.stop)


def _reloaded(old: Settings, reload: Callable[[], Settings]) -> Settings | None:
    try:
        new = reload()
    except RefreshdError as error:
        log.error("the old settings stay: %s", error)
        return None
    fixed = {name: getattr(old.farm, name) for name in ("workers", "threads", "max_worker_bytes")}
    kept = replace(new, store=old.store, web=old.web, farm=replace(new.farm, **fixed))
    if kept != new:
        names = ", ".join(f"farm.{name}" for name in fixed)
        log.warning("store, %s and [web] change only with a restart", names)
    return kept
