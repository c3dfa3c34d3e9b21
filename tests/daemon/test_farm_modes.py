"""Static assignment and pins, with two workers."""

import pytest

from tests.crawling import page
from tests.daemon import farms

DELAY = 0.05


@pytest.mark.parametrize("mode", ["exchange", "firewall", "crossover"])
def test_link_into_another_partition_is_forwarded_dropped_or_followed(refreshd, mode):
    refreshd.settings |= {"farm.workers": 2, "farm.assignment": "static", "farm.mode": mode}
    refreshd.settings["fetch.delay"] = DELAY
    with farms.hosts(2, pages=2) as servers:
        here, there = servers
        refreshd.config.write_text(
            f'[[sites]]\nhost = "{here.site}"\nranks = [1]\n'
            f'[[sites]]\nhost = "{there.site}"\nranks = [2]\n'
        )
        hidden = there.url("/hidden")
        here["/1"] = page("a link across", links=[hidden])
        there["/hidden"] = page("known only to the other site")
        refreshd.crawl(*farms.seeds(servers))

    wanted = farms.urls(servers) - ({hidden} if mode == "firewall" else set())
    assert farms.fetches(servers) == dict.fromkeys(wanted, 1)
    assert min(there.gaps()) >= DELAY
    assert there.most_at_once == 1
    # Each worker keeps one connection to a site, so a second is the other worker's.
    assert there.connections == (2 if mode == "crossover" else 1)
    counts = dict(refreshd.sql("SELECT name, value FROM counters"))
    assert counts.get("links.exchanged", 0) == (mode == "exchange")
    if mode == "firewall":
        assert "partition" in refreshd.page(hidden).reason


def test_site_pinned_to_no_worker_is_named_and_does_not_hang_the_crawl(refreshd):
    with farms.hosts(2, pages=1) as servers:
        free, pinned = servers
        refreshd.config.write_text(f'[[sites]]\nhost = "{pinned.site}"\nranks = ["elsewhere"]\n')
        done = refreshd.run("crawl", *farms.seeds(servers))
    assert pinned.site in done.stderr
    assert "pinned" in done.stderr
    assert pinned.log == []
    farms.assert_stored_once(refreshd, farms.urls([free]))
