"""One checkout's coordinator, with a real worker that is recorded or stand-ins that replay it.

`benchmarks.coordinator` runs this with each checkout's own Python, so it uses only what release
0.1.0 has too.
"""

import argparse
import json
import os
import pickle
import time
from collections import defaultdict, deque
from contextlib import closing
from dataclasses import dataclass, field
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from msgspec.structs import replace

from refreshd.daemon.config.settings import Settings
from refreshd.daemon.store.database import writing
from refreshd.daemon.store.packing import unpack
from refreshd.daemon.worker.messages import Examine, Order, Report, Result, Visit
from refreshd.daemon.worker.reports import pack_report, unpack_report
from refreshd.mpi.farm import LinkClosed
from refreshd.mpi.launch import open_farm

_MODULE = "benchmarks.coordinator_replay"
_FOLDER = "REPLAY_FOLDER"
_REPORT_EVERY = 0.02
# A page's address, whether it has been visited before, and whether the order is to fetch it.
Key = tuple[str, bool, bool]


@dataclass
class Recording:
    results: dict[Key, bytes] = field(default_factory=dict)
    models: dict[Key, dict[str, bytes]] = field(default_factory=dict)
    seconds: dict[bool, float] = field(default_factory=dict)  # of CPU a page, by "visited before"


def _tasks(payloads: list[bytes], again: bool) -> list[tuple[Visit, Key]]:
    orders = [order for payload in payloads for order in unpack(payload, list[Order])]
    visits = [(o.visit if isinstance(o, Examine) else o, isinstance(o, Visit)) for o in orders]
    return [(v, (v.url, again, fetch)) for v, fetch in visits if isinstance(v, Visit)]


def _is_recrawl() -> bool:
    return Path(os.environ[_FOLDER], "recrawl").exists()


class _Tap:
    """A worker's link, which writes down all that crosses it."""

    def __init__(self, link: Any) -> None:
        self._link = link

    def __getattr__(self, name: str) -> Any:
        return getattr(self._link, name)

    def receive(self, timeout: float) -> list[bytes]:
        payloads = self._link.receive(timeout)
        self._note(payloads)
        return payloads

    def send(self, payload: bytes) -> None:
        self._note(payload)
        self._link.send(payload)

    def _note(self, crossed: list[bytes] | bytes) -> None:
        with Path(os.environ[_FOLDER], "tap").open("ab", buffering=0) as file:
            file.write(pickle.dumps((crossed, _is_recrawl(), time.process_time())))


def record(link: Any) -> None:
    """The real worker. It forgets links between sites, as if each had a worker of its own."""
    from refreshd.daemon.worker import link_filter, loop

    filters, news = defaultdict(link_filter.LinkFilter), link_filter.LinkFilter.news
    link_filter.LinkFilter.news = lambda _, visit, *rest: news(filters[visit.site], visit, *rest)  # type: ignore
    loop.serve(_Tap(link))  # type: ignore


