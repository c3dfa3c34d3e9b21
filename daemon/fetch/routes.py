"""How an origin is reached: directly or through a proxy, and trusting which certificates."""

import base64
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import unquote_to_bytes, urlsplit

import requests.utils
from msgspec import Struct

from ..config.meaning import is_loopback
from .addresses import is_localhost
from .errors import FetchError
from .records import Cause
from .resolver import pinned_address

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Endpoint(Struct, frozen=True):
    tls: bool
    host: str
    port: int


class Route(Struct, frozen=True):
    """Requests with equal routes can share a connection."""

    server: Endpoint
    proxy: Endpoint | None
    proxy_authorization: str | None
    ca_pem: str | None
    legacy_tls: bool

    @property
    def forwarded(self) -> bool:
        """Whether a proxy reads the request itself. For https it only opens a tunnel."""
        return self.proxy is not None and not self.server.tls

    @property
    def proxy_headers(self) -> dict[str, str]:
        host, port = self.server.host, self.server.port
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        # Before Python 3.12, a CONNECT has no Host of its own, and some proxies demand one.
        headers = {} if self.forwarded else {"Host": authority}
        if self.proxy_authorization:
            headers["Proxy-Authorization"] = self.proxy_authorization
        return headers


def split_url(url: str) -> tuple[str, str]:
    """The origin and the request target of a resolved URL. An app's route is no part of either."""
    scheme, _, rest = url.partition("#")[0].partition("://")
    authority, _, target = rest.partition("/")
    return f"{scheme}://{authority}", "/" + target


def _endpoint(url: str) -> Endpoint:
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError
    port = parts.port or _DEFAULT_PORTS[parts.scheme]
    return Endpoint(parts.scheme == "https", parts.hostname, port)


def _as_url(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_this_machine(host: str) -> bool:
    return is_loopback(host) or is_localhost(host)


def _is_local(proxy: str) -> bool:
    try:
        return _is_this_machine(_endpoint(_as_url(proxy)).host)
    except ValueError:
        return False


def _authorization(proxy: str) -> str | None:
    parts = urlsplit(proxy)
    if parts.username is None:
        return None
    credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
    return "Basic " + base64.b64encode(credentials).decode()


class Router:
    def __init__(self, pinned: Mapping[str, str]) -> None:
        self._pinned = pinned
        # requests would read the whole environment again for each request.
        self.route = lru_cache(maxsize=4096)(self._route)

    def _route(
        self, origin: str, site_proxy: str | None, ca_pem: str | None, legacy_tls: bool = False
    ) -> Route:
        try:
            server = _endpoint(origin)
        except ValueError:
            raise FetchError(Cause.BAD_URL, "not an http or https URL") from None
        proxy = self._environment_proxy(origin, server.host) if site_proxy is None else site_proxy
        if not proxy:
            return Route(server, None, None, ca_pem, legacy_tls)
        try:
            url = _as_url(proxy)
            return Route(server, _endpoint(url), _authorization(url), ca_pem, legacy_tls)
        except ValueError:
            raise FetchError(Cause.PROXY, "the proxy is not an http:// or https:// URL") from None

    def _environment_proxy(self, origin: str, host: str) -> str | None:
        proxy = requests.utils.select_proxy(origin, requests.utils.get_environ_proxies(origin))
        # A proxy would ignore fetch.resolve.
        if not proxy or pinned_address(host, self._pinned):
            return None
        # Another machine's loopback is not ours.
        return None if _is_this_machine(host) and not _is_local(proxy) else proxy
