"""How fast a large store is indexed, searched and exported.

python -m benchmarks.search [--pages 100000] [--store DIR]

Pages are drawn from the sentences of public Arabic text. Queries are words of that text, picked as
often as they occur, so they are commoner than what people look for. A --store is kept and reused.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from refreshd.daemon.api import Store, open_store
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


def measure(store: Store, text: list[str]) -> None:
    print(
        f"{'ms for 20 hits with snippets':<36}{'median':>8}{'95%':>8}{'worst':>8}"
        f"{'CPU':>7}{'CPU 95%':>9}"
    )
    for name, queries, filters in workloads(text):
        wall, cpu, hits = [], [], 0
        for query in queries:
            began = time.perf_counter(), time.process_time()
            hits += len(store.search(query, **filters))
            wall.append((time.perf_counter() - began[0]) * 1e3)
            cpu.append((time.process_time() - began[1]) * 1e3)
        high, cpu_high = (sorted(times)[int(0.95 * len(times))] for times in (wall, cpu))
        print(
            f"{name:<36}{statistics.median(wall):>8.1f}{high:>8.1f}{max(wall):>8.1f}"
            f"{statistics.median(cpu):>7.1f}{cpu_high:>9.1f}   {hits / len(queries):.0f} hits each"
        )
    began = time.process_time()
    count = sum(1 for _ in store.pages())
    print(f"reading all {count:,} pages: {time.process_time() - began:.1f} s of CPU")


def report_size(folder: Path) -> None:
    with reading(folder) as db:
        query = "SELECT sum(pgsize) FROM dbstat('main', 1) WHERE name LIKE 'search%'"
        size = db.execute(query).fetchone()[0] / pages.count_copies(db)
    print(f"the index takes {size:,.0f} bytes a page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--store", type=Path)
    arguments = parser.parse_args()
    if not (text := sentences()):
        parser.error(f"no Arabic text in {TEXT}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.store or Path(scratch)
        build(folder, arguments.pages, text)
        report_size(folder)
        with open_store(folder) as store:
            measure(store, text)


if __name__ == "__main__":
    main()
