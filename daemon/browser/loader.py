"""The requests of one visit to a rendered page: through the fetch pool, counted and bounded."""

import queue
import threading
import time

from msgspec.structs import replace

from ...refresh.trust import Form, Validators, conditions
from ...refresh.urls.parsing import site_of
from ..config.settings import Settings
from ..fetch.pool import FetchPool
from ..fetch.records import Cause, Failed, Fetched, Redirected, Request, Response, Returned
from .cache import ScriptCache
from .policy import Wanted, refusal

MAX_REQUESTS = 100
MAX_BYTES = 50_000_000
MAX_SECONDS = 600.0
_MAX_REDIRECTS = 5


class Cancelled(Exception):
    """The site's lease has ended, or the worker is stopping."""


class Loader:
    def __init__(self, pool: FetchPool, cache: ScriptCache, settings: Settings, url: str) -> None:
        self._pool, self._cache, self._settings = pool, cache, settings
        self._page_url, self._site = url, site_of(url)
        self.cancelled = threading.Event()
        self.requests, self.elapsed, self.received_bytes = 0, 0.0, 0
        # So that data which was fetched to see whether it changed is not fetched again to render.
        self._loaded: dict[tuple[str, bytes | None, str], Response | Failed] = {}
        self.begin()

    def begin(self) -> None:
        """Start the limits afresh. Raises Cancelled."""
        if self.cancelled.is_set():
            raise Cancelled
        self._end = time.monotonic() + MAX_SECONDS
        self._requests_left, self._bytes_left = MAX_REQUESTS, MAX_BYTES

    def is_own(self, url: str) -> bool:
        return site_of(url) == self._site

    def load(self, request: Wanted, held: Validators | None = None) -> Response | Failed:
        """A 304 comes back only if validators are `held`. Raises Cancelled."""
        if reason := refusal(self._settings, self._page_url, request):
            return Failed(reason, Cause.OUT_OF_SCOPE, transient=False)
        key = (request.url, request.body, str(sorted(request.headers.items())))
        if (outcome := self._loaded.get(key)) is None:
            outcome = self._follow(request, held) if request.is_data else self._file(request, held)
            if not (isinstance(outcome, Response) and outcome.status == 304):
                self._loaded[key] = outcome
        return outcome

    def _file(self, request: Wanted, held: Validators | None) -> Response | Failed:
        key = (request.url, not self.is_own(request.url))
        if cached := self._cache.get(key):
            if cached.fresh:
                return cached.response
            held = Validators(cached.response.etag, cached.response.last_modified)
        outcome = self._follow(request, held)
        if isinstance(outcome, Response):
            outcome = cached.response if cached and outcome.status == 304 else outcome
            # A missing script may be one that is being deployed, and is worth asking for again.
            if outcome.status == 200 or (outcome.status == 404 and request.kind == "stylesheet"):
                self._cache.put(key, outcome)
        return outcome

    def _follow(self, request: Wanted, held: Validators | None) -> Response | Failed:
        """Chromium would follow a redirect past the routing, so it is only shown the end."""
        asking = conditions(held, Form.AS_GIVEN) if held and request.body is None else {}
        for _ in range(_MAX_REDIRECTS + 1):
            outcome = self._fetch(request, asking)
            if not isinstance(outcome, Redirected):
                return outcome
            same_site = site_of(outcome.url) == site_of(request.url)
            body = request.body if outcome.keeps_method else None
            request = Wanted(outcome.url, request.kind, request.headers if same_site else {}, body)
            if reason := refusal(self._settings, self._page_url, request):
                return Failed(f"it redirects to {request.url}: {reason}", Cause.OUT_OF_SCOPE, False)
        return Failed(f"it redirects over {_MAX_REDIRECTS} times", Cause.REDIRECT_LOOP, False)

    def _fetch(self, wanted: Wanted, asking: dict[str, str]) -> Response | Redirected | Failed:
        if self.cancelled.is_set():
            raise Cancelled
        if limit := self._limit_reached():
            return Failed(f"the page has had its {limit}", Cause.BROWSER, transient=True)
        request = Request(0, wanted.url, wanted.headers | asking, resource=True, body=wanted.body)
        results: queue.SimpleQueue[Fetched] = queue.SimpleQueue()
        guest = not self.is_own(wanted.url)
        self._pool.submit(site_of(wanted.url), replace(request, guest=guest), results.put)
        fetched = results.get()
        outcome = fetched.outcome
        self.requests += fetched.requests
        self.elapsed += fetched.elapsed
        self.received_bytes += fetched.received_bytes
        self._requests_left -= fetched.requests
        self._bytes_left -= len(outcome.body) if isinstance(outcome, Response) else 0
        if self.cancelled.is_set():
            raise Cancelled
        if isinstance(outcome, Returned):
            return Failed("its host is paused", Cause.BROWSER, transient=True)
        return outcome

    def _limit_reached(self) -> str | None:
        if self._requests_left <= 0:
            return f"{MAX_REQUESTS} requests"
        if self._bytes_left <= 0:
            return f"{MAX_BYTES:,} bytes"
        return f"{MAX_SECONDS:g} s" if time.monotonic() > self._end else None
