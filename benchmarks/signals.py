"""How soon a daemon reports corrections to old articles, on real WordPress and MediaWiki.

Each site is crawled, and the daemon is left to settle. Then three old articles are corrected, and
the requests and seconds until all three are reported are counted: with `refresh.signals` as it is
by default, and off. Exits 1 if a run with signals misses the target.
"""

import argparse
import importlib
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tests.crawling import Refreshd
from tests.shared import SHARED

MOST_REQUESTS, MOST_SECONDS = 20, 60
SETTINGS = {
    "refresh.fetches_per_day": 30 * 60 * 24,
    "refresh.min_interval": "3s",
    "refresh.max_interval": "1h",
}
CORRECTED = (2, 6, 13)


def run(engine: Any, mode: str, settle: float) -> tuple[int, int, float]:
    """The corrections reported, and the requests and seconds until the last or the deadline."""
    with tempfile.TemporaryDirectory() as folder, engine(Path(folder) / "site") as site:
        refreshd = Refreshd(folder)
        refreshd.settings["refresh.signals"] = mode
        with refreshd.start("crawl", site.url) as crawl:
            if crawl.wait():
                raise SystemExit(crawl.log())
        refreshd.settings |= SETTINGS
        with refreshd.daemon():
            time.sleep(settle)
            articles = [site.articles[place] for place in CORRECTED]
            ids = {refreshd.page(article.url).id for article in articles}
            began = time.time()
            for article in articles:
                site.correct(article)
            query = "SELECT page_id, time FROM events WHERE kind = 'changed' AND time >= ?"
            reported: dict[int, float] = {}
            while len(reported) < len(ids) and time.time() < began + MOST_SECONDS:
                time.sleep(0.2)
                reported = {key: at for key, at in refreshd.sql(query, began) if key in ids}
            ended = max(reported.values()) if len(reported) == len(ids) else began + MOST_SECONDS
        requests = sum(began <= request.time <= ended for request in site.requests())
        return len(reported), requests, ended - began


def main() -> int:
    sys.path.append(str(SHARED / "cms"))
    engines = importlib.import_module("sites").SITES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", action="append", choices=list(engines))
    parser.add_argument("--signals", action="append", choices=["auto", "off"])
    parser.add_argument("--settle", type=float, default=60, help="seconds before the corrections")
    given = parser.parse_args()
    runs = [(n, m) for n in given.engine or engines for m in given.signals or ("auto", "off")]
    with ThreadPoolExecutor(len(runs)) as pool:
        results = list(pool.map(lambda each: run(engines[each[0]], each[1], given.settle), runs))
    print(f"{'ENGINE':12}{'SIGNALS':9}{'REPORTED':>9}{'REQUESTS':>10}{'SECONDS':>9}")
    failed = False
    for (name, mode), (reported, requests, seconds) in zip(runs, results, strict=True):
        print(f"{name:12}{mode:9}{f'{reported} of 3':>9}{requests:10}{seconds:9.0f}")
        failed |= mode == "auto" and (reported < len(CORRECTED) or requests > MOST_REQUESTS)
    return failed


if __name__ == "__main__":
    sys.exit(main())
