"""The requests Session and adapter that carry every request, and their guarded urllib3 pools.

The stock ones re-quote the request target, connect by name, read the environment and ~/.netrc,
and keep connections where neither a deadline nor one cap over all sites can reach them.
"""

import contextlib
from collections.abc import Iterator, Mapping
from http.cookiejar import DefaultCookiePolicy
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict
from urllib3 import HTTPConnectionPool, HTTPResponse, HTTPSConnectionPool
from urllib3.connection import ProxyConfig
from urllib3.util import Url

from .connection import GuardedConnection, GuardedTlsConnection, IdleConnections, Transfer
from .errors import FetchError
from .records import Cause
from .routes import split_url
from .tls import tls_context


class GuardedRequest(requests.PreparedRequest):
    """Not made by prepare(), which would re-quote the URL."""

    def __init__(
        self, transfer: Transfer, method: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> None:
        super().__init__()
        self.transfer = transfer
        self.method, self.url, self.body = method, transfer.url, body
        host = split_url(transfer.url)[0].partition("://")[2]
        self.headers = CaseInsensitiveDict({"Host": host, **headers})
        if body is not None:
            self.headers["Content-Length"] = str(len(body))


class _Pool(HTTPConnectionPool):
    """Serves one request. Connections outlive it, among the idle ones of all sites."""

    ConnectionCls: Any = GuardedConnection
    transfer: Transfer
    idle: IdleConnections

    def _get_conn(self, timeout: float | None = None) -> Any:
        transfer = self.transfer
        kept = self.idle.take(transfer.route) if transfer.reuse else None
        connection: Any = kept or self._new_conn()
        connection.transfer, transfer.reused = transfer, kept is not None
        return connection

    def _put_conn(self, conn: Any) -> None:
        if conn is None:
            return
        # From here on the connection may be another request's, and this deadline must spare it.
        self.transfer.deadline.watch(None)
        del conn.transfer
        if conn.is_closed or self.transfer.deadline.expired:
            conn.close()
        else:
            self.idle.put(self.transfer.route, conn)


class _TlsPool(_Pool, HTTPSConnectionPool):
    ConnectionCls: Any = GuardedTlsConnection


class GuardedAdapter(HTTPAdapter):
    """Takes only a GuardedRequest. It never retries, since every request counts."""

    def __init__(self, idle: IdleConnections) -> None:
        super().__init__(max_retries=0)
        self._idle = idle

    def get_connection_with_tls_context(self, request: Any, *_: Any, **__: Any) -> _Pool:
        route = request.transfer.route
        peer = route.proxy if route.forwarded else route.server
        options: dict[str, Any] = {}
        if peer.tls:
            options["ssl_context"] = tls_context(route.ca_pem, route.legacy_tls)
        if proxy := route.proxy:
            context = tls_context(route.ca_pem) if proxy.tls else None
            options["_proxy"] = Url("https" if proxy.tls else "http", None, proxy.host, proxy.port)
            options["_proxy_config"] = ProxyConfig(context, False, None, None)
            options["_proxy_headers"] = route.proxy_headers
        pool = (_TlsPool if peer.tls else _Pool)(peer.host, peer.port, **options)
        pool.transfer, pool.idle = request.transfer, self._idle
        return pool

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """The route's TLS context always verifies, and has its authorities loaded already."""

    def request_url(self, request: Any, proxies: Any) -> str:
        """A stand-in. The connection sends the true target, which urllib3 would alter and log."""
        return split_url(request.url)[0] + "/" if request.transfer.route.forwarded else "/"

    def build_response(self, req: Any, resp: Any) -> requests.Response:
        """Without parsing cookies: at a date that it cannot read, the jar prints a traceback."""
        response = requests.Response()
        response.request, response.url = req, req.url
        response.raw, response.status_code = resp, resp.status
        response.headers = CaseInsensitiveDict(resp.headers)
        return response


class GuardedSession(requests.Session):
    """Safe to share among threads: it keeps nothing but idle connections."""

    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False
        # Each site has a jar of its own. With neither protocol on, this one takes no cookie.
        self.cookies.set_policy(DefaultCookiePolicy(netscape=False, rfc2965=False))
        self.idle = IdleConnections()
        adapter = GuardedAdapter(self.idle)
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def resolve_redirects(self, *_: Any, **__: Any) -> Any:
        """None. The stock method reads a redirect's whole body, even with redirects off."""
        return iter(())

    @contextlib.contextmanager
    def open(self, request: GuardedRequest) -> Iterator[HTTPResponse]:
        """The answer with its body unread. Only one that is read to its end keeps its connection.

        Raises FetchError or one of NETWORK_ERRORS.
        """
        try:
            with self.send(request, stream=True, allow_redirects=False, proxies={}) as response:
                if response.status_code == 407 and request.transfer.route.forwarded:
                    raise FetchError(Cause.PROXY, "the proxy answered 407")
                yield response.raw
                if response.raw.length_remaining == 0:
                    response.raw.drain_conn()
        finally:
            request.transfer.deadline.watch(None)
