"""From a fetched shell to the page that its scripts make, which is then examined like any other."""

import contextlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from ...refresh.page.decode import decode
from ...refresh.page.findings import Content, Finding, Refused, Verdict
from ...refresh.urls.parsing import InvalidUrl, resolve, route_of
from ..config.settings import Settings
from ..config.sites import site_settings
from ..fetch.client import user_agent
from ..fetch.media import media_type
from ..fetch.pool import FetchPool
from ..fetch.records import Cause, Failed, Fetched, Outcome, Redirected, Response, Returned
from . import shells
from .cache import ScriptCache
from .chromium import Chromium, missing
from .inputs import Rendering
from .loader import Cancelled, Loader
from .protocol import Broken, Navigated, Open
from .traffic import Traffic

log = logging.getLogger(__name__)

Then = Callable[[Fetched], None]

# Marks a stored body as not what the server sent.
RENDERED_HEADER = ("x-refreshd-rendered", "chromium")
# A page that has text of its own is taken as rendered if scripts add this share to it.
_WORTHWHILE = 0.25
# After so many such pages of a site in a row gained nothing, only one in so many is tried.
_FUTILE_TRIALS, _RETRIAL_EVERY = 3, 50
_EMPTY = (Verdict.NEEDS_JAVASCRIPT, Verdict.EMPTY)
_OF_THE_SHELL = ("content-type", "etag", "last-modified")
_UTF8_HTML = "text/html; charset=utf-8"
_HTML = ("text/html", "application/xhtml+xml", "")


def mode(settings: Settings, site: str) -> str:
    return site_settings(settings, site).render or settings.crawl.render


