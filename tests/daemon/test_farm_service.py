"""The daemon as systemd would drive it."""

import signal

import pytest

from tests.daemon import farms
from tests.mpi.harness import needs_mpi, until
from tests.systemd import NotifySocket


@pytest.mark.parametrize(
    ("ranks", "reload"),
    [(0, signal.SIGHUP), pytest.param(2, signal.SIGUSR1, marks=needs_mpi)],
    ids=["plain", "mpiexec"],
)
def test_daemon_reports_ready_feeds_the_watchdog_reloads_and_stops(refreshd, ranks, reload):
    with NotifySocket() as systemd, farms.hosts(1, pages=1) as servers:

        def heard(word):
            return sum(message.startswith(word) for message in systemd.messages())

        environment = systemd.environment | {"WATCHDOG_USEC": "2000000", "WATCHDOG_PID": "1"}
        with farms.start(refreshd, ranks=ranks, environment=environment) as job:
            until(lambda: heard("READY=1") and heard("STATUS=") and heard("WATCHDOG=1") >= 2)

            refreshd.config.write_text("[crawl]\nseeeds = []\n")
            job.process.send_signal(reload)
            until(lambda: heard("READY=1") == 2 and "the old settings stay" in job.output)

            refreshd.config.write_text(f"[crawl]\nseeds = {farms.seeds(servers)}\n")
            job.process.send_signal(reload)
            until(lambda: heard("READY=1") == 3)
            # The socket holds only ten messages, so every wait has to go on reading it.
            until(lambda: systemd.messages() and refreshd.has(servers[0].url("/0")))

            job.process.terminate()
            until(lambda: heard("STOPPING=1"))
            assert job.wait() == 0
            assert heard("RELOADING=1") == 2
            assert "Traceback" not in job.output
