"""The seeds, and the scope that follows from them."""

from collections.abc import Callable, Iterable

from ....refresh.urls.address import address_key
from ....refresh.urls.parsing import site_of
from ....refresh.urls.scope import Scope, names_an_address
from ...store.crawl import pages, seeds
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .priority import priority
from .site_states import SiteState, SiteStates

_PRIORITY = priority(Found.SEED, Role.PAGE, 0, None)


class Seeding:
    def __init__(self, context: Context, lanes: SiteStates) -> None:
        self._context, self._db, self._lanes = context, context.db, lanes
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
                self.plant(url, configured=True)
        self.rebuild()

    def plant(self, url: str, configured: bool = False) -> PageRow:
        """Make a URL a seed, even one that had been removed. Returns its page as it was."""
        seeds.add(self._db, url, configured)
        lane = self._lanes.open(site_of(url))
        lane.site.trusted |= names_an_address(url)
        if lane.site.removed:
            self.reinstate(lane)
        self._widen(url)
        page = self.page_of(url, lane)
        changes: dict[str, object] = {"depth": 0, "detour": 0, "found": Found.SEED}
        if not page.status.has_copy and page.cause != Why.SET_ASIDE:
            changes |= pages.REQUEUED | {"priority": _PRIORITY}
        pages.update(self._db, page, **changes)
        return page

    def reinstate(self, lane: SiteState) -> None:
        """Queue a site's removed pages again."""
        lane.site.removed = 0
        self._db.execute(
            "UPDATE pages SET status = 'queued', cause = NULL, reason = NULL"
            " WHERE site_id = ? AND status = 'removed' AND cause = ?",
            (lane.site.id, Why.REMOVED),
        )
        self._lanes.wake(lane)
        self.rebuild()

    def page_of(self, url: str, lane: SiteState) -> PageRow:
        key = address_key(url)
        return pages.at(self._db, key) or pages.insert(
            *(self._db, url, key, lane.site.id),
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

    def uproot(self, unwanted: Callable[[str], bool]) -> None:
        """Forget seeds. Those of the settings stay on record, or a restart would replant them."""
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
        lane = self._lanes.open(site_of(url))
        lane.granted = False
        self._lanes.touch(lane)
        self._lanes.wake(lane)

    def _is_removed(self, url: str) -> bool:
        lane = self._lanes.find(site_of(url))
        return lane is not None and bool(lane.site.removed)