class Renderer:
    """A page that it takes comes back through `then`, on another thread, with all that it cost."""

    def __init__(self, pool: FetchPool, settings: Settings) -> None:
        self._pool, self._cache, self._chromium = pool, ScriptCache(), Chromium()
        # Most only wait for the fetcher, to learn that their page need not be rendered.
        self._threads = ThreadPoolExecutor(2 * settings.farm.threads, "render")
        self._lock = threading.Lock()
        self._loaders: dict[Loader, str] = {}
        self._futile: Counter[str] = Counter()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._missing = missing(settings.fetch)

    def take_known(self, fetched: Fetched, rendering: bytes | None, then: Then) -> bool:
        """Take a page, unexamined, that was rendered last time, is always, or is an app's route."""
        always = mode(self._settings, fetched.site) == "always"
        routed = isinstance(fetched.outcome, Response) and route_of(fetched.outcome.url)
        if not (rendering or always or routed) or (shell := self._candidate(fetched)) is None:
            return False
        self._start(fetched, shell, Rendering.load(rendering), False, then)
        return True

    def take_examined(self, fetched: Fetched, finding: Finding, first: bool, then: Then) -> bool:
        """Take a page that proved to be a shell, or a new one that looks half filled.

        A copy that was read without scripts is not tried with them: that would alert its readers.
        """
        empty = isinstance(finding, Refused) and finding.verdict in _EMPTY
        trial = first and isinstance(finding, Content)
        if not (empty or trial) or (shell := self._candidate(fetched)) is None:
            return False
        if trial and not (shells.looks_unfilled(shell.body) and self._may_try(fetched.site)):
            return False
        self._start(fetched, shell, None, trial, then)
        return True

    def may_take(self, fetched: Fetched) -> bool:
        """Such a page is for the site's own worker to examine, to render it or say why not."""
        page = fetched.outcome
        return isinstance(page, Response) and not page.rendering and shells.is_thin(page.body)

    def obstacle(self, site: str) -> str | None:
        """Why the site's pages are not rendered, if they are not."""
        return (
            'render is set to "never"' if mode(self._settings, site) == "never" else self._missing
        )

    def revoke(self, site: str) -> None:
        with self._lock:
            for loader in (each for each, of in self._loaders.items() if of == site):
                loader.cancelled.set()

    def close(self) -> None:
        with self._lock:
            for loader in self._loaders:
                loader.cancelled.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._chromium.close()

    def _candidate(self, fetched: Fetched) -> Response | None:
        page = fetched.outcome
        if not isinstance(page, Response) or page.render_note is not None:
            return None
        if page.status != 200 or media_type(page.content_type) not in _HTML or page.unfinished:
            return None
        return page if not self.obstacle(fetched.site) and shells.has_scripts(page.body) else None

    def _may_try(self, site: str) -> bool:
        """Each page counts as futile until it proves otherwise."""
        self._futile[site] += 1
        return self._futile[site] <= _FUTILE_TRIALS or not self._futile[site] % _RETRIAL_EVERY

    def _start(
        self, fetched: Fetched, shell: Response, previous: Rendering | None, trial: bool, then: Then
    ) -> None:
        loader = Loader(self._pool, self._cache, self._settings, shell.url)

        def visit() -> None:
            try:
                outcome = self._outcome(fetched.site, shell, previous, trial, loader)
            except Cancelled:
                outcome = Returned()
            except Exception as error:
                log.exception("rendering %s failed", shell.url)
                outcome = Failed(f"internal error: {type(error).__name__}", Cause.INTERNAL, True)
            with self._lock:
                del self._loaders[loader]
            then(self._with_costs(fetched, outcome, loader))

        with self._lock:
            self._loaders[loader] = fetched.site
        # Once it is closed, no one waits for a result.
        with contextlib.suppress(RuntimeError):
            self._threads.submit(visit)

    def _outcome(
        self, site: str, shell: Response, previous: Rendering | None, trial: bool, loader: Loader
    ) -> Outcome:
        digest = shells.shell_digest(shell.url, shell.body)
        # The shell's validators say nothing of the page, so they are not passed on.
        bare = replace(shell, etag=None, last_modified=None)
        if previous and previous.still_holds(digest, loader):
            rendering = replace(previous, skips=previous.skips + 1).dump()
            return replace(bare, status=304, body=b"", rendering=rendering)

        traffic, fetch = Traffic(loader), self._settings.fetch
        result = self._chromium.render(fetch, self._open(site, shell), traffic.answer, loader.begin)
        if loader.cancelled.is_set():
            raise Cancelled
        as_served = replace(shell, render_note=traffic.note())
        if isinstance(result, Broken):
            return as_served if trial else Failed(result.reason, Cause.BROWSER, transient=True)
        if isinstance(result, Navigated):
            return as_served if trial else _redirect(result.url)
        if len(result.html) > fetch.max_bytes:
            reason = f"the rendered page is over {fetch.max_bytes:,} bytes"
            return as_served if trial else Failed(reason, Cause.TOO_LARGE, transient=False)

        size, own = shells.text_size(result.html), shells.text_size(shell.body)
        if failed := traffic.spoiled(size, size - own, previous):
            if previous or (failed.transient and not trial):
                return replace(failed, transient=True)
            # It stays a page that needs JavaScript, to be tried again when the settings change.
            return replace(shell, render_note=failed.reason)
        if not previous and mode(self._settings, site) != "always":
            if size - own <= (own * _WORTHWHILE if trial else 0):
                return as_served
            self._futile.pop(site, None)
        headers = [pair for pair in shell.headers if pair[0] not in _OF_THE_SHELL]
        return replace(
            bare,
            body=result.html,
            content_type=_UTF8_HTML,
            headers=(*headers, ("content-type", _UTF8_HTML), RENDERED_HEADER),
            rendering=Rendering(digest, tuple(traffic.inputs), size, time.time()).dump(),
            render_note=traffic.note(),
        )

    def _open(self, site: str, shell: Response) -> Open:
        settings = self._settings
        html = decode(shell.body, shell.content_type, site_settings(settings, site).charset).text
        language = next(iter(settings.crawl.languages), "ar")
        return Open(shell.url, html, user_agent(settings.fetch.contact), language)

    def _with_costs(self, fetched: Fetched, outcome: Outcome, loader: Loader) -> Fetched:
        earlier, host = fetched.host, self._pool.report(fetched.site)
        host = replace(
            host,
            robots=earlier.robots + host.robots,
            sitemaps=earlier.sitemaps + host.sitemaps,
            cookies=earlier.cookies if host.cookies is None else host.cookies,
        )
        return replace(
            fetched,
            outcome=outcome,
            requests=fetched.requests + loader.requests,
            elapsed=fetched.elapsed + loader.elapsed,
            received_bytes=fetched.received_bytes + loader.received_bytes,
            host=host,
        )


def _redirect(url: str) -> Redirected | Failed:
    try:
        return Redirected(resolve(url) + route_of(url))
    except InvalidUrl:
        return Failed("its script leads to what is no http or https URL", Cause.BAD_URL, False)