def _read_tap(path: Path) -> Recording:
    recording, keys = Recording(), {}
    clocks: dict[bool, list[float]] = {False: [], True: []}
    with path.open("rb") as file:
        while file.peek(1):
            crossed, again, clock = pickle.load(file)
            if isinstance(crossed, list):
                keys |= {visit.id: key for visit, key in _tasks(crossed, again)}
                continue
            report = unpack_report(crossed)
            for result in report.results:
                recording.results.setdefault(keys[result.id], msgspec.msgpack.encode(result))
                clocks[again].append(clock)
            recording.models[keys[report.results[-1].id]] = report.models
    for again, times in clocks.items():
        warm = times[len(times) // 10 :]  # the first pages pay for imports and tables
        recording.seconds[again] = (warm[-1] - warm[0]) / len(warm)
    return recording


def stand_in(link: Any) -> None:
    """Answers each task with the recorded result, after sleeping as long as the worker computed."""
    recording: Recording = pickle.loads(Path(os.environ[_FOLDER], "recording").read_bytes())
    queue: deque[tuple[Visit, Key]] = deque()
    results, models, free_at, reported = [], {}, 0.0, 0.0
    try:
        while True:
            idle = not queue
            if payloads := link.receive(60 if idle else 0):
                queue += _tasks(payloads, _is_recrawl())
            if not queue:
                continue
            visit, key = queue.popleft()
            cost = recording.seconds[key[1]]
            free_at = (time.monotonic() if idle else free_at) + cost
            time.sleep(max(free_at - time.monotonic(), 0))
            result = msgspec.msgpack.decode(recording.results[key], type=Result)
            results.append(replace(result, id=visit.id, time=visit.time))
            models |= recording.models.get(key, {})
            if not queue or free_at >= reported + _REPORT_EVERY:
                link.send(pack_report(Report(results, models, len(queue) * cost)))
                results, models, reported = [], {}, free_at
    except LinkClosed:
        pass


def _commands() -> Any:
    try:
        return import_module("refreshd.daemon.control.commands")
    except ModuleNotFoundError:
        return import_module("refreshd.daemon.crawl.commands")


def _steady_rate(progress: list[tuple[int, float]]) -> float:
    """Pages a second, without the first and last tenth, when not every site has work."""
    pages = progress[-1][0]
    first, last = (next(at for at in progress if at[0] >= share * pages) for share in (0.1, 0.9))
    first = progress[0] if first is last else first  # the start, if one turn took in all that
    return (last[0] - first[0]) / (last[1] - first[1])


def _run(folder: Path, entry: str, workers: int) -> list[dict[str, Any]]:
    """A crawl and a re-crawl, each timed from its first task to its last commit."""
    from refreshd.daemon.crawl.coordinator import Coordinator

    os.environ[_FOLDER] = str(folder)
    plan, commands, laps = json.loads((folder / "plan.json").read_text()), _commands(), []
    (folder / "recrawl").unlink(missing_ok=True)
    with TemporaryDirectory() as store, writing(store) as db:
        settings = Settings(store=store)
        fetch = replace(settings.fetch, delay=0.0, resolve=plan["resolve"])
        crawl = settings.crawl
        crawl = replace(crawl, render="never") if hasattr(crawl, "render") else crawl
        settings = replace(settings, fetch=fetch, crawl=crawl)
        farm = open_farm(f"{_MODULE}:{entry}", workers, 2**33, version("refreshd"))
        with closing(farm), closing(Coordinator(db, settings, farm, daemon=False)) as coordinator:
            while f"{workers} of {workers} workers" not in coordinator.summary():
                coordinator.turn()
            time.sleep(1)  # for the stand-ins to load the recording
            first = commands.Crawl(tuple(plan["seeds"]), depth=1)
            for request in (first, commands.Recrawl(everything=True)):
                cpu = time.process_time()
                progress = [(0, time.perf_counter())]
                answer = coordinator.submit(request)
                while not answer.done:
                    coordinator.turn()
                    progress.append((sum(answer.counts.values()), time.perf_counter()))
                cpu, rate = time.process_time() - cpu, _steady_rate(progress)
                known = db.execute("SELECT count(*) FROM pages").fetchone()[0]
                laps.append({"cpu": cpu, "rate": rate, "counts": answer.counts, "known": known})
                (folder / "recrawl").touch()
                if entry == "record" and request is first:
                    print(flush=True)
                    input()  # while the site turns to its second edition
            coordinator.stop()
    return laps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stand-ins", type=int, help="replay; without it, record")
    options = parser.parse_args()
    tap, saved = options.folder / "tap", options.folder / "recording"
    if options.stand_ins:
        seconds = pickle.loads(saved.read_bytes()).seconds
        laps = _run(options.folder, "stand_in", options.stand_ins)
        print(json.dumps([lap | {"worker": seconds[n > 0]} for n, lap in enumerate(laps)]))
    else:
        tap.unlink(missing_ok=True)
        _run(options.folder, "record", 1)
        saved.write_bytes(pickle.dumps(_read_tap(tap)))
        tap.unlink()


if __name__ == "__main__":
    # Under its own name, so that the stand-ins find the class of what is pickled.
    import_module(_MODULE).main()
