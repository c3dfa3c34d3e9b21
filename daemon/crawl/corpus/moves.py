"""Which page an answer belongs to, when it came from another address or names one as canonical."""

from collections.abc import Callable

from ....refresh.lifecycle import Failure
from ....refresh.page.findings import Kind, Verdict
from ....refresh.site.aliases import may_be_one, reduces_to, same_rendition
from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ....refresh.urls.parsing import site_of
from ....refresh.urls.scope import is_home
from ...store.connection import Database
from ...store.content import duplicates
from ...store.crawl import pages, transitions
from ...store.records import Found, PageRow, Role, Why
from ...worker.messages import Seen, Text
from ..context import Context
from .copies import Copies
from .failures import Problem
from .frontier import Frontier
from .seeding import Seeding
from .site_states import SiteStates

# Divergences under which two texts are one page, and over which they cannot be.
_ALIKE, _UNRELATED = 0.5, 0.9
# In characters. Shorter texts, such as a notice that a page is yet to come, are equal by chance.
_TELLING = 150


class Moves:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        seeding: Seeding,
        copies: Copies,
        frontier: Frontier,
        is_held: Callable[[PageRow], bool],
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._seeding, self._copies, self._frontier = seeding, copies, frontier
        self._is_held = is_held

    def settle(self, page: PageRow, seen: Seen) -> PageRow | Problem:
        """The page to record a redirected answer under; a retired one if it is not needed."""
        url = seen.reply.url
        twin = pages.find(self._db, url)
        twin = None if twin is None or twin.id == page.id else twin
        if page.found is Found.SEED and (seen.reply.permanent or not page.status.has_copy):
            self._seeding.land(page.url, url)
        if not page.status.has_copy:
            return self._first_sight(page, url, twin, seen.reply.permanent)
        if address_key(url) == address_key(page.url):
            return self._relocate(page, url) if seen.reply.permanent else page

        divergence = seen.fit.divergence if seen.text and seen.fit else 0.0
        taken = twin is not None and twin.status.has_copy
        front = is_home(page.url) and (seen.reply.permanent or is_home(url))
        hub = front or page.role is not Role.PAGE or _is_hub(seen.text)
        unrelated = page.depth > 0 or divergence > _UNRELATED
        if seen.text and unrelated and is_home(url) and not is_home(page.url):
            return Problem(Failure.MISSING, Verdict.NOT_FOUND, "it redirects to the home page")
        if (taken and divergence > _ALIKE) or (not hub and divergence > _UNRELATED):
            kind = Failure.MISSING if seen.reply.permanent else Failure.PASSING
            return Problem(kind, Why.REDIRECT, f"it redirects to another page, {url}")
        if not seen.reply.permanent:
            return page
        if twin and taken and twin.id < page.id:
            return self.merge(page, twin, Why.MERGED, f"it has moved to {url}")
        if twin:
            self.merge(twin, page, Why.MERGED, f"it is the new address of page {page.id}")
        return self._relocate(page, url)

    def reclaim(self, page: PageRow) -> None:
        """An address that stood for another page has answered for itself."""
        if not page.status.has_copy and (page.found is Found.SEED or page.cause == Why.MERGED):
            pages.point(self._db, address_key(page.url), page.id)

    def canonical(self, page: PageRow, text: Text) -> PageRow:
        """Make one page of those that have this text and differ only in their address.

        The oldest keeps its id and history, at the best of the addresses. Seeds stay as they are.
        """
        proper = address_key(text.canonical) if text.canonical else None
        for other_id, theirs in duplicates.equal(self._db, text.signature):
            other = pages.get(self._db, other_id) if other_id != page.id else None
            if other is None or Found.SEED is page.found is other.found:
                continue
            ours_key, other_key = address_key(page.url), address_key(other.url)
            declared = proper == other_key or theirs == ours_key
            declared |= (
                proper is not None and proper == theirs and not is_home(text.canonical or "")
            )
            if not (declared or self._may_be_one(page, other, text)):
                continue
            if not self._is_same(page, other, text):
                continue
            url = _better_address(page, other, proper, theirs)
            if _stays(page, other):
                page = self._absorb(page, other, url, declared)[0]
            else:
                return self._absorb(other, page, url, declared)[1]
        return page

    def divert(self, page: PageRow, to: PageRow, permanent: bool) -> PageRow:
        """Retire a page that was never fetched, and redirects to one that is known."""
        reason = f"it redirects to {to.url}"
        now, again = self._context.now, page.cause == Why.REDIRECT
        if page.found is Found.SEED:
            # Whatever it stood for before, the user's address now names this page.
            pages.point(self._db, address_key(page.url), to.id)
        if permanent or page.found is Found.SEED:
            page = self.merge(page, to, Why.REDIRECT, reason)
        else:
            page = self._copies.retire(page, Status.SKIPPED, Why.REDIRECT, reason)
        if permanent:
            return page
        # A site may send every page to one notice for a while, so it is asked again.
        if again:
            return transitions.give_up(self._db, page, now)
        due = now + self._context.settings.refresh.max_interval / 4
        return transitions.force_due(self._db, page, due)

    def merge(self, page: PageRow, into: PageRow, cause: Why, reason: str) -> PageRow:
        """Retire a page, and let its address stand for another."""
        for url in (page.url, *pages.former_urls(self._db, page.id)):
            if (holder := pages.find(self._db, url)) and holder.id == page.id:
                pages.point(self._db, address_key(url), into.id)
        if page.depth < into.depth:
            found = Found.SEED if page.found is Found.SEED else into.found
            into = transitions.set_origin(self._db, into, found)
            into = self._frontier.approach(into, page.depth, 0)
            if into.cause == Why.EXCLUDED:
                self._frontier.judge(into, self._frontier.skip_reason(into))
        return self._copies.retire(page, Status.SKIPPED, cause, reason)

    def _absorb(
        self, kept: PageRow, other: PageRow, url: str, declared: bool
    ) -> tuple[PageRow, PageRow]:
        retired = self.merge(other, kept, Why.MERGED, f"it is the same page as {url}")
        kept = pages.get(self._db, kept.id) or kept
        if url != kept.url and kept.found is not Found.SEED:
            return self._relocate(kept, url), retired
        if not declared:  # the site has not said so, and may give them different texts one day
            retired = transitions.give_up(self._db, retired, self._context.now)
        return kept, retired

    def _may_be_one(self, page: PageRow, other: PageRow, text: Text) -> bool:
        return (
            sum(map(len, text.passages)) >= _TELLING
            and may_be_one(page.url, other.url)
            and not any(map(self._frontier.patterns.overruled, (page, other)))
        )

    def _first_sight(
        self, page: PageRow, url: str, twin: PageRow | None, permanent: bool
    ) -> PageRow | Problem:
        lasting = permanent or page.role is not Role.PAGE
        lasting |= page.found is Found.SEED and page.version > 0
        if twin is None and (lasting or address_key(url) == address_key(page.url)):
            return self._relocate(page, url)
        if page.version or page.role is not Role.PAGE:
            return Problem(Failure.MISSING, Why.REDIRECT, f"it redirects to another page, {url}")
        twin = twin or self._beside(page, url)
        retired = self.divert(page, twin, permanent)
        # The answer serves as the other page's visit, which saves fetching it again.
        twin = pages.get(self._db, twin.id) or retired
        lacking = twin.status in (Status.QUEUED, Status.FAILED, Status.GONE)
        return twin if lacking and not self._is_held(twin) else retired

    def _beside(self, page: PageRow, url: str) -> PageRow:
        """A new page at `url`, found in the same way."""
        return pages.insert(
            *(self._db, url, address_key(url), self._sites.open(site_of(url)).id),
            role=page.role,
            depth=page.depth,
            detour=page.detour,
            found=page.found,
            priority=page.priority,
            now=self._context.now,
        )

    def _relocate(self, page: PageRow, url: str) -> PageRow:
        return self._copies.move(page, url, self._sites.open(site_of(url)).id)

    def _is_same(self, page: PageRow, other: PageRow, text: Text) -> bool:
        if not other.listed or other.site_id != page.site_id:
            return False
        if not same_rendition(page.url, other.url):
            return False
        version = self._copies.current(other)
        return version is not None and version.digest == text.digest


def _stays(page: PageRow, other: PageRow) -> bool:
    """Whether the visited page takes in a stored one: a seed does, and else the elder."""
    if Found.SEED in (page.found, other.found):
        return page.found is Found.SEED
    return page.listed and page.id < other.id


def _better_address(page: PageRow, other: PageRow, proper: int | None, theirs: int | None) -> str:
    """A seed's, the one that the site calls canonical, the plainer, or the elder's."""

    def merit(one: PageRow, rival: PageRow) -> tuple[bool, ...]:
        key = address_key(one.url)
        plainer = reduces_to(rival.url, one.url) is not None
        return one.found is Found.SEED, key == proper, key == theirs, plainer

    elder, younger = (page, other) if _stays(page, other) else (other, page)
    return (younger if merit(younger, elder) > merit(elder, younger) else elder).url


def _is_hub(text: Text | None) -> bool:
    return text is not None and text.kind is Kind.HUB
