"""From the links of a visited page to the frontier."""

import math
from collections.abc import Iterable

from msgspec import Struct

from ....refresh.page.findings import Link, LinkKind
from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ....refresh.urls.parsing import registered_domain, site_of
from ....refresh.urls.traps import refusal
from ...config.settings import DAY
from ...fetch.records import Cause
from ...store.crawl import job_queue, links, pages
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .frontier import Frontier
from .partition import Partition
from .priority import priority
from .seeding import Seeding
from .site_states import SiteStates
from .timing import Timing

_ROLES = {LinkKind.FEED: Role.FEED, LinkKind.SITEMAP: Role.SITEMAP}
_LOST = (Status.GONE, Status.FAILED)
_FRONTIER_FACTOR, _FRONTIER_FLOOR = 5, 100_000


class LinkSource(Struct, frozen=True):
    """How a set of links was come by."""

    page: PageRow
    found: Found
    rank: int  # of the worker that found them
    foreign: bool = False  # the page is in a language that is not kept
    depth: int | None = None  # of the links, if not the page's own
    declared: bool = False  # robots.txt names them as sitemaps


class Discovery:
    def __init__(
        self,
        context: Context,
        lanes: SiteStates,
        seeding: Seeding,
        frontier: Frontier,
        timing: Timing,
        partition: Partition,
    ) -> None:
        self._context, self._db, self._lanes = context, context.db, lanes
        self._seeding, self._frontier = seeding, frontier
        self._timing, self._partition = timing, partition
        self.recount()

    def recount(self) -> None:
        self._waiting = pages.count_status(self._db, Status.QUEUED)

    def follow(self, trail: LinkSource, found: Iterable[Link]) -> None:
        for link in found:
            self._follow(trail, link)

    def _follow(self, trail: LinkSource, link: Link) -> None:
        source, site = trail.page, site_of(link.url)
        role = _ROLES.get(link.kind, Role.PAGE)
        # A listing stands for the pages in it, so it adds no depth.
        depth = trail.depth or max(source.depth + (source.role is Role.PAGE), 1)
        detour = source.detour + 1 if trail.foreign and role is Role.PAGE else 0
        if Role.PAGE not in (role, source.role) and trail.depth is None:
            detour = source.detour + 1
        languages = self._context.settings.crawl.languages
        if link.kind is LinkKind.ALTERNATE and languages:
            if (link.language or "")[:2].lower() not in languages:
                return self._refuse(link.url, site, Why.LANGUAGE, "it is marked as not wanted")
            detour = 0
            if source.depth == 0 and _same_owner(site, site_of(source.url)):
                self._seeding.land(source.url, link.url)

        scope, lane = self._seeding.scope, self._lanes.find(site)
        inside = scope.covers(link.url, site) if role is Role.PAGE else scope.has_site(site)
        if not inside or (lane and lane.site.removed):
            return self._refuse(
                link.url, site, Cause.OUT_OF_SCOPE, "it is outside the seeds' scope"
            )
        wall = self._partition.cross(source.site_id, site, trail.rank)
        key = address_key(link.url)
        known = pages.at(self._db, key)
        # The former address of a page that has been lost may be in use again.
        if known and (known.status not in _LOST or address_key(known.url) == key):
            return self._meet_again(known, trail, link, depth, detour) if not wall else None
        if reason := refusal(link.url):
            return self._refuse(link.url, site, Why.TRAP, reason)
        most = max(_FRONTIER_FACTOR * self._context.settings.crawl.max_pages, _FRONTIER_FLOOR)
        if self._waiting >= most and trail.found is not Found.NEWS:
            return self._refuse(link.url, site, Why.FULL, f"{most:,} URLs are waiting already")

        now = self._context.now
        age = None if link.date is None else now - link.date
        page = pages.insert(
            *(self._db, link.url, key, (lane or self._lanes.open(site)).site.id),
            role=role,
            depth=depth,
            detour=detour,
            found=trail.found,
            priority=priority(trail.found, role, depth, age),
            now=now,
        )
        self._waiting += 1
        objection = self._frontier.objection(page)
        if wall and not objection:
            page = pages.update(self._db, page, finder=self._partition.finder(trail.rank))
            objection = Why.PARTITION, "it is in another worker's partition"
        self._frontier.judge(page, objection)
        return None

    def _meet_again(
        self, page: PageRow, trail: LinkSource, link: Link, depth: int, detour: int
    ) -> None:
        now, news = self._context.now, trail.found is Found.NEWS
        page = self._frontier.approach(page, depth, detour)
        if page.status is Status.STORED:
            # Dates count whole seconds, so a date that has just changed may lie a little behind.
            since = (page.fetched_at or 0) - news
            if link.date and since < link.date < now + DAY and page.hinted_at is None:
                page = self._timing.retime(pages.update(self._db, page, hinted_at=now))
                self._lanes[page.site_id].note_due(page.id, page.due or now, now)
        elif page.status is Status.QUEUED:
            if news and not link.template and page.found in (Found.LINK, Found.BARREN):
                age = None if link.date is None else now - link.date
                raised = priority(Found.NEWS, page.role, page.depth, age) * page.importance
                page = pages.update(self._db, page, priority=max(page.priority, raised))
                job_queue.reorder(self._db, page.id, page.priority)
        elif trail.declared and (page.status in _LOST or page.cause == Why.NO_SITEMAP):
            self._ask_again(pages.update(self._db, page, found=Found.LINK))
        elif news and not link.template and page.status in _LOST and page.cause != Why.SET_ASIDE:
            self._ask_again(page)

    def _ask_again(self, page: PageRow) -> None:
        pages.update(self._db, page, due=min(page.due or math.inf, self._context.now), fixed=1)
        self._lanes.wake(self._lanes[page.site_id])

    def _refuse(self, url: str, site: str, cause: str, reason: str) -> None:
        if links.refuse(self._db, url, site, cause, reason, self._context.now):
            self._context.counts[f"refused.{cause}"] += 1


def _same_owner(site: str, other: str) -> bool:
    return site == other or registered_domain(site) == registered_domain(other)
