"""A scriptable loopback HTTP/1.1 server that can misbehave, with a timed request log.

    with Server("127.0.0.7") as server:            # any 127.x address; a free port
        server["/"] = "<p>text</p>"                # str or bytes: 200, text/html
        server["/old"] = redirect("/", 301)
        server["/feed"] = Reply(b"<rss/>", headers={"Content-Type": "application/rss+xml"})
        server["/flaky"] = in_turn(Reply(status=500), "well again")
        server["/echo"] = lambda hit: hit.headers.get("cookie", "")
        server["/slow"] = Reply("...", drip=0.1)   # see Reply for other ways to misbehave
        fetch(server.url("/old"))
        server.wait_for(lambda: server.hits("/"))
        assert server.targets() == ["/robots.txt", "/old", "/"]
        assert min(server.gaps()) >= 1

A route is looked up by the whole request target, then by its path alone; `server.default` (404)
answers the rest. Routes can be changed while it runs. Connections are kept alive. Give `tls` a
server-side SSLContext for https. `server.stop()` refuses connections until `server.start()`.
"""

import contextlib
import itertools
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from http.client import responses
from typing import Self


@dataclass(frozen=True)
class Hit:
    """One request, as the server saw it."""

    time: float  # time.monotonic() when its first line arrived
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    connection: int  # which connection it came on, from 1


@dataclass(frozen=True)
class Reply:
    # An iterable is sent in chunked encoding, and may be endless.
    body: str | bytes | Iterable[bytes] = b""
    status: int = 200
    # None drops a default header, and a list repeats one. Without Content-Length, closing the
    # connection ends the body. A request whose If-None-Match equals the ETag here gets a 304.
    headers: Mapping[str, str | bytes | list[str] | None] = field(default_factory=dict)
    delay: float = 0  # seconds before the first byte
    drip: float = 0  # seconds between the bytes of the body
    drip_head: float = 0  # seconds between the bytes of the status line and headers
    cut_at: int | None = None  # close after this many bytes of the body
    close: bool = False  # close afterwards without having said so
    raw: bytes | None = None  # send just this, and close


Route = Reply | str | bytes | Callable[[Hit], "Route"]

HANG = Reply(delay=3600)
HANG_UP = Reply(raw=b"")


def redirect(location: str | bytes, status: int = 302) -> Reply:
    return Reply(status=status, headers={"Location": location})


def plain(text: str | bytes) -> Reply:
    return Reply(text, headers={"Content-Type": "text/plain"})


def in_turn(*routes: Route) -> Route:
    """Answer with each route once, and with the last from then on."""
    turns = itertools.chain(routes, itertools.repeat(routes[-1]))
    return lambda _hit: next(turns)


