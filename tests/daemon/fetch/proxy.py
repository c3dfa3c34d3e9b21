"""A loopback proxy that leads to one test server, whatever host it is asked for."""

import contextlib
import select
import socket

from tests.server import Server


class Proxy(Server):
    def __init__(self, target, tls=None):
        self.heads = []
        self.refusal = None
        self._target = (target.address, target.port)
        super().__init__(tls=tls)

    def _serve(self, client, _number):
        with contextlib.suppress(OSError), client, socket.socket() as upstream:
            head = b""
            while not head.endswith(b"\r\n\r\n") and (piece := client.recv(65536)):
                head += piece
            self.heads.append(head.decode())
            if self.refusal is not None:
                self._write(client, self.refusal.raw, self.refusal.drip_head)
                return
            upstream.connect(self._target)
            if head.startswith(b"CONNECT"):
                client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                upstream.sendall(head)
            self._relay({client: upstream, upstream: client})

    def _relay(self, other_end):
        while True:
            for source in select.select(list(other_end), [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                other_end[source].sendall(data)
