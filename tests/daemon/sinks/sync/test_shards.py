"""Several stores from one settings file: nothing is missed, and nothing is doubled."""

from collections import Counter

import pytest

from refreshd.daemon.config.load import load_settings
from refreshd.daemon.config.shards import Shard
from refreshd.daemon.control.commands import Add, Track
from refreshd.daemon.errors import UsageError
from refreshd.daemon.store.maintenance.backup import back_up
from tests.crawling import page
from tests.daemon.sinks.sync.comparing import assert_in_step, sync
from tests.inside import Crawler
from tests.server import Reply, redirect

DOMAINS = [f"paper{number}.example" for number in range(400)]
ONE, TWO = ([d for d in DOMAINS if Shard(1, 2).holder(d).number == n] for n in (1, 2))


def number_of(site, total):
    return Shard(1, total).holder(site).number


def test_a_domain_has_the_same_shard_in_every_release():
    assert [number_of(domain, 4) for domain in DOMAINS[:12]] == [4, 2, 3, 3, 1, 4, 2, 3, 2, 2, 4, 3]


def test_a_registered_domain_is_never_split():
    sites = ("paper.com.eg", "sport.paper.com.eg", "a.b.paper.com.eg:8080")
    assert len({number_of(site, 1000) for site in sites}) == 1
    assert number_of("other.com.eg", 1000) != number_of("paper.com.eg", 1000)


def test_shares_are_even_and_a_new_shard_moves_only_its_own():
    assert all(70 < count < 130 for count in Counter(number_of(d, 4) for d in DOMAINS).values())
    assert all(number_of(domain, 5) in (number_of(domain, 4), 5) for domain in DOMAINS)


class Fleet:
    """The server stands in as every site's proxy."""

    def __init__(self, folder, server):
        self.folder, self.server, self.config = folder, server, folder / "shared.toml"
        self.seed()

    def seed(self, *urls):
        proxy = f'[[sites]]\nhost = "*.example"\nproxy = "{self.server.url()}"'
        self.config.write_text(f"[crawl]\nseeds = {list(urls)}\nsitemaps = false\n{proxy}")

    def site(self, host, links=()):
        self.server[f"http://{host}/"] = page(host, links=["/story", *links])
        self.server[f"http://{host}/story"] = page(f"خبر {host}")
        return [f"http://{host}/", f"http://{host}/story"]

    def shard(self, name, shard=None):
        (self.folder / name).mkdir(exist_ok=True)
        crawler = Crawler(self.folder / name)
        crawler.config = self.config
        crawler.settings |= {"crawl.shard": shard} if shard else {}
        return crawler


@pytest.fixture
def fleet(tmp_path, server):
    return Fleet(tmp_path, server)


def test_two_shards_fill_one_database_as_one_store_would(fleet, schema):
    server = fleet.server
    urls = fleet.site(ONE[0], links=[f"http://{TWO[0]}/story"]) + fleet.site(TWO[0])
    urls += fleet.site(f"sport.{TWO[0]}") + fleet.site(TWO[1])
    # Seeds that lead to another shard's seed, and to a domain of its that is no seed.
    server[f"http://{ONE[1]}/"] = redirect(f"http://{TWO[0]}/", 301)
    server[f"http://{ONE[2]}/"] = redirect(f"http://{TWO[1]}/", 301)
    # A feed's entries are taken wherever they are.
    entries = [f"http://{TWO[0]}/story", fleet.site(TWO[2])[1]]
    items = "".join(f"<item><title>خبر</title><link>{url}</link></item>" for url in entries)
    feed = f'<rss version="2.0"><channel><title>موجز</title>{items}</channel></rss>'
    server[f"http://{ONE[3]}/rss"] = Reply(feed, headers={"Content-Type": "application/rss+xml"})
    hosts = (*ONE[:3], TWO[0], f"sport.{TWO[0]}")
    fleet.seed(*(f"http://{host}/" for host in hosts), f"http://{ONE[3]}/rss")

    shards = [fleet.shard("one", "1/2"), fleet.shard("two", "2/2")]
    for shard in shards:
        shard.crawl()
        sync(shard.store, schema)
    assert max(Counter(server.targets()).values()) == 1
    assert "it belongs to shard 2/2" in shards[0].page(f"http://{ONE[1]}/").reason
    (whole := fleet.shard("whole")).crawl()
    found = sorted(row["url"] for row in schema.rows("pages"))
    assert found == sorted(whole.texts()) == sorted([*urls, entries[1]])
    assert_in_step(schema, *(shard.store for shard in shards))


