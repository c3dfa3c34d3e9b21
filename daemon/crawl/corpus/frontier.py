"""Which known pages wait for their first visit, and which the settings rule out."""

from collections import deque
from collections.abc import Collection, Iterator

from ....refresh.link_sets import unpack_targets
from ....refresh.status import Status
from ....refresh.urls.novelty import after_page
from ....refresh.urls.traps import is_document_url, url_family
from ....refresh.urls.wordpress import is_change_listing
from ...config.filters import exclusion
from ...store.connection import Database
from ...store.crawl import families, links, pages, scans, transitions
from ...store.format_2 import reads_documents
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .copies import Copies
from .seeding import Seeding
from .site_states import SiteStates

MAX_DETOUR = 2
MAX_SITEMAP_NESTING = 3
_MOST_RAISED = 5000
# One in so many new links into a suppressed family is still followed, so that it can recover.
_PROBE = 10
Skip = tuple[Why, str]


class Frontier:
    def __init__(
        self, db: Database, context: Context, sites: SiteStates, seeding: Seeding, copies: Copies
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._seeding, self._copies = seeding, copies
        self.queued: list[PageRow] = []  # since the jobs were last told
        self.deepest = 0  # a running job may go deeper than the settings

    def judge(self, page: PageRow, objection: Skip | None) -> PageRow:
        """Queue a page that has no copy, or skip it with a reason."""
        if objection:
            return transitions.skip(self._db, page, *objection)
        self.queued.append(page := transitions.enqueue(self._db, page))
        return page

    def objection(self, page: PageRow) -> Skip | None:
        settings, host = self._context.settings, self._sites[page.site_id].host
        if page.found is Found.SEED:
            return None
        deepest = max(settings.crawl.max_depth, self.deepest)
        if page.depth > deepest:
            return Why.DEPTH, f"its depth is {page.depth}, and crawl.max_depth is {deepest}"
        if page.role is not Role.PAGE:
            if not (settings.crawl.feeds if page.role is Role.FEED else settings.crawl.sitemaps):
                return Why.EXCLUDED, f"crawl.{page.role}s is off"
            signals = self._sites[page.site_id].rules.signals or settings.refresh.signals
            if signals == "off" and is_change_listing(page.url):
                return Why.EXCLUDED, "it lists changes, and refresh.signals is off"
            if page.detour > MAX_SITEMAP_NESTING:
                return Why.DEPTH, f"sitemaps are nested more than {MAX_SITEMAP_NESTING} deep"
        elif settings.crawl.languages and page.detour > MAX_DETOUR:
            return Why.LANGUAGE, "only pages in other languages lead to it"
        elif not self._seeding.scope.covers(page.url, host):
            return Why.EXCLUDED, "it is outside the seeds' scope"
        elif is_document_url(page.url) and not reads_documents(self._db, settings.crawl.documents):
            return Why.EXCLUDED, "it is a document, and crawl.documents is off"
        reason = exclusion(settings, host, page.url, use_include=page.role is Role.PAGE)
        return (Why.EXCLUDED, reason) if reason else None

    def approach(self, page: PageRow, depth: int, detour: int) -> PageRow:
        """Take note of another way to a known page, which may be shorter."""
        nearer = depth < page.depth
        page = self._shorten(page, depth, detour)
        if nearer and page.fetched_at:
            self.raise_below(page.id, depth)
        return page

    def raise_below(self, page_id: int, depth: int) -> None:
        """A page has come nearer to a seed, and so have those that it links to."""
        waiting, raised = deque([(page_id, depth)]), 0
        while waiting and raised < _MOST_RAISED:
            page_id, depth = waiting.popleft()
            for key in unpack_targets(links.targets(self._db, page_id)):
                if (child := pages.at(self._db, key)) and child.depth > depth + 1:
                    self._shorten(child, depth + 1, child.detour)
                    waiting.append((child.id, depth + 1))
                    raised += 1

    def reopen(self, site_id: int, cause: str, family: str | None = None) -> None:
        """Judge again a site's pages that were skipped for this cause: all, or one URL family."""
        for page in scans.skipped(self._db, site_id, cause):
            if family is None or url_family(page.url) == family:
                self.judge(page, self.objection(page))

    def review(self, causes: Collection[str]) -> Iterator[None]:
        """Apply new settings: to pages that wait, and to those left out for one of these causes."""
        for batch in scans.queued_or_left_out(self._db, causes):
            for page in batch:
                if (objection := self.objection(page)) or page.status is not Status.QUEUED:
                    self.judge(page, objection)
            yield

    def exclude_stored(self) -> Iterator[None]:
        """Stop tracking stored pages that an `exclude` pattern now names. Their versions stay."""
        settings = self._context.settings
        ids = [site.id for site in self._sites if site.rules.exclude]
        for batch in scans.stored_at(self._db, ids):
            for page in batch:
                host = self._sites[page.site_id].host
                reason = exclusion(settings, host, page.url, use_include=False)
                if reason and page.found is not Found.SEED:
                    self._copies.retire(page, Status.SKIPPED, Why.EXCLUDED, reason)
            yield

    def turn_away(self, page: PageRow) -> bool:
        """The last check before a fetch: skip a page without a copy that is ruled out by now."""
        if page.status.has_copy or not (
            objection := self.objection(page) or self._suppression(page)
        ):
            return False
        if page.status is Status.GONE:
            transitions.give_up(self._db, page, None)
        else:
            self.judge(page, objection)
        return True

    def repeats_family(self, page: PageRow, gist: bytes) -> bool:
        """Count a page's first text for its family, and say whether it had nothing new."""
        pattern = url_family(page.url)
        if page.version or page.found is Found.SEED or not families.is_pattern(pattern):
            return False
        before = families.get(self._db, page.site_id, pattern)
        after, repeats = after_page(before, page.url, gist)
        families.put(self._db, page.site_id, pattern, after)
        if before.suppressed and not after.suppressed:
            self.reopen(page.site_id, Why.SUPPRESSED, pattern)
        return repeats

    def _suppression(self, page: PageRow) -> Skip | None:
        if page.status is not Status.QUEUED or page.found is Found.SEED:
            return None
        if page.found is Found.NEWS and page.id % _PROBE == 0:
            return None
        pattern = url_family(page.url)
        if families.get(self._db, page.site_id, pattern).suppressed:
            return Why.SUPPRESSED, f"pages like {pattern} yield no new text"
        return None

    def _shorten(self, page: PageRow, depth: int, detour: int) -> PageRow:
        depth, detour = min(depth, page.depth), min(detour, page.detour)
        if (depth, detour) == (page.depth, page.detour) and page.cause != Why.PARTITION:
            return page
        page = transitions.set_distance(self._db, page, depth, detour)
        unseen = page.cause == Why.LANGUAGE and page.fetched_at is None
        waits = page.status is Status.QUEUED or page.cause in (Why.DEPTH, Why.PARTITION)
        return self.judge(page, self.objection(page)) if waits or unseen else page


def is_retired(page: PageRow) -> bool:
    """Whether a visit that is under way must be dropped."""
    return page.status is Status.REMOVED or page.is_alias or page.cause == Why.EXCLUDED
