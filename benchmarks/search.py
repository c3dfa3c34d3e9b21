"""How fast a large store is indexed, searched and exported.

python -m benchmarks.search [--pages 100000] [--store DIR] [--against CHECKOUT]

Pages are drawn from the sentences of public Arabic text. Queries are words of that text, picked as
often as they occur, so they are commoner than what people look for. A --store is kept and reused.

CHECKOUT is another release with its own .venv. It indexes the same pages meanwhile, and then
answers each query in turn with this one, so that both meet the same load. Times are CPU times.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from refreshd.daemon.api import open_store
from refreshd.daemon.store.connection import Database
from refreshd.daemon.store.content import search_index, versions
from refreshd.daemon.store.crawl import pages, sites
from refreshd.daemon.store.database import reading, transaction, writing
from refreshd.daemon.store.lexicon import search_terms
from refreshd.daemon.store.records import Found, Role
from refreshd.refresh.search.terms import spellings
from refreshd.refresh.status import Status
from tests.daemon.stocking import set_columns

TEXT = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "text"
PAGE_WORDS, SITES, BATCH, QUERIES = 400, 50, 100, 60
# The commonest words are particles, which no one looks for alone. They get a row of their own.
PARTICLES = 40
COMMANDS = 15

# These run in either release, so they use only what both have.
BUILD = """
import pathlib, sys
from benchmarks import search
search.build(pathlib.Path(sys.argv[1]), int(sys.argv[2]), search.sentences())
search.report_size(pathlib.Path(sys.argv[1]))
"""
ANSWER = """
import json, sys, time
from refreshd.daemon.api import open_store
store = open_store(sys.argv[1])
store.search("a")
for query, filters in map(json.loads, sys.stdin):
    began = time.process_time()
    store.search(query, **filters)
    print((time.process_time() - began) * 1e3, flush=True)
"""
LEXICON = """
import psutil, time
from benchmarks.search import sentences
from refreshd.daemon.store.lexicon import analyzer
text, process = sentences(), psutil.Process()
began, had = time.process_time(), process.memory_info().rss
terms = analyzer().terms
terms(" ".join(text[:3]))
loaded, grown = time.process_time(), process.memory_info().rss - had
print(f"the lexicon loads in {loaded - began:.2f} s and takes {grown / 1e6:.0f} MB")
for line in text:
    terms(line)
