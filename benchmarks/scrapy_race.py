"""refreshd against Scrapy, on a first crawl and a re-crawl of one loopback site of real pages."""

import argparse
import ctypes
import importlib.util
import json
import os
import platform
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

import psutil

from .corpus_pages import CORPUS, ELSEWHERE, Change
from .corpus_site import CorpusSite, Traffic
from .scrapy_score import Copy, Page, edits_missed, false_changes, word_agreement

_ROOT = Path(__file__).resolve().parent.parent
_PR_SET_CHILD_SUBREAPER = 36
_ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not re.search("(?i)_proxy$", name)
}

Command = list[str]


class Crawler(Protocol):
    name: str

    def commands(self, again: bool) -> list[Command]:
        """What to run, side by side."""
        ...

    def copy(self) -> Copy: ...


class Refreshd:
    name = "refreshd"

    def __init__(self, folder: Path, seeds: list[str]) -> None:
        self._seeds = seeds
        settings = folder / "refreshd.toml"
        # Links off the site are out of scope. Were one followed, it would resolve to loopback.
        settings.write_text(
            'crawl.render = "never"\n'
            f'[fetch]\ndelay = 0\nresolve = {{ "{ELSEWHERE}" = "127.0.0.1" }}\n'
        )
        self._program = [str(Path(sys.executable).with_name("refreshd")), f"--config={settings}"]

    def commands(self, again: bool) -> list[Command]:
        return [self._program + (["recrawl", "--all"] if again else ["crawl", *self._seeds])]

    def copy(self) -> Copy:
        lines = subprocess.check_output([*self._program, "export"]).splitlines()
        return {page["url"]: Page(page["version"], page["text"]) for page in map(json.loads, lines)}


class Scrapy:
    """Each process has its share of the hosts, and a database of its own."""

    def __init__(self, folder: Path, seeds: list[str], processes: int) -> None:
        self.name = f"Scrapy, {processes} process{'es' if processes > 1 else ''}"
        self._shares = {
            str(folder / f"scrapy-{processes}-{n}.sqlite"): seeds[n::processes]
            for n in range(processes)
        }

    def commands(self, again: bool) -> list[Command]:
        program = [sys.executable, "-W", "ignore", "-m", "benchmarks.scrapy_rival"]
        return [[*program, database, *seeds] for database, seeds in self._shares.items()]

    def copy(self) -> Copy:
        pages = {}
        for database in self._shares:
            with closing(sqlite3.connect(database)) as db:
                rows = db.execute("SELECT url, version, text FROM pages")
                pages |= {url: Page(number, text) for url, number, text in rows}
        return pages


@dataclass(frozen=True)
class Lap:
    wall: float
    cpu: float
    traffic: Traffic
    copy: Copy
    pages: int

    @property
    def pace(self) -> float:
        """Pages a second. Leaving pages out gains a crawler nothing, nor does asking twice."""
        return min(self.traffic.ok + self.traffic.not_modified, self.pages) / self.wall


def run_lap(crawler: Crawler, site: CorpusSite, again: bool) -> Lap:
    print(f"{crawler.name}: {'re-crawl' if again else 'first crawl'}", file=sys.stderr)
    site.publish(second_edition=again)
    site.take_traffic()
    bystanders = set(psutil.Process().children())
    with tempfile.TemporaryFile() as log:
        cpu, start = _children_cpu(), time.perf_counter()
        running = [
            subprocess.Popen(command, cwd=_ROOT, env=_ENVIRONMENT, stdout=log, stderr=log)
            for command in crawler.commands(again)
        ]
        statuses = [process.wait() for process in running]
        wall = time.perf_counter() - start
        for orphan in set(psutil.Process().children()) - bystanders:
            orphan.wait()
        cpu = _children_cpu() - cpu
        if any(statuses):
            log.seek(0)
            sys.exit(f"{crawler.name} failed:\n{log.read().decode(errors='replace')}")
    return Lap(wall, cpu, site.take_traffic(), crawler.copy(), len(site.changes) + len(site.seeds))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report_speed(title: str, laps: dict[str, Lap]) -> None:
    baseline = next(iter(laps.values()))
    print(f"\n| {title} | Wall | CPU | Pages a second | Times as fast | 200 / 304 | Server CPU |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, lap in laps.items():
        print(
            f"| {name} | {lap.wall:.1f} s | {lap.cpu:.1f} s | {lap.pace:.1f}"
            f" | {lap.pace / baseline.pace:.1f} | {lap.traffic.ok} / {lap.traffic.not_modified}"
            f" | {lap.traffic.cpu_seconds:.1f} s |"
        )


def report_text(first: dict[str, Lap], second: dict[str, Lap], site: CorpusSite) -> None:
    rival, *_, ours = first
    changes = site.changes
    edits = Counter(changes.values())[Change.TEXT]
    print("\n| | Pages stored | Real edits missed | False changes |\n|---|--:|--:|--:|")
    for name in (rival, ours):
        before, after = first[name].copy, second[name].copy
        print(
            f"| {name} | {len(changes.keys() & before)} of {len(changes)}"
            f" | {len(edits_missed(changes, before, after))} of {edits}"
            f" | {len(false_changes(changes, before, after))} of {len(changes) - edits} |"
        )
    reference = {url: page for url, page in first[rival].copy.items() if url in changes}
    words = word_agreement(reference, first[ours].copy)
    print("\n| refreshd's words, against trafilatura's | All words | Mean page | Median page |")
    print("|---|--:|--:|--:|")
    for title, shares in zip(("Held", "Further words"), words, strict=True):
        print(f"| {title} | {shares.pooled:.1%} | {shares.mean:.1%} | {shares.median:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=20)
    parser.add_argument("--pages", type=int, default=70, help="on each host; try 5 for a quick run")
    options = parser.parse_args()
    if options.hosts < 1 or options.pages < 1:
        parser.error("--hosts and --pages must be at least 1")
    if not importlib.util.find_spec("scrapy"):
        sys.exit("Scrapy is missing: pip install -c constraints.txt -e '.[bench]'")
    # Adopt any worker that outlives its crawler, so that its CPU time is counted too.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    cores = len(os.sched_getaffinity(0))
    with CorpusSite(options.hosts, options.pages) as site, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        splits = sorted({1, min(cores, options.hosts)})
        crawlers: list[Crawler] = [Scrapy(folder, site.seeds, count) for count in splits]
        crawlers.append(Refreshd(folder, site.seeds))
        first, second = (
            {crawler.name: run_lap(crawler, site, again) for crawler in crawlers}
            for again in (False, True)
        )

    pages = len(site.changes)
    size = next(iter(first.values())).traffic.body_bytes / pages / 1000
    print(
        f"{pages:,} {'real' if CORPUS.is_dir() else 'generated'} pages, of {size:.0f} KB on"
        f" average, on {options.hosts} hosts. {cores} {platform.machine()} cores, Python"
        f" {platform.python_version()}, Scrapy {version('scrapy')},"
        f" trafilatura {version('trafilatura')}."
    )
    report_speed("First crawl", first)
    report_speed("Re-crawl", second)
    report_text(first, second, site)


if __name__ == "__main__":
    main()
