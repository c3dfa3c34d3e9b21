"""The threads that fetch for one worker, over all the sites that it holds."""

import contextlib
import logging
import threading
import time
import traceback
from collections.abc import Callable

from ..config.settings import Settings
from .client import Client
from .records import Cause, Failed, Fetched, Lease, Outcome, Request, Returned
from .turns import SiteQueue, Turns
from .visit import Fetch

log = logging.getLogger(__name__)

# How late a deadline may be noticed.
_TICK = 0.1
# How long threads get to report once their requests have been cut.
_LAST_WORDS = 2.0
# A thread whose request has lasted this long gets a stand-in, so that hosts which hang cannot
# take every thread from those that answer.
STALLED = 2.0
_STAND_INS_PER_THREAD = 3


class FetchPool:
    """`deliver` gets exactly one Fetched for each request, on a fetch thread, and may block.

    `may_fetch` is asked just before every request.
    """

    def __init__(
        self,
        settings: Settings,
        deliver: Callable[[Fetched], None],
        may_fetch: Callable[[], bool],
    ) -> None:
        self._deliver = deliver
        self._client = Client(settings.fetch, may_fetch)
        self._turns = Turns(settings)
        self._changed = threading.Condition(threading.Lock())
        self._threads: set[threading.Thread] = set()
        self._stalled = 0
        self._closing = False
        self._closed = threading.Event()
        with self._changed:
            self._hire()
        threading.Thread(target=self._keep_time, name="fetch-deadlines", daemon=True).start()

    def lease(self, lease: Lease, admits: Callable[[str], str | None]) -> None:
        """Begin or renew. `admits` gives a reason to refuse a redirect within the site."""
        with self._changed:
            lane = self._turns.lane(lease.site)
            busy = bool(lane.visits)
        with lane.site.lock:
            lane.site.admits = admits
            lane.site.renew(lease, time.monotonic(), busy)

    def submit(self, site: str, request: Request) -> None:
        with self._changed:
            lane = self._turns.lane(site)
            visit = Fetch(lane.site, request)
            if self._threads:
                lane.visits.add(visit)
                if self._closing or lane.site.admits is None:
                    self._turns.returns.append(visit)
                else:
                    lane.queue.append(visit)
                self._reschedule(lane)
                return
        self._report(visit, Returned())

    def recall(self, site: str) -> None:
        """Hand back what is waiting. A request in flight ends, but is followed by no other."""
        with self._changed:
            if lane := self._turns.lanes.get(site):
                self._turns.recall(lane)
                self._changed.notify()

    def configure(self, settings: Settings) -> None:
        self._client.configure(settings.fetch)
        with self._changed:
            self._turns.settings = settings
            for lane in self._turns.lanes.values():
                lane.site.configure(settings)
                self._turns.schedule(lane, time.monotonic())
            self._hire()
            self._changed.notify_all()

    def close(self, grace: float) -> None:
        """Give requests in flight `grace` seconds; all else comes back as Returned."""
        with self._changed:
            self._closing = True
            for lane in self._turns.lanes.values():
                self._turns.recall(lane)
            self._changed.notify_all()
        self._join(grace)
        self._client.abort()
        self._join(_LAST_WORDS)
        self._closed.set()

    def _join(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        for thread in self._threads.copy():
            thread.join(max(0.0, end - time.monotonic()))

    def _threads_wanted(self) -> int:
        threads = self._turns.settings.farm.threads
        return threads + min(self._stalled, _STAND_INS_PER_THREAD * threads)

    def _hire(self) -> None:
        while not self._closing and len(self._threads) < self._threads_wanted():
            thread = threading.Thread(target=self._work, name="fetch", daemon=True)
            thread.start()
            self._threads.add(thread)

    def _keep_time(self) -> None:
        while not self._closed.wait(_TICK):
            self._client.tick()
            if (stalled := self._client.slower_than(STALLED)) != self._stalled:
                # At the system's limit on threads, deadlines must still be kept.
                with self._changed, contextlib.suppress(RuntimeError):
                    self._stalled = stalled
                    self._changed.notify()
                    self._hire()

    def _reschedule(self, lane: SiteQueue) -> None:
        before = self._turns.next_time()
        self._turns.schedule(lane, time.monotonic())
        if self._turns.returns or self._turns.next_time() != before:
            self._changed.notify()

    def _work(self) -> None:
        while turn := self._next_turn():
            lane, visit = turn
            outcome = Returned() if lane is None else self._step(lane, visit)
            # The site's turn lasts until here, so that its reports arrive in order.
            if outcome is not None:
                self._report(visit, outcome)
            with self._changed:
                if lane is None:
                    self._turns.forget(visit)
                else:
                    self._turns.finish(lane, visit, outcome is not None, time.monotonic())

    def _next_turn(self) -> tuple[SiteQueue | None, Fetch] | None:
        """A visit to advance on a lane, or to hand back; None when this thread is to end."""
        turns = self._turns
        with self._changed:
            while len(self._threads) <= self._threads_wanted():
                now = time.monotonic()
                if turn := (None, turns.returns.popleft()) if turns.returns else turns.take(now):
                    # Some other thread must now watch for what comes next.
                    if turns.returns or turns.next_time() is not None:
                        self._changed.notify()
                    return turn
                if turns.returns:
                    continue
                if self._closing:
                    break
                due = turns.next_time()
                self._changed.wait(None if due is None else min(due - now, 3600))
            self._threads.remove(threading.current_thread())
            self._changed.notify()
        return None

    def _step(self, lane: SiteQueue, visit: Fetch) -> Outcome | None:
        def sent() -> None:
            if lane.opening is visit:
                with self._changed:
                    self._turns.sent(lane, visit, time.monotonic())
                    self._changed.notify()

        try:
            return visit.step(self._client, lane.site, sent)
        except Exception as error:
            # Not the error's text, which might quote a header.
            kind, where = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            log.error("%s while fetching from %s:\n%s", kind, lane.site.name, where)
            return Failed(f"internal error: {kind}", Cause.INTERNAL, True)

    def _report(self, visit: Fetch, outcome: Outcome) -> None:
        try:
            self._deliver(visit.result(outcome))
        except Exception:
            log.exception("a result from %s could not be delivered", visit.site.name)
