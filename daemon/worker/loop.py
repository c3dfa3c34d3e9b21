"""A worker: one thread takes orders, a pool fetches, and the main thread examines."""

import sys
import threading
import time
from collections.abc import Callable
from functools import partial

import msgspec
from msgspec.structs import replace

from ...mpi.farm import LinkClosed, WorkerLink
from ...mpi.process import release_memory
from ...refresh.page.findings import Finding, Verdict
from ...refresh.page.formats.document_types import format_of
from ...refresh.urls.scope import is_below
from ..browser.renderer import Renderer
from ..config.filters import exclusion
from ..config.settings import Settings
from ..documents.isolation import MAX_SECONDS
from ..fetch.pool import FetchPool
from ..fetch.records import Cause, Failed, Fetched, Request, Response
from ..memory import tune_memory
from ..store.packing import unpack
from .analysis import Analyst, documents_in, is_content, reply_of
from .backlog import BodyQueue
from .messages import (
    Configure,
    Contact,
    Examine,
    GrantLease,
    Order,
    Rejected,
    Report,
    Result,
    RevokeLease,
    Share,
    SiteDictionary,
    SiteUpdate,
    Sketch,
    Unexamined,
    Visit,
)
from .reports import pack_report
from .time_limit import OutOfTime, cpu_limit

EXAMINE_SECONDS = 30.0
_HUNG_SECONDS = 120.0
# The sitemap protocol allows 50 MB.
_LISTING_BYTES = 52_428_800
# Seconds between reports: the least, and the most for a worker that has plenty in its queue.
_REPORT_EVERY, _REPORT_LATEST = 0.02, 0.1
# Shipping a body costs about 3 ms, so only dearer ones are handed back, and only from a queue.
_WORTH_SHARING, _BEHIND = 0.006, 0.03
_SHARE_LASTS = 1.0
# A failed request leaves a cycle that is few objects, but may hold a large body.
_RELEASE_EVERY = 60.0


def serve(link: WorkerLink) -> None:
    """The farm's entry point."""
    # Examining holds the GIL, and a fetching thread needs it for an instant at a time.
    sys.setswitchinterval(0.001)
    tune_memory()
    try:
        while not (payloads := link.receive(60)):
            pass
        orders = [order for payload in payloads for order in unpack(payload, list[Order])]
        assert isinstance(orders[0], Configure)
        Worker(link, orders[0].settings).run(orders[1:])
    except LinkClosed:
        pass


