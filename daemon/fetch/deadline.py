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

    def multiply(self, factor: float) -> None:
        self._end += self.seconds * (factor - 1)
        self.seconds *= factor

    def watch(self, descriptor: int | None) -> None:
        """Name the socket to shut, until another or None is named.

        It is held by a duplicate, since TLS moves a descriptor to a new socket, and a closed one's
        number may be given to another connection.
        """
        with self._lock:
            if self._socket:
                self._socket.close()
                self._socket = None
            if descriptor is not None:
                if self.expired:
                    raise TimeoutError
                self._socket = socket.socket(fileno=socket.dup(descriptor))

    def expire(self) -> None:
        with self._lock:
            self.expired = True
            if self._socket:
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
