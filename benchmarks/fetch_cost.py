"""CPU per request of the fetch pool, with its guards, beside that of a plain requests.Session."""

import argparse
import queue
import statistics
import time
from collections.abc import Callable

import requests

from refreshd.daemon.config.settings import FetchSettings, Settings
from refreshd.daemon.fetch.pool import FetchPool
from refreshd.daemon.fetch.records import Fetched, Lease, Request, Response
from refreshd.refresh.urls.parsing import site_of

from .corpus_pages import Change
from .corpus_site import CorpusSite

Fetch = Callable[[list[str], dict[str, str]], set[int]]


def with_pool(seeds: list[str]) -> Fetch:
    results: queue.SimpleQueue[Fetched] = queue.SimpleQueue()
    pool = FetchPool(Settings(fetch=FetchSettings(delay=0)), results.put, lambda: True)
    for seed in seeds:
        pool.lease(Lease(site_of(seed), trusted=True), lambda _url: None)

    def fetch(urls: list[str], headers: dict[str, str]) -> set[int]:
        for number, url in enumerate(urls):
            pool.submit(site_of(url), Request(number, url, headers))
        outcomes = (results.get().outcome for _ in urls)
        return {each.status if isinstance(each, Response) else 0 for each in outcomes}

    return fetch


def with_session() -> Fetch:
    session = requests.Session()
    # Its best case: it would otherwise read the environment for every request.
    session.trust_env = False
    return lambda urls, headers: {session.get(url, headers=headers).status_code for url in urls}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=500, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with CorpusSite(hosts=10, pages_per_host=10) as site:
        tagged = [url for url, change in site.changes.items() if change is Change.NOT_MODIFIED]
        urls = [tagged[number % len(tagged)] for number in range(options.requests)]
        clients = {"fetch pool": with_pool(site.seeds), "requests.Session": with_session()}
        for status, headers in ((304, {"If-None-Match": '"1"'}), (200, {})):
            costs: dict[str, list[float]] = {name: [] for name in clients}
            for _ in range(options.rounds):
                for name, fetch in clients.items():
                    began = time.process_time()
                    if (statuses := fetch(urls, headers)) != {status}:
                        raise SystemExit(f"{name} got {statuses} instead of {status}")
                    costs[name].append((time.process_time() - began) / len(urls))
            traffic = site.take_traffic()
            size = traffic.body_bytes / max(traffic.ok, 1)
            for name, seconds in costs.items():
                cost = statistics.median(seconds) * 1000
                print(f"{status}, {size / 1000:3.0f} KB  {name:17}{cost:.2f} ms of CPU")


if __name__ == "__main__":
    main()
