"""The whole crawler on ranks and on machines."""

import contextlib
import time

from tests.crawling import page, prose
from tests.daemon import farms
from tests.mpi.harness import MPIEXEC, needs_mpi, until
from tests.namespaces import Cluster
from tests.server import Server

pytestmark = needs_mpi

DELAY = 0.3


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def test_ten_ranks_fetch_each_page_once_keep_the_delay_rest_and_exit_0(refreshd):
    with farms.hosts(12, pages=3) as servers:
        refreshd.settings |= {"fetch.delay": DELAY, "crawl.seeds": farms.seeds(servers)}
        with farms.start(refreshd, ranks=10) as job:
            farms.await_copies(refreshd, job, 48)
            ranks = job.ranks().values()
            assert len(ranks) == 10
            assert len({rank for server in servers for rank in farms.callers(job, server)}) > 1

            def at_rest():
                before = cpu_seconds(ranks)
                time.sleep(1)
                return cpu_seconds(ranks) - before < 0.15

            until(at_rest, "the ranks to stop using the processor")
            job.process.terminate()
            assert job.wait() == 0
            assert "Traceback" not in job.output
    assert farms.fetches(servers) == dict.fromkeys(farms.urls(servers), 1)
    assert min(gap for server in servers for gap in server.gaps()) >= DELAY
    farms.assert_stored_once(refreshd, farms.urls(servers))


def test_machines_that_share_no_disk_fetch_their_own_sites_and_send_back_little(
    refreshd, tmp_path_factory
):
    """Each site is on the loopback of one machine, so only that machine can have fetched it."""
    script = f"<script>{'var menu = document.querySelector(1);' * 2000}</script>"
    with contextlib.ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), private=[refreshd.folder])
        stack.enter_context(cluster)
        servers = [stack.enter_context(cluster.call_on(machine, Server)) for machine in (1, 2)]
        for server in servers:
            farms.fill(server, pages=12)
            for path in server.routes.keys() - {"/"}:
                server[path] = page(server.url(path), prose(server.url(path), 1500), head=script)
        first, second = (server.site for server in servers)
        refreshd.config.write_text(
            f'[[sites]]\nhost = "{first}"\nranks = ["vm1"]\n'
            f'[[sites]]\nhost = "{second}"\nranks = [2]\n'
        )
        seeds = farms.seeds(servers)
        with farms.start(refreshd, "crawl", *seeds, launcher=cluster.launcher(MPIEXEC)) as job:
            assert job.wait() == 0
        for machine, server in enumerate(servers, 1):
            sent, _ = cluster.traffic(machine)
            assert 12 * 1500 < sent < server.sent_bytes / 4
    assert farms.fetches(servers) == dict.fromkeys(farms.urls(servers), 1)
    farms.assert_stored_once(refreshd, farms.urls(servers))


def test_other_commands_run_once_under_mpiexec_and_keep_their_status(refreshd):
    refused = refreshd.run("--set", "fetch.dlay=1", "crawl", ranks=2, status=2)
    [line] = refused.stderr.splitlines()
    assert "fetch.delay" in line
    assert refreshd.run("--version", ranks=2).stdout.count("refreshd") == 1
