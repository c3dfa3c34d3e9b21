"""What the coordinator last said of itself, for `status` and the dashboard."""

import msgspec
from msgspec import Struct

from .. import meta
from ..connection import Database


class WorkerHealth(Struct, frozen=True):
    rank: int
    machine: str
    tasks: int  # that it has now
    results: int
    sites: int  # leased to it


class ForecastSummary(Struct, frozen=True):
    staleness: float
    staleness_at_half: float
    staleness_at_double: float
    least_fetches_per_day: float  # what max_interval needs
    most_fetches_per_day: float  # what min_interval allows


class Runtime(Struct, frozen=True):
    """It stays after the coordinator has ended; database.writer_pid tells whether one runs."""

    time: float
    started_at: float
    daemon: bool  # False for a one-shot command
    policy: str
    min_interval: float
    max_interval: float
    fetches_per_day: float
    threshold: float
    forecast: ForecastSummary | None = None
    workers: tuple[WorkerHealth, ...] = ()
    workers_lost: int = 0
    requests: int = 0  # since it started
    warnings: tuple[str, ...] = ()


def read(db: Database) -> Runtime | None:
    text = meta.get(db, "runtime")
    return None if text is None else msgspec.msgpack.decode(text, type=Runtime)


def write(db: Database, runtime: Runtime) -> None:
    meta.put(db, "runtime", msgspec.msgpack.encode(runtime))
