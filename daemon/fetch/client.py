"""One HTTP exchange under every guard: address, deadline, size and type."""

import contextlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import quote

import requests
from requests.structures import CaseInsensitiveDict

from ..config.settings import FetchSettings, SiteSettings
from .adapter import ConnectionAdapter
from .addresses import AddressGuard
from .body import MAX_ERROR_BYTES, Body
from .connection import IDLE_LIFETIME, Connection, IdleConnections
from .cookies import Cookies
from .deadline import Deadline
from .errors import NETWORK_ERRORS, FetchError, StaleConnection, Withdrawn, explain
from .head import BoundedResponse
from .records import Cause
from .resolver import DnsResolver, known_addresses
from .robots import AGENT
from .routes import Route, Router, split_url

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@dataclass(slots=True)
class Exchange:
    """A request to make. The fields after `sent` are filled in, even if it fails."""

    url: str
    conditions: Mapping[str, str]
    site: SiteSettings
    cookies: Cookies
    trusted: bool
    ca_pem: str | None
    read: Callable[[Body], bytes]
    reuse: bool
    sent: Callable[[], None]
    attempted: bool = False
    connected: bool = False
    address: str | None = None
    latency: float = 0.0
    received: int = 0


@dataclass(frozen=True, slots=True)
class HttpAnswer:
    status: int
    headers: Mapping[str, str]
    # Repeats of a header are joined in `headers`, which would ruin this one.
    location: bytes | None
    body: bytes
    framed: bool


def user_agent(contact: str | None) -> str:
    product = f"{AGENT}/{version('refreshd')}"
    return f"{product} (+{quote(contact, safe=' !#$%&*+,/:;<=>?@')})" if contact else product


def _as_utf8(values: Mapping[str, str]) -> dict[str, str]:
    """Headers are written in Latin-1, so that those of a server go back byte for byte."""
    return {name: value.encode().decode("latin-1") for name, value in values.items()}


class Client:
    def __init__(self, settings: FetchSettings, may_fetch: Callable[[], bool]) -> None:
        self._may_fetch = may_fetch
        self._resolver = DnsResolver()
        self._idle = IdleConnections()
        self._deadlines: set[Deadline] = set()
        self._aborted = False
        self._next_sweep = 0.0
        self.configure(settings)

    def configure(self, settings: FetchSettings) -> None:
        self._timeout = settings.timeout
        self._guard = AddressGuard(settings.allow_networks)
        self._pinned = {name.lower(): address for name, address in settings.resolve.items()}
        self._router = Router(self._pinned)
        self._headers = {
            "User-Agent": user_agent(settings.contact),
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip, br",
        }
        self._idle.drop_older_than(0)

    def tick(self) -> None:
        """Cut what is overdue. To be called often, from a thread that does not fetch."""
        for deadline in self._deadlines.copy():
            if not deadline.remaining():
                deadline.expire()
        if time.monotonic() > self._next_sweep:
            self._next_sweep = time.monotonic() + IDLE_LIFETIME / 10
            self._idle.drop_older_than(IDLE_LIFETIME)

    def slower_than(self, seconds: float) -> int:
        """How many requests have been under way for so long."""
        return sum(each.seconds - each.remaining() > seconds for each in self._deadlines.copy())

    def abort(self) -> None:
        """Cut all that is under way, and make no more requests."""
        self._aborted = True
        for deadline in self._deadlines.copy():
            deadline.expire()
        self._idle.drop_older_than(0)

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
        origin = split_url(exchange.url)[0]
        route = self._router.route(origin, exchange.site.proxy, exchange.ca_pem)
        request = self._prepare(exchange, origin)
        self._check_permission()
        idle = self._idle.take(route) if exchange.reuse else None
        connection, reusable = idle or Connection(route), False
        try:
            self._check_address(exchange, route, idle)
            exchange.attempted = True
            if idle:
                deadline.watch(idle.handle)
            else:
                connection.open(self._addresses(exchange, route, deadline), deadline)
                self._check_permission()
            exchange.connected = True
            exchange.address = None if route.proxy else connection.address
            started = time.monotonic()
            response = ConnectionAdapter(connection, bool(idle), exchange.sent).send(request)
            exchange.latency = time.monotonic() - started
            with contextlib.closing(response.raw):
                answer, reusable = self._read(exchange, response, deadline)
            return answer
        finally:
            deadline.watch(None)
            if reusable and not deadline.expired:
                self._idle.put(connection)
            else:
                connection.discard()

    def _check_permission(self) -> None:
        if self._aborted or not self._may_fetch():
            raise Withdrawn

    def _prepare(self, exchange: Exchange, origin: str) -> requests.PreparedRequest:
        # Not through prepare(), which would re-quote the URL.
        request = requests.PreparedRequest()
        request.method, request.url = "GET", exchange.url
        host, extra = origin.partition("://")[2], _as_utf8(exchange.site.headers)
        request.headers = CaseInsensitiveDict(
            {"Host": host, **self._headers, **extra, **exchange.conditions}
        )
        configured = _as_utf8(exchange.site.cookies)
        if extra and (pasted := request.headers.pop("Cookie", None)):
            pairs = (pair.strip().partition("=") for pair in str(pasted).split(";"))
            configured = {name: value for name, _, value in pairs if name} | configured
        if cookies := exchange.cookies.header(request, configured):
            request.headers["Cookie"] = cookies
        return request

    def _check_address(self, exchange: Exchange, route: Route, idle: Connection | None) -> None:
        """Guard the two cases in which this process doesn't choose the server's address now."""
        host = route.server.host
        if exchange.trusted:
            return
        if route.proxy is None and idle:
            self._guard.select(host, [idle.address])
        elif route.proxy and (known := known_addresses(host, self._pinned)):
            self._guard.select(host, known)

    def _addresses(self, exchange: Exchange, route: Route, deadline: Deadline) -> list[str]:
        host = (route.proxy or route.server).host
        addresses = known_addresses(host, self._pinned) or self._resolver.addresses(host, deadline)
        if route.proxy or exchange.trusted:
            return addresses
        exchange.attempted = any(map(self._guard.allows, addresses))
        return self._guard.select(host, addresses)

    def _read(
        self, exchange: Exchange, response: requests.Response, deadline: Deadline
    ) -> tuple[HttpAnswer, bool]:
        raw: BoundedResponse = response.raw
        headers = dict(response.headers.lower_items())
        if set_cookies := raw.fields.get("set-cookie"):
            exchange.cookies.learn(response.request, set_cookies)
        status, body, content = response.status_code, Body(raw, headers), b""
        try:
            if status == 206:
                raise FetchError(Cause.CUT_OFF, "the server sent only a part of the page")
            if status < 300:
                content = exchange.read(body)
                # To a body without a length, the deadline's cut looks like its end.
                if deadline.expired:
                    raise TimeoutError
            else:
                # The status is the news here; a bad body must not hide it.
                with contextlib.suppress(FetchError):
                    content = body.page(MAX_ERROR_BYTES)
        finally:
            exchange.received = body.received
        locations = raw.fields.get("location")
        location = locations[0].encode("latin-1") if locations else None
        reusable = body.drained and not raw.will_close
        return HttpAnswer(status, headers, location, content, body.framed), reusable
