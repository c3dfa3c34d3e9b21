"""The seeds, and the scope that follows from them."""

from collections.abc import Callable, Iterable

from ....refresh.urls.address import address_key
from ....refresh.urls.parsing import site_of
from ....refresh.urls.scope import Reach, Scope, names_an_address
from ...config.shards import parse_shard, remember_shard
from ...store.connection import Database
from ...store.content import rereading
from ...store.crawl import pages, seeds, transitions
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .priority import priority
from .share import Share
from .site_states import SiteState, SiteStates

_PRIORITY = priority(Found.SEED, Role.PAGE, 0, None)


class _WholeScope(Scope):
    """All that is tracked: what the seeds reach, and pages that were added alone."""

    def __init__(self, reach: Reach, seeds: Iterable[str], lone: Iterable[str]) -> None:
        super().__init__(reach, seeds)
        self.lone = set(lone)

    def covers(self, url: str, site: str) -> bool:
        return super().covers(url, site) or url in self.lone

    def covers_alone(self, url: str) -> bool:
        return url in self.lone and not super().covers(url, site_of(url))


class Seeding:
    def __init__(self, db: Database, context: Context, sites: SiteStates) -> None:
        self._db, self._context, self._sites = db, context, sites
        self.revision = 0  # rises whenever the scope changes
        self.rebuild()

    def remembered(self) -> list[str]:
        """This shard's seeds."""
        own = filter(self.share.owns, seeds.every(self._db))
        return [url for url in own if not self._is_removed(url)]

    def own(self, urls: Iterable[str], configured: bool = False) -> list[str]:
        """Those of these seeds that are this shard's. The rest are noted, to keep clear of."""
        kept = []
        for url in urls:
            if self.share.owns(url):
                kept.append(url)
            else:
                seeds.add(self._db, url, configured)
                self.share.note_seed(url)
        return kept

    def elsewhere(self, url: str) -> str | None:
        """Why a URL is left to another shard, if it is."""
        return self.share.elsewhere(url, self.scope)

    def follow_settings(self) -> None:
        """Take in seeds that are new to the settings, and forget those that have left them."""
        settings = self._context.settings
        remember_shard(settings.store, parse_shard(settings.crawl.shard))
        configured, known = settings.crawl.seeds, seeds.every(self._db)
        # A command that is run without the settings file must not make the store forget.
        if configured:
            left = {url for url, from_settings in known.items() if from_settings} - set(configured)
            seeds.drop(self._db, left)
        for url in self.own(configured, configured=True):
            if url not in known:
                self.add(url, configured=True)
            elif not known[url]:  # the dashboard may have added it first
                self._trust(url)
        for url in self.remembered():
            if pages.find(self._db, url) is None:  # it was another shard's until now
                self.add(url, trusted=known.get(url, False))
        self.rebuild()

    def add(self, url: str, configured: bool = False, trusted: bool = True) -> PageRow:
        """Make a URL a seed, even one that had been removed. Returns its page as it was.

        If it is `trusted` and names a private address, that address is allowed from now on.
        """
        seeds.add(self._db, url, configured)
        if trusted:
            self._trust(url)
        site = self._open(url)
        self._widen(url)
        self._take_in_lone_pages()
        return self._queue(url, site)

    def add_alone(self, url: str) -> PageRow:
        """Track a page without following its links. Returns it as it was."""
        site = self._open(url)
        self._admit(url)
        return self._queue(url, site)

    def _open(self, url: str) -> SiteState:
        site = self._sites.open(site_of(url))
        if site.row.removed:
            self.reinstate(site)
        return site

    def _trust(self, url: str) -> None:
        site = self._sites.open(site_of(url))
        if names_an_address(url) and not site.row.trusted:
            site.row.trusted = 1
            site.revision += 1
            self._sites.changed(site)

    def _queue(self, url: str, site: SiteState) -> PageRow:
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
        if self.scope.covers(url, site_of(url)):
            return
        if self.scope.covers_alone(origin):
            self._admit(url)
        else:
            seeds.add_landing(self._db, origin, url)
            self._widen(url)

    def forget(self, unwanted: Callable[[str], bool]) -> None:
        """Forget seeds. Those of the settings stay on record, or a restart would add them again."""
        known = seeds.every(self._db)
        seeds.drop(self._db, (url for url in known if not known[url] and unwanted(url)))
        seeds.drop_lone_pages(self._db, filter(unwanted, seeds.lone_pages(self._db)))
        self.rebuild()

    def scope_of(self, urls: Iterable[str], lone: Iterable[str] = ()) -> _WholeScope:
        scope = _WholeScope(self._context.settings.crawl.scope, urls, lone)
        for origin, url in seeds.landings(self._db):
            if scope.covers(origin, site_of(origin)):
                scope.add(url)
        return scope

    def rebuild(self) -> None:
        self.share = Share(self._context.settings.crawl, seeds.every(self._db))
        for origin, url in seeds.landings(self._db):
            self.share.note_landing(origin, url)
        self.scope = self.scope_of(self.remembered(), seeds.lone_pages(self._db))
        self.revision += 1

    def _take_in_lone_pages(self) -> None:
        """Those that a seed now reaches. Their links were turned away, and are wanted after all."""
        reached = {url for url in self.scope.lone if not self.scope.covers_alone(url)}
        seeds.drop_lone_pages(self._db, reached)
        self.scope.lone -= reached
        for page in (pages.find(self._db, url) for url in reached):
            if page and page.listed:
                rereading.ask_for(self._db, page)

    def _admit(self, url: str) -> None:
        seeds.add_lone_page(self._db, url)
        self.scope.lone.add(url)

    def _widen(self, url: str) -> None:
        self.scope.add(url)
        self.revision += 1
        site = self._sites.open(site_of(url))
        site.revision += 1
        self._sites.changed(site)

    def _is_removed(self, url: str) -> bool:
        site = self._sites.find(site_of(url))
        return site is not None and bool(site.row.removed)
