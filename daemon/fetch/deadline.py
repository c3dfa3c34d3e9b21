"""Wall-clock limits on requests.

A socket's timeout is per read, so a server that drips could hold a thread for ever. Sockets here
block without one, and are shut from outside when their time is up.
"""

import contextlib
import socket
import threading
import time


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self.expired = False

    def remaining(self) -> float:
        return 0.0 if self.expired else max(0.0, self._end - time.monotonic())

    def watch(self, sock: socket.socket | None) -> None:
        """Name the socket to shut. It must stay open until another, or None, is named."""
        with self._lock:
            self._socket = sock
            if self.expired and sock:
                raise TimeoutError

    def expire(self) -> None:
        with self._lock:
            self.expired = True
            if self._socket:
                # A TLS socket's own method would also drop the state that its reader is using.
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
