"""The process that drives Chromium, so that a worker can end both whatever they are doing.

Chromium has no network. What a page asks for goes to the worker, which fetches or refuses it.
"""

import asyncio
import contextlib
import itertools
import os
import shutil
import socket
import sys
import threading
from importlib.resources import files
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import urldefrag

import psutil
from msgspec import msgpack
from playwright.async_api import Browser, CDPSession, Error, Page, Route, async_playwright

from .protocol import (
    Answer,
    Ask,
    Broken,
    FromDriver,
    Launch,
    Navigated,
    Open,
    Ready,
    Snapshot,
    ToDriver,
)

# Patience is counted in looks at an idle page, not in seconds, so it grows with the machine's load.
_LOOK_EVERY = 0.1
# A page has settled when it waits for nothing and its text has stood still for so many looks.
_QUIET = 4
# A script is compiled on another thread, during which the page seems idle.
_QUIET_AFTER_SCRIPT = 10
# Text that keeps moving, timers and polling are waited for only so long after the last news.
_RESTLESS = 40
_FETCHED = ("script", "stylesheet", "xhr", "fetch")
_PAGE_HEADERS = {
    "content-type": "text/html; charset=utf-8",
    # Chromium itself then refuses forms, pop-ups, dialogs and downloads.
    "content-security-policy": "sandbox allow-scripts allow-same-origin; form-action 'none'",
}
_SANDBOX_SIGNS = ("sandboxing failed", "usable sandbox", "suid sandbox", "namespace")
_LOOK = {"expression": "__refreshdLook()", "awaitPromise": True, "returnByValue": True}
_TIMERS, _SNAPSHOT = (
    files("refreshd.daemon.browser").joinpath(name).read_text("utf-8")
    for name in ("timers.js", "snapshot.js")
)


