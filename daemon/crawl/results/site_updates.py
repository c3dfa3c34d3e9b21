"""What a visit taught of its site: its pace, health, robots.txt, cookies and sitemaps."""

from ....refresh.page.findings import Link, LinkKind
from ...fetch.records import Cause, Failed, HostReport
from ...store.connection import Database
from ...store.crawl import sites
from ...store.records import Found, PageRow, Trouble
from ...worker.messages import Result
from ..context import Context
from ..corpus.discovery import Discovery, LinkSource
from ..corpus.frontier import Frontier
from ..corpus.site_states import SiteState, SiteStates
from ..corpus.timing import Timing
from ..dispatch.leases import Leases
from ..dispatch.workers import Task, WorkerHandle

_UNREACHABLE = (Cause.DNS, Cause.CONNECTION, Cause.TLS, Cause.PROXY, Cause.ROBOTS_UNAVAILABLE)


class SiteUpdates:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        timing: Timing,
        discovery: Discovery,
        frontier: Frontier,
        leases: Leases,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._timing, self._discovery, self._frontier = timing, discovery, frontier
        self._leases = leases

    def keep_model(self, worker: WorkerHandle, host: str, model: bytes) -> None:
        site = self._sites.find(host)
        if site and not site.row.removed and self._leases.accept_model(site, worker):
            sites.put_record(self._db, site.id, "model", self._context.now, model)

    def note(self, task: Task, page: PageRow, result: Result) -> None:
        contact, context, site = result.contact, self._context, task.slot.site
        assert contact is not None
        unmade = task.revisit and not contact.requests
        if unmade or contact.requests != task.prepaid:
            self._timing.budget.spend(context.now, contact.requests - task.prepaid, -unmade)
        context.counts["requests"] += contact.requests
        context.counts["bytes.fetched"] += contact.decoded_bytes
        if contact.requests:
            took = contact.elapsed / contact.requests
            site.latency = (site.latency + took) / 2 if site.contacted else took
            site.contacted = True
            outcome = result.outcome
            site.unreachable = isinstance(outcome, Failed) and outcome.cause in _UNREACHABLE
        self._note_host(site, contact.host, result.time)
        if contact.host.robots:
            self._keep_robots(site, contact.host)
            if page.site_id == site.id:
                self._find_sitemaps(page, contact.host, task.rank)

    def _note_host(self, site: SiteState, host: HostReport, time: float) -> None:
        db, now, row = self._db, self._context.now, site.row
        # The wait began between `time` and now. Another worker must assume the later.
        row.next_allowed = max(row.next_allowed, now + host.wait)
        site.ready_at = max(site.ready_at, time + host.wait)
        if host.asked:
            row.asked_until = now + host.wait
        row.pace, row.delay, row.failures = host.pace, host.delay, host.failures
        row.address = host.address or row.address
        if host.paused_reason and row.trouble is not Trouble.BLOCKED:
            row.trouble, row.reason = Trouble.FAILING, host.paused_reason
        self._sites.changed(site)
        if host.cookies is not None:
            sites.put_record(db, row.id, "cookies", now, host.cookies)

    def _keep_robots(self, site: SiteState, host: HostReport) -> None:
        db, now, site_id = self._db, self._context.now, site.id
        known = {origin: text for origin, _, text in sites.robots(db, site_id)}
        if any(known.get(file.origin, file.body) != file.body for file in host.robots):
            self._frontier.reopen(site_id, Cause.ROBOTS_DISALLOWED)
        for file in host.robots:
            sites.put_record(db, site_id, f"robots {file.origin}", now - file.age, file.body)
            if file.tdmrep is not None:
                sites.put_record(db, site_id, f"tdmrep {file.origin}", now, file.tdmrep)

    def _find_sitemaps(self, page: PageRow, host: HostReport, rank: int) -> None:
        if not self._context.settings.crawl.sitemaps:
            return
        declared = LinkSource(page, Found.LINK, rank, depth=1, declared=True)
        self._discovery.follow(declared, [Link(url, LinkKind.SITEMAP) for url in host.sitemaps])
        # Those that robots.txt names may hold only the day's news.
        usual = Link(f"{host.robots[0].origin}/sitemap.xml", LinkKind.SITEMAP)
        self._discovery.follow(LinkSource(page, Found.GUESS, rank, depth=1), [usual])
