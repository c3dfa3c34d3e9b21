"""Pages a second into PostgreSQL, and the memory that takes, by the real `refreshd sync`.

    python -m benchmarks.sync [--pages 4000 24000]

It starts a PostgreSQL of its own, with default settings. The pages are the saved real ones of
../shared/corpus, over and over; each brings its row, its chunks and its change.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from refreshd.daemon.store.content import events, versions
from refreshd.daemon.store.crawl import pages, sites, transitions
from refreshd.daemon.store.database import transaction, writing
from refreshd.daemon.store.records import EventKind, Found, Role
from refreshd.refresh.page.comparison import Capture, Rules, compare
from refreshd.refresh.page.findings import Document
from refreshd.refresh.urls.address import address_key
from tests.crawling import BIN
from tests.daemon.sinks.sync.servers import Postgres

from .corpus_pages import sources

HOST = "news.example"


def documents() -> list[Document]:
    found = []
    for source in sources():
        body = source.markup.encode(source.encoding, "surrogateescape")
        capture = Capture(f"https://{HOST}/story", body, f"text/html; charset={source.encoding}")
        found.append(compare(capture, capture, Rules()).old)
    return [document for document in found if document]


def grow(store: Path, texts: list[Document], count: int) -> None:
    """With all that a sync reads."""
    now = time.time()
    origin = {"role": Role.PAGE, "depth": 1, "detour": 0, "found": Found.LINK, "priority": 0}
    with writing(store) as db, transaction(db):
        site = sites.create(db, HOST)
        for number in range(pages.last_id(db), count):
            url, text = f"https://{HOST}/story/{number}", texts[number % len(texts)]
            page = pages.insert(db, url, address_key(url), site.id, now=now, **origin)
            page = transitions.record_version(db, page, now)
            page = transitions.record_fetch(db, page, now, b"", now + 3600, None)
            about = (page.id, 1, now, url, text.title, text.language, text.published, None, "", b"")
            content = (list(text.passages), b"", text.kind, text.details)
            versions.put(db, versions.VersionRow(*about, *content))
            edit = events.Edit([], [], [])
            events.append(db, EventKind.ADDED, page, text.title, edit, now, in_version=True)


def visit(store: Path, count: int) -> None:
    now = time.time()
    with writing(store) as db, transaction(db):
        for page in filter(None, (pages.get(db, number + 1) for number in range(count))):
            transitions.record_fetch(db, page, now, b"", now + 3600, None)


def server_cpu(server: Postgres) -> float:
    """With that of its connections that have ended, once they have."""
    total = 0.0
    for process in server.processes():
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            return server_cpu(server)
    return total


def measure(what: str, count: int, store: Path, server: Postgres, *arguments: str) -> None:
    command = [BIN / "refreshd", "--config", os.devnull, "--store", store, "--json", "sync"]
    cpu, began, memory = server_cpu(server), time.monotonic(), 0
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE) as child:
        watched = psutil.Process(child.pid)
        while watched.status() != psutil.STATUS_ZOMBIE:
            memory = max(memory, watched.memory_info().rss)
            time.sleep(0.02)
        took, own = time.monotonic() - began, sum(watched.cpu_times()[:2])
        said = json.loads(child.communicate()[0])
    print(
        f"{what:10} {count:7,} pages in {took:5.1f} s: {count / took:6,.0f} a second;"
        f" CPU a page: {own / count * 1e3:.2f} ms here, and"
        f" {(server_cpu(server) - cpu) / count * 1e3:.2f} ms in the server;"
        f" peak {memory / 1e6:.0f} MB; wrote {said['pages']:,} pages, {said['chunks']:,} chunks,"
        f" {said['changes']:,} changes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[4000, 24000])
    sizes, texts = sorted(parser.parse_args().pages), documents()
    characters = sum(len("\n".join(text.passages)) for text in texts) / len(texts)
    print(f"{len(texts)} texts of {characters:,.0f} characters on average")
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        store = Path(folder, "store")
        for count in sizes:
            grow(store, texts, count)
            target = server.target()
            measure("first load", count, store, server, target.url)
        (size,) = target.sql(
            "SELECT sum(pg_total_relation_size(oid)) AS bytes FROM pg_class"
            " WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
        )
        visit(store, count)
        measure("visits", count, store, server, target.url)
        print(f"the tables took {size['bytes'] / count / 1000:.1f} kB a page after the first load")


if __name__ == "__main__":
    main()
