"""A daemon's first day on five news sites, one of which has a sitemap of 5,000 old articles.

The settings are the defaults, with time running faster: `min_interval` of five minutes becomes
some seconds, and the budget and the delay are scaled alike. `max_interval` is one such day, which
scales the budget's window too. From the sixth minute, 120 articles appear in ten minutes;
`--minutes` keeps that pace up for longer. Exits 1 unless nine in ten are stored within three
`min_interval`s.
"""

import argparse
import contextlib
import json
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from tests.crawling import BIN, page, prose, wait_until
from tests.server import Hit, Reply, Server, plain

MIN_INTERVAL, DAY = 300, 86400
ARCHIVE, SHOWN = 5000, 30
FIRST_NEWS, NEWS_GAP = 300, 5
TARGET = 0.9
_XML = {"Content-Type": "application/xml"}


class NewsSite:
    """A front page of the latest headlines, and perhaps a feed of them and a sitemap."""

    def __init__(self, server: Server, has_feed: bool, archive: int) -> None:
        self.server = server
        self.paths = [f"/news/{number}" for number in range(SHOWN)]
        head = '<link rel="alternate" type="application/rss+xml" href="/feed">' if has_feed else ""
        server["/"] = lambda _: page(prose(server.url(), 3), links=self._latest(), head=head)
        server["/feed"] = self._feed
        server["/robots.txt"] = plain("User-agent: *\nDisallow:\n")
        urls = "".join(f"<url><loc>{server.url(f'/old/{n}')}</loc></url>" for n in range(archive))
        server["/sitemap.xml"] = (
            Reply(f"<urlset>{urls}</urlset>", headers=_XML) if archive else Reply(status=404)
        )
        server.default = lambda hit: page(prose(server.url(hit.target), 6))

    def publish(self) -> str:
        self.paths.append(f"/news/{len(self.paths)}")
        return self.server.url(self.paths[-1])

    def _latest(self) -> list[str]:
        return self.paths[: -SHOWN - 1 : -1]

    def _feed(self, _: Hit) -> Reply:
        items = "".join(f"<item><link>{self.server.url(p)}</link></item>" for p in self._latest())
        return Reply(f"<rss><channel>{items}</channel></rss>", headers=_XML)


def command(program: str, folder: Path, speed: float, seeds: list[str]) -> list[str]:
    (folder / "config.toml").write_text(
        f"[crawl]\nseeds = {json.dumps(seeds)}\n[fetch]\ndelay = {1 / speed}\n"
        f"[refresh]\nfetches_per_day = {50_000 * speed}\nmin_interval = {MIN_INTERVAL / speed}\n"
        f"max_interval = {DAY / speed}\n"
    )
    config, store = str(folder / "config.toml"), str(folder / "store")
    return [*shlex.split(program), "--config", config, "--store", store]


def publish(sites: list[NewsSite], start: float, count: int, speed: float) -> dict[str, float]:
    """Articles at random moments and sites. Returns the Unix time at which each appeared."""
    chance, appeared = random.Random(1), {}
    for moment in sorted(chance.uniform(0, count * NEWS_GAP) for _ in range(count)):
        time.sleep(max(start + (FIRST_NEWS + moment) / speed - time.monotonic(), 0))
        appeared[chance.choice(sites).publish()] = time.time()
    return appeared


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refreshd", default=str(BIN / "refreshd"), help="the command to try")
    parser.add_argument("--speed", type=float, default=25, help="how much faster time runs")
    parser.add_argument("--minutes", type=float, default=10, help="for which articles appear")
    given = parser.parse_args()
    speed = given.speed
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = [stack.enter_context(Server(f"127.0.9.{n + 1}")) for n in range(5)]
        sites = [NewsSite(s, n % 2 == 0, 0 if n else ARCHIVE) for n, s in enumerate(servers)]
        refreshd = command(given.refreshd, folder, speed, [server.url() for server in servers])
        with subprocess.Popen([*refreshd, "run"], stderr=subprocess.DEVNULL) as daemon:
            try:
                start = wait_until(
                    lambda: min((s.log[0].time for s in servers if s.log), default=0)
                )
                appeared = publish(sites, start, round(given.minutes * 60 / NEWS_GAP), speed)
                ended = time.monotonic()
                time.sleep(3 * MIN_INTERVAL / speed)
            finally:
                daemon.terminate()
        feed = subprocess.run([*refreshd, "changes"], capture_output=True, text=True, check=True)

    events = (json.loads(line) for line in feed.stdout.splitlines())
    added = {e["url"]: datetime.fromisoformat(e["time"]) for e in events if e["kind"] == "added"}
    delays = [
        (added[url].timestamp() - at) * speed / MIN_INTERVAL
        for url, at in appeared.items()
        if url in added
    ]
    timely = sum(delay <= 3 for delay in delays)
    print(f"{timely} of {len(appeared)} new articles were stored within three min_intervals")
    if delays:
        print(f"delay in min_intervals: median {statistics.median(delays):.1f}", end=", ")
        print(f"longest {max(delays):.1f}")
    print(f"Requests while they appeared:\n{'SITE':6}{'ALL':>6}{'FRONT':>7}{'FEED':>6}{'OLD':>6}")
    for number, server in enumerate(servers, 1):
        hits = [h.target for h in server.log if start + FIRST_NEWS / speed <= h.time <= ended]
        old = sum(target.startswith("/old/") for target in hits)
        print(f"{number:<6}{len(hits):6}{hits.count('/'):7}{hits.count('/feed'):6}{old:6}")
    return timely < TARGET * len(appeared)


if __name__ == "__main__":
    sys.exit(main())
