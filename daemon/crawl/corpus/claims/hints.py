"""What feeds and sitemaps claim of pages, and what the visits that follow make of their word."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from .....refresh.link_sets import unpack_targets
from .....refresh.page import findings
from .....refresh.page.findings import Link
from .....refresh.site.signals import Kind, Source
from .....refresh.status import Status
from .....refresh.urls.address import address_key
from .....refresh.urls.scope import is_home
from .....refresh.urls.wordpress import is_change_listing
from ....config.settings import DAY
from ....store.connection import Database
from ....store.crawl import links, pages, signals, transitions
from ....store.records import PageRow, Role
from ....worker.messages import Links, Seen
from ...context import Context
from ..site_states import SiteStates
from ..timing import Timing
from .entries import EntryMatcher

NEWS_PRIORITY = 2.5
"""A waiting page of this priority is news, and one below it is backlog: see `priority`."""

# A seed with so many links of its own is a front page, whatever else it has.
_FRONT_LINKS = 10
# A listing that gains more pages than this at once has opened an archive.
_MOST_NEWS = 200
_MARK_BYTES = 5  # of each link in `Links.seen`


class Hints:
    def __init__(self, db: Database, context: Context, sites: SiteStates, timing: Timing) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._timing, self._sources = timing, timing.sources

    @contextmanager
    def reading(self, page: PageRow, found: Links) -> Iterator[Sequence[Link]]:
        """Act on a listing's claims. The block stores the links, and follows those it is given."""
        db, model = self._db, self._sources[page.site_id]
        last = pages.last_id(db) if page.fetched_at else 0
        source = model.sources.get(page.id)
        if page.role is Role.PAGE:
            yield found.new
        else:
            source = source or self._open(page)
            source.entries = len(found.seen) // _MARK_BYTES
            yield self._read(page, source, found.new)
            if page.role is Role.SITEMAP:
                dated = (address_key(link.url) for link in found.new if link.modified)
                signals.mark_dated(db, page.id, dated)
            if len(found.new) > _MOST_NEWS and page.fetched_at:
                signals.demote_flood(db, last, NEWS_PRIORITY, _MOST_NEWS)
        # One that was not polled is, once it has been the first to show a new page.
        may_lead = source or page.depth == 0 or (page.depth == 1 and page.untold)
        has_news = may_lead and page.fetched_at and signals.queued_after(db, last, NEWS_PRIORITY)
        if has_news:
            source = source or self._open(page)
            source.news_at, source.leads = self._context.now, True
        if source and (has_news or page.role is Role.PAGE or _is_site_wide(page, source)):
            model.add(page.id, source)
            self._sources.save(page.site_id, model)

    def note_visit(self, page: PageRow, seen: Seen, changed: bool, time: float) -> PageRow:
        """Learn from a good answer, before the page's next visit is timed."""
        db, model = self._db, self._sources[page.site_id]
        is_hub = seen.text is not None and seen.text.kind is findings.Kind.HUB
        learned = False
        if page.hinted_at is not None:
            self._sites[page.site_id].trust.dates.note(changed)
            model.note_claim(page.hinted_by or 0, page.id, changed, time)
            learned = bool(model.sources)
            page = transitions.set_untold(db, page, is_hub) if changed else page
        elif page.id in model.rechecks:
            model.note_recheck(page.id, changed, time)
            learned = True
        elif is_hub:
            page = transitions.set_untold(db, page, True)
        elif changed and page.status is Status.STORED and signals.is_coverable(page):
            learned = model.note_unclaimed(page.id, page.dated_by, time)

        if page.id not in model.sources and _starts_polled(page, seen, is_hub):
            model.add(page.id, self._open(page))
        if source := model.sources.get(page.id):
            source.polled_at, source.answering = time, True
            source.news_at = min(source.news_at, time)
            source.cost = 1 if seen.reply.url == page.url else 2
            for page_id in model.settle():
                if missed := pages.get(db, page_id):
                    self._timing.retime(transitions.set_untold(db, missed, True))
        if source or learned:
            self._sources.save(page.site_id, model)
        return page

    def _open(self, page: PageRow) -> Source:
        now = self._context.now
        if page.role is Role.SITEMAP:
            # A site's sitemaps are made alike, so a new one starts from the record of them all.
            claims = replace(self._sites[page.site_id].trust.dates)
            return Source(Kind.SITEMAP, now, now, claims=claims)
        if page.role is Role.PAGE:
            return Source(Kind.SECTION if page.depth else Kind.FRONT_PAGE, now, now)
        return Source(Kind.CHANGES if is_change_listing(page.url) else Kind.FEED, now, now)

    def _read(self, listing: PageRow, source: Source, entries: Sequence[Link]) -> list[Link]:
        now, model, newest = self._context.now, self._sources[listing.site_id], source.newest
        listed = set(unpack_targets(links.targets(self._db, listing.id)))
        followed = []
        for link, page in EntryMatcher(self._db, listing, source).match(entries):
            followed.append(replace(link, text=None) if link.text else link)
            source.dated |= link.modified
            if link.date and link.date < now + DAY:
                source.newest = max(source.newest, link.date)
            if page is None or page.status is not Status.STORED:
                continue
            if link.date or source.kind is Kind.CHANGES:
                model.note_named(source, page.id)
            if self._is_stale(page, link, listing, source, newest):
                self._claim(page, listing)
                returned = listed and address_key(page.url) not in listed and not page.untold
                if returned and source.kind is Kind.FEED and page.found_at < source.polled_at:
                    source.recalled = page.id
        return followed

    def _is_stale(
        self, page: PageRow, link: Link, listing: PageRow, source: Source, newest: float
    ) -> bool:
        """Whether an entry that is new, or has a new date, says that our copy is out of date."""
        fetched, polled = page.fetched_at or 0, listing.fetched_at
        if link.date is None:
            return source.kind is Kind.CHANGES and polled is not None
        if link.date >= self._context.now + DAY:
            return False
        if polled is None:
            return fetched < link.date
        # The site's clock may be hours behind ours, but its own dates are in order.
        tells_changes = link.modified or source.kind is Kind.CHANGES
        if tells_changes and 0 < newest < link.date and fetched < polled:
            return True
        # Dates count whole seconds, and one without a clock may mean any time of its day.
        return fetched - 1 < (link.latest or 0)

    def _claim(self, page: PageRow, listing: PageRow) -> None:
        sources = self._sources
        if sources.mode(page.site_id) == "off":
            return
        believed = sources.credence(page.site_id, listing.id)
        if page.hinted_at is None or believed > sources.credence(page.site_id, page.hinted_by):
            self._timing.hint(page, listing.id)


def _is_site_wide(listing: PageRow, source: Source) -> bool:
    """A feed that only one article or tag declares is left to its own curve."""
    return listing.depth <= 1 or source.kind is not Kind.FEED


def _starts_polled(page: PageRow, seen: Seen, is_hub: bool) -> bool:
    if page.role is not Role.PAGE:
        return page.role is Role.FEED and (page.depth <= 1 or is_change_listing(page.url))
    linked = seen.links is not None and seen.links.novel >= _FRONT_LINKS
    if page.depth == 1:
        return is_hub and not page.fetched_at
    return page.depth == 0 and (is_hub or linked or is_home(page.url))
