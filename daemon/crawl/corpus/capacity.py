"""The limit on the collection's size, and which page gives way to a better one."""

import heapq

from ....refresh.status import Status
from ...store.connection import Database
from ...store.content import events
from ...store.crawl import pages, scans, transitions
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .copies import Copies
from .site_states import SiteStates

# A newcomer must be clearly better, or pages of like rank would push each other out for ever.
_MARGIN = 1.1
_SHORTLIST = 200


class Capacity:
    def __init__(self, db: Database, context: Context, sites: SiteStates, copies: Copies) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._copies = copies
        self._least: list[tuple[float, int]] = []
        self.promised = 0  # first visits that are out
        self._waiting: set[int] = set()  # sites whose new pages found no place
        self._refused_at: set[tuple[int, int]] = set()  # the copies and promises at those times

    @property
    def is_full(self) -> bool:
        return self._copies.count >= self._context.settings.crawl.max_pages

    def recheck(self) -> None:
        """Let the sites that found no place try again, if they might find one now."""
        if not self.promised and self._refused_at - {(self._copies.count, 0)}:
            self._release()

    def admits(self, page: PageRow, limit: int | None = None) -> bool:
        """Whether there will be a place for the page. If not, its site waits until there may."""
        if page.status.has_copy or self._has_place(page, limit):
            return True
        self._waiting.add(page.site_id)
        self._refused_at.add((self._copies.count, self.promised))
        return False

    def _has_place(self, page: PageRow, limit: int | None) -> bool:
        crawl = self._context.settings.crawl
        if self._copies.count + self.promised < (limit or crawl.max_pages):
            return True
        if crawl.when_full == "stop" or self.promised or (limit or 0) not in (0, crawl.max_pages):
            return False
        return page.role is not Role.PAGE or self._victim_for(page) is not None

    def make_room(self, page: PageRow) -> None:
        """Called before a page joins the copy."""
        displacing = self._context.settings.crawl.when_full == "displace"
        if displacing and self.is_full and (victim := self._victim_for(page)):
            reason = f"the collection is full, and {page.url} matters more"
            victim = self._copies.retire(victim, Status.REMOVED, Why.DISPLACED, reason)
            events.keep_text(self._db, victim.id, 0, victim.version, ())
            transitions.erase(self._db, victim)

    def forget(self) -> None:
        """Importances or weights have changed."""
        self._least.clear()
        self._release()

    def _release(self) -> None:
        for site_id in self._waiting:
            self._db.notes.add(site_id)
        self._waiting.clear()
        self._refused_at.clear()

    def _victim_for(self, page: PageRow) -> PageRow | None:
        # A seed, or a new article that has had no time to be linked, counts as above average.
        favoured = page.found in (Found.NEWS, Found.SEED)
        importance = 2 * max(page.importance, 1) if favoured else page.importance
        worth = importance * self._sites[page.site_id].rules.weight
        self._least = self._least or self._find_least()
        while self._least:
            least, page_id = self._least[0]
            victim = pages.get(self._db, page_id)
            if victim and victim.listed:
                return victim if worth > least * _MARGIN else None
            del self._least[0]
            self._least = self._least or self._find_least()
        return None

    def _find_least(self) -> list[tuple[float, int]]:
        rows = (
            (importance * site.rules.weight, page_id)
            for site in self._sites
            for importance, page_id in scans.least_important(self._db, site.id, _SHORTLIST)
        )
        return heapq.nsmallest(_SHORTLIST, rows)
