"""The stored model of each site's URL patterns, and what it rules for one page."""

import math
from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from ....refresh.site import patterns as model
from ....refresh.site.patterns import Lookup, Record
from ....refresh.site.shapes import Shape, Via, keeping
from ...config.sites import url_matches
from ...store.connection import Database
from ...store.crawl import pages, url_patterns
from ...store.crawl.url_patterns import Key, page_shape
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from .seeding import Seeding
from .site_states import SiteStates

_CACHED = 5000
# One in so many new links on known pages is followed whatever its pattern.
_NEWS_TRIED = 10


class Patterns:
    def __init__(self, db: Database, context: Context, sites: SiteStates, seeding: Seeding) -> None:
        self._db, self._context, self._sites, self._seeding = db, context, sites, seeding
        self._cache: dict[Key, Record] = {}
        self._revision = seeding.revision
        # By site, the probes that are out. A sitemap among them has no pattern.
        self._probing: dict[int, dict[int, str | None]] = {}

    def get(self, key: Key) -> Record:
        # The seeds are gone over after a rollback, and when a site is removed or added.
        if self._revision != self._seeding.revision or len(self._cache) > _CACHED:
            self._cache.clear()
            self._revision = self._seeding.revision
        if (record := self._cache.get(key)) is None:
            record = self._cache[key] = url_patterns.get(self._db, key)
        return record

    def put(self, key: Key, record: Record) -> None:
        if record != self.get(key):
            self._cache[key] = record
            url_patterns.put(self._db, key, record)

    def lookup(self, site_id: int, via: Via) -> Lookup:
        return partial(self._record, site_id, via)

    def note(self, site_id: int, shape: Shape, **facts: bool) -> None:
        if shape.patterns:
            key = Key(site_id, shape.pattern, shape.via)
            record = self.get(key)
            if any(getattr(record, name) != value for name, value in facts.items()):
                self.put(key, replace(record, **facts))

    def suppressing(self, page: PageRow, shape: Shape | None = None) -> Key | None:
        """The worthless pattern for which a page is not to be fetched, if there is one."""
        if (shape := shape or page_shape(page)) is None:
            return None
        if shape.via is Via.FEED and page.found is not Found.ASIDE:
            return None
        pattern = model.verdict(shape, self.lookup(page.site_id, shape.via))
        if pattern is None or self.overruled(page):
            return None
        key = Key(page.site_id, pattern, shape.via)
        record = self.get(key)
        if page.id in record.trials or self.lacks_original(page, record):
            return None
        if page.found is Found.NEWS and (record.texts > 1 or page.id % _NEWS_TRIED == 0):
            return None
        longest = self._context.settings.refresh.max_interval
        self.put(key, record := model.passing(record, key.via, page.id, self._context.now, longest))
        return None if page.id in record.trials else key

    def overruled(self, page: PageRow) -> bool:
        site = self._sites[page.site_id]
        if not (wanted := site.rules.always_fetch):
            return False
        shape = page_shape(page)
        shown = {
            host + each for each in (shape.patterns if shape else ()) for host in ("", site.host)
        }
        return any(each in shown or url_matches(each, page.url) for each in wanted)

    def reason(self, key: Key) -> str:
        host = self._sites[key.site_id].host
        if key.via is Via.FEED:
            return f"feeds of single pages, like {host}{key.pattern}, name nothing new"
        return f"pages like {host}{key.pattern} yield no new text"

    def awaits_probes(self, page: PageRow, held: Mapping[int, float]) -> bool:
        """Whether answers that are on their way should be seen first. If not, it counts as sent."""
        if page.fetched_at is not None:
            return False
        out = self._probing.pop(page.site_id, {})
        out = {id_: pattern for id_, pattern in out.items() if held.get(id_) == math.inf}
        waits = False
        if page.role is Role.SITEMAP:
            out[page.id] = None
        elif shape := page_shape(page):
            most = model.probes_at_once(shape, self.lookup(page.site_id, shape.via))
            if most is not None:
                probed = list(out.values())
                if not (waits := None in probed or probed.count(shape.pattern) >= most):
                    out[page.id] = shape.pattern
        if out:
            self._probing[page.site_id] = out
        return waits

    def _record(self, site_id: int, via: Via, pattern: str) -> Record:
        return self.get(Key(site_id, pattern, via))

    def lacks_original(self, page: PageRow, record: Record) -> bool:
        """A URL that only gives copies is still the way to a page that nothing else links to."""
        if record.keeps is None:
            return False
        original = pages.find(self._db, keeping(page.url, record.keeps))
        return original is None or original.cause == Why.SUPPRESSED
