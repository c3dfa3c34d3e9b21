"""One coordinator on a large store: memory, cost per result, start-up, and pauses.

    python -m benchmarks.scale [--pages 100000 1000000] [--keep FOLDER]

Filling a million pages takes some minutes and about 8 GB; --keep saves the stores for the next run.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.large_store import HOSTS, PORT, fill, host
from refreshd.daemon.config.load import load_settings
from refreshd.daemon.crawl.coordinator import Coordinator
from refreshd.daemon.fetch.records import HostReport
from refreshd.daemon.store.database import writing
from refreshd.daemon.store.packing import unpack
from refreshd.daemon.worker.messages import Contact, Order, Reply, Report, Result, Seen, Visit
from refreshd.daemon.worker.reports import pack_report
from refreshd.mpi.farm import Event, Joined, Message, Traffic
from refreshd.refresh.schedule.scheduler import Observation, Scheduler
from tests.crawling import Refreshd
from tests.server import Reply as Answer
from tests.server import Server

SETTINGS = {
    "fetch.delay": 0,
    "fetch.per_address": HOSTS,
    "fetch.allow_networks": '["127.0.0.0/8"]',
    "fetch.resolve": '{".example" = "127.0.0.1"}',
    "crawl.sitemaps": "false",
    "refresh.min_interval": 1,
    "refresh.fetches_per_day": 10**9,
}
WORKERS = 8


class InstantFarm:
    """Workers that find every page unchanged at once, so that only the coordinator is timed."""

    size, fragile = WORKERS, False

    def __init__(self) -> None:
        self.own_cpu = self.own_wall = 0.0
        self.visits: Counter[str] = Counter()
        self._events: list[Event] = [Joined(n, n + 1, "here") for n in range(WORKERS)]
        self._scheduler = Scheduler("curve", 1, 30 * 86400)

    def send(self, worker: int, payload: bytes) -> None:
        cpu, wall = time.process_time(), time.monotonic()
        if visits := [order for order in unpack(payload, list[Order]) if isinstance(order, Visit)]:
            fit = self._scheduler.observe(visits[0].history, Observation(visits[0].time, None))
            contact = Contact(1, 0.05, 0, HostReport())
            self.visits.update(visit.site for visit in visits)
            results = [Result(v.id, v.time, Seen(Reply(v.url, 304), fit), contact) for v in visits]
            self._events.append(Message(worker, pack_report(Report(results, {}, 0.0))))
        self.own_cpu += time.process_time() - cpu
        self.own_wall += time.monotonic() - wall

    def poll(self, timeout: float) -> list[Event]:
        if not self._events:
            time.sleep(min(timeout, 0.005))
        events, self._events = self._events, []
        return events

    def wake(self) -> None:
        """A poll never lasts long enough to need it."""

    def traffic(self) -> Traffic:
        return Traffic(0, 0)

    def close(self, status: int = 0, deadline: float = 10) -> None:
        self._events.clear()


def turn_for(
    coordinator: Coordinator, farm: InstantFarm, seconds: float
) -> tuple[float, float, float]:
    """Results a second, CPU seconds for each, and the longest turn of the loop."""
    results, cpu = farm.visits.total(), time.process_time() - farm.own_cpu
    began, longest = time.monotonic() - farm.own_wall, 0.0
    while (before := time.monotonic() - farm.own_wall) < began + seconds:
        coordinator.turn()
        longest = max(longest, time.monotonic() - farm.own_wall - before)
    results = farm.visits.total() - results
    return results / (before - began), (time.process_time() - farm.own_cpu - cpu) / results, longest


def drive(store: Path, count: int, seconds: float) -> dict[str, str]:
    flags = [f"{key}={value}" for key, value in SETTINGS.items()] + [f"crawl.max_pages={count}"]
    settings, farm = load_settings("/dev/null", str(store), flags), InstantFarm()
    with writing(store) as db, closing(Coordinator(db, settings, farm, True)) as coordinator:
        busy, _, pause = turn_for(coordinator, farm, seconds)
        shares = dict(farm.visits)
        coordinator.close()
        rate, cost, _ = turn_for(coordinator, farm, seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    usual = statistics.median(shares.get(host(number), 0) for number in range(1, HOSTS))
    return {
        "Unchanged results a second": f"{rate:,.0f}",
        "CPU for each": f"{cost * 1e6:,.0f} µs",
        "The same rate, while ranking and re-timing every page": f"{busy:,.0f}",
        "Longest pause meanwhile": f"{pause:.2f} s",
        "Visits to the huge host, per median host": f"{shares[host(0)] / usual:.1f}×",
        "Peak memory at that rate": f"{peak / 1e3:.0f} MB",
    }


def observe(folder: Path, count: int) -> dict[str, str]:
    """The real daemon, with its workers and dashboard."""
    refreshd = Refreshd(folder)
    refreshd.settings = SETTINGS | {"crawl.max_pages": count, "web.listen": "127.0.0.1:0"}
    refreshd.settings |= {"refresh.min_interval": 300, "refresh.fetches_per_day": 10**7}
    with Server(port=PORT) as server:
        server.default = Answer(headers={"ETag": '"1"'})
        began = time.monotonic()
        with refreshd.daemon() as daemon:
            server.wait_for(lambda: server.log, 120)
            time.sleep(10)
            status, usage = (_timed(refreshd, word) for word in ("status", "--help"))
            memory = psutil.Process(daemon.pid).memory_info().rss
    return {
        "From start to first request": f"{server.log[0].time - began:.1f} s",
        "Memory of the real daemon's coordinator": f"{memory / 1e6:.0f} MB",
        "`status`, beside it": f"{status:.2f} s",
        "`--help`, beside it": f"{usage:.2f} s",
    }


def _timed(refreshd: Refreshd, word: str) -> float:
    times = []
    for _ in range(3):
        began = time.monotonic()
        refreshd.run(word)
        times.append(time.monotonic() - began)
    return statistics.median(times)


def measure(keep: Path, count: int, seconds: float) -> dict[str, str]:
    filled = keep / str(count)
    if not (filled / "done").exists():
        shutil.rmtree(filled, ignore_errors=True)
        fill(filled, count)
        (filled / "done").touch()
    size = (filled / "store.sqlite").stat().st_size
    figures = {"Disk per page": f"{size / count / 1e3:.1f} kB"}
    with tempfile.TemporaryDirectory(dir=keep) as folder:
        store = Path(shutil.copytree(filled, Path(folder, "store")))
        os.sync()
        figures |= observe(Path(folder), count)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            return figures | fresh.submit(drive, store, count, seconds).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        columns = [
            measure(options.keep or Path(scratch), n, options.seconds) for n in options.pages
        ]
    print("| |", " | ".join(f"{count:,} pages" for count in options.pages), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()
