"""The seeds, and the scope that follows from them."""

from collections.abc import Callable, Iterable

from ....refresh.urls.address import address_key
from ....refresh.urls.parsing import site_of
from ....refresh.urls.scope import Scope, names_an_address
from ...store.connection import Database
from ...store.crawl import pages, seeds, transitions
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .priority import priority
from .site_states import SiteState, SiteStates

_PRIORITY = priority(Found.SEED, Role.PAGE, 0, None)


class Seeding:
    def __init__(self, db: Database, context: Context, sites: SiteStates) -> None:
        self._db, self._context, self._sites = db, context, sites
        self.revision = 0  # rises whenever the scope changes
        self.rebuild()

    def remembered(self) -> list[str]:
        return [url for url in seeds.every(self._db) if not self._is_removed(url)]

    def follow_settings(self) -> None:
        """Take in seeds that are new to the settings, and forget those that have left them."""
        configured, known = self._context.settings.crawl.seeds, seeds.every(self._db)
        # A command that is run without the settings file must not make the store forget.
        if configured:
            left = {url for url, from_settings in known.items() if from_settings} - set(configured)
            seeds.drop(self._db, left)
        for url in configured:
            if url not in known:
                self.add(url, configured=True)
        self.rebuild()

    def add(self, url: str, configured: bool = False) -> PageRow:
        """Make a URL a seed, even one that had been removed. Returns its page as it was."""
        seeds.add(self._db, url, configured)
        site = self._sites.open(site_of(url))
        site.row.trusted |= names_an_address(url)
        if site.row.removed:
            self.reinstate(site)
        self._widen(url)
        page = self.page_of(url, site)
        seed = transitions.set_origin(self._db, page, Found.SEED)
        seed = transitions.set_distance(self._db, seed, 0, 0)
        if not page.status.has_copy and page.cause != Why.SET_ASIDE:
            seed = transitions.reprioritize(self._db, seed, _PRIORITY, seed.importance)
            transitions.enqueue(self._db, seed)
        return page

    def reinstate(self, site: SiteState) -> None:
        """Queue a site's removed pages again."""
        site.row.removed = 0
        self._sites.changed(site)
        transitions.enqueue_removed(self._db, site.id)
        self.rebuild()

    def page_of(self, url: str, site: SiteState) -> PageRow:
        key = address_key(url)
        return pages.at(self._db, key) or pages.insert(
            *(self._db, url, key, site.id),
            role=Role.PAGE,
            depth=0,
            detour=0,
            found=Found.SEED,
            priority=_PRIORITY,
            now=self._context.now,
        )

    def land(self, origin: str, url: str) -> None:
        """A seed has led to `url`, which is in scope from now on."""
        if not self.scope.covers(url, site_of(url)):
            seeds.add_landing(self._db, origin, url)
            self._widen(url)

    def forget(self, unwanted: Callable[[str], bool]) -> None:
        """Forget seeds. Those of the settings stay on record, or a restart would add them again."""
        known = seeds.every(self._db)
        seeds.drop(self._db, (url for url in known if not known[url] and unwanted(url)))
        self.rebuild()

    def scope_of(self, urls: Iterable[str]) -> Scope:
        scope = Scope(self._context.settings.crawl.scope, urls)
        for origin, url in seeds.landings(self._db):
            if scope.covers(origin, site_of(origin)):
                scope.add(url)
        return scope

    def rebuild(self) -> None:
        self.scope = self.scope_of(self.remembered())
        self.revision += 1

    def _widen(self, url: str) -> None:
        self.scope.add(url)
        self.revision += 1
        site = self._sites.open(site_of(url))
        site.revision += 1
        self._sites.changed(site)

    def _is_removed(self, url: str) -> bool:
        site = self._sites.find(site_of(url))
        return site is not None and bool(site.row.removed)
