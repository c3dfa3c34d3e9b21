"""Workers and ranks that die or freeze in the middle of a real crawl."""

import threading

import pytest

from tests.daemon import farms
from tests.mpi.harness import needs_mpi
from tests.server import HANG_UP, in_turn

HASTY = {"REFRESHD_TIMEOUT_SCALE": "0.2"}


class Saboteur:
    """Routes that harm whichever process asks for them."""

    def __init__(self):
        self._known = threading.Event()

    def watch(self, job):
        self.job = job
        self._known.set()

    def route(self, server, harm):
        def answer(_):
            self._known.wait()
            for process in farms.callers(self.job, server):
                getattr(process, harm)()
            return HANG_UP

        return answer

    def once(self, server, path, harm):
        server[path] = in_turn(self.route(server, harm), server.routes[path])


@pytest.fixture
def saboteur():
    return Saboteur()


def crawl(refreshd, saboteur, servers, **options):
    with farms.start(refreshd, "crawl", *farms.seeds(servers), **options) as job:
        saboteur.watch(job)
        status = job.wait()
        assert "Traceback" not in job.output
        return status, job.output


def test_workers_that_die_and_freeze_are_replaced_and_nothing_is_lost_or_doubled(
    refreshd, saboteur
):
    with farms.hosts(1, pages=8) as [server]:
        saboteur.once(server, "/2", "kill")
        saboteur.once(server, "/6", "suspend")
        status, output = crawl(refreshd, saboteur, [server], environment=HASTY)
    assert status == 0
    assert "died of signal 9" in output
    assert "frozen" in output
    farms.assert_stored_once(refreshd, farms.urls([server]))
    assert len(server.hits("/")) == 1


def test_page_that_keeps_killing_its_worker_is_set_aside_and_its_neighbours_are_not(
    refreshd, saboteur
):
    with farms.hosts(1, pages=4) as [server]:
        server["/1"] = saboteur.route(server, "kill")
        assert crawl(refreshd, saboteur, [server])[0] == 0
    farms.assert_stored_once(refreshd, farms.urls([server]) - {server.url("/1")})
    assert "set aside" in refreshd.page(server.url("/1")).reason
    assert len(server.hits("/1")) == 3


@needs_mpi
def test_sites_of_a_frozen_rank_go_to_another_and_the_job_still_ends(refreshd, saboteur):
    refreshd.settings["fetch.delay"] = 0.05
    with farms.hosts(2, pages=4) as servers:

        def freeze_rank_1(server, page):
            def answer(_):
                if (rank := saboteur.job.rank(1)) in farms.callers(saboteur.job, server):
                    rank.suspend()
                return page

            return answer

        for server in servers:
            server["/2"] = freeze_rank_1(server, server.routes["/2"])
        status, output = crawl(refreshd, saboteur, servers, ranks=2, environment=HASTY)
    assert status == 0
    assert "worker 1 on" in output
    farms.assert_stored_once(refreshd, farms.urls(servers))
    assert min(gap for server in servers for gap in server.gaps()) >= 0.05


@needs_mpi
def test_page_that_keeps_killing_its_rank_ends_the_job_until_it_is_set_aside(refreshd, saboteur):
    with farms.hosts(1, pages=3) as [server]:
        refreshd.config.write_text(f'[[sites]]\nhost = "{server.site}"\nranks = [1]\n')
        server["/1"] = saboteur.route(server, "kill")
        statuses = [crawl(refreshd, saboteur, [server], ranks=2)[0] for _ in range(4)]
    assert [status == 0 for status in statuses] == [False, False, False, True]
    farms.assert_stored_once(refreshd, farms.urls([server]) - {server.url("/1")})
    assert "set aside" in refreshd.page(server.url("/1")).reason
    assert len(server.hits("/")) == 1
