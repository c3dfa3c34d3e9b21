"""Which known pages wait for their first visit, and which the settings rule out."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from ....refresh.link_sets import unpack_targets
from ....refresh.site.patterns import next_trial, on_trial
from ....refresh.site.shapes import Shape
from ....refresh.status import Status
from ....refresh.urls.names import logs_out
from ....refresh.urls.traps import is_document_url
from ....refresh.urls.wordpress import is_change_listing
from ...config.filters import exclusion
from ...store.connection import Database
from ...store.crawl import links, pages, scans, transitions, url_patterns
from ...store.crawl.url_patterns import Key, page_shape
from ...store.format_2 import reads_documents
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .copies import Copies
from .patterns import Patterns
from .seeding import Seeding
from .site_states import SiteStates

MAX_DETOUR = 2
MAX_SITEMAP_NESTING = 3
_MOST_RAISED = 5000
_MOST_ON_TRIAL = 1000
LOGS_OUT = "it would end the session"
Skip = tuple[Why, str]


class Frontier:
    def __init__(
        self, db: Database, context: Context, sites: SiteStates, seeding: Seeding, copies: Copies
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._seeding, self._copies = seeding, copies
        self.patterns = Patterns(db, context, sites, seeding)
        self.queued: list[PageRow] = []  # since the jobs were last told
        self.deepest = 0  # a running job may go deeper than the settings

    def judge(self, page: PageRow, skip: Skip | None) -> PageRow:
        """Queue a page that has no copy, or skip it with a reason."""
        if skip:
            return transitions.skip(self._db, page, *skip)
        self.queued.append(page := transitions.enqueue(self._db, page))
        return page

    def judge_unwritten(self, page: PageRow, ordinary: bool) -> PageRow:
        """The row to write for a new page, which no worthless pattern bears on."""
        if skip := self.skip_reason(page, ordinary):
            return replace(page, status=Status.SKIPPED, cause=skip[0], reason=skip[1])
        self.queued.append(page)
        return page

    def admit(self, page: PageRow, shape: Shape | None = None) -> PageRow:
        """Queue a page, unless the settings or what its pattern has yielded rule it out."""
        return self.judge(page, self.skip_reason(page) or self._suppression(page, shape))

    def skip_reason(self, page: PageRow, ordinary: bool = False) -> Skip | None:
        """`ordinary` is from the URL's facts, where those are at hand."""
        settings, site = self._context.settings, self._sites[page.site_id]
        host = site.host
        if reason := self._seeding.elsewhere(page.url):
            return Why.EXCLUDED, reason
        if page.found is Found.SEED:
            return None
        if not ordinary and logs_out(page.url):
            return Why.TRAP, LOGS_OUT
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
        elif page.found is not Found.NAMED and not self._seeding.scope.covers(page.url, host):
            return Why.EXCLUDED, "it is outside the seeds' scope"
        elif (
            not ordinary
            and is_document_url(page.url)
            and not reads_documents(self._db, settings.crawl.documents)
        ):
            return Why.EXCLUDED, "it is a document, and crawl.documents is off"
        if not (site.rules.include or site.rules.exclude):
            return None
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

    def reopen(self, site_id: int, cause: str) -> None:
        """Judge again a site's pages that were skipped for this cause."""
        for page in scans.skipped(self._db, site_id, cause):
            self.judge(page, self.skip_reason(page))

    def lift(self, key: Key) -> None:
        """A pattern has given something after all: judge again the pages that it held back."""
        for page in self._suppressed(url_patterns.release(self._db, key)):
            self.admit(page)

    def try_again(self) -> Iterator[None]:
        """Queue one URL of each worthless pattern whose time for a new trial has come."""
        for site_id in url_patterns.worthless_sites(self._db):
            now, longest = self._context.now, self._context.settings.refresh.max_interval
            for key, record in url_patterns.of_site(self._db, site_id, True, _MOST_ON_TRIAL):
                due = next_trial(record, longest) <= now
                if due and (page := url_patterns.example(self._db, key)):
                    self.patterns.put(key, on_trial(record, page.id, now))
                    self.judge(page, self.skip_reason(page))
            yield

    def drop_copies(self, key: Key, page_ids: Collection[int]) -> None:
        """Stop tracking a worthless pattern's probes, but for those with text of their own."""
        for page in filter(None, (pages.get(self._db, page_id) for page_id in page_ids)):
            exempt = page.found is Found.SEED or self.patterns.overruled(page)
            if page.status is not Status.STORED or exempt:
                continue
            if page.role is not Role.PAGE or not self.has_own_text(page):
                url_patterns.pass_over(self._db, key, page.id)
                self._copies.retire(page, Status.SKIPPED, Why.SUPPRESSED, self.patterns.reason(key))

    def has_own_text(self, page: PageRow) -> bool:
        """Whether a stored page has, or ever had, a passage that its original lacks."""
        original = page.duplicate_of and pages.get(self._db, page.duplicate_of)
        if not original or page.version > 1:
            return True
        ours, theirs = self._copies.current(page), self._copies.current(original)
        return not (ours and theirs and ours.passages and {*ours.passages} <= {*theirs.passages})

    def awaits_probes(self, page: PageRow, held: Mapping[int, float]) -> bool:
        return self.patterns.awaits_probes(page, held)

    def review(self, causes: Collection[str]) -> Iterator[None]:
        """Apply new settings: to pages that wait, and to those left out for one of these causes."""
        for batch in scans.queued_or_left_out(self._db, causes):
            for page in batch:
                if page.cause == Why.SUPPRESSED and not self.patterns.overruled(page):
                    self._file(page)
                elif (skip := self.skip_reason(page)) or page.status is not Status.QUEUED:
                    self.judge(page, skip)
            yield

    def exclude_stored(self) -> Iterator[None]:
        """Stop tracking stored pages that are now excluded, or another shard's. Versions stay."""
        settings, share = self._context.settings, self._seeding.share
        ids = [site.id for site in self._sites if site.rules.exclude or share.may_lose(site.host)]
        for batch in scans.stored_at(self._db, ids):
            for page in batch:
                host = self._sites[page.site_id].host
                reason = self._seeding.elsewhere(page.url)
                if not reason and page.found is not Found.SEED:
                    reason = exclusion(settings, host, page.url, use_include=False)
                if reason:
                    self._copies.retire(page, Status.SKIPPED, Why.EXCLUDED, reason)
            yield

    def turn_away(self, page: PageRow) -> bool:
        """The last check before a fetch: skip a page without a copy that is ruled out by now."""
        if page.status.has_copy or not (skip := self.skip_reason(page) or self._suppression(page)):
            return False
        if page.status is Status.GONE:
            transitions.give_up(self._db, page, None)
        else:
            self.judge(page, skip)
        return True

    def _suppression(self, page: PageRow, shape: Shape | None = None) -> Skip | None:
        waits = page.status is Status.QUEUED or page.cause == Why.SUPPRESSED
        if not waits or (key := self.patterns.suppressing(page, shape)) is None:
            return None
        url_patterns.pass_over(self._db, key, page.id)
        return Why.SUPPRESSED, self.patterns.reason(key)

    def _suppressed(self, ids: Iterable[int]) -> Iterator[PageRow]:
        found = (pages.get(self._db, page_id) for page_id in ids)
        return (page for page in found if page and page.cause == Why.SUPPRESSED)

    def _file(self, page: PageRow) -> None:
        """What an earlier release passed over comes back once its pattern proves to have text."""
        if shape := page_shape(page):
            url_patterns.pass_over(self._db, Key(page.site_id, shape.pattern, shape.via), page.id)

    def _shorten(self, page: PageRow, depth: int, detour: int) -> PageRow:
        depth, detour = min(depth, page.depth), min(detour, page.detour)
        if (depth, detour) == (page.depth, page.detour) and page.cause != Why.PARTITION:
            return page
        page = transitions.set_distance(self._db, page, depth, detour)
        unseen = page.cause == Why.LANGUAGE and page.fetched_at is None
        waits = page.status is Status.QUEUED or page.cause in (Why.DEPTH, Why.PARTITION)
        return self.judge(page, self.skip_reason(page)) if waits or unseen else page


def is_retired(page: PageRow) -> bool:
    """Whether a visit that is under way must be dropped."""
    return page.status is Status.REMOVED or page.is_alias or page.cause == Why.EXCLUDED
