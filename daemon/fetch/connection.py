"""Connections to addresses that the guard has passed, and the idle ones kept for reuse."""

import resource
import socket
import threading
import time
from typing import Any

from urllib3.util.ssltransport import SSLTransport
from urllib3.util.wait import wait_for_read

from .deadline import Deadline
from .errors import NETWORK_ERRORS, FetchError, explain
from .head import BoundedResponse
from .records import Cause
from .routes import Route
from .tls import tls_context

MAX_IDLE = 256
IDLE_LIFETIME = 30.0
# How long one address may take while there are others to try, as when IPv6 is broken.
_ATTEMPT = 4.0


class Connection:
    """Connects to addresses, never to a name, so that no second lookup can escape the guard."""

    # What the deadline shuts, and what carries HTTP: they differ for TLS within a proxy's TLS.
    handle: socket.socket
    _stream: Any = None

    def __init__(self, route: Route) -> None:
        self.route = route
        self.address = ""

    def open(self, addresses: list[str], deadline: Deadline) -> None:
        server, proxy = self.route.server, self.route.proxy
        if proxy is None:
            self._dial(addresses, server.port, deadline)
        else:
            try:
                self._dial(addresses, proxy.port, deadline)
                if proxy.tls:
                    self._secure(proxy.host, deadline)
                if server.tls:
                    self._open_tunnel()
            except NETWORK_ERRORS as error:
                raise FetchError(Cause.PROXY, f"the proxy failed: {explain(error)}") from None
        if server.tls and proxy and proxy.tls:
            context = tls_context(self.route.ca_pem)
            self._stream = SSLTransport(self.handle, context, server.host.rstrip("."))
        elif server.tls:
            self._secure(server.host, deadline)

    def write(self, data: bytes) -> None:
        self._stream.sendall(data)

    def read_head(self) -> BoundedResponse:
        response = BoundedResponse(self._stream)
        try:
            response.begin()
        except BaseException:
            response.close()
            raise
        return response

    def is_quiet(self) -> bool:
        """Anything to read when idle is the server's goodbye, or the excess of its last answer."""
        return not wait_for_read(self.handle, timeout=0)

    def discard(self) -> None:
        if self._stream:
            self._stream.close()

    def _dial(self, addresses: list[str], port: int, deadline: Deadline) -> None:
        for left, address in enumerate(addresses, 1 - len(addresses)):
            try:
                family = socket.AF_INET6 if ":" in address else socket.AF_INET
                self.handle = self._stream = socket.socket(family)
                deadline.watch(self.handle)
                remaining = deadline.remaining() + 0.01
                self.handle.settimeout(min(_ATTEMPT, remaining / 2) if left else remaining)
                self.handle.connect((address, port))
            except OSError:
                deadline.watch(None)
                self.discard()
                if not left:
                    raise
            else:
                self.handle.settimeout(None)
                self.handle.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.address = address
                return

    def _secure(self, host: str, deadline: Deadline) -> None:
        context = tls_context(self.route.ca_pem)
        # Wrapping moves the descriptor to a new socket.
        deadline.watch(None)
        self.handle = self._stream = secured = context.wrap_socket(
            self.handle, server_hostname=host.rstrip("."), do_handshake_on_connect=False
        )
        deadline.watch(secured)
        secured.do_handshake()

    def _open_tunnel(self) -> None:
        host, port = self.route.server.host, self.route.server.port
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        head = f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n"
        if self.route.proxy_authorization:
            head += f"Proxy-Authorization: {self.route.proxy_authorization}\r\n"
        self.write(f"{head}\r\n".encode())
        with self.read_head() as answer:
            if answer.status >= 300:
                raise FetchError(Cause.PROXY, f"the proxy answered {answer.status}")


class IdleConnections:
    """Bounded over all sites together; the longest unused goes first."""

    def __init__(self) -> None:
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._capacity = min(MAX_IDLE, descriptors // 4) if descriptors > 0 else MAX_IDLE
        self._lock = threading.Lock()
        self._since: dict[Connection, float] = {}
        self._by_route: dict[Route, list[Connection]] = {}

    def take(self, route: Route) -> Connection | None:
        while True:
            with self._lock:
                if route not in self._by_route:
                    return None
                connection = self._remove(self._by_route[route][-1])
            if connection.is_quiet():
                return connection
            connection.discard()

    def put(self, connection: Connection) -> None:
        with self._lock:
            self._since[connection] = time.monotonic()
            self._by_route.setdefault(connection.route, []).append(connection)
            if len(self._since) <= self._capacity:
                return
            oldest = self._remove(next(iter(self._since)))
        oldest.discard()

    def drop_older_than(self, seconds: float) -> None:
        limit = time.monotonic() - seconds
        with self._lock:
            old = [
                self._remove(each) for each, since in list(self._since.items()) if since <= limit
            ]
        for connection in old:
            connection.discard()

    def _remove(self, connection: Connection) -> Connection:
        del self._since[connection]
        siblings = self._by_route[connection.route]
        siblings.remove(connection)
        if not siblings:
            del self._by_route[connection.route]
        return connection
