"""Where a peer runs, and what the master can do to it there."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading

import psutil

from .environment import without_launcher
from .peer import MASTER, Peer, outgrown
from .process import ONE_BLAS_THREAD
from .timing import FarmTimeouts
from .wire import Doorbell, SocketWire, Wire

_STDERR = 2
# A process's descriptors close a moment before its exit status can be had.
_REAP_SECONDS = 2.0


class Host:
    """A peer that someone else started, and that the master can only talk to: an MPI rank."""

    started_by_master = False
    replaceable = False
    """Whether the master can kill the peer and start another."""

    def __init__(self, rank: int, wire: Wire, max_bytes: int | None = None) -> None:
        self.rank = rank
        self.wire = wire
        self.own_limit = max_bytes
        """The size that the peer must hold itself to."""

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def fault(self) -> str | None:
        """What can be seen to be wrong from outside."""
        return None

    def cause_of_death(self) -> str:
        return "hung up"


class ThreadHost(Host):
    """A thread of the master's own process."""

    started_by_master = True

    def __init__(self, rank: int, wire: SocketWire, entry: str, version: str) -> None:
        super().__init__(rank, wire)
        self._sockets = wire
        self._entry = entry
        self._version = version

    def start(self) -> None:
        ours, theirs = socket.socketpair()
        self._sockets.attach(self.rank, ours)
        threading.Thread(target=self._serve, args=[theirs], name="farm-worker", daemon=True).start()

    def stop(self) -> None:
        self._sockets.detach(self.rank)

    def _serve(self, connection: socket.socket) -> None:
        with connection, contextlib.closing(Doorbell()) as bell:
            wire = SocketWire(bell)
            wire.attach(MASTER, connection)
            Peer(wire, self._entry, self._version, FarmTimeouts()).serve()


class ProcessHost(Host):
    """A fresh interpreter. A fork would inherit the master's locks, database and MPI state."""

    started_by_master = True
    replaceable = True

    def __init__(
        self, rank: int, wire: SocketWire, entry: str, version: str, max_bytes: int
    ) -> None:
        super().__init__(rank, wire)
        self._sockets = wire
        self._arguments = [entry, version]
        self._max_bytes = max_bytes
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        ours, theirs = socket.socketpair()
        self._sockets.attach(self.rank, ours)
        # -P keeps the working folder, where anyone's `random.py` may lie, off the import path.
        command = [sys.executable, "-P", "-m", f"{__package__}.child", str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(
                command + self._arguments,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=_STDERR,
                env=without_launcher(os.environ) | ONE_BLAS_THREAD,
            )

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            # One that outlasts the wait is stuck in the kernel, and will run no more of its code.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_REAP_SECONDS)
        self._sockets.detach(self.rank)

    def fault(self) -> str | None:
        if not self._process:
            return None
        try:
            return outgrown(psutil.Process(self._process.pid), self._max_bytes)
        except psutil.Error:
            return None

    def cause_of_death(self) -> str:
        if self._process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = self._process.wait(_REAP_SECONDS)
                if status >= 0:
                    return f"exited with status {status}"
                return f"died of signal {-status} ({signal.strsignal(-status)})"
        return super().cause_of_death()
