"""The farm's speed-up, traffic and overhead, as Markdown tables. It wants a quiet machine."""

import argparse
import platform
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from statistics import median

from .corpus_site import CorpusSite
from .farm_runs import CORES, Run, Shape, crawler, print_table, share_of_a_core
from .farm_split import report_split
from .farm_web import Web, trees

_ROUNDS = 5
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


def _print_speeds(title: str, rounds: list[dict[str, Run]], pages: int) -> None:
    """Medians. The machine's speed drifts, so each S is against the serial run of its own round."""
    rows = []
    for name in rounds[0]:
        wall = median(runs[name].wall for runs in rounds)
        gains = [runs["Serial"].wall / runs[name].wall for runs in rounds]
        use = median(runs[name].cpu_use for runs in rounds)
        gain = f"{median(gains):.2f}", f"{min(gains):.2f} to {max(gains):.2f}"
        rows.append([name, f"{wall:.1f} s", *gain, f"{pages / wall:.1f}", f"{use:.0%}"])
    print_table([title, "Time", "S", "Range of S", "Pages a second", "CPU use"], rows)


def _require_each_once(hits: list[int]) -> None:
    if set(hits) != {1}:
        sys.exit(f"of {len(hits)} pages, only {hits.count(1)} were fetched exactly once")


def report_cpu_bound(quick: bool) -> None:
    _race_shapes(_shapes(_THREADS, quick), *((4, 5, 1) if quick else (18, 40, _ROUNDS)))


def report_two_ranks(quick: bool) -> None:
    shapes = [Shape("Serial", 1), Shape("2 ranks", _THREADS, ranks=2)]
    _race_shapes(shapes, *((4, 5, 1) if quick else (20, 70, _ROUNDS)))


def _race_shapes(shapes: list[Shape], hosts: int, each: int, count: int) -> None:
    pages = hosts * (each + 1)
    rounds: list[dict[str, Run]] = [{} for _ in range(count)]
    with CorpusSite(hosts, each) as site:
        for runs, shape in product(rounds, shapes):
            with crawler(shape) as refreshd:
                runs[shape.name] = refreshd.run("crawl", *site.seeds)
            if (fetched := site.take_traffic().ok) != pages:
                sys.exit(f"{shape.name} made {fetched} fetches of {pages} pages")
    _print_speeds(f"CPU-bound: {pages} pages on {hosts} hosts", rounds, pages)


def report_network_bound(quick: bool) -> None:
    """One thread a worker, on a daemon that has already crawled, from first request to last.

    Ten ranks on few cores take longer to start than this crawl does; the last row includes that.
    """
    hosts, each = (6, 2) if quick else (36, 5)
    shapes = _shapes(1, quick)
    rounds: list[dict[str, Run]] = [{} for _ in range(1 if quick else _ROUNDS)]
    with Web(trees(hosts, each), hosts, _LATENCY) as web, Web(trees(36, 1), 36, subnet=3) as other:
        for runs in rounds:
            for shape in shapes:
                with crawler(shape) as refreshd, refreshd.daemon() as job:
                    refreshd.hand_over(job, "crawl", *other.seeds)
                    run = refreshd.hand_over(job, "crawl", *web.seeds)
                hits, span = web.take_log()
                _require_each_once(hits)
                runs[shape.name] = replace(run, wall=span)
            with crawler(shapes[-1]) as refreshd:
                runs[f"{shapes[-1].name}, whole command"] = refreshd.run("crawl", *web.seeds)
            _require_each_once(web.take_log()[0])
    title = f"Network-bound: {hosts * each} pages on {hosts} hosts, {_LATENCY * 1000:.0f} ms each"
    _print_speeds(title, rounds, hosts * each)


def report_large(quick: bool) -> None:
    hosts, each = (10, 100) if quick else (70, 1000)
    with Web(trees(hosts, each), hosts) as web, crawler(_PROCESSES) as refreshd:
        run = refreshd.run("crawl", *web.seeds)
        hits, _ = web.take_log()
    _require_each_once(hits)
    wall, rate = f"{run.wall:.1f} s", f"{len(hits) / run.wall:.1f}"
    title = f"{len(hits):,} pages of {run.counts['bytes.fetched'] / len(hits) / 1000:.1f} KB"
    per_result = f"{run.coordinator_cpu / run.results * 1000:.2f} ms"
    print_table(
        [title, "Time", "Pages a second", "CPU use", "Coordinator's CPU per result"],
        [[_PROCESSES.name, wall, rate, f"{run.cpu_use:.0%}", per_result]],
    )


def report_rank_0(quick: bool) -> None:
    hosts, each = (4, 10) if quick else (10, 70)
    shape = Shape("3 ranks", _THREADS, ranks=3)
    with CorpusSite(hosts, each) as site, crawler(shape) as refreshd, refreshd.daemon() as job:
        first = refreshd.hand_over(job, "crawl", *site.seeds)
        runs = {"First crawl": first}
        runs["Re-crawl, nothing new"] = refreshd.hand_over(job, "recrawl", "--all")
        site.publish(second_edition=True)
        runs["Re-crawl, 50% noise and 5% edits"] = refreshd.hand_over(job, "recrawl", "--all")
    size, rows = first.counts["bytes.fetched"], []
    for name, run in runs.items():
        sent = run.counts["bytes.farm"]
        rows.append([name, f"{sent / 1e6:.2f} MB", f"{1 - sent / size:.1%}"])
    title = f"{len(site.changes)} pages, {size / 1e6:.0f} MB decoded"
    print_table([title, "Sent to rank 0", "Saved"], rows)


def report_idle(quick: bool) -> None:
    shape, seconds = Shape("Idle", _THREADS, ranks=3 if quick else 10), 2 if quick else 10
    with Web(trees(12, 2), 12) as web, crawler(shape) as refreshd, refreshd.daemon() as job:
        refreshd.hand_over(job, "crawl", *web.seeds)
        share = share_of_a_core(job, seconds)
    print(f"\n{shape.ranks} idle ranks use {share:.1%} of one core in all.")


_PARTS: dict[str, Callable[[bool], None]] = {
    "cpu": report_cpu_bound,
    "two": report_two_ranks,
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