def _encode(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


class Server:
    def __init__(
        self, address: str = "127.0.0.1", port: int = 0, tls: ssl.SSLContext | None = None
    ) -> None:
        if not address.startswith("127."):
            raise ValueError(f"{address} is not a loopback address")
        self.address, self.port, self._tls = address, port, tls
        self.routes: dict[str, Route] = {}
        self.default: Route = Reply("not found", 404)
        self.log: list[Hit] = []
        self.connections = 0  # ever accepted
        self.most_at_once = 0  # requests waiting for their first byte at the same time
        self.sent_bytes = 0
        self._answering = 0
        self._open: set[socket.socket] = set()
        self._lock = threading.Lock()
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __setitem__(self, target: str, route: Route) -> None:
        self.routes[target] = route

    @property
    def site(self) -> str:
        return f"{self.address}:{self.port}"

    @property
    def open_connections(self) -> int:
        return len(self._open)

    def url(self, target: str = "/", host: str | None = None) -> str:
        return f"{'https' if self._tls else 'http'}://{host or self.address}:{self.port}{target}"

    def hits(self, target: str) -> list[Hit]:
        return [hit for hit in self.log if hit.target == target]

    def targets(self) -> list[str]:
        return [hit.target for hit in self.log]

    def gaps(self) -> list[float]:
        return [b - a for a, b in itertools.pairwise(sorted(hit.time for hit in self.log))]

    def wait_for(self, condition: Callable[[], object], timeout: float = 30) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"still waiting; the last requests were {self.targets()[-10:]}")
            time.sleep(0.01)

    def start(self) -> None:
        self._stopped = threading.Event()
        self._listener = socket.create_server((self.address, self.port), backlog=128)
        self.port = self._listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        self._stopped.set()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join(1)
        self._listener.close()
        self.drop_connections()

    def drop_connections(self) -> None:
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._tls:
                    connection = self._tls.wrap_socket(
                        connection, server_side=True, do_handshake_on_connect=False
                    )
                self.connections += 1
                self._open.add(connection)
                arguments = (connection, self.connections)
                threading.Thread(target=self._serve, args=arguments, daemon=True).start()

    def _serve(self, connection: socket.socket, number: int) -> None:
        try:
            with contextlib.suppress(OSError), connection, connection.makefile("rb") as stream:
                while (line := stream.readline()).rstrip().endswith((b"HTTP/1.1", b"HTTP/1.0")):
                    arrived = time.monotonic()
                    method, target, version = line.decode("latin-1").split()
                    headers = {}
                    while line := stream.readline().strip():
                        name, _, value = line.decode("latin-1").partition(":")
                        headers[name.lower()] = value.strip()
                    body = stream.read(int(headers.get("content-length", 0)))
                    hit = Hit(arrived, method, target, headers, body, number)
                    keep = self._send(connection, hit, self._reply_to(hit))
                    if not keep or version == "HTTP/1.0" or headers.get("connection") == "close":
                        return
        finally:
            self._open.discard(connection)

    def _reply_to(self, hit: Hit) -> Reply:
        with self._lock:
            self.log.append(hit)
            self._answering += 1
            self.most_at_once = max(self.most_at_once, self._answering)
        try:
            path = hit.target.partition("?")[0]
            route = self.routes.get(hit.target, self.routes.get(path, self.default))
            while callable(route):
                route = route(hit)
            reply = route if isinstance(route, Reply) else Reply(route)
            self._sleep(reply.delay)
            return reply
        finally:
            with self._lock:
                self._answering -= 1

    def _send(self, connection: socket.socket, hit: Hit, reply: Reply) -> bool:
        """Send the reply, and say whether the connection can be used again."""
        if reply.raw is not None:
            self._write(connection, reply.raw, reply.drip_head)
            return False
        status, body = reply.status, reply.body
        if status == 200 and hit.headers.get("if-none-match", "") == reply.headers.get("ETag"):
            status = 304
        if status == 304:
            body, framing = b"", {}
        elif isinstance(body, str | bytes):
            body = _encode(body)
            framing = {"Content-Length": str(len(body))}
        else:
            framing = {"Transfer-Encoding": "chunked"}
        headers = {"Content-Type": "text/html; charset=utf-8", **framing, **reply.headers}
        head = f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}\r\n".encode()
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                if value is not None:
                    head += name.encode() + b": " + _encode(value) + b"\r\n"
        head += b"\r\n"

        if hit.method == "HEAD":
            body = b""
        if isinstance(body, bytes) and not (reply.drip or reply.drip_head):
            self._write(connection, head + body[: reply.cut_at], 0)
        else:
            self._write(connection, head, reply.drip_head)
            self._write_body(connection, body, reply)
        framed = all(headers[name] is not None for name in framing)
        return framed and reply.cut_at is None and not reply.close

    def _write_body(
        self, connection: socket.socket, body: bytes | Iterable[bytes], reply: Reply
    ) -> None:
        if isinstance(body, bytes):
            pieces = [body]
        else:
            chunks = itertools.chain(filter(None, body), [b""])
            pieces = (b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks)
        left = reply.cut_at
        for piece in pieces:
            self._write(connection, piece[:left], reply.drip)
            if left is not None and (left := left - len(piece)) <= 0:
                return

    def _write(self, connection: socket.socket, data: bytes, drip: float) -> None:
        for piece in (data[i : i + 1] for i in range(len(data))) if drip else [data]:
            connection.sendall(piece)
            self.sent_bytes += len(piece)
            self._sleep(drip)

    def _sleep(self, seconds: float) -> None:
        if seconds and self._stopped.wait(seconds):
            raise ConnectionAbortedError("the server was stopped")
