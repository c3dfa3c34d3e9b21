"""The farm's speed-up, traffic and overhead, as Markdown tables. It wants a quiet machine."""

import argparse
import platform
import sys
import time
from collections.abc import Callable

import psutil

from .corpus_site import CorpusSite
from .farm_runs import CORES, Run, Shape, crawler, print_table
from .farm_split import report_split
from .farm_web import Web, trees

_THREADS = 16
_LATENCY = 0.15
_PROCESSES = Shape(f"{CORES} processes", _THREADS, workers=CORES)


def _shapes(threads: int, quick: bool) -> list[Shape]:
    return [
        Shape("Serial", 1),
        Shape(f"{_THREADS} threads", _THREADS),
        Shape(_PROCESSES.name, threads, workers=CORES),
        *(Shape(f"{n} ranks", threads, ranks=n) for n in ([3] if quick else [2, 3, 4, 10])),
    ]


def _speed(run: Run, serial: Run, pages: int) -> list[str]:
    return [
        f"{run.wall:.1f} s",
        f"{serial.wall / run.wall:.2f}",
        f"{pages / run.wall:.1f}",
        f"{run.cpu / run.wall / CORES:.0%}",
    ]


def _require_each_once(hits: list[int]) -> None:
    if set(hits) != {1}:
        sys.exit(f"of {len(hits)} pages, only {hits.count(1)} were fetched exactly once")


def report_cpu_bound(quick: bool) -> None:
    hosts, each = (4, 5) if quick else (18, 40)
    pages, runs = hosts * (each + 1), {}
    with CorpusSite(hosts, each) as site:
        for shape in _shapes(_THREADS, quick):
            with crawler(shape) as refreshd:
                runs[shape.name] = refreshd.run("crawl", *site.seeds)
            if (fetched := site.take_traffic().ok) != pages:
                sys.exit(f"{shape.name} made {fetched} fetches of {pages} pages")
    print_table(
        [f"CPU-bound: {pages} pages on {hosts} hosts", "Time", "S", "Pages a second", "CPU use"],
        ([name, *_speed(run, runs["Serial"], pages)] for name, run in runs.items()),
    )


def report_network_bound(quick: bool) -> None:
    """One thread a worker. Starting ten ranks on few cores is slow, so S is also given without."""
    hosts, each = (6, 2) if quick else (36, 5)
    pages, runs, spans = hosts * each, {}, {}
    with Web(trees(hosts, each), hosts, _LATENCY) as web:
        for shape in _shapes(1, quick):
            with crawler(shape) as refreshd:
                runs[shape.name] = refreshd.run("crawl", *web.seeds)
            hits, spans[shape.name] = web.take_log()
            _require_each_once(hits)
    title = f"Network-bound: {pages} pages on {hosts} hosts, {_LATENCY * 1000:.0f} ms each"
    print_table(
        [title, "Time", "S", "Pages a second", "CPU use", "S, first request to last"],
        (
            [name, *_speed(run, runs["Serial"], pages), f"{spans['Serial'] / spans[name]:.2f}"]
            for name, run in runs.items()
        ),
    )


def report_large(quick: bool) -> None:
    hosts, each = (10, 100) if quick else (70, 1000)
    with Web(trees(hosts, each), hosts) as web, crawler(_PROCESSES) as refreshd:
        run = refreshd.run("crawl", *web.seeds)
        hits, _ = web.take_log()
    _require_each_once(hits)
    wall, _, rate, use = _speed(run, run, len(hits))
    title = f"{len(hits):,} pages of {run.counts['bytes.fetched'] / len(hits) / 1000:.1f} KB"
    per_result = f"{run.coordinator_cpu / run.results * 1000:.2f} ms"
    print_table(
        [title, "Time", "Pages a second", "CPU use", "Coordinator's CPU per result"],
        [[_PROCESSES.name, wall, rate, use, per_result]],
    )


def report_rank_0(quick: bool) -> None:
    """Bytes and CPU at rank 0. The CPU of a crawl of one page is taken off, as start-up."""
    hosts, each = (4, 10) if quick else (10, 70)
    shape = Shape("3 ranks", _THREADS, ranks=3)
    with CorpusSite(hosts, each) as site, crawler(shape) as refreshd:
        with crawler(shape) as empty:
            start_up = empty.run("crawl", "--depth=0", site.seeds[0])
        runs = {"First crawl": refreshd.run("crawl", *site.seeds)}
        runs["Re-crawl, nothing new"] = refreshd.run("recrawl", "--all")
        site.publish(second_edition=True)
        runs["Re-crawl, 50% noise and 5% edits"] = refreshd.run("recrawl", "--all")
    size = runs["First crawl"].counts["bytes.fetched"]
    rows = []
    for name, run in runs.items():
        sent, own = run.counts["bytes.farm"], run.coordinator_cpu - start_up.coordinator_cpu
        rows.append(
            [
                name,
                f"{sent / 1e6:.2f} MB",
                f"{1 - sent / size:.1%}",
                f"{own / run.results * 1000:.2f} ms",
                f"{run.results / own:,.0f}" if own > 0 else "too short to tell",
            ]
        )
    title = f"{len(site.changes)} pages, {size / 1e6:.0f} MB decoded"
    print_table([title, "Sent to rank 0", "Saved", "Its CPU per result", "Results a second"], rows)
    first = runs["First crawl"]
    own = first.coordinator_cpu - start_up.coordinator_cpu
    workers = first.cpu - start_up.cpu - own
    print(
        f"\nOn the first crawl the workers spend {workers / first.results * 1000:.1f} ms on a page,"
        f" so one coordinator can keep {workers / max(own, 0.01):.0f} cores of workers busy."
    )


def report_idle(quick: bool) -> None:
    shape, seconds = Shape("Idle", _THREADS, ranks=3 if quick else 10), 2 if quick else 10
    with Web(trees(12, 2), 12) as web, crawler(shape, f"crawl.seeds={web.seeds}") as refreshd:
        job = refreshd.start("run")
        try:
            deadline, fetched = time.monotonic() + 120, 0
            while fetched < 24 or _share_of_a_core(job, 1) > 0.5:
                if job.poll() is not None or time.monotonic() > deadline:
                    sys.exit("the daemon did not come to rest")
                fetched += sum(web.take_log()[0])
                time.sleep(0.1)
            share = _share_of_a_core(job, seconds)
        finally:
            job.terminate()
            job.wait()
    print(f"\n{shape.ranks} idle ranks use {share:.1%} of one core in all.")


def _share_of_a_core(job: psutil.Process, seconds: float) -> float:
    members = [job, *job.children(recursive=True)]
    before = sum(sum(each.cpu_times()[:2]) for each in members)
    time.sleep(seconds)
    return (sum(sum(each.cpu_times()[:2]) for each in members) - before) / seconds


_PARTS: dict[str, Callable[[bool], None]] = {
    "cpu": report_cpu_bound,
    "network": report_network_bound,
    "large": report_large,
    "rank0": report_rank_0,
    "idle": report_idle,
    "split": report_split,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)}")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it runs")
    options = parser.parse_args()
    if unknown := set(options.parts) - _PARTS.keys():
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print(f"{CORES} {platform.machine()} cores, Python {platform.python_version()}.")
    for part in options.parts or _PARTS:
        _PARTS[part](options.quick)


if __name__ == "__main__":
    main()
