"""What a channel that was set in the dashboard may be, and what it may connect to.

Whoever may use the dashboard is not thereby trusted with this machine's files or its network.
"""

import logging
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

from apprise import Apprise, NotifyBase
from apprise.plugins import url_to_dict
from apprise.utils.parse import parse_qsd

from ....refresh.urls.parsing import is_address
from ...fetch.addresses import AddressGuard
from ...fetch.resolver import known_addresses
from ..delivery import Undelivered

# Its lines quote URLs, even when it only reads one.
logging.getLogger("apprise").propagate = False

LONGEST_URL = 2000
_PRIVATE = "its address is not a public one; add it to fetch.allow_networks to allow it"


@dataclass(frozen=True)
class _Service:
    schemes: str
    parameters: str
    own_server: bool = False  # the URL names the host that an HTTP request goes to


# Each speaks only HTTP or SMTP. The parameters that are left out name files (template, attach,
# pgppub), reach further hosts (wkd), follow redirects, or make a send last longer.
_MAIL = _Service("mailto mailtos", "from to cc bcc reply name smtp mode user pass")
_SERVICES = (
    _MAIL,
    _Service("tgram", "to topic thread silent preview"),
    _Service("slack", "to token mode"),
    _Service("discord", "thread botname"),
    _Service("gchat", "thread"),
    _Service("pover", "to priority sound"),
    _Service("workflows", "api-version", own_server=True),
    _Service("mmost mmosts", "to channel botname", own_server=True),
    _Service("ntfy ntfys", "to mode auth token priority", own_server=True),
    _Service("gotify gotifys", "priority", own_server=True),
    _Service("signal signals", "from to", own_server=True),
    _Service("json jsons", "", own_server=True),
)
_COMMON = {"format", "overflow", "verify"}
_BY_SCHEME = {scheme: service for service in _SERVICES for scheme in service.schemes.split()}
SCHEMES = tuple(_BY_SCHEME)


class Fault(StrEnum):
    FORM = "form"
    SCHEME = "scheme"
    PARAMETER = "parameter"
    VARIABLE = "variable"
    PRIVATE = "private"


class Unfit(Undelivered):
    def __init__(self, fault: Fault, reason: str) -> None:
        super().__init__(reason)
        self.fault = fault


def listed_scheme(url: str) -> str:
    """The scheme of a URL that may be used. Nothing is opened on the way. Raises Unfit."""
    if "${" in url:
        raise Unfit(Fault.VARIABLE, "only the settings file may name an environment variable")
    typed = url.partition("://")[0].lower()
    unlisted = Unfit(Fault.SCHEME, f"its scheme must be one of {', '.join(SCHEMES)}")
    # Apprise knows the https addresses that Slack and others give their users.
    if typed not in (*SCHEMES, "https"):
        raise unlisted
    parsed = url_to_dict(url) if url.isprintable() and len(url) <= LONGEST_URL else None
    if not parsed:
        raise unlisted if typed == "https" else _malformed()
    if (service := _BY_SCHEME.get(parsed["schema"])) is None:
        raise unlisted
    allowed = _COMMON.union(service.parameters.split())
    # A native address has parameters of its own, which Apprise has rewritten.
    given = {} if typed == "https" else parse_qsd(url.partition("?")[2])["qsd"]
    native = {"sp", "sv", "sig"} if typed == "https" else set()
    if {*given, *parsed.get("qsd", ())} - allowed - native - {""}:
        raise Unfit(Fault.PARAMETER, f"its parameters must be among {', '.join(sorted(allowed))}")
    return parsed["schema"]


def vet(url: str, guard: AddressGuard) -> str:
    """All that can be checked without the network. Returns the scheme, or raises Unfit."""
    scheme = listed_scheme(url)
    if (service := Apprise.instantiate(url)) is None:
        raise _malformed()
    known = known_addresses((_server(scheme, service) or "").strip("[]"), {})
    if known and not any(map(guard.allows, known)):
        raise Unfit(Fault.PRIVATE, _PRIVATE)
    return scheme


@dataclass
class _Connections:
    guard: AddressGuard
    proxies: set[tuple[str, int]] = field(default_factory=set)
    allowed: bool = False
    refused: bool = False


_sending: ContextVar[_Connections | None] = ContextVar("sending", default=None)


@contextmanager
def guarded(scheme: str, service: NotifyBase, guard: AddressGuard) -> Iterator[None]:
    """Within the block, this thread connects only to addresses that the guard allows.

    The check is of the address that a socket is given, so no answer of DNS can get round it.
    """
    _watch_sockets()
    connections = _Connections(guard)
    if _BY_SCHEME[scheme] is not _MAIL and (proxies := _proxies()):
        # A proxy looks the name up itself, so the best that can be done is to look first.
        if host := _server(scheme, service):
            found = _addresses(host)
            if not found or not all(map(guard.allows, found)):
                raise Undelivered(_PRIVATE if found else "its host was not found")
        connections.proxies = proxies
    token = _sending.set(connections)
    try:
        yield
    finally:
        _sending.reset(token)
        if connections.refused and not connections.allowed:
            raise Undelivered(_PRIVATE)


@cache
def _watch_sockets() -> None:
    """Apprise has no hook for its connections, so Python's own is used."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "socket.connect" or (connections := _sending.get()) is None:
        return
    target = arguments[1]
    is_numeric = isinstance(target, tuple) and is_address(target[0])
    if is_numeric and (target[:2] in connections.proxies or connections.guard.allows(target[0])):
        connections.allowed = True
    else:
        connections.refused = True
        raise PermissionError(_PRIVATE)


def _server(scheme: str, service: Any) -> str | None:
    """The host that the user chose, where the service is not at a fixed one."""
    if _BY_SCHEME[scheme] is _MAIL:
        return service.smtp_host
    is_own = _BY_SCHEME[scheme].own_server and getattr(service, "mode", None) != "cloud"
    return service.host if is_own else None


def _proxies() -> set[tuple[str, int]]:
    named = (url for kind, url in getproxies().items() if kind in ("http", "https", "all"))
    places = (urlsplit(url if "://" in url else f"http://{url}") for url in named)
    return {
        (address, place.port or (443 if place.scheme == "https" else 80))
        for place in places
        for address in _addresses(place.hostname or "")
    }


def _addresses(host: str) -> list[str]:
    with suppress(OSError, UnicodeError):
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
        return [str(entry[4][0]) for entry in found]
    return []


def _malformed() -> Unfit:
    return Unfit(Fault.FORM, "it is not a whole Apprise URL")
