"""How two workers share the work."""

import pytest

from refreshd.daemon.control.commands import Crawl
from refreshd.daemon.store.content import versions
from refreshd.daemon.store.crawl import runtime
from refreshd.daemon.store.database import reading
from refreshd.daemon.worker.analysis import SPLIT_FROM
from refreshd.refresh.arabic.fold import fold_for_comparison
from refreshd.refresh.arabic.reduction import shingles
from refreshd.refresh.schedule.sketch import fingerprint, sign
from tests.crawling import page, prose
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


def test_site_pinned_to_no_worker_is_named_and_does_not_hang_the_crawl(crawler):
    with farms.hosts(2, pages=1) as servers:
        free, pinned = servers
        crawler.config.write_text(f'[[sites]]\nhost = "{pinned.site}"\nranks = ["elsewhere"]\n')
        [note] = crawler.ask(Crawl(tuple(farms.seeds(servers)))).notes
    assert pinned.site in note
    assert "pinned" in note
    assert pinned.log == []
    farms.assert_stored_once(crawler, farms.urls([free]))


def test_one_sites_pages_are_examined_by_both_workers_and_a_huge_one_merges_exactly(refreshd):
    refreshd.settings["farm.workers"] = 2
    passages = [prose(number, 200) for number in range(SPLIT_FROM // 1000)]
    assert sum(map(len, passages)) > SPLIT_FROM
    with farms.hosts(1, pages=30) as [server]:
        for number in range(1, 30):
            server[f"/{number}"] = page(number, *(prose((number, n)) for n in range(100)))
        server["/0"] = page("huge", *passages)
        refreshd.crawl(server.url())
    farms.assert_stored_once(refreshd, farms.urls([server]))
    assert server.connections == 1
    with reading(refreshd.store) as db:
        # One of each worker's results is its piece of the huge page.
        assert [worker.results > 1 for worker in runtime.read(db).workers] == [True, True]
        huge = refreshd.page(server.url("/0"))
        text = versions.get(db, huge.id, 1).passages
    whole = sign(shingles([fold_for_comparison(each) for each in text], "asr", "ar"))
    stored = refreshd.sql("SELECT fingerprint FROM fingerprints WHERE page_id = ?", huge.id)
    assert stored == [(fingerprint(whole),)]
