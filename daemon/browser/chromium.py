"""A worker's Chromium: started when it is needed, and killed when a page passes a limit."""

import contextlib
import logging
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

import psutil
from msgspec import msgpack

from ..config.settings import FetchSettings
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

log = logging.getLogger(__name__)

# For one page, without the time that its requests spend in the fetcher.
PAGE_SECONDS = 30.0
START_SECONDS = 60.0
MAX_MEMORY = 1_500_000_000
IDLE_SECONDS = 60.0
# A browser grows with use, and what earlier pages left must not count against a later one.
_PAGES_PER_PROCESS = 200
_WATCH_EVERY = 0.25
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# All else stays behind: secrets, proxies, and the launcher's word that this is an MPI rank.
_INHERITED = ("PATH", "LANG", "LD_LIBRARY_PATH", "PYTHONPATH", "PLAYWRIGHT_NODEJS_PATH")


def executable(settings: FetchSettings) -> str | None:
    names = [os.path.expanduser(settings.browser)] if settings.browser else _NAMES
    found = next(filter(None, map(shutil.which, names)), None)
    return found and os.path.abspath(found)


def missing(settings: FetchSettings) -> str | None:
    """What to do before pages can be rendered on this machine, if anything."""
    if find_spec("playwright") is None:
        return "to render it, install Chromium and run: pip install 'refreshd[browser]'"
    if executable(settings):
        return None
    if settings.browser:
        return f"it is not rendered, since fetch.browser names no program: {settings.browser}"
    return "to render it, install Chromium (apt install chromium) or name it in fetch.browser"


@cache
def _warn_of_no_sandbox(why: str) -> None:
    log.warning("Chromium runs pages' scripts without its sandbox, since %s", why)


def _launch_for(settings: FetchSettings) -> Launch:
    is_root = os.geteuid() == 0
    if not settings.browser_sandbox:
        _warn_of_no_sandbox("fetch.browser_sandbox is false")
    elif is_root:
        _warn_of_no_sandbox("it has none for root; run refreshd as another user")
    return Launch(executable(settings) or _NAMES[0], settings.browser_sandbox and not is_root)


class _Process:
    """The driver, with Playwright's Node.js and Chromium under it."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.pages = 0
        self.ready = False
        self._folder = tempfile.mkdtemp(prefix="refreshd-")
        self._pipe, theirs = multiprocessing.Pipe()
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        with theirs:
            command = [f"{__package__}.driver", str(theirs.fileno()), self._folder]
            self._driver = psutil.Popen(
                [sys.executable, "-P", "-m", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**inherited, "HOME": self._folder, "TMPDIR": self._folder},
                start_new_session=True,
            )
        # Remembered, since the children of a driver that has died are no longer under it.
        self._family: set[psutil.Process] = {self._driver}

    @property
    def is_spent(self) -> bool:
        return self.pages >= _PAGES_PER_PROCESS or self._driver.poll() is not None

    def send(self, message: ToDriver) -> None:
        self._pipe.send_bytes(msgpack.encode(message))

    def receive(self) -> FromDriver:
        return msgpack.decode(self._pipe.recv_bytes(), type=FromDriver)

    def memory(self) -> int:
        """Without the pages of code that the processes share."""
        total = 0
        for process in self._members():
            with contextlib.suppress(psutil.Error):
                used = process.memory_info()
                total += used.rss - getattr(used, "shared", 0)
        return total

    def kill(self) -> None:
        for process in self._members():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._driver.wait()
        # A process that is dying may still write a file.
        for _ in range(20):
            shutil.rmtree(self._folder, ignore_errors=True)
            time.sleep(0.02)
            if not os.path.exists(self._folder):
                break

    def _members(self) -> set[psutil.Process]:
        family = {process for process in self._family if process.is_running()}
        with contextlib.suppress(psutil.Error):
            family.update(self._driver.children(recursive=True))
        self._family = family
        return family


class Chromium:
    """Renders one page at a time. Other callers wait."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._state = threading.Lock()
        self._process: _Process | None = None
        # When the process is to be killed, and what the page in it is then told.
        self._deadline, self._overdue = float("inf"), ""
        self._killed_for = ""
        self._closed = False

    def render(
        self,
        settings: FetchSettings,
        page: Open,
        answer: Callable[[Ask], Answer],
        begin: Callable[[], None],
    ) -> Snapshot | Navigated | Broken:
        """`begin` is called when the page's turn comes. It and `answer` may raise, to give up."""
        with self._turn:
            begin()
            outcome: Snapshot | Navigated | Broken = Broken("the browser crashed")
            try:
                outcome = self._render(_launch_for(settings), page, answer)
            except (EOFError, OSError):
                outcome = Broken(self._killed_for) if self._killed_for else outcome
            finally:
                if isinstance(outcome, Broken):
                    self._kill()
                else:
                    self._allow(IDLE_SECONDS, "")
            return outcome

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _render(
        self, launch: Launch, page: Open, answer: Callable[[Ask], Answer]
    ) -> Snapshot | Navigated | Broken:
        self._allow(START_SECONDS, f"Chromium did not start within {START_SECONDS:g} s")
        process = self._running(launch)
        if not process.ready:
            process.send(launch)
            if isinstance(started := process.receive(), Broken):
                return started
            process.ready = True
        process.pages += 1
        overdue, left = f"its scripts ran for over {PAGE_SECONDS:g} s", PAGE_SECONDS
        message: ToDriver = page
        while True:
            self._allow(left, overdue)
            began = time.monotonic()
            process.send(message)
            heard = process.receive()
            left -= time.monotonic() - began
            if not isinstance(heard, Ask):
                assert not isinstance(heard, Ready)
                return heard
            if left <= 0:
                return Broken(overdue)
            self._allow(float("inf"), "")
            message = answer(heard)

    def _running(self, launch: Launch) -> _Process:
        if (old := self._process) and (old.launch != launch or old.is_spent):
            self._kill()
        with self._state:
            if self._closed:
                raise EOFError
            if self._process is None:
                self._process, self._killed_for = _Process(launch), ""
                arguments = (self._process,)
                threading.Thread(target=self._watch, args=arguments, daemon=True).start()
            return self._process

    def _allow(self, seconds: float, overdue: str) -> None:
        with self._state:
            self._deadline, self._overdue = time.monotonic() + seconds, overdue

    def _watch(self, process: _Process) -> None:
        while self._process is process:
            time.sleep(_WATCH_EVERY)
            outgrown = self._turn.locked() and process.memory() > MAX_MEMORY
            with self._state:
                if self._process is process and (outgrown or time.monotonic() > self._deadline):
                    too_large = f"its scripts took over {MAX_MEMORY / 1e6:,.0f} MB of memory"
                    self._killed_for = too_large if outgrown else self._overdue
                    self._process = None
                    process.kill()

    def _kill(self) -> None:
        with self._state:
            if process := self._process:
                self._process = None
                process.kill()