class Worker:
    def __init__(self, link: WorkerLink, settings: Settings) -> None:
        self._link = link
        self._settings = settings
        self._analyst = Analyst(settings)
        self._pool = FetchPool(settings, self._fetched, link.trusted)
        self._renderer = Renderer(self._pool, settings)
        self._backlog: BodyQueue[Callable[[], Result | None]] = BodyQueue()
        self._visits: dict[int, tuple[Visit, float]] = {}
        # Seconds that a body has lately taken, by whether it was a first visit.
        self._cost = {True: 0.02, False: 0.001}
        self._shares, self._shares_end = 0, 0.0
        self._fault: BaseException | None = None

    def run(self, first: list[Order]) -> None:
        threading.Thread(target=self._listen, args=(first,), name="orders", daemon=True).start()
        results: list[Result] = []
        reported = released = time.monotonic()
        try:
            while (step := self._backlog.take()) is not None:
                if result := step():
                    results.append(result)
                self._share_queued()
                now = time.monotonic()
                if results and (not self._backlog or now >= self._report_due(reported)):
                    report = Report(results, self._analyst.grown_models(), self._backlog.seconds)
                    self._link.send(pack_report(report))
                    results, reported = [], now
                    if now >= released + _RELEASE_EVERY:
                        release_memory()
                        released = now
        finally:
            self._backlog.close()
            self._renderer.close()
            self._pool.close(0)
        if self._fault:
            raise self._fault

    def _report_due(self, reported: float) -> float:
        # Each offer of help answers a report, so one that is being helped reports often.
        spare = 0.0 if reported < self._shares_end else self._backlog.seconds / 4
        return reported + min(max(spare, _REPORT_EVERY), _REPORT_LATEST)

    def _listen(self, orders: list[Order]) -> None:
        try:
            while True:
                for order in orders:
                    self._follow(order)
                payloads = self._link.receive(60)
                orders = [order for payload in payloads for order in unpack(payload, list[Order])]
        except BaseException as fault:
            self._fault = fault
            self._backlog.close()

    def _follow(self, order: Order) -> None:
        match order:
            case Visit():
                self._visits[order.id] = (order, time.monotonic())
                limit = max(self._settings.fetch.max_bytes, _LISTING_BYTES)
                limit = limit if order.listing else None
                documents = self._settings.fetch.max_document_bytes if order.documents else None
                request = Request(
                    order.id, order.url, order.conditions, limit, documents, seed=order.depth == 0
                )
                self._pool.submit(order.site, request)
            case GrantLease(lease, folders):
                self._pool.lease(lease, partial(self._refusal, lease.site, folders))
            case RevokeLease(site):
                self._renderer.revoke(site)
                self._pool.revoke(site)
            case Share(bodies):
                self._shares, self._shares_end = bodies, time.monotonic() + _SHARE_LASTS
            case Configure(settings):
                self._settings = settings
                self._pool.configure(settings)
                self._renderer.configure(settings)
                self._backlog.put(partial(self._analyst.configure, settings))
            case SiteUpdate():
                self._backlog.put(partial(self._analyst.update_site, order))
            case SiteDictionary():
                self._analyst.downloads.use(order)
            case Examine(visit):
                work, count = partial(self._analyst.examine, order), documents_in(order)
                self._backlog.put(partial(self._guarded, visit.id, visit.time, work, count))
            case Sketch():
                work = partial(self._analyst.sketch, order)
                self._backlog.put(partial(self._guarded, order.id, 0.0, work))

    def _refusal(self, site: str, folders: tuple[str, ...], url: str) -> str | None:
        if not is_below(url, folders):
            return "it is outside the seeds' paths"
        return exclusion(self._settings, site, url, use_include=False)

    def _fetched(self, fetched: Fetched) -> None:
        """Called on a fetching thread."""
        visit, received = self._visits.pop(fetched.id)
        visit = replace(visit, time=visit.time + time.monotonic() - received)
        then = partial(self._queue, visit)
        if visit.listing or not self._renderer.take_known(fetched, visit.rendering, then):
            then(fetched)

    def _queue(self, visit: Visit, fetched: Fetched) -> None:
        outcome = fetched.outcome
        size = len(outcome.body) if isinstance(outcome, Response) else 0
        contact = Contact(fetched.requests, fetched.elapsed, size, fetched.host)
        if not isinstance(outcome, Response):
            self._backlog.put(lambda: Result(visit.id, visit.time, outcome, contact))
            return
        cost = self._cost[visit.digests is None] if is_content(outcome) else 0.0
        shareable = cost >= _WORTH_SHARING and not outcome.unfinished
        examine = partial(self._examine, visit, fetched, outcome, contact)

        def share() -> None:
            # Asked only now, since it reads the whole body and few bodies are shared.
            if self._renderer.may_take(fetched):
                self._backlog.put(examine, cost=cost)
            else:
                self._shares -= 1
                self._hand_back(visit, outcome, contact)

        self._backlog.put(examine, size, cost, share if shareable else None)
        self._share_queued()

    def _share_queued(self) -> None:
        # Not locked: a race only hands back one body more.
        while self._shares > 0 and time.monotonic() <= self._shares_end:
            if (share := self._backlog.shed(_BEHIND)) is None:
                return
            share()

    def _hand_back(self, visit: Visit, response: Response, contact: Contact) -> None:
        download = self._analyst.downloads.of(visit.site, response)
        handed = Unexamined(reply_of(response), download, needs_stored=False)
        result = Result(visit.id, visit.time, handed, contact)
        try:
            self._link.send(pack_report(Report([result], {}, self._backlog.seconds)))
        except LinkClosed:
            self._backlog.close()

    def _examine(
        self, visit: Visit, fetched: Fetched, response: Response, contact: Contact
    ) -> Result | None:
        def render(finding: Finding) -> bool:
            first, then = visit.digests is None, partial(self._queue, visit)
            return not visit.listing and self._renderer.take_examined(fetched, finding, first, then)

        def work() -> Result | None:
            judged = self._analyst.response(visit, response, render)
            if isinstance(judged, Rejected) and judged.verdict is Verdict.NEEDS_JAVASCRIPT:
                note = response.render_note or self._renderer.obstacle(visit.site)
                judged = replace(judged, reason=f"{judged.reason}; {note}") if note else judged
            return judged and Result(visit.id, visit.time, judged)

        began = time.thread_time()
        is_document = format_of(response.body, response.content_type, response.url) is not None
        result = self._guarded(visit.id, visit.time, work, is_document)
        if is_content(response):
            first, took = visit.digests is None, min(time.thread_time() - began, 0.03)
            self._cost[first] += (took - self._cost[first]) / 16
        return result and replace(result, contact=contact)

    def _guarded(
        self, task: int, when: float, work: Callable[[], Result | None], documents: int = 0
    ) -> Result | None:
        """One bad page costs only itself. A document's reader keeps time limits of its own."""
        hung = _HUNG_SECONDS + documents * MAX_SECONDS
        try:
            with self._link.working(hung), cpu_limit(EXAMINE_SECONDS):
                result = work()
            # A result that cannot be encoded must fail here, not with the rest of its report.
            msgspec.msgpack.encode(result)
        except OutOfTime:
            reason = f"examining it took more than {EXAMINE_SECONDS:.0f} seconds"
            return Result(task, when, Failed(reason, Cause.TOO_LARGE, transient=False))
        except Exception as error:
            reason = f"examining it failed: {type(error).__name__}: {str(error)[:200]!a}"
            return Result(task, when, Failed(reason, Cause.INTERNAL, transient=False))
        return result
