"""Driving a farm from a test, whether it is in this process or in an MPI job."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from multiprocessing.connection import Listener, wait
from pathlib import Path

import psutil
import pytest

from refreshd.mpi.farm import Joined, Lost, Message

ROOT = Path(__file__).parents[2]
MPIEXEC = Path(sys.executable).with_name("mpiexec")
PROGRAM = [sys.executable, "-m", "tests.mpi.rank_program"]
PATIENCE = 60

needs_mpi = pytest.mark.skipif(not MPIEXEC.exists(), reason="mpiexec is not installed")


def until(condition, what="a condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.02)
    return result


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _name(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.name()


class Desk:
    """Keeps a farm's events until the test asks for them."""

    def __init__(self, farm):
        self.farm = farm
        self.events = []

    def take(self, kind, **fields):
        deadline = time.monotonic() + PATIENCE
        while True:
            for index, event in enumerate(self.events):
                if isinstance(event, kind) and all(
                    getattr(event, n) == v for n, v in fields.items()
                ):
                    return self.events.pop(index)
            assert time.monotonic() < deadline, f"no {kind.__name__} {fields}: {self.events!s:.500}"
            self.events += self.farm.poll(1)

    def joined(self, rank):
        return self.take(Joined, rank=rank).worker

    def lost(self, worker):
        return self.take(Lost, worker=worker).reason

    def heard(self, worker):
        return self.take(Message, worker=worker).payload

    def ask(self, worker, payload):
        self.farm.send(worker, payload)
        return self.heard(worker)

    def describe(self, worker):
        return json.loads(self.ask(worker, b"describe"))


class Processes:
    """A command and all that it starts, known by a mark in their environment."""

    def __init__(self, command, environment=None, cwd=ROOT):
        self._mark = uuid.uuid4().hex
        self._folder = tempfile.TemporaryDirectory()
        self._output = Path(self._folder.name, "output")
        ours = {"REFRESHD_TEST_MARK": self._mark, "PYTHONPATH": str(ROOT)}
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                env=os.environ | ours | (environment or {}),
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.members():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()
        print(self.output)
        self._folder.cleanup()

    @property
    def output(self):
        return self._output.read_text(errors="replace")

    def members(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("REFRESHD_TEST_MARK") == self._mark:
                    found.append(process)
        return found

    def rank(self, number):
        return self.ranks()[number]

    def ranks(self):
        proxies = [each for each in self.members() if _name(each) == "hydra_pmi_proxy"]
        return {int(p.environ()["PMI_RANK"]): p for proxy in proxies for p in proxy.children()}

    def wait(self):
        """The exit status, once no process is left."""
        status = self.process.wait(PATIENCE)
        until(lambda: not self.members(), "the last process to end")
        return status


class Job(Processes):
    """rank_program under a launcher, with the methods of its farm."""

    def __init__(self, launcher, environment=None):
        self._sockets = tempfile.TemporaryDirectory()
        self._listener = Listener(f"{self._sockets.name}/farm")
        self._connection = None
        self.program = [*PROGRAM, self._listener.address]
        command = launcher(self.program) if callable(launcher) else [*launcher, *self.program]
        super().__init__(command, environment)

    def __exit__(self, *_):
        super().__exit__()
        self._listener.close()
        self._sockets.cleanup()

    def desk(self):
        waiting = self._listener._listener._socket
        until(lambda: wait([waiting], 0.1) or self.process.poll() is not None, "rank 0")
        assert self.process.poll() is None, self.output
        self._connection = self._listener.accept()
        self.master, self.size, self.fragile = self._connection.recv()
        return Desk(self)

    def send(self, worker, payload):
        self._connection.send((worker, payload))

    def poll(self, timeout):
        return self._connection.recv() if self._connection.poll(timeout) else []


def mpiexec(ranks):
    return [MPIEXEC, "-n", ranks]
