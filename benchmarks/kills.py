"""Kill the daemon at random moments, and verify that nothing is lost or doubled.

python -m benchmarks.kills [--kills 100] [--seed 1]
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.crawling import Refreshd, page, prose, wait_until
from tests.server import Hit, Server

PAGES = 60


class Site:
    """Pages that change on some requests. Each edition's text is unique, and none comes back."""

    def __init__(self, server: Server, seed: int) -> None:
        self.editions: Counter[str] = Counter()
        self.changing = True
        self._chance = random.Random(seed)
        self.paths = ["/", *(f"/{number}" for number in range(1, PAGES))]
        for path in self.paths:
            server[path] = self._answer

    def mark(self, path: str) -> str:
        return prose(f"{path} {self.editions[path]}")

    def _answer(self, hit: Hit) -> str:
        path, number = hit.target, self.paths.index(hit.target)
        self.editions[path] += self.changing and self._chance.random() < 0.5
        links = self.paths[3 * number + 1 : 3 * number + 4]
        return page(path, prose(path), self.mark(path), prose(path * 2), links=links)


def run(folder: Path, kills: int, seed: int) -> dict[str, int]:
    chance, refreshd = random.Random(seed), Refreshd(folder)
    refreshd.settings |= {
        "refresh.min_interval": 0.02,
        "refresh.max_interval": 0.5,
        "refresh.fetches_per_day": 10**8,
        "retention.versions": 10**6,
    }
    feed = "SELECT cursor, kind, page_id, version, edit FROM events ORDER BY cursor"
    seen: list[tuple[object, ...]] = []
    with Server() as server:
        site = Site(server, seed)
        refreshd.run("add", server.url())
        for _ in range(kills):
            with refreshd.start("run") as daemon:
                # One kill in five comes during start-up; the rest while results are being stored.
                if chance.random() > 0.2:
                    wait_until(lambda known=seen: refreshd.sql(feed) != known)
                time.sleep(chance.uniform(0, 0.4))
                seen = refreshd.sql(feed)
                os.killpg(daemon.pid, signal.SIGKILL)
                daemon.wait()
            refreshd.run("check")
            before, seen = seen, refreshd.sql(feed)
            assert seen[: len(before)] == before, "an event that had been read is lost"
        site.changing = False
        refreshd.crawl()
        refreshd.recrawl("--all")
        copy = refreshd.export()
        assert len(copy) == PAGES
        for path in site.paths:
            assert site.mark(path) in copy[server.url(path)]["text"], f"{path} is stale"
    announced = refreshd.sql("SELECT page_id, version FROM events ORDER BY 1, 2")
    assert announced == refreshd.sql("SELECT page_id, version FROM versions ORDER BY 1, 2")
    doubled = refreshd.sql("SELECT 1 FROM versions GROUP BY page_id, digest HAVING count(*) > 1")
    assert not doubled, "one edition was stored twice"
    return {"kills": kills, "requests": len(server.log), "versions": len(announced)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(run(Path(folder), options.kills, options.seed), "none lost or doubled")


if __name__ == "__main__":
    main()
