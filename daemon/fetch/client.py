"""One HTTP exchange under every guard: address, deadline, size and type."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from urllib.parse import quote

from urllib3 import HTTPHeaderDict, HTTPResponse

from ..config.settings import Settings, SiteSettings
from .adapter import GuardedRequest, GuardedSession
from .addresses import AddressGuard
from .body import MAX_ERROR_BYTES, Body
from .connection import IDLE_LIFETIME, Transfer
from .cookies import Cookies
from .deadline import Deadline
from .errors import NETWORK_ERRORS, FetchError, StaleConnection, Withdrawn, explain
from .records import Cause
from .resolver import DnsResolver, known_addresses
from .robots import AGENT
from .routes import Route, Router, split_url

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@dataclass(slots=True)
class Exchange:
    """A request to make. The fields after `body` are filled in, even if it fails."""

    url: str
    conditions: Mapping[str, str]
    site: SiteSettings
    cookies: Cookies
    trusted: bool
    ca_pem: str | None
    read: Callable[[Body], bytes]
    reuse: bool
    sent: Callable[[], None]
    body: bytes | None
    attempted: bool = False
    connected: bool = False
    address: str | None = None
    latency: float = 0.0
    received: int = 0


@dataclass(frozen=True, slots=True)
class HttpAnswer:
    status: int
    # Looking a name up joins its repeats with commas; `getlist` and `items` keep them apart.
    headers: HTTPHeaderDict
    body: bytes
    framed: bool

    @property
    def location(self) -> bytes | None:
        locations = self.headers.getlist("location")
        return locations[0].encode("latin-1") if locations else None


def user_agent(contact: str | None) -> str:
    product = f"{AGENT}/{version('refreshd')}"
    return f"{product} (+{quote(contact, safe=' !#$%&*+,/:;<=>?@')})" if contact else product


def _as_utf8(values: Mapping[str, str]) -> dict[str, str]:
    """Headers are written in Latin-1, so that those of a server go back byte for byte."""
    return {name: value.encode().decode("latin-1") for name, value in values.items()}


class Client:
    def __init__(self, settings: Settings, may_fetch: Callable[[], bool]) -> None:
        self._may_fetch = may_fetch
        self._resolver = DnsResolver()
        self._session = GuardedSession()
        self._deadlines: set[Deadline] = set()
        self._aborted = False
        self._next_sweep = 0.0
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._timeout = settings.fetch.timeout
        self._guard = AddressGuard(settings.fetch.allow_networks)
        self._pinned = {name.lower(): address for name, address in settings.fetch.resolve.items()}
        self._router = Router(self._pinned)
        self._headers = {
            "User-Agent": user_agent(settings.fetch.contact),
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip, br",
        }
        if languages := settings.crawl.languages:
            # Any other will do: a strict server would otherwise answer 406.
            self._headers["Accept-Language"] = ",".join([*languages, "*;q=0.1"])
        self._session.idle.drop_older_than(0)

    def tick(self) -> None:
        """Cut what is overdue. To be called often, from a thread that does not fetch."""
        for deadline in self._deadlines.copy():
            if not deadline.remaining():
                deadline.expire()
        if time.monotonic() > self._next_sweep:
            self._next_sweep = time.monotonic() + IDLE_LIFETIME / 10
            self._session.idle.drop_older_than(IDLE_LIFETIME)

    def slower_than(self, seconds: float) -> int:
        """How many requests have been under way for so long."""
        return sum(each.seconds - each.remaining() > seconds for each in self._deadlines.copy())

    def abort(self) -> None:
        """Cut all that is under way, and make no more requests."""
        self._aborted = True
        for deadline in self._deadlines.copy():
            deadline.expire()
        self._session.idle.drop_older_than(0)

    def get(self, exchange: Exchange) -> HttpAnswer:
        """Raises FetchError, StaleConnection or Withdrawn."""
        deadline = Deadline(self._timeout)
        self._deadlines.add(deadline)
        try:
            return self._get(exchange, deadline)
        except (FetchError, StaleConnection, *NETWORK_ERRORS) as error:
            if self._aborted:
                raise Withdrawn from None
            if not deadline.remaining():
                reason = f"timed out: no complete answer within {deadline.seconds:g} s"
                raise FetchError(Cause.DEADLINE, reason) from None
            if isinstance(error, FetchError | StaleConnection):
                raise
            raise explain(error) from None
        finally:
            self._deadlines.discard(deadline)

    def _get(self, exchange: Exchange, deadline: Deadline) -> HttpAnswer:
        origin, site = split_url(exchange.url)[0], exchange.site
        route = self._router.route(origin, site.proxy, exchange.ca_pem, site.legacy_tls)
        host, guarded = route.server.host, not exchange.trusted
        self._check_permission()
        # A proxy looks names up itself, so only an address that needs no lookup can be checked.
        if guarded and route.proxy and (known := known_addresses(host, self._pinned)):
            self._guard.select(host, known)
        started = 0.0

        def connected(address: str) -> None:
            nonlocal started
            if guarded and not route.proxy:
                self._guard.select(host, [address])
            self._check_permission()
            exchange.attempted = exchange.connected = True
            exchange.address = None if route.proxy else address
            started = time.monotonic()

        addresses = partial(self._addresses, exchange, route, deadline)
        transfer = Transfer(
            exchange.url, route, deadline, addresses, connected, exchange.sent, exchange.reuse
        )
        request = self._prepare(exchange, transfer)
        try:
            with self._session.open(request) as raw:
                exchange.latency = time.monotonic() - started
                if raw.status == 408 and transfer.reused:
                    raise StaleConnection
                return self._read(exchange, request, raw)
        except NETWORK_ERRORS:
            if transfer.reused:
                raise StaleConnection from None
            raise

    def _check_permission(self) -> None:
        if self._aborted or not self._may_fetch():
            raise Withdrawn

    def _prepare(self, exchange: Exchange, transfer: Transfer) -> GuardedRequest:
        extra = _as_utf8(exchange.site.headers)
        headers = {**self._headers, **exchange.conditions, **extra}
        method = "GET" if exchange.body is None else "POST"
        request = GuardedRequest(transfer, method, headers, exchange.body)
        configured = _as_utf8(exchange.site.cookies)
        if extra and (pasted := request.headers.pop("Cookie", None)):
            pairs = (pair.strip().partition("=") for pair in str(pasted).split(";"))
            configured = {name: value for name, _, value in pairs if name} | configured
        if cookies := exchange.cookies.header(request, configured):
            request.headers["Cookie"] = cookies
        return request

    def _addresses(self, exchange: Exchange, route: Route, deadline: Deadline) -> list[str]:
        host = (route.proxy or route.server).host
        exchange.attempted = True
        addresses = known_addresses(host, self._pinned) or self._resolver.addresses(host, deadline)
        if route.proxy or exchange.trusted:
            return addresses
        exchange.attempted = any(map(self._guard.allows, addresses))
        return self._guard.select(host, addresses)

    def _read(self, exchange: Exchange, request: GuardedRequest, raw: HTTPResponse) -> HttpAnswer:
        if set_cookies := raw.headers.getlist("set-cookie"):
            exchange.cookies.learn(request, set_cookies)
        status, body, content = raw.status, Body(raw, request.transfer.deadline), b""
        try:
            if status == 206:
                raise FetchError(Cause.CUT_OFF, "the server sent only a part of the page")
            if status < 300:
                content = exchange.read(body)
                # To a body without a length, the deadline's cut looks like its end.
                if request.transfer.deadline.expired:
                    raise TimeoutError
            else:
                # The status is the news here; a bad body must not hide it.
                with contextlib.suppress(FetchError):
                    content = body.page(MAX_ERROR_BYTES)
        finally:
            exchange.received = body.received
        return HttpAnswer(status, raw.headers, content, body.framed)
