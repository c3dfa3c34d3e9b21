import os

import pytest

from refreshd.daemon.fetch import connection, resolver
from refreshd.daemon.fetch.addresses import is_public
from refreshd.daemon.fetch.records import Cause, RobotsFile
from tests.daemon.fetch.conftest import settings
from tests.server import Reply, redirect

ONLY_FIRST = ("127.0.0.1/32",)


def test_only_global_unicast_addresses_are_public():
    """Classifies text; nothing is connected to."""
    special = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 192.0.0.9
        198.18.0.1 203.0.113.5 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fd00::1
        fec0::1 ff0e::1 2001:db8::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::1"""
    assert list(filter(is_public, special.split())) == []
    assert all(map(is_public, ["41.0.0.1", "2a00::1", "::ffff:41.0.0.1", "64:ff9b::2900:1"]))


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "[::ffff:7f00:1]", "inside.test", "pinned.test"]
)
def test_a_non_public_address_is_refused_however_it_is_named(server, start, dns, host):
    dns.names["inside.test"] = ["127.0.0.1"]
    fetcher = start(allow_networks=(), resolve={"pinned.test": "127.0.0.1"})
    fetched = fetcher.fetch(server.url(host=host))
    assert (fetched.outcome.cause, fetched.outcome.transient) == (Cause.ADDRESS_REFUSED, False)
    assert "fetch.allow_networks" in fetched.outcome.reason
    assert (server.connections, fetched.requests) == (0, 0)


def test_a_seed_written_as_an_address_allows_itself_and_no_other(serve, start):
    seed, other = serve(), serve("127.0.0.2")
    fetcher = start(allow_networks=())
    fetcher.lease(seed.url(), trusted=True)
    assert fetcher.get(seed.url()).status == 404
    assert fetcher.get(other.url()).cause is Cause.ADDRESS_REFUSED


def test_a_redirect_within_a_site_cannot_reach_a_refused_address(serve, start, dns):
    site = serve()
    inside = serve("127.0.0.2", site.port)
    dns.names = {"news.test": ["127.0.0.1"], "www.news.test": ["127.0.0.2"]}
    site["/"] = redirect(site.url(host="www.news.test"))
    outcome = start(allow_networks=ONLY_FIRST).get(site.url(host="news.test"))
    assert (outcome.cause, inside.connections) == (Cause.ADDRESS_REFUSED, 0)


def test_robots_txt_cannot_redirect_to_a_refused_address(serve, start):
    seed, inside = serve(), serve("127.0.0.2")
    seed["/robots.txt"] = redirect(inside.url("/robots.txt"))
    fetcher = start(allow_networks=())
    fetcher.lease(seed.url(), trusted=True)
    assert "127.0.0.2 is not a public address" in fetcher.get(seed.url()).reason
    assert inside.connections == 0


def test_a_name_that_changes_its_address_is_checked_again(serve, start, dns, monkeypatch):
    monkeypatch.setattr(resolver, "LIFETIME", 0)
    site = serve()
    inside = serve("127.0.0.2", site.port)
    site.default = Reply(headers={"Connection": "close"})
    dns.names["news.test"] = lambda: ["127.0.0.2" if site.log else "127.0.0.1"]
    outcome = start(allow_networks=ONLY_FIRST).get(site.url(host="news.test"))
    assert (outcome.cause, inside.connections) == (Cause.ADDRESS_REFUSED, 0)
    assert site.targets() == ["/robots.txt"]


def test_of_several_addresses_the_refused_and_the_dead_are_passed_over(serve, start, dns):
    site = serve()
    inside, dead = serve("127.0.0.9", site.port), serve("127.0.0.2", site.port)
    dead.stop()
    dns.names["news.test"] = ["127.0.0.9", "127.0.0.2", "127.0.0.1"]
    fetched = start(allow_networks=("127.0.0.0/30",)).fetch(site.url(host="news.test"))
    assert (fetched.host.address, inside.connections) == ("127.0.0.1", 0)


def test_withdrawing_a_network_also_ends_its_open_connections(server, fetcher):
    fetcher.fetch(server.url())
    fetcher.pool.configure(settings(allow_networks=()))
    assert fetcher.get(server.url()).cause is Cause.ADDRESS_REFUSED


def test_an_unknown_name_is_a_passing_failure_that_names_it(server, fetcher):
    outcome = fetcher.get(server.url(host="nowhere.test"))
    assert (outcome.cause, outcome.transient) == (Cause.DNS, True)
    assert outcome.reason == "cannot resolve nowhere.test: name or service not known"


def test_a_name_is_looked_up_once_for_many_connections(server, fetcher, dns):
    dns.names["news.test"] = ["127.0.0.1"]
    server.default = Reply(headers={"Connection": "close"})
    fetcher.fetch_all(server.url(f"/{n}", "news.test") for n in range(5))
    assert (dns.asked, server.connections) == (["news.test"], 6)


def test_two_thousand_hosts_keep_descriptors_and_names_bounded(server, start, dns, monkeypatch):
    monkeypatch.setattr(resolver, "MAX_NAMES", 500)
    monkeypatch.setattr(connection, "MAX_IDLE", 32)
    dns.names = {f"site{n}.test": ["127.0.0.1"] for n in range(2000)}
    before = len(os.listdir("/dev/fd"))
    fetcher = start()
    for name in dns.names:
        fetcher.lease(server.url(host=name), robots=(RobotsFile(server.url("", name), b""),))
        fetcher.submit(server.url(host=name))
    for _ in dns.names:
        assert fetcher.next().outcome.status == 404
    server.wait_for(lambda: server.open_connections <= 32)
    # Each connection has one descriptor here and one in the server.
    assert len(os.listdir("/dev/fd")) <= before + 2 * 32
    assert len(fetcher.pool._client._resolver._lookups) == 500


def test_idle_connections_are_closed_after_a_while(server, start, monkeypatch):
    monkeypatch.setattr("refreshd.daemon.fetch.client.IDLE_LIFETIME", 0.1)
    start().fetch(server.url())
    server.wait_for(lambda: not server.open_connections)
    assert server.connections >= 1
