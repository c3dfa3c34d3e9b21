"""Sockets that skip a system call when their timeout is set to what it already is.

urllib3 sets it twice a request. Each call gives up the GIL, and beside a thread that computes,
getting it back takes 5 ms.
"""

import socket
import ssl


class SteadySocket(socket.socket):
    def settimeout(self, value: float | None, /) -> None:
        if value != self.gettimeout():
            super().settimeout(value)


class SteadyTlsSocket(ssl.SSLSocket, SteadySocket):
    pass