words, grown = analyzer().lemmas_in_text.cache_info().misses, process.memory_info().rss - had
cost = (time.process_time() - loaded) / words * 1e3
print(f"{words:,} new words take {cost:.2f} ms each, and it grows to {grown / 1e6:.0f} MB")
"""


class Release(NamedTuple):
    checkout: Path
    python: Path
    store: Path

    def start(self, code: str, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        command = [self.python, "-c", code, self.store, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.checkout, stdout=subprocess.PIPE, text=True, **options
        )

    def command_time(self, query: str) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [self.python.with_name("refreshd"), "--store", self.store, "search", "--", query]
        subprocess.run(command, cwd=self.store, check=True, capture_output=True)
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1e3


def sentences() -> list[str]:
    lines = (line for path in sorted(TEXT.glob("*.txt")) for line in path.open(encoding="utf-8"))
    return [" ".join(words) for line in lines if len(words := line.split()) >= 8]


def build(folder: Path, count: int, text: list[str]) -> None:
    on_worker = on_writer = sent = 0.0
    with writing(folder) as db:
        site_ids = [sites.create(db, f"site{n}.example").id for n in range(SITES)]
        had = pages.count_copies(db)
        chance = random.Random(had)
        for first in range(had, count, BATCH):
            with transaction(db):
                for number in range(first, min(first + BATCH, count)):
                    version = add_page(db, number, site_ids[number % SITES], text, chance)
                    began = time.process_time()
                    terms = search_terms(version.title, version.passages)
                    made = time.process_time()
                    search_index.index(db, version.page_id, terms)
                    on_worker += made - began
                    on_writer += time.process_time() - made
                    sent += len(terms)
                began = time.process_time()
            on_writer += time.process_time() - began
    if (count := count - had) <= 0:
        return
    print(
        f"indexing a page: {on_worker / count * 1e3:.2f} ms of a worker's CPU, "
        f"{on_writer / count * 1e3:.2f} ms of the coordinator's with its commit, "
        f"{sent / count:,.0f} bytes between them"
    )


def add_page(
    db: Database, number: int, site_id: int, text: list[str], chance: random.Random
) -> versions.VersionRow:
    passages, words = [], 0
    while words < PAGE_WORDS:
        passages.append(chance.choice(text))
        words += passages[-1].count(" ") + 1
    url, now = f"https://site{number % SITES}.example/{number}", 1.7e9
    origin: dict[str, Any] = {"depth": 1, "detour": 0, "found": Found.LINK, "priority": 0}
    page = pages.insert(db, url, number, site_id, role=Role.PAGE, now=now, **origin)
    original = page.id - 1 if number % 10 == 9 else None
    set_columns(db, page, status=Status.STORED, version=1, changed_at=now, duplicate_of=original)
    title = " ".join(passages[0].split()[:8])
    published = f"{chance.randrange(2015, 2025)}-{chance.randrange(1, 13):02}-15"
    version = versions.VersionRow(
        page.id, 1, now, url, title, "ar", published, None, "", b"", passages, b""
    )
    versions.put(db, version)
    return version


def workloads(text: list[str]) -> Iterator[tuple[str, list[str], dict[str, Any]]]:
    chance = random.Random(2)
    lines = [[word for chunk in line.split() for word, _ in spellings(chunk)] for line in text]
    counts = Counter(word for line in lines for word in line)
    particles = [word for word, _ in counts.most_common(PARTICLES)]
    content = [rest for line in lines if len(rest := [w for w in line if w not in particles]) > 3]

    def some(size: int) -> list[str]:
        return [" ".join(chance.sample(chance.choice(content), size)) for _ in range(QUERIES)]

    def run(line: list[str], size: int) -> str:
        start = chance.randrange(len(line) - size + 1)
        return " ".join(line[start : start + size])

    long_lines = [line for line in lines if len(line) >= 5]
    yield "one word", some(1), {}
    yield "two words", some(2), {}
    yield "five words in a row", [run(chance.choice(long_lines), 5) for _ in range(QUERIES)], {}
    yield "phrase of three", [f'"{run(chance.choice(long_lines), 3)}"' for _ in range(QUERIES)], {}
    yield "one word, one site", some(1), {"host": "site7.example"}
    yield "one word, language and year", some(1), {"language": "ar", "since": "2024"}
    yield "one word, a filter that none pass", some(1), {"language": "fa"}
    yield f"the {PARTICLES} commonest words", particles, {}


def measure(releases: list[Release], text: list[str]) -> None:
    def ask(process: subprocess.Popen[str], query: str, filters: dict[str, Any]) -> float:
        assert process.stdin and process.stdout
        print(json.dumps([query, filters]), file=process.stdin, flush=True)
        return float(process.stdout.readline())

    print(f"{'ms for 20 hits with snippets':<36}{'  median     95%' * len(releases)}")
    loads = list(workloads(text))
    with ExitStack() as stack:
        running = [
            stack.enter_context(each.start(ANSWER, stdin=subprocess.PIPE)) for each in releases
        ]
        for name, queries, filters in loads:
            report(name, [[ask(each, query, filters) for each in running] for query in queries])
        for options in ({"any": True}, {"sort": "date"}):
            report(f"five words, {options}", [[ask(running[0], q, options)] for q in loads[2][1]])
    queries = loads[0][1][:COMMANDS]
    report("one word, as a command", [[r.command_time(q) for r in releases] for q in queries])


def report(name: str, times: list[list[float]]) -> None:
    """Each row has one query's time in each release."""
    columns = [sorted(column) for column in zip(*times, strict=True)]
    medians = list(map(statistics.median, columns))
    line = "".join(
        f"{m:>8.1f}{c[int(0.95 * len(c))]:>8.1f}" for m, c in zip(medians, columns, strict=True)
    )
    print(f"{name:<36}{line}" + (f"   {medians[0] / medians[1]:.2f} times" if medians[1:] else ""))


def report_size(folder: Path) -> None:
    with reading(folder) as db:
        query = "SELECT sum(pgsize) FROM dbstat('main', 1) WHERE name LIKE 'search%'"
        size = db.execute(query).fetchone()[0] / pages.count_copies(db)
    print(f"the index takes {size:,.0f} bytes a page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    arguments = parser.parse_args()
    if not (text := sentences()):
        parser.error(f"no Arabic text in {TEXT}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.store or Path(scratch)).absolute()
        releases = [Release(Path(__file__).parents[1], Path(sys.executable), folder / "this")]
        if other := arguments.against and arguments.against.absolute():
            releases.append(Release(other, other / ".venv/bin/python", folder / "other"))
        building = [release.start(BUILD, arguments.pages) for release in releases]
        for release, process in zip(releases, building, strict=True):
            print(f"{release.store.name} release:\n{process.communicate()[0]}")
        print(releases[0].start(LEXICON).communicate()[0])
        measure(releases, text)
        with open_store(releases[0].store) as store:
            began, count = time.process_time(), sum(1 for _ in store.pages())
        print(f"reading all {count:,} pages: {time.process_time() - began:.1f} s")


if __name__ == "__main__":
    main()
