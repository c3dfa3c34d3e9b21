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
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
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
# Those of `scrapy_rival`, each with the package that it needs.
_RIVALS = {
    "trafilatura": "trafilatura",
    "resiliparse": "resiliparse",
    "resiliparse-alone": "resiliparse",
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

    def __init__(self, folder: Path, seeds: list[str], reader: str, processes: int) -> None:
        self.name = f"Scrapy with {reader}"
        self._reader = reader
        self._shares = {
            str(folder / f"{reader}-{n}.sqlite"): seeds[n::processes] for n in range(processes)
        }

    def commands(self, again: bool) -> list[Command]:
        program = [sys.executable, "-W", "ignore", "-m", "benchmarks.scrapy_rival", self._reader]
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


# Of one crawl of the site, by the crawler's name.
Heat = dict[str, Lap]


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


def run_round(site: CorpusSite, rivals: list[str], processes: int) -> tuple[Heat, Heat]:
    """The first crawl and the re-crawl, from empty stores."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        crawlers: list[Crawler] = [Refreshd(folder, site.seeds)]
        crawlers += [Scrapy(folder, site.seeds, reader, processes) for reader in rivals]
        first = {crawler.name: run_lap(crawler, site, again=False) for crawler in crawlers}
        return first, {crawler.name: run_lap(crawler, site, again=True) for crawler in crawlers}


def speed_table(title: str, heats: list[Heat]) -> Iterator[str]:
    """Each figure is the median of the rounds. A ratio is taken within its round."""
    yield f"| {title} | Wall | CPU | Pages a second | refreshd's lead | 200 / 304 / 404 |"
    yield "|---|--:|--:|--:|--:|--:|"
    for name, last in heats[-1].items():
        laps = [heat[name] for heat in heats]
        wall, cpu, pace = map(
            statistics.median, zip(*((lap.wall, lap.cpu, lap.pace) for lap in laps), strict=True)
        )
        ratios = [heat[Refreshd.name].pace / heat[name].pace for heat in heats]
        spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(heats) > 1 else ""
        ratio = "" if name == Refreshd.name else f"{statistics.median(ratios):.2f}{spread}"
        yield (
            f"| {name} | {wall:.1f} s | {cpu:.1f} s | {pace:.1f} | {ratio}"
            f" | {last.traffic.ok} / {last.traffic.not_modified} / {last.traffic.missing} |"
        )


def changes_table(rounds: list[tuple[Heat, Heat]], changes: dict[str, Change]) -> Iterator[str]:
    """Each figure is the worst of the rounds."""
    edits = Counter(changes.values())[Change.TEXT]
    yield "| | Pages stored | Real edits missed | False changes |\n|---|--:|--:|--:|"
    for name in rounds[0][0]:
        copies = [(first[name].copy, second[name].copy) for first, second in rounds]
        stored = min(len(changes.keys() & before) for before, _ in copies)
        missed = max(len(edits_missed(changes, *pair)) for pair in copies)
        false = max(len(false_changes(changes, *pair)) for pair in copies)
        yield (
            f"| {name} | {stored} of {len(changes)} | {missed} of {edits}"
            f" | {false} of {len(changes) - edits} |"
        )


def words_table(theirs: Copy, ours: Copy, changes: dict[str, Change]) -> Iterator[str]:
    words = word_agreement({url: page for url, page in theirs.items() if url in changes}, ours)
    yield "| refreshd's words, against trafilatura's | All words | Mean page | Median page |"
    yield "|---|--:|--:|--:|"
    for title, shares in zip(("Held", "Further words"), words, strict=True):
        yield f"| {title} | {shares.pooled:.1%} | {shares.mean:.1%} | {shares.median:.1%} |"


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=20)
    parser.add_argument("--pages", type=int, default=75, help="on each host; try 5 for a quick run")
    parser.add_argument("--rivals", nargs="*", choices=_RIVALS, default=list(_RIVALS))
    parser.add_argument("--rounds", type=int, default=1, help="the median is reported")
    parser.add_argument("--processes", type=int, default=cores, help="Scrapy's; one to a core")
    options = parser.parse_args()
    if min(options.hosts, options.pages, options.rounds, options.processes) < 1:
        parser.error("--hosts, --pages, --rounds and --processes must be at least 1")
    rivals, processes = list(dict.fromkeys(options.rivals)), min(options.processes, options.hosts)
    packages = dict.fromkeys(name for rival in rivals for name in ("scrapy", _RIVALS[rival]))
    for package in packages:
        if not importlib.util.find_spec(package):
            sys.exit(f"{package} is missing: pip install -c constraints.txt -e '.[bench]'")
    # Adopt any worker that outlives its crawler, so that its CPU time is counted too.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    with CorpusSite(options.hosts, options.pages) as site:
        rounds = [run_round(site, rivals, processes) for _ in range(options.rounds)]

    firsts, seconds = map(list, zip(*rounds, strict=True))
    ours, pages = firsts[0][Refreshd.name], len(site.changes)
    server = max(lap.traffic.cpu_seconds for heat in firsts + seconds for lap in heat.values())
    print(
        f"{pages:,} {'real' if CORPUS.is_dir() else 'generated'} pages, of"
        f" {ours.traffic.body_bytes / pages / 1000:.0f} KB on average, on {options.hosts} hosts."
        f" {cores} {platform.machine()} cores, Python {platform.python_version()}"
        + "".join(f", {package} {version(package)}" for package in packages)
        + f". Scrapy's processes: {processes}. Rounds: {options.rounds}."
        f" The server took at most {server:.1f} s of CPU in a crawl."
    )
    tables = [
        speed_table("First crawl", firsts),
        speed_table("Re-crawl", seconds),
        changes_table(rounds, site.changes),
    ]
    if reference := firsts[0].get("Scrapy with trafilatura"):
        tables.append(words_table(reference.copy, ours.copy, site.changes))
    for table in tables:
        print("", *table, sep="\n")


if __name__ == "__main__":
    main()
