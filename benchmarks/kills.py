"""Kill the daemon at random moments, and verify that nothing is lost or doubled.

python -m benchmarks.kills [--kills 100] [--seed 1]

The site has PDFs among its pages, and the daemon has a watch and a PostgreSQL sink.
"""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.outlets import Outlets, document, headline, open_outlets, report
from tests.crawling import Refreshd, page, prose, wait_until
from tests.server import Hit, Route, Server

PAGES, DOCUMENTS = 60, 3
_FEED = "SELECT cursor, kind, page_id, version, edit FROM events ORDER BY cursor"


class Site:
    """Pages that change on some requests. Each edition's text is unique, and none comes back."""

    def __init__(self, server: Server, seed: int, documents: int) -> None:
        self.editions: Counter[str] = Counter()
        self.changing = True
        self._chance = random.Random(seed)
        self.paths = ["/", *(f"/{number}" for number in range(1, PAGES))]
        self.paths += (f"/{number}.pdf" for number in range(documents))
        for path in self.paths:
            server[path] = self._answer

    def mark(self, path: str) -> str:
        return prose(f"{path} {self.editions[path]}")

    def _answer(self, hit: Hit) -> Route:
        path, number = hit.target, self.paths.index(hit.target)
        self.editions[path] += self.changing and self._chance.random() < 0.5
        title = headline((path, self.editions[path]), watched=number % 10 == 1)
        paragraphs = (prose(path), self.mark(path), prose(path * 2))
        if path.endswith(".pdf"):
            return document(title, *paragraphs)
        return page(title, *paragraphs, links=self.paths[3 * number + 1 : 3 * number + 4])


def run(folder: Path, kills: int, seed: int, outlets: Outlets | None = None) -> dict[str, int]:
    """Without outlets there are no documents either, which is quick enough for the tests."""
    chance, refreshd = random.Random(seed), Refreshd(folder)
    refreshd.config.write_text(outlets.config if outlets else "")
    refreshd.settings |= {
        "refresh.min_interval": 0.02,
        "refresh.max_interval": 0.5,
        "refresh.fetches_per_day": 10**8,
        "retention.versions": 10**6,
    }
    seen: list[tuple[object, ...]] = []
    with Server() as server:
        site = Site(server, seed, DOCUMENTS if outlets else 0)
        refreshd.run("add", server.url())
        for _ in range(kills):
            with refreshd.start("run") as daemon:
                # One kill in five comes during start-up; the rest while results are being stored.
                if chance.random() > 0.2:
                    wait_until(lambda known=seen: refreshd.sql(_FEED) != known)
                    if outlets:
                        _upset(outlets, daemon, chance)
                time.sleep(chance.uniform(0, 0.4))
                seen = refreshd.sql(_FEED)
                if daemon.poll() is None:
                    os.killpg(daemon.pid, signal.SIGKILL)
                daemon.wait()
                assert "Traceback" not in daemon.log(), daemon.log()
            refreshd.run("check")
            before, seen = seen, refreshd.sql(_FEED)
            assert seen[: len(before)] == before, "an event that had been read is lost"
        wait_until(lambda: not _processes_in(folder))
        site.changing = False
        if outlets:
            outlets.accepting = True
        refreshd.crawl()
        refreshd.recrawl("--all")
        copy = refreshd.export()
        assert len(copy) == len(site.paths)
        for path in site.paths:
            assert site.mark(path) in copy[server.url(path)]["text"], f"{path} is stale"
    announced = refreshd.sql("SELECT page_id, version FROM events ORDER BY 1, 2")
    assert announced == refreshd.sql("SELECT page_id, version FROM versions ORDER BY 1, 2")
    doubled = refreshd.sql("SELECT 1 FROM versions GROUP BY page_id, digest HAVING count(*) > 1")
    assert not doubled, "one edition was stored twice"
    of_documents = sum(url.endswith(".pdf") for _, url in refreshd.events())
    counts = {"requests": len(server.log), "versions": len(announced), "of PDFs": of_documents}
    return {"kills": kills, **counts}


def _upset(outlets: Outlets, daemon: subprocess.Popen[bytes], chance: random.Random) -> None:
    """Bring the kill to where documents, the sink and the watch are at work."""
    time.sleep(chance.uniform(0, 2))
    if chance.random() < 0.1:
        outlets.postgres.kill()
        outlets.postgres.start()
    if chance.random() < 0.4:
        # A watch holds its matches while more come, and sends them when the daemon is stopped.
        outlets.accepting, asked = chance.random() < 0.5, len(outlets.receiver.log)
        daemon.terminate()
        wait_until(lambda: len(outlets.receiver.log) > asked or daemon.poll() is not None)


def _processes_in(folder: Path) -> list[psutil.Process]:
    """A document's reader has a process group of its own, and must end by itself."""
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_outlets() as outlets:
        print(run(Path(folder), options.kills, options.seed, outlets), "none lost or doubled")
        report(outlets.checks(Refreshd(folder).store))


if __name__ == "__main__":
    main()