class _Worker:
    """The other end of the pipe."""

    def __init__(self, pipe: Connection, folder: str) -> None:
        self._pipe, self._folder = pipe, folder
        self._quitting = threading.Lock()
        self._ids = itertools.count()
        self._awaited: dict[int, asyncio.Future[Answer]] = {}
        self.orders: asyncio.Queue[Any] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._listen, args=(loop,), daemon=True).start()

    def tell(self, message: FromDriver) -> None:
        self._pipe.send_bytes(msgpack.encode(message))

    async def ask(self, route: Route) -> Answer:
        request, number = route.request, next(self._ids)
        answer = self._awaited[number] = asyncio.get_running_loop().create_future()
        kind, body = request.resource_type, request.post_data_buffer
        self.tell(Ask(number, request.url, kind, request.method, request.headers, body))
        return await answer

    def _listen(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                message = msgpack.decode(self._pipe.recv_bytes(), type=ToDriver)
                loop.call_soon_threadsafe(self._take, message)
        # The worker has died, and nothing else would end Chromium.
        self.quit()

    def quit(self) -> None:
        """End Chromium and this process, leaving no files. The worker sees a crash."""
        # Never released: a second caller must not exit before the first has cleaned up.
        self._quitting.acquire()
        children = psutil.Process().children(recursive=True)
        for process in children:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(children, timeout=1)
        shutil.rmtree(self._folder, ignore_errors=True)
        os._exit(0)

    def _take(self, message: ToDriver) -> None:
        if not isinstance(message, Answer):
            self.orders.put_nowait(message)
        elif not (awaited := self._awaited.pop(message.id)).done():
            awaited.set_result(message)


class _Tab:
    """One page, in a context of its own, which shares no storage with any other."""

    def __init__(self, worker: _Worker, order: Open) -> None:
        self._worker, self._order = worker, order
        self._pending = 0
        self._unfinished: set[str] = set()
        self._note_news("document")
        self._destination: str | None = None
        self._served = self._over = False

    async def render(self, browser: Browser) -> Snapshot | Navigated:
        context = await browser.new_context(
            user_agent=self._order.user_agent,
            locale=self._order.language,
            timezone_id="UTC",
            # Tall, for what loads only when it comes into view.
            viewport={"width": 1280, "height": 4000},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        try:
            await context.add_init_script(_TIMERS)
            await context.route("**/*", self._route)
            page = await context.new_page()
            # A look at a tab that has crashed would never return.
            page.on("crash", lambda _page: self._worker.quit())
            session = await self._watch_requests(page)
            await page.goto(self._order.url, wait_until="commit", timeout=0)
            await self._settle(session)
            if self._destination:
                return Navigated(self._destination)
            return Snapshot(str(await page.evaluate(_SNAPSHOT)).encode(errors="replace"))
        finally:
            self._over = True
            await context.close()

    async def _watch_requests(self, page: Page) -> CDPSession:
        """Routing hears of a request late. Here it is told of before any later look returns."""
        session = await page.context.new_cdp_session(page)
        session.on(
            "Network.requestWillBeSent", lambda sent: self._unfinished.add(sent["requestId"])
        )
        for ending in ("Network.loadingFinished", "Network.loadingFailed"):
            session.on(ending, lambda ended: self._unfinished.discard(ended["requestId"]))
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        return session

    async def _settle(self, session: CDPSession) -> None:
        size = None
        while not self._destination:
            await asyncio.sleep(_LOOK_EVERY)
            if self._pending or (seen := await _look(session)) is None:
                continue
            loaded, new_size, timers = seen
            still = loaded and new_size == size and not timers and not self._unfinished
            size, self._still = new_size, self._still + 1 if still else 0
            self._looks += loaded
            if not self._pending and (self._still >= self._patience or self._looks >= _RESTLESS):
                return

    def _note_news(self, kind: str) -> None:
        self._still = self._looks = 0
        self._patience = _QUIET if kind in ("xhr", "fetch") else _QUIET_AFTER_SCRIPT

    async def _route(self, route: Route) -> None:
        # The page may close while one of its requests is with the worker.
        with contextlib.suppress(Error):
            if route.request.is_navigation_request():
                await self._navigate(route)
            elif route.request.resource_type in _FETCHED and not self._over:
                await self._load(route)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        request = route.request
        if request.frame.parent_frame is None and request.method == "GET":
            if not self._served or urldefrag(request.url).url == urldefrag(self._order.url).url:
                self._served = True
                self._note_news("document")
                await route.fulfill(headers=_PAGE_HEADERS, body=self._order.html)
                return
            self._destination = self._destination or request.url
        # Unlike a failure, this leaves the page that is shown in its place.
        await route.fulfill(status=204)

    async def _load(self, route: Route) -> None:
        self._pending += 1
        try:
            answer = await self._worker.ask(route)
            if answer.status is None:
                await route.abort()
            else:
                await route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
            if answer.news:
                self._note_news(route.request.resource_type)
        finally:
            self._pending -= 1


async def _look(session: CDPSession) -> list[int] | None:
    """What timers.js reports, or None while the page is loading itself again."""
    try:
        return (await session.send("Runtime.evaluate", _LOOK))["result"].get("value")
    except Error as error:
        if "context was destroyed" in error.message or "navigated" in error.message:
            return None
        raise


def _flags(dead_port: int) -> list[str]:
    """Routing misses sockets, shared workers, beacons, speculation and WebRTC. These stop them."""
    return [
        f"--proxy-server=http://127.0.0.1:{dead_port}",
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--blink-settings=imagesEnabled=false",
        "--disable-gpu",
    ]


def _launch_failure(error: Error, sandbox: bool) -> str:
    # The message also quotes the command line, and then Chromium's own complaints.
    if sandbox and any(sign in error.message.lower() for sign in _SANDBOX_SIGNS):
        return (
            "Chromium cannot set up its sandbox here; allow it user namespaces, "
            "or set fetch.browser_sandbox = false to run pages' scripts without one"
        )
    return f"Chromium did not start: {_first_line(error)}"


def _first_line(error: Error) -> str:
    return ascii(error.message.partition("\n")[0].split(": ", 1)[-1][:200])[1:-1]


async def _serve(pipe: Connection, folder: str) -> None:
    worker = _Worker(pipe, folder)
    launch: Launch = await worker.orders.get()
    # Bound and never listening, so that no other program can come to own the port.
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        async with async_playwright() as playwright:
            try:
                browser = await playwright.chromium.launch(
                    executable_path=launch.executable,
                    chromium_sandbox=launch.sandbox,
                    args=_flags(dead.getsockname()[1]),
                    timeout=0,
                )
            except Error as error:
                worker.tell(Broken(_launch_failure(error, launch.sandbox)))
                return
            browser.on("disconnected", lambda _browser: worker.quit())
            worker.tell(Ready())
            while True:
                try:
                    worker.tell(await _Tab(worker, await worker.orders.get()).render(browser))
                except Error as error:
                    worker.tell(Broken(f"the browser failed: {_first_line(error)}"))


if __name__ == "__main__":
    asyncio.run(_serve(Connection(int(sys.argv[1])), sys.argv[2]))
