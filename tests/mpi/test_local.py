"""The farm on local processes and on a thread."""

import os
import signal
import threading
import time

import pytest

from refreshd.mpi.channel import BUFFER_BYTES, WINDOW_BYTES
from refreshd.mpi.farm import FarmError, Lost
from refreshd.mpi.launch import open_farm
from refreshd.mpi.timing import FarmTimeouts
from tests.mpi.harness import ROOT, Desk, Job, alive, until
from tests.mpi.workers import FLOOD_COUNT, FLOOD_PAYLOAD

PATIENT = FarmTimeouts(heartbeat=0.1, trust=50, silence=60, first_retry=0.001, last_retry=0.01)
STRICT = FarmTimeouts(heartbeat=0.1, trust=1.5, silence=2)


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    farms = []

    def start(workers=1, entry="obey", max_bytes=10**10, timing=PATIENT):
        farms.append(open_farm(f"tests.mpi.workers:{entry}", workers, max_bytes, "1", timing))
        return Desk(farms[-1])

    yield start
    for farm in farms:
        farm.close(deadline=0)


@pytest.mark.parametrize("workers", [0, 1])
def test_payloads_of_any_size_go_both_ways_at_once_and_in_order(start, workers):
    desk = start(workers)
    worker = desk.joined(rank=workers)
    payloads = [b"", b"a", os.urandom(5_000_000), *(b"%d" % n for n in range(500))]
    for payload in payloads:
        desk.farm.send(worker, payload)
    assert [desk.heard(worker) for _ in payloads] == payloads
    assert 5_000_000 < desk.farm.traffic().received < 5_100_000
    assert desk.farm.fragile == (workers == 0)


def test_worker_has_a_main_thread_no_port_and_no_working_folder_on_its_path(
    start, tmp_path, monkeypatch
):
    (tmp_path / "socket.py").write_text("raise SystemExit('not the library')")
    monkeypatch.chdir(tmp_path)
    desk = start()
    facts = desk.describe(desk.joined(1))
    assert facts["pid"] != os.getpid()
    assert (facts["main_thread"], facts["listening"], facts["blas"]) == (True, [], "1")


@pytest.mark.parametrize(
    ("order", "reason", "last_words"),
    [
        (b"crash", "died of signal 9", [b"last words"]),
        (b"raise", "raised ValueError: a bad page (workers.py", [b"x" * 1_500_000]),
        (b"hang", "hung: one piece of work took more than 0.1 s", []),
        (b"grow", "over its limit of 100 MB", []),
    ],
    ids=["dies", "raises", "hangs", "grows"],
)
def test_failed_worker_is_replaced_and_what_it_had_sent_is_kept(start, order, reason, last_words):
    desk = start(max_bytes=100_000_000)
    worker = desk.joined(1)
    pid = desk.describe(worker)["pid"]
    desk.farm.send(worker, order)
    assert reason in desk.lost(worker)
    assert not alive(pid)
    desk.farm.send(worker, b"for nobody")
    replacement = desk.joined(1)
    assert [event.payload for event in desk.events] == last_words
    assert replacement != worker
    assert desk.ask(replacement, b"hello") == b"hello"


def test_worker_stuck_in_native_code_is_replaced_while_another_works_on(start):
    desk = start(2, timing=STRICT)
    stuck, sound = desk.joined(1), desk.joined(2)
    pid = desk.describe(stuck)["pid"]
    assert desk.ask(stuck, b"hold") == b"holding"
    desk.farm.send(stuck, bytes(10_000_000))
    assert desk.ask(sound, b"hello") == b"hello"
    assert "silent for 2 s" in desk.lost(stuck)
    assert not alive(pid)
    assert desk.ask(desk.joined(1), b"hello") == b"hello"


def test_worker_in_a_thread_that_raises_is_run_again(start):
    desk = start(0)
    worker = desk.joined(0)
    desk.farm.send(worker, b"raise")
    assert "a bad page" in desk.lost(worker)
    assert desk.ask(desk.joined(0), b"hello") == b"hello"


def test_worker_waits_while_the_master_does_not_read(start, tmp_path):
    desk = start()
    worker = desk.joined(1)
    progress = tmp_path / "progress"
    progress.touch()
    desk.farm.send(worker, b"flood " + bytes(progress))
    until(lambda: progress.stat().st_size * FLOOD_PAYLOAD >= 2 * BUFFER_BYTES)
    time.sleep(0.3)
    assert progress.stat().st_size * FLOOD_PAYLOAD <= 2 * (BUFFER_BYTES + WINDOW_BYTES)
    numbers = [int.from_bytes(desk.heard(worker)[:4]) for _ in range(FLOOD_COUNT)]
    assert numbers == list(range(FLOOD_COUNT))


def test_signals_meant_for_the_master_leave_a_worker_alone(start):
    desk = start()
    worker = desk.joined(1)
    pid = desk.describe(worker)["pid"]
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
        os.kill(pid, number)
    assert desk.describe(worker)["pid"] == pid


@pytest.mark.parametrize(
    ("workers", "entry", "cause"),
    [(1, "missing", "AttributeError"), (0, "fail_at_once", "ValueError: no use at all")],
)
def test_farm_whose_workers_cannot_run_says_why_in_one_line(start, workers, entry, cause):
    desk = start(workers, entry)
    with pytest.raises(FarmError, match=f"^no worker can run.*{cause}.*$"):
        desk.take(Lost, worker=None)


def test_close_kills_a_frozen_worker_at_the_deadline(start):
    desk = start()
    pid = desk.describe(desk.joined(1))["pid"]
    os.kill(pid, signal.SIGSTOP)
    desk.farm.close(deadline=0.1)
    assert not alive(pid)


def test_wake_ends_a_poll(start):
    desk = start(0)
    desk.joined(0)
    threading.Timer(0.01, desk.farm.wake).start()
    assert desk.farm.poll(3600) == []


def test_no_worker_outlives_a_killed_master_not_even_a_frozen_one():
    with Job([]) as job:
        desk = job.desk()
        desk.joined(2)
        os.kill(desk.describe(desk.joined(1))["pid"], signal.SIGSTOP)
        job.process.kill()
        assert job.wait() == -signal.SIGKILL
