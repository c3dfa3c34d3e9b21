"""A small Arabic news site that lives in fast time, served from a thread."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self
from urllib.parse import urlsplit

import xxhash
from msgspec import Struct

from ..errors import RefreshdError
from .newsroom import Newsroom, PageKind
from .pages import DemoResponse, Moment, Pages

__all__ = ["LivingSite", "LoggedRequest", "PageKind"]

LOG_LENGTH = 10_000
_WITH_ETAG = {PageKind.STATIC, PageKind.PRICES, PageKind.FEED}


class LoggedRequest(Struct, frozen=True):
    time: float  # seconds since the site opened
    path: str
    kind: PageKind
    status: int


class LivingSite:
    """Serves inside a `with` block. At a `pace` of 2, everything happens twice as often."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = 0,
        pace: float = 1.0,
        seed: int = 0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if not pace > 0:
            raise ValueError("pace must be more than 0")
        try:
            self._server = _Server((host, port), _Handler)
        except OSError as error:
            raise RefreshdError(f"cannot serve on {host}:{port}: {error.strerror}") from None
        self._server.site = self
        self.url = f"http://{host}:{self._server.server_address[1]}/"
        self._opened_at = time.time()
        self.newsroom = Newsroom(seed)
        self._pages = Pages(self.url, self.newsroom, self._opened_at, pace)
        self._pace, self._clock, self._opened = pace, clock, clock()
        self._lock = threading.Lock()
        self._log: deque[LoggedRequest] = deque(maxlen=LOG_LENGTH)
        self._turns: Counter[PageKind] = Counter()
        self._visits: Counter[PageKind] = Counter()

    def __enter__(self) -> Self:
        serve = self._server.serve_forever
        threading.Thread(target=serve, args=(0.05,), name="demo-site", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def kind_of(self, url: str) -> PageKind:
        """How the page at this URL or path behaves."""
        return self._pages.kind_of(urlsplit(url).path or "/")

    @property
    def elapsed(self) -> float:
        return self._clock() - self._opened

    def time_at(self, age: float) -> float:
        """The Unix time at which the site had this age."""
        return self._opened_at + age / self._pace

    @property
    def age(self) -> float:
        """In the site's own time."""
        return self.elapsed * self._pace

    @property
    def visits(self) -> Counter[PageKind]:
        """How many requests the crawler has made for each kind of page."""
        with self._lock:
            return self._visits.copy()

    @property
    def requests(self) -> list[LoggedRequest]:
        """The latest `LOG_LENGTH` requests, oldest first."""
        with self._lock:
            return list(self._log)

    def answer(
        self, path: str, known_etag: str | None, agent: str
    ) -> tuple[DemoResponse, str | None]:
        """The reply to one request, and its ETag."""
        kind = self._pages.kind_of(path)
        with self._lock:
            elapsed = self.elapsed
            self._turns[kind] += 1
            self._visits[kind] += "refreshd" in agent  # not the user, looking on in a browser
            reply = self._pages.reply(path, Moment(elapsed * self._pace, self._turns[kind]))
            etag = f'"{xxhash.xxh64_hexdigest(reply.body)}"' if kind in _WITH_ETAG else None
            if etag and etag == known_etag:
                reply = DemoResponse(b"", reply.content_type, 304)
            self._log.append(LoggedRequest(elapsed, path[:200], kind, reply.status))
        return reply, etag


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    site: LivingSite


class _Handler(BaseHTTPRequestHandler):
    # One request a connection (HTTP/1.0, the default), so that no thread outlives the site.
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # a crawler that is stopping hangs up
            super().handle()

    def do_GET(self) -> None:
        assert isinstance(self.server, _Server)
        path = self.path.partition("?")[0]
        agent = self.headers.get("User-Agent", "")
        reply, etag = self.server.site.answer(path, self.headers["If-None-Match"], agent)
        self.send_response(reply.status)
        if etag:
            self.send_header("ETag", etag)
        if reply.status != 304:
            self.send_header("Content-Type", reply.content_type)
            self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the demo; `LivingSite.requests` is the log."""
