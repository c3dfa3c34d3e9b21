"""The real coordinator and worker inside the test's process, which saves a second a command.

    crawler.crawl(server.url("/"))                     # the `crawler` fixture; -> counts
    crawler.recrawl(); crawler.ask(Remove(...)); crawler.texts(); crawler.events()
    with crawler.daemon() as daemon:
        daemon.until(lambda: crawler.has(url, version=2))

Every run ends with the store's own check.
"""

import contextlib
import time

from refreshd.daemon.config.load import load_settings
from refreshd.daemon.control.commands import Crawl, Recrawl
from refreshd.daemon.crawl.coordinator import Coordinator
from refreshd.daemon.store.content import versions
from refreshd.daemon.store.database import reading, writing
from refreshd.daemon.store.lexicon import analyzer
from refreshd.daemon.store.maintenance import check
from refreshd.daemon.worker import ENTRY
from refreshd.mpi.launch import open_farm
from refreshd.refresh.schedule.sketch import sign
from tests.crawling import Folder

FAST = {
    "refresh.min_interval": 0.05,
    "refresh.max_interval": 2,
    "refresh.fetches_per_day": 10_000_000,
}


class Running:
    def __init__(self, coordinator):
        self.coordinator = coordinator

    def until(self, condition, timeout=60):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, "the condition never held"
            self.coordinator.turn()

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def ask(self, request):
        answer = self.coordinator.submit(request)
        self.until(lambda: answer.done)
        return answer


class Crawler(Folder):
    def __init__(self, folder):
        super().__init__(folder)
        self.settings = {"fetch.delay": 0, "farm.threads": 4}

    def load(self, **more):
        flags = [f"{key}={value}" for key, value in (self.settings | more).items()]
        return load_settings(str(self.config), str(self.store), flags)

    @contextlib.contextmanager
    def running(self, settings, daemon):
        with writing(self.store) as db:
            farm = open_farm(ENTRY, 0, 2**40, "test")
            try:
                with contextlib.closing(Coordinator(db, settings, farm, daemon)) as coordinator:
                    yield Running(coordinator)
                    coordinator.stop(wind_up=not daemon)
            finally:
                farm.close()
            assert list(check.problems(db)) == []
        assert self.sql("SELECT url, reason FROM pages WHERE cause = 'internal'") == []

    def daemon(self, **more):
        """With intervals from 0.05 to 2 seconds, unless the settings say otherwise."""
        # A worker loads these at its first page, which would take many such intervals.
        sign([0]), analyzer()
        return self.running(self.load(**(FAST | self.settings | more)), daemon=True)

    def ask(self, request):
        with self.running(self.load(), daemon=False) as run:
            return run.ask(request)

    def crawl(self, *seeds, **limits):
        return _nonzero(self.ask(Crawl(seeds, **limits)))

    def recrawl(self, *urls):
        """These pages, or else all."""
        return _nonzero(self.ask(Recrawl(urls, everything=not urls)))

    def texts(self):
        """The current copy, by URL."""
        with reading(self.store) as db:
            rows = db.execute("SELECT url, id, version FROM copies ORDER BY id").fetchall()
            return {url: "\n".join(versions.get(db, *key).passages) for url, *key in rows}


def _nonzero(answer):
    assert answer.error is None
    return {name: count for name, count in answer.counts.items() if count}
