import contextlib
import itertools
import os
import queue
import socket
import ssl

import pytest
import trustme

from refreshd.daemon.config.meaning import is_loopback
from refreshd.daemon.config.settings import FarmSettings, FetchSettings, Settings
from refreshd.daemon.fetch.pool import FetchPool
from refreshd.daemon.fetch.records import Lease, Request
from refreshd.refresh.urls.parsing import is_address, site_of
from tests.server import Server


def settings(sites=(), threads=4, **fetch):
    fetch = {"delay": 0, "allow_networks": ("127.0.0.0/8",), **fetch}
    return Settings(
        fetch=FetchSettings(**fetch), farm=FarmSettings(threads=threads), sites=tuple(sites)
    )


class Fetcher:
    """A pool, driven as a worker drives it."""

    def __init__(self, **options):
        self.results = queue.Queue()
        self.allowed = True
        self.pool = FetchPool(settings(**options), self.results.put, lambda: self.allowed)
        self._ids = itertools.count()
        self._leased = set()

    def lease(self, url, admits=lambda _url: None, **fields):
        self._leased.add(site_of(url))
        self.pool.lease(Lease(site_of(url), **fields), admits)

    def submit(self, *urls, **fields):
        for url in urls:
            if site_of(url) not in self._leased:
                self.lease(url)
            self.pool.submit(site_of(url), Request(next(self._ids), url, **fields))

    def next(self):
        return self.results.get(timeout=30)

    def fetch(self, url, **fields):
        self.submit(url, **fields)
        return self.next()

    def fetch_all(self, urls):
        urls = list(urls)
        self.submit(*urls)
        return [self.next() for _ in urls]

    def get(self, url, **fields):
        return self.fetch(url, **fields).outcome


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Whatever the code under test does, nothing leaves loopback."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    lookup, dial = socket.getaddrinfo, socket.socket.connect

    def getaddrinfo(host, *args, **kwargs):
        if is_address(host) and is_loopback(host):
            return lookup(host, *args, **kwargs)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    def connect(self, address):
        assert is_loopback(address[0])
        dial(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(socket.socket, "connect", connect)


class Dns:
    """A stand-in resolver. A name's entry is its addresses, or a function that gives them."""

    def __init__(self):
        self.names = {}
        self.asked = []

    def getaddrinfo(self, host, *_args, **_kwargs):
        self.asked.append(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        entry = self.names[host]
        return [(0, 0, 0, "", (address, 0)) for address in (entry() if callable(entry) else entry)]


@pytest.fixture
def dns(only_loopback, monkeypatch):
    dns = Dns()
    monkeypatch.setattr(socket, "getaddrinfo", dns.getaddrinfo)
    return dns


class Authority:
    def __init__(self, ca=None):
        self.ca = ca or trustme.CA()
        self.pem = self.ca.cert_pem.bytes().decode()

    def context(self, *names, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.ca.issue_cert(*names or ["127.0.0.1"], **options).configure_cert(context)
        return context


@pytest.fixture(scope="session")
def authority():
    return Authority()


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(Server(*args, **kwargs))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def start():
    fetchers = []

    def start(**options):
        fetchers.append(Fetcher(**options))
        return fetchers[-1]

    yield start
    for fetcher in fetchers:
        fetcher.pool.close(0)


@pytest.fixture
def fetcher(start):
    return start()
