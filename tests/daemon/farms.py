"""Sites on many loopback hosts, and the real commands watched from outside."""

import collections
import contextlib

import psutil

from tests.crawling import page
from tests.mpi.harness import Processes, until
from tests.server import Server


@contextlib.contextmanager
def hosts(count, pages):
    """Servers whose front pages link to /0, /1 and so on."""
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(Server(f"127.0.3.{n + 1}")) for n in range(count)]
        for server in servers:
            fill(server, pages)
        yield servers


def fill(server, pages):
    paths = [f"/{number}" for number in range(pages)]
    server["/"] = page(server.url(), links=paths)
    for path in paths:
        server[path] = page(server.url(path))


def seeds(servers):
    return [server.url() for server in servers]


def urls(servers):
    return {server.url(path) for server in servers for path in server.routes}


def fetches(servers):
    """How often each page was asked for."""
    return collections.Counter(
        server.url(target)
        for server in servers
        for target in server.targets()
        if target in server.routes
    )


def start(refreshd, *arguments, ranks=0, launcher=(), environment=None):
    command = [*launcher, *refreshd.command(*arguments, ranks=ranks)]
    return Processes(command, {"no_proxy": "*"} | (environment or {}), refreshd.folder)


def callers(job, server):
    """The job's processes that have a connection to the server."""
    found = []
    for process in job.members():
        with contextlib.suppress(psutil.Error):
            if any(c.raddr == (server.address, server.port) for c in process.net_connections()):
                found.append(process)
    return found


def await_copies(refreshd, job, count):
    def done():
        assert job.process.poll() is None, job.output
        return "running on" in job.output and len(refreshd.sql("SELECT 1 FROM copies")) >= count

    until(done, f"{count} pages")


def assert_stored_once(refreshd, wanted):
    rows = refreshd.sql("SELECT url, version FROM copies ORDER BY url")
    assert rows == [(url, 1) for url in sorted(wanted)]
    assert sorted(refreshd.events()) == [("added", url) for url in sorted(wanted)]
