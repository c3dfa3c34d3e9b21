"""Whether a coordinator runs and answers, and the limits that are in force."""

import os
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from ..config.settings import RefreshSettings, Settings
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import runtime
from ..store.crawl.runtime import Runtime, WorkerHealth
from ..store.database import LOCK, writer_pid

# A coordinator reports every five seconds; this leaves room for a loaded machine.
MAX_SILENCE = 30.0


class CoordinatorState(StrEnum):
    RUNNING = "running"
    STALLED = "stalled"  # it holds the store, and has stopped reporting
    STOPPED = "stopped"


class CoordinatorReport(Struct, frozen=True):
    state: CoordinatorState
    pid: int | None = None
    daemon: bool = False  # False for a one-shot command
    started_at: str | None = None
    heard_at: str | None = None
    workers: tuple[WorkerHealth, ...] = ()
    workers_lost: int = 0

    @property
    def scheduling(self) -> bool:
        """Whether anything is making the visits that fall due."""
        return self.state is CoordinatorState.RUNNING and self.daemon


def coordinator_report(db: Database, folder: str, now: float) -> CoordinatorReport:
    pid, said = writer_pid(folder), runtime.read(db)
    if pid is None:
        return CoordinatorReport(CoordinatorState.STOPPED, heard_at=rfc3339(said and said.time))
    if said is None:
        return CoordinatorReport(CoordinatorState.RUNNING, pid or None)
    # One that has only just taken the store is not to blame for the age of the last report.
    stalled = now - max(said.time, os.path.getmtime(os.path.join(folder, LOCK))) > MAX_SILENCE
    return CoordinatorReport(
        CoordinatorState.STALLED if stalled else CoordinatorState.RUNNING,
        pid or None,
        said.daemon,
        rfc3339(said.started_at),
        rfc3339(said.time),
        said.workers,
        said.workers_lost,
    )


def limits_in_force(db: Database, settings: Settings) -> RefreshSettings:
    """Those of the running coordinator; else the user's; where none are set, the last run's.

    The daemon may have been given flags that a later `status` is not given.
    """
    said = runtime.read(db)
    if said is None or (settings.refresh != RefreshSettings() and not writer_pid(settings.store)):
        return settings.refresh
    return limits_of(said, settings.refresh)


def limits_of(said: Runtime, configured: RefreshSettings) -> RefreshSettings:
    return replace(
        configured,
        policy=said.policy,
        fetches_per_day=said.fetches_per_day,
        min_interval=said.min_interval,
        max_interval=said.max_interval,
    )
