"""The threads that fetch for one worker, over all the sites that it holds."""

import contextlib
import logging
import threading
import time
import traceback
from collections.abc import Callable

from ..config.settings import Settings
from .client import Client
from .queues import SiteQueue, SiteQueues
from .records import Cause, Failed, Fetched, HostReport, Lease, Outcome, Request, Returned
from .visit import Fetch

log = logging.getLogger(__name__)

# How late a deadline may be noticed.
_TICK = 0.1
# How long threads get to report once their requests have been cut.
_FINAL_WAIT = 2.0
# A request that has lasted this long earns an extra thread, so that hosts which hang cannot
# take every thread from those that answer.
STALLED = 2.0
_EXTRA_PER_THREAD = 3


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
        self._client = Client(settings, may_fetch)
        self._queues = SiteQueues(settings)
        self._changed = threading.Condition(threading.Lock())
        self._threads: set[threading.Thread] = set()
        self._stalled = 0
        self._closing = False
        self._closed = threading.Event()
        with self._changed:
            self._add_threads()
        threading.Thread(
            target=self._enforce_deadlines, name="fetch-deadlines", daemon=True
        ).start()

    def lease(self, lease: Lease, admits: Callable[[str], str | None]) -> None:
        """Begin or renew. `admits` gives a reason to refuse a redirect within the site."""
        with self._changed:
            queue = self._queues.of(lease.site)
            busy = bool(queue.visits)
        with queue.site.lock:
            queue.site.admits = admits
            queue.site.renew(lease, time.monotonic(), busy)

    def submit(
        self, site: str, request: Request, deliver: Callable[[Fetched], None] | None = None
    ) -> None:
        """`deliver` gets this request's result in place of the pool's own."""
        with self._changed:
            queue = self._queues.of(site)
            visit = Fetch(queue.site, request, deliver or self._deliver)
            if self._threads:
                queue.visits.add(visit)
                if self._closing or (queue.site.admits is None and not request.guest):
                    self._queues.returns.append(visit)
                elif request.resource:
                    queue.waiting.appendleft(visit)
                else:
                    queue.waiting.append(visit)
                self._reschedule(queue)
                return
        self._report(visit, Returned())

    def report(self, site: str) -> HostReport:
        """How the site stands now, with the news that no result has carried yet."""
        with self._changed:
            known = self._queues.of(site).site
        with known.lock:
            return known.report(time.monotonic())

    def revoke(self, site: str) -> None:
        """Hand back what is waiting. A request in flight ends, but is followed by no other."""
        with self._changed:
            if queue := self._queues.by_site.get(site):
                self._queues.revoke(queue)
                self._changed.notify()

    def configure(self, settings: Settings) -> None:
        self._client.configure(settings)
        with self._changed:
            self._queues.settings = settings
            for queue in self._queues.by_site.values():
                queue.site.configure(settings)
                self._queues.schedule(queue, time.monotonic())
            self._add_threads()
            self._changed.notify_all()

    def close(self, grace: float) -> None:
        """Give requests in flight `grace` seconds; all else comes back as Returned."""
        with self._changed:
            self._closing = True
            for queue in self._queues.by_site.values():
                self._queues.revoke(queue)
            self._changed.notify_all()
        self._join(grace)
        self._client.abort()
        self._join(_FINAL_WAIT)
        self._closed.set()

    def _join(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        for thread in self._threads.copy():
            thread.join(max(0.0, end - time.monotonic()))

    def _threads_wanted(self) -> int:
        threads = self._queues.settings.farm.threads
        return threads + min(self._stalled, _EXTRA_PER_THREAD * threads)

    def _add_threads(self) -> None:
        while not self._closing and len(self._threads) < self._threads_wanted():
            thread = threading.Thread(target=self._work, name="fetch", daemon=True)
            thread.start()
            self._threads.add(thread)

    def _enforce_deadlines(self) -> None:
        while not self._closed.wait(_TICK):
            self._client.tick()
            if (stalled := self._client.slower_than(STALLED)) != self._stalled:
                # At the system's limit on threads, deadlines must still be kept.
                with self._changed, contextlib.suppress(RuntimeError):
                    self._stalled = stalled
                    self._changed.notify()
                    self._add_threads()

    def _reschedule(self, queue: SiteQueue) -> None:
        before = self._queues.next_time()
        self._queues.schedule(queue, time.monotonic())
        if self._queues.returns or self._queues.next_time() != before:
            self._changed.notify()

    def _work(self) -> None:
        while step := self._next_step():
            queue, visit = step
            outcome = Returned() if queue is None else self._step(queue, visit)
            # The step lasts until here, so that its reports arrive in order.
            if outcome is not None:
                self._report(visit, outcome)
            with self._changed:
                if queue is None:
                    self._queues.forget(visit)
                else:
                    self._queues.finish(queue, visit, outcome is not None, time.monotonic())

    def _next_step(self) -> tuple[SiteQueue | None, Fetch] | None:
        """A visit to advance on a queue, or to hand back; None when this thread is to end."""
        queues = self._queues
        with self._changed:
            while len(self._threads) <= self._threads_wanted():
                now = time.monotonic()
                if step := (None, queues.returns.popleft()) if queues.returns else queues.take(now):
                    # Some other thread must now watch for what comes next.
                    if queues.returns or queues.next_time() is not None:
                        self._changed.notify()
                    return step
                if queues.returns:
                    continue
                if self._closing:
                    break
                due = queues.next_time()
                self._changed.wait(None if due is None else min(due - now, 3600))
            self._threads.remove(threading.current_thread())
            self._changed.notify()
        return None

    def _step(self, queue: SiteQueue, visit: Fetch) -> Outcome | None:
        def sent() -> None:
            if queue.opening is visit:
                with self._changed:
                    self._queues.sent(queue, visit, time.monotonic())
                    self._changed.notify()

        try:
            return visit.step(self._client, queue.site, sent)
        except Exception as error:
            # Not the error's text, which might quote a header.
            kind, where = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            log.error("%s while fetching from %s:\n%s", kind, queue.site.name, where)
            return Failed(f"internal error: {kind}", Cause.INTERNAL, True)

    def _report(self, visit: Fetch, outcome: Outcome) -> None:
        try:
            visit.deliver(visit.result(outcome))
        except Exception:
            log.exception("a result from %s could not be delivered", visit.site.name)
