"""Connections to addresses that the guard has passed, and the idle ones kept for reuse."""

import http.client
import resource
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from urllib3.connection import HTTPConnection, HTTPSConnection

from .deadline import Deadline
from .errors import NETWORK_ERRORS, FetchError, explain, may_want_older_ciphers
from .head import BoundedResponse
from .records import Cause
from .routes import Route, split_url

MAX_IDLE = 256
IDLE_LIFETIME = 30.0
# How long one address may take while there are others to try, as when IPv6 is broken.
_ATTEMPT = 4.0


@dataclass(slots=True)
class Transfer:
    """What a connection needs to know of the request that it carries."""

    url: str
    route: Route
    deadline: Deadline
    # Where the server, or its proxy, may be dialled.
    addresses: Callable[[], list[str]]
    # Called with the peer's address just before the request is written. It may refuse, by raising.
    connected: Callable[[str], None] = lambda _address: None
    sent: Callable[[], None] = lambda: None
    reuse: bool = True
    # Filled in: whether it went over a connection that had been idle.
    reused: bool = False


class GuardedConnection(HTTPConnection):
    """Dials addresses, never a name, so that no second lookup can escape the guard."""

    response_class = BoundedResponse
    transfer: Transfer
    _address = ""
    # Whether the way to the server is open, through the proxy if there is one.
    _reached = False

    def connect(self) -> None:
        try:
            super().connect()
        except NETWORK_ERRORS as error:
            route = self.transfer.route
            if route.proxy and not self._reached:
                raise FetchError(Cause.PROXY, f"the proxy failed: {explain(error)}") from None
            failure = explain(error)
            if self._reached and not route.legacy_tls and may_want_older_ciphers(error):
                advice = "if it has only older ciphers, set legacy_tls = true under [[sites]]"
                raise FetchError(failure.cause, f"{failure}; {advice}") from None
            raise failure from None

    def request(self, method: str, url: str, *args: Any, **kwargs: Any) -> None:
        transfer = self.transfer
        if self.sock is None:
            self.connect()
        elif transfer.reused:
            transfer.deadline.watch(self.sock.fileno())
        transfer.connected(self._address)
        origin, target = split_url(transfer.url)
        target = origin + target if transfer.route.forwarded else target
        try:
            super().request(method, target, *args, **kwargs)
        except (ValueError, http.client.InvalidURL):
            # Not the error's text, which quotes the header.
            raise FetchError(Cause.BAD_URL, "the URL or a header cannot be sent") from None
        transfer.sent()

    def _new_conn(self) -> socket.socket:
        *others, last = self.transfer.addresses()
        deadline = self.transfer.deadline
        for address in others:
            try:
                return self._dial(address, min(_ATTEMPT, deadline.remaining() / 2))
            except OSError:
                continue
        return self._dial(last, deadline.remaining())

    def _dial(self, address: str, patience: float) -> socket.socket:
        sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        try:
            self.transfer.deadline.watch(sock.fileno())
            sock.settimeout(patience + 0.01)
            sock.connect((address, self.port))
            sock.settimeout(None)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            sock.close()
            raise
        self._address, self._reached = address, self.transfer.route.proxy is None
        return sock

    def _tunnel(self) -> None:
        super()._tunnel()  # pyright: ignore[reportAttributeAccessIssue]
        self._reached = True


class GuardedTlsConnection(GuardedConnection, HTTPSConnection):
    """The certificate is checked against the name, not the address that was dialled."""


class IdleConnections:
    """Bounded over all sites together; the longest unused goes first."""

    def __init__(self) -> None:
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._capacity = min(MAX_IDLE, descriptors // 4) if descriptors > 0 else MAX_IDLE
        self._lock = threading.Lock()
        self._since: dict[HTTPConnection, tuple[float, Route]] = {}
        self._by_route: dict[Route, list[HTTPConnection]] = {}

    def take(self, route: Route) -> HTTPConnection | None:
        while True:
            with self._lock:
                if route not in self._by_route:
                    return None
                connection = self._remove(self._by_route[route][-1])
            # False with anything to read: the server's goodbye, or the excess of its last answer.
            if connection.is_connected:
                return connection
            connection.close()

    def put(self, route: Route, connection: HTTPConnection) -> None:
        with self._lock:
            self._since[connection] = time.monotonic(), route
            self._by_route.setdefault(route, []).append(connection)
            if len(self._since) <= self._capacity:
                return
            oldest = self._remove(next(iter(self._since)))
        oldest.close()

    def drop_older_than(self, seconds: float) -> None:
        limit = time.monotonic() - seconds
        with self._lock:
            old = [each for each, (since, _) in self._since.items() if since <= limit]
            for connection in old:
                self._remove(connection)
        for connection in old:
            connection.close()

    def _remove(self, connection: HTTPConnection) -> HTTPConnection:
        _, route = self._since.pop(connection)
        self._by_route[route].remove(connection)
        if not self._by_route[route]:
            del self._by_route[route]
        return connection
