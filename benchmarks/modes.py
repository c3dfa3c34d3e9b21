"""Coverage, overlap, quality and communication of each way to share a web among workers."""

import argparse
import random

import numpy as np

from .farm_runs import Shape, crawler, print_table
from .farm_web import Links, Web

_MODES = {
    "`dynamic`": ["farm.assignment=dynamic"],
    "`static`, `exchange`": ["farm.assignment=static", "farm.mode=exchange"],
    "`static`, `firewall`": ["farm.assignment=static", "farm.mode=firewall"],
    "`static`, `crossover`": ["farm.assignment=static", "farm.mode=crossover"],
}
_LINKS, _ACROSS = 6, 0.3
_CAP_SHARE = 0.25
_DAMPING = 0.85


def cross_linked(hosts: int, pages_per_host: int) -> Links:
    """Links go to a host's first pages most often, and some of them to any host."""
    chance = random.Random(0)
    weights = [1 / (page + 5) for page in range(pages_per_host)]
    links: Links = []
    for source in range(hosts * pages_per_host):
        targets = set()
        for page in chance.choices(range(pages_per_host), weights, k=_LINKS):
            across = chance.random() < _ACROSS
            host = chance.randrange(hosts) if across else source // pages_per_host
            targets.add(host * pages_per_host + page)
        links.append(sorted(targets - {source}))
    return links


def reachable(links: Links, seeds: range) -> set[int]:
    found, waiting = set(seeds), list(seeds)
    while waiting:
        new = set(links[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


def by_pagerank(links: Links, pages: set[int]) -> list[int]:
    """Best first. Computed here, so that the crawler's own ranking is not its own judge."""
    rank = np.ones(len(links))
    for _ in range(50):
        before, rank = rank, np.full(len(links), 1 - _DAMPING)
        for page in pages:
            rank[links[page]] += _DAMPING * before[page] / max(len(links[page]), 1)
    return sorted(pages, key=lambda page: -rank[page])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--quick", action="store_true", help="a small web, to see that it runs")
    options = parser.parse_args()
    hosts, each = (6, 15) if options.quick else (16, 60)
    links = cross_linked(hosts, each)
    pages = reachable(links, range(0, len(links), each))
    cap = int(len(pages) * _CAP_SHARE)
    top = by_pagerank(links, pages)[:cap]

    rows = []
    with Web(links, hosts) as web:
        for name, settings in _MODES.items():
            shape = Shape(name, threads=4, workers=options.workers)
            with crawler(shape, *settings) as refreshd:
                exchanged = refreshd.run("crawl", *web.seeds).counts["links.exchanged"]
            hits, _ = web.take_log()
            with crawler(shape, *settings) as refreshd:
                refreshd.run("crawl", f"--max-pages={cap}", *web.seeds)
            capped, _ = web.take_log()
            unique = len(hits) - hits.count(0)
            coverage, overlap = unique / len(pages), (sum(hits) - unique) / unique
            quality = sum(capped[page] > 0 for page in top) / cap
            figures = (coverage, overlap, quality, exchanged / unique)
            rows.append([name, *(f"{figure:.3f}" for figure in figures)])
    print(
        f"{len(pages)} reachable pages on {hosts} hosts, {options.workers} workers;"
        f" the capped crawl gets {cap} pages."
    )
    print_table(["Assignment", "Coverage", "Overlap", "Quality", "Communication"], rows)


if __name__ == "__main__":
    main()
