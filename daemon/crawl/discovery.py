"""From the links of a visited page to the frontier."""

from collections import deque
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ...refresh.address import address_key
from ...refresh.link_sets import unpack_targets
from ...refresh.page.findings import Link, LinkKind
from ...refresh.page.traps import refusal
from ...refresh.page.urls import registered_domain, site_of
from ...refresh.status import Status
from ..config.filters import exclusion
from ..config.settings import DAY
from ..fetch.records import Cause
from ..store import links, pages
from ..store.records import Found, Page, Role, Why
from .context import Context
from .lanes import Lanes
from .partition import Partition
from .priority import priority
from .seeding import Seeding
from .timing import Timing

MAX_DETOUR = 2
MAX_SITEMAP_NESTING = 3
_ROLES = {LinkKind.FEED: Role.FEED, LinkKind.SITEMAP: Role.SITEMAP}
_RECONSIDERED = (Why.DEPTH, Why.EXCLUDED, Why.PARTITION)
_LOST = (Status.GONE, Status.FAILED)
_FRONTIER_FACTOR, _FRONTIER_FLOOR = 5, 100_000
_MOST_RAISED = 5000
Skip = tuple[Why, str]


class Trail(Struct, frozen=True):
    """How a set of links was come by."""

    page: Page
    found: Found
    rank: int  # of the worker that found them
    foreign: bool = False  # the page is in a language that is not kept
    depth: int | None = None  # of the links, if not the page's own


class Discovery:
    def __init__(
        self, context: Context, lanes: Lanes, seeding: Seeding, timing: Timing, partition: Partition
    ) -> None:
        self._context, self._db, self._lanes = context, context.db, lanes
        self._seeding, self._timing, self._partition = seeding, timing, partition
        self.queued: list[Page] = []  # since the caller last emptied it
        self.deepest = 0  # a running job may go deeper than the settings
        self.recount()

    def recount(self) -> None:
        self._frontier = pages.count_status(self._db, Status.QUEUED)

    def follow(self, trail: Trail, found: Iterable[Link]) -> None:
        for link in found:
            self._follow(trail, link)

    def raise_below(self, page_id: int, depth: int) -> None:
        """A page has come nearer to a seed, and so have those that it links to."""
        waiting, raised = deque([(page_id, depth)]), 0
        while waiting and raised < _MOST_RAISED:
            page_id, depth = waiting.popleft()
            for key in unpack_targets(links.targets(self._db, page_id)):
                if (child := pages.at(self._db, key)) and child.depth > depth + 1:
                    self._reconsider(pages.update(self._db, child, depth=depth + 1))
                    waiting.append((child.id, depth + 1))
                    raised += 1

    def deepen(self, site_id: int) -> None:
        """Take up a site's pages that were too deep before `deepest` rose."""
        where = "WHERE site_id = ? AND status = 'skipped' AND depth <= ? AND cause = ?"
        for page in pages.select(self._db, where, site_id, self.deepest, Why.DEPTH):
            self._judge(page, self.objection(page))

    def review(self) -> Iterator[None]:
        """Apply new settings to the pages that wait, and to those that the old ones skipped."""
        where = "status = 'queued' OR (status = 'skipped' AND cause IN (?,?,?,?))"
        for batch in pages.batches(self._db, 500, where, *_RECONSIDERED, Why.LANGUAGE):
            crawl = self._context.settings.crawl
            for page in batch:
                if page.cause == Why.PARTITION and self._partition.is_walled:
                    continue
                if page.cause != Why.LANGUAGE or not crawl.languages:
                    self._judge(page, self.objection(page))
            yield

    def objection(self, page: Page) -> Skip | None:
        """Why the settings rule out a first visit, if they do."""
        settings, site = self._context.settings, self._lanes[page.site_id].site.host
        if page.found is Found.SEED:
            return None
        deepest = max(settings.crawl.max_depth, self.deepest)
        if page.depth > deepest:
            return Why.DEPTH, f"it is more than {deepest} links from a seed"
        if page.role is not Role.PAGE:
            if not (settings.crawl.feeds if page.role is Role.FEED else settings.crawl.sitemaps):
                return Why.EXCLUDED, f"crawl.{page.role}s is off"
            if page.detour > MAX_SITEMAP_NESTING:
                return Why.DEPTH, f"sitemaps are nested more than {MAX_SITEMAP_NESTING} deep"
        elif settings.crawl.languages and page.detour > MAX_DETOUR:
            return Why.LANGUAGE, "only pages in other languages lead to it"
        elif not self._seeding.scope.covers(page.url, site):
            return Why.EXCLUDED, "it is outside the seeds' scope"
        reason = exclusion(settings, site, page.url, use_include=page.role is Role.PAGE)
        return (Why.EXCLUDED, reason) if reason else None

    def _follow(self, trail: Trail, link: Link) -> None:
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
        if known := pages.at(self._db, key):
            return self._meet_again(known, trail, link, depth, detour) if not wall else None
        if reason := refusal(link.url):
            return self._refuse(link.url, site, Why.TRAP, reason)
        most = max(_FRONTIER_FACTOR * self._context.settings.crawl.max_pages, _FRONTIER_FLOOR)
        if self._frontier >= most and trail.found is not Found.NEWS:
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
        self._frontier += 1
        objection = self.objection(page)
        if wall and not objection:
            page = pages.update(self._db, page, finder=self._partition.finder(trail.rank))
            objection = Why.PARTITION, "it is in another worker's partition"
        return self._judge(page, objection)

    def _meet_again(self, page: Page, trail: Trail, link: Link, depth: int, detour: int) -> None:
        now, news = self._context.now, trail.found is Found.NEWS
        if depth < page.depth or detour < page.detour or page.cause == Why.PARTITION:
            nearer = depth < page.depth
            depth, detour = min(depth, page.depth), min(detour, page.detour)
            page = self._reconsider(pages.update(self._db, page, depth=depth, detour=detour))
            if nearer and page.fetched_at:
                self.raise_below(page.id, depth)
        if page.status is Status.STORED:
            # Dates count whole seconds, so a date that has just changed may lie a little behind.
            since = (page.fetched_at or 0) - news
            if link.date and since < link.date < now + DAY and page.hinted_at is None:
                page = self._timing.retime(pages.update(self._db, page, hinted_at=now))
                self._lanes[page.site_id].note_due(page.id, page.due or now, now)
        elif news and not link.template and page.status in _LOST and page.due is None:
            pages.update(self._db, page, due=now, fixed=1)
            self._lanes.wake(self._lanes[page.site_id])

    def _reconsider(self, page: Page) -> Page:
        unseen = page.cause == Why.LANGUAGE and page.fetched_at is None
        if page.status is Status.QUEUED or unseen or page.cause in _RECONSIDERED:
            if not page.status.has_copy:
                self._judge(page, self.objection(page))
            return pages.get(self._db, page.id) or page
        return page

    def _judge(self, page: Page, objection: Skip | None) -> None:
        if objection:
            cause, reason = objection
            pages.update(self._db, page, status=Status.SKIPPED, cause=cause, reason=reason)
        else:
            self.queued.append(pages.update(self._db, page, **pages.REQUEUED))
            self._lanes.wake(self._lanes[page.site_id])

    def _refuse(self, url: str, site: str, cause: str, reason: str) -> None:
        if links.refuse(self._db, url, site, cause, reason, self._context.now):
            self._context.counts[f"refused.{cause}"] += 1


def _same_owner(site: str, other: str) -> bool:
    return site == other or registered_domain(site) == registered_domain(other)
