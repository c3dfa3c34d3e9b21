"""One URL from request to outcome: robots.txt, then the page, then its redirects.

A visit advances one request at a time, so that the pool can keep the gap between any two.
"""

import contextlib
import time
from collections.abc import Callable

from msgspec.structs import replace

from ...refresh.urls.parsing import InvalidUrl, resolve, route_of, site_of
from ...refresh.urls.traps import MAX_URL_LENGTH
from . import media, robots
from .body import Body
from .client import Client, Exchange, HttpAnswer
from .cookies import Cookies, TrialCookies
from .errors import FetchError, StaleConnection, Withdrawn
from .pace import retry_after
from .records import Cause, Fetched, HostReport, Outcome, Redirected, Request, Response, Returned
from .routes import split_url
from .site import TDMREP_PATH, Site

MAX_REDIRECTS = 10

_REDIRECTS = {301, 302, 303, 307, 308}
_HOST_FAULTS = {Cause.DNS, Cause.CONNECTION, Cause.TLS, Cause.PROXY}
# Any other header might carry a token, or echo one of ours.
_SAFE_HEADERS = {
    "age",
    "cache-control",
    "cf-mitigated",
    "content-language",
    "content-type",
    "date",
    "etag",
    "expires",
    "last-modified",
    "link",
    "refresh",
    "retry-after",
    "server",
    "tdm-reservation",
    "vary",
    "x-robots-tag",
}