def test_a_store_is_split_by_a_copy_and_takes_its_pages_back(fleet, schema):
    first, second = fleet.site(ONE[0]), fleet.site(TWO[0]) + fleet.site(ONE[1])
    fleet.server[f"http://{TWO[1]}/"] = redirect(f"http://{ONE[1]}/", 301)
    fleet.seed(first[0], second[0], f"http://{TWO[1]}/")
    (whole := fleet.shard("one")).crawl()
    sync(whole.store, schema)
    one, two = fleet.shard("one", "1/2"), fleet.shard("two", "2/2")
    back_up(str(one.store), two.store, new_id=True)
    for shard, urls in (one, first), (two, second):
        assert "new" not in shard.crawl()
        assert sorted(shard.texts()) == sorted(urls)
        sync(shard.store, schema)
    assert sorted(row["url"] for row in schema.rows("pages")) == sorted(first + second)

    (whole := fleet.shard("one", "off")).crawl()
    assert sorted(whole.texts()) == sorted(first + second)


def test_seeds_may_be_added_to_every_shard_alike(fleet):
    own, other = fleet.site(ONE[0]), fleet.site(TWO[0])
    shard = fleet.shard("one", "1/2")
    assert shard.ask(Add((other[0],))).notes == [f"passed over {other[0]}: it belongs to shard 2/2"]
    assert shard.crawl() == {}
    assert shard.crawl(own[0], other[0]) == {"new": 2}
    assert "shard 2/2; add it there" in shard.ask(Track((other[1],), alone=True)).error
    assert shard.sql("SELECT host FROM sites") == [(ONE[0],)]
    with fleet.shard("one", "off").daemon() as daemon:
        daemon.until(lambda: shard.has(other[1]))


def test_a_store_remembers_its_shard_and_refuses_another_of_the_same_count(fleet, tmp_path):
    fleet.seed(fleet.site(ONE[0])[0], fleet.site(TWO[0])[0])
    fleet.shard("one", "1/2").crawl()
    forgetful = fleet.shard("one")
    assert forgetful.crawl() == {} and forgetful.load().refresh.fetches_per_day == 25_000
    with pytest.raises(UsageError, match="is of shard 1/2, not 2/2"):
        fleet.shard("one", "2/2").crawl()
    back_up(str(forgetful.store), (restored := fleet.shard("restored")).store)
    assert restored.load().crawl.shard == "1/2"


def test_one_file_gives_each_daemon_its_number_store_port_and_budget(crawler, monkeypatch):
    monkeypatch.setenv("SHARD", "3")
    crawler.config.write_text(
        'store = "shard-${SHARD}"\n[crawl]\nshard = "${SHARD}/4"\n'
        '[web]\nlisten = "127.0.0.1:864${SHARD}"\n[refresh]\nfetches_per_day = 1000'
    )
    settings = load_settings(str(crawler.config), None, [])
    assert (settings.crawl.shard, settings.store) == ("3/4", str(crawler.folder / "shard-3"))
    assert (settings.web.listen, settings.refresh.fetches_per_day) == ("127.0.0.1:8643", 250)
    assert crawler.load(**{"crawl.shard": "٢ / ٤"}).crawl.shard == "2/4"


@pytest.mark.parametrize("typed", ["0/4", "5/4", "2", "2 of 4", "1/0", "1/5000"])
def test_a_wrong_shard_is_refused(crawler, typed):
    with pytest.raises(UsageError, match='shard: must be "N/COUNT"'):
        crawler.load(**{"crawl.shard": typed})
