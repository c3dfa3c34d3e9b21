"""What a visit taught of its site: its pace, health, robots.txt, cookies and sitemaps."""

from ....refresh.page.findings import Link, LinkKind
from ...fetch.records import Cause, Failed, HostReport
from ...store.crawl import sites
from ...store.records import Found, PageRow, Trouble
from ...worker.messages import Result
from ..corpus.collection import Collection
from ..corpus.discovery import LinkSource
from ..corpus.site_states import SiteState
from ..dispatch.workers import Task

_UNREACHABLE = (Cause.DNS, Cause.CONNECTION, Cause.TLS, Cause.PROXY, Cause.ROBOTS_UNAVAILABLE)


class SiteUpdates:
    def __init__(self, collection: Collection) -> None:
        self._context, self._lanes = collection.context, collection.lanes
        self._timing, self._discovery = collection.timing, collection.discovery
        self._frontier = collection.frontier

    def note(self, task: Task, page: PageRow, result: Result) -> None:
        contact, context, lane = result.contact, self._context, task.lane
        assert contact is not None
        unmade = task.revisit and not contact.requests
        self._timing.budget.spend(context.now, contact.requests - task.prepaid, -unmade)
        context.counts["requests"] += contact.requests
        context.counts["bytes.fetched"] += contact.decoded_bytes
        if contact.requests:
            took = contact.elapsed / contact.requests
            lane.latency = (lane.latency + took) / 2 if lane.contacted else took
            lane.contacted = True
            outcome = result.outcome
            lane.unreachable = isinstance(outcome, Failed) and outcome.cause in _UNREACHABLE
        self._note_host(lane, contact.host, result.time)
        if contact.host.robots:
            self._keep_robots(lane, contact.host)
            if page.site_id == lane.site.id:
                self._find_sitemaps(page, contact.host, task.rank)

    def _note_host(self, lane: SiteState, host: HostReport, time: float) -> None:
        db, now, site = self._context.db, self._context.now, lane.site
        # The wait began between `time` and now. Another worker must assume the later.
        site.next_allowed = max(site.next_allowed, now + host.wait)
        lane.ready_at = max(lane.ready_at, time + host.wait)
        if host.asked:
            site.asked_until = now + host.wait
        site.pace, site.delay, site.failures = host.pace, host.delay, host.failures
        site.address = host.address or site.address
        if host.paused_reason and site.trouble is not Trouble.BLOCKED:
            site.trouble, site.reason = Trouble.FAILING, host.paused_reason
        self._lanes.touch(lane)
        if host.cookies is not None:
            sites.put_record(db, site.id, "cookies", now, host.cookies)

    def _keep_robots(self, lane: SiteState, host: HostReport) -> None:
        db, now, site_id = self._context.db, self._context.now, lane.site.id
        known = {origin: text for origin, _, text in sites.robots(db, site_id)}
        if any(known.get(file.origin, file.body) != file.body for file in host.robots):
            self._frontier.reopen(site_id, Cause.ROBOTS_DISALLOWED)
        for file in host.robots:
            sites.put_record(db, site_id, f"robots {file.origin}", now - file.age, file.body)

    def _find_sitemaps(self, page: PageRow, host: HostReport, rank: int) -> None:
        if not self._context.settings.crawl.sitemaps:
            return
        urls = host.sitemaps or [f"{host.robots[0].origin}/sitemap.xml"]
        declared = bool(host.sitemaps)
        trail = LinkSource(
            page, Found.LINK if declared else Found.GUESS, rank, depth=1, declared=declared
        )
        self._discovery.follow(trail, [Link(url, LinkKind.SITEMAP) for url in urls])