class Fetch:
    def __init__(self, site: Site, request: Request, deliver: Callable[[Fetched], None]) -> None:
        self.site, self.deliver = site, deliver
        self._request = request
        self._url = request.url
        self._redirects = 0
        self._permanent = True
        self._asked: set[tuple[str, bytes]] = set()
        # Where robots.txt is to be asked for next, while the visit waits for it.
        self.robots_url: str | None = None
        self._robots_redirects = 0
        # The file at `robots_url` is tdmrep.json, which is fetched in the same way.
        self._for_tdmrep = False
        self._trial: TrialCookies | None = None
        self._reuse = True
        self._requests = 0
        self._elapsed = 0.0
        self._received = 0

    def plan(self, now: float) -> None:
        """Set `robots_url` if the next request has to be for robots.txt or tdmrep.json."""
        if self.robots_url is not None:
            return
        origin, self._robots_redirects = split_url(self._url)[0], 0
        if self.site.needs_robots(origin, now):
            self.robots_url, self._for_tdmrep = origin + "/robots.txt", False
        elif not self._request.resource and self.site.needs_tdmrep(origin, now):
            self.robots_url, self._for_tdmrep = origin + TDMREP_PATH, True

    def step(self, client: Client, at: Site, sent: Callable[[], None]) -> Outcome | None:
        """Make at most one request, to `at`: the visit's site, or where its robots.txt leads."""
        try:
            if self.robots_url:
                return self._ask_for_robots(client, at, sent, self.robots_url)
            if self.site.pace.failing and self.site.pace.probe_url:
                return self._probe(client, sent, self.site.pace.probe_url)
            return self._ask_for_page(client, sent)
        except StaleConnection:
            # The server may have seen the request, so the second try waits its turn too.
            self._reuse = False
            return None
        except Withdrawn:
            return Returned()
        except FetchError as error:
            return error.failed

    def result(self, outcome: Outcome) -> Fetched:
        report = HostReport()
        # News is reported once, and a resource's result never reaches the coordinator.
        if not self._request.resource:
            with self.site.lock:
                report = self.site.report(time.monotonic())
        costs = (self._requests, self._elapsed, self._received)
        return Fetched(self._request.id, self.site.name, outcome, *costs, report)

    def _ask_for_page(self, client: Client, sent: Callable[[], None]) -> Outcome | None:
        if len(self._url) > MAX_URL_LENGTH:
            raise FetchError(Cause.BAD_URL, f"the URL is longer than {MAX_URL_LENGTH} characters")
        if not self.site.allows(*split_url(self._url)):
            subject = f"it redirects to {self._url}, which is " if self._redirects else ""
            raise FetchError(Cause.ROBOTS_DISALLOWED, f"{subject}disallowed by robots.txt")
        if self._trial is None and not self._request.seed:
            self._trial = TrialCookies(self.site.cookies)
        state = (self._url, self._cookies(self.site).saved)
        answer = self._exchange(client, self.site, sent, self._url)
        if answer.status in _REDIRECTS and answer.location is not None:
            self._asked.add(state)
            return self._follow(answer.status, answer.location)
        if self._trial and self._redirects and self._url == self._request.url:
            self._trial.keep()
        headers = answer.headers
        # A resource is not stored, and the script that asked for it may read any header.
        kept = headers if self._request.resource else _SAFE_HEADERS
        return Response(
            url=self._url,
            status=answer.status,
            content_type=headers.get("content-type"),
            headers=tuple(header for header in headers.items() if header[0] in kept),
            body=answer.body,
            etag=headers.get("etag"),
            last_modified=headers.get("last-modified"),
            robots_header="\n".join(headers.getlist("x-robots-tag")) or None,
            permanent=self._permanent and self._redirects > 0,
            unfinished=not answer.framed and media.lacks_closing_tags(answer.body),
        )

    def _probe(self, client: Client, sent: Callable[[], None], url: str) -> None:
        """Only the host's health is wanted of the answer, and the exchange records that."""
        with self.site.lock:
            self.site.pace.probe_url = None
        if self.site.allows(*split_url(url)):
            with contextlib.suppress(FetchError):
                self._exchange(client, self.site, sent, url)

    def _follow(self, status: int, location: bytes) -> Outcome | None:
        # As in a browser, an app's route outlasts a redirect.
        route = "" if self._request.resource else route_of(self._url)
        url = _destination(location, self._url) + route
        self._permanent = self._permanent and status in (301, 308)
        if self._request.resource:
            # Only after these two is a POST made again.
            return Redirected(url, self._permanent, keeps_method=status in (307, 308))
        if site_of(url) != self.site.name:
            return Redirected(url, self._permanent)
        if (url, self._cookies(self.site).saved) in self._asked:
            raise FetchError(Cause.REDIRECT_LOOP, "it redirects in a loop")
        if self._redirects == MAX_REDIRECTS:
            raise FetchError(Cause.REDIRECT_LOOP, f"it redirects over {MAX_REDIRECTS} times")
        admits = self.site.admits
        if admits and url != self._request.url and (reason := admits(url)):
            raise FetchError(Cause.OUT_OF_SCOPE, f"it redirects to {url}: {reason}")
        self._url, self._redirects = url, self._redirects + 1
        return None

    def _ask_for_robots(self, client: Client, at: Site, sent: Callable[[], None], url: str) -> None:
        """RFC 9309, section 2.3.1."""
        try:
            answer = self._exchange(client, at, sent, url)
        except FetchError as error:
            # A site that can't be reached at all is better described by that.
            unreachable = error.cause in (*_HOST_FAULTS, Cause.ADDRESS_REFUSED, Cause.BAD_URL)
            if unreachable and at is self.site:
                return self._go_without_robots(error)
            return self._go_without_robots(_unavailable(str(error)))
        if answer.status >= 500 or answer.status == 429:
            return self._go_without_robots(_unavailable(f"HTTP {answer.status}"))
        redirected = answer.status in _REDIRECTS and self._robots_redirects < MAX_REDIRECTS
        if redirected and answer.location is not None:
            try:
                self.robots_url = _destination(answer.location, url)
            except FetchError:
                pass  # As good as missing.
            else:
                self._robots_redirects += 1
                return None
        body = robots.usable_part(answer.body) if answer.status < 300 else b""
        learn = self.site.learn_tdmrep if self._for_tdmrep else self.site.learn_robots
        with self.site.lock:
            learn(split_url(self._url)[0], body, time.monotonic())
        self.robots_url = None
        return None

    def _go_without_robots(self, error: FetchError) -> None:
        now = time.monotonic()
        with self.site.lock:
            if self._for_tdmrep:
                self.site.learn_tdmrep(split_url(self._url)[0], None, now)
                self.robots_url = None
                return
            if self.site.fall_back(split_url(self._url)[0], now):
                self.robots_url = None
                return
            if error.cause is Cause.ROBOTS_UNAVAILABLE:
                self.site.pace.host_failed(now, str(error), at_once=True)
        raise error

    def _exchange(self, client: Client, at: Site, sent: Callable[[], None], url: str) -> HttpAnswer:
        first = self.robots_url is None and url == self._request.url
        settings, guest = at.settings, self._request.guest
        # A redirect must not make us send in the clear what was meant to be encrypted.
        if guest or (url.startswith("http:") and self._request.url.startswith("https:")):
            settings = replace(settings, headers={}, cookies={})
        exchange = Exchange(
            url=url,
            conditions=self._request.headers if first else {},
            site=settings,
            cookies=self._cookies(at),
            trusted=at.lease.trusted and not guest,
            ca_pem=at.lease.ca_pem,
            read=self._read,
            reuse=self._reuse,
            sent=sent,
            body=self._request.body if first else None,
        )
        self._reuse = True
        started = time.monotonic()
        try:
            answer = client.get(exchange)
        except FetchError as error:
            self._judge_failure(at, exchange, error)
            raise
        finally:
            self._account(at, exchange, started)
        self._judge_answer(at, exchange, answer)
        return answer

    def _cookies(self, at: Site) -> Cookies:
        if self._request.guest:
            return Cookies()
        return self._trial if self._trial and not self.robots_url else at.cookies

    def _read(self, body: Body) -> bytes:
        if self.robots_url:
            return body.start(robots.MAX_BYTES)
        limit = self._request.max_bytes or self.site.max_bytes
        if self._request.resource:
            return body.whole(limit)
        return body.page(limit, self._url, self._request.document_bytes)

    def _account(self, at: Site, exchange: Exchange, started: float) -> None:
        now = time.monotonic()
        self._requests += exchange.attempted
        self._elapsed += now - started
        self._received += exchange.received
        if exchange.attempted:
            with at.lock:
                # Only now is it certain that the server has seen the request.
                at.pace.contacted(now)
                at.address = exchange.address or at.address

    def _judge_failure(self, at: Site, exchange: Exchange, error: FetchError) -> None:
        with at.lock:
            if error.cause in _HOST_FAULTS and not exchange.connected:
                at.pace.host_failed(time.monotonic(), str(error))
            elif error.failed.transient and not self.robots_url:
                at.pace.page_failed(time.monotonic(), exchange.url, str(error))

    def _judge_answer(self, at: Site, exchange: Exchange, answer: HttpAnswer) -> None:
        now, status = time.monotonic(), answer.status
        wait = retry_after(answer.headers, time.time()) if status in (429, 503) else None
        with at.lock:
            if wait or status == 429:
                at.pace.told_to_wait(now, status, wait)
            elif status >= 500 and not self.robots_url:
                at.pace.page_failed(now, exchange.url, f"HTTP {status}")
            # A redirect may lead to the error that keeps the host paused.
            elif status < 500 and status not in _REDIRECTS:
                at.pace.answered(now, exchange.url, exchange.latency)
                if status < 400 and not (self.robots_url or self._request.resource):
                    at.pace.probe_url = exchange.url


def _unavailable(detail: str) -> FetchError:
    return FetchError(Cause.ROBOTS_UNAVAILABLE, f"robots.txt is unavailable: {detail}")


def _destination(location: bytes, base: str) -> str:
    try:
        url = resolve(location, base)
    except InvalidUrl:
        raise FetchError(Cause.BAD_URL, "it redirects to what is no http or https URL") from None
    if len(url) > MAX_URL_LENGTH:
        raise FetchError(Cause.BAD_URL, f"it redirects to a URL over {MAX_URL_LENGTH} characters")
    return url
