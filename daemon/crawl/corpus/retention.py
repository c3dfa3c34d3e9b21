"""How much of the past is kept, and dropping the rest."""

from collections.abc import Iterator

from xxhash import xxh3_64_hexdigest

from ...config.settings import DAY
from ...store import meta
from ...store.connection import Database
from ...store.content import dictionaries, events, search_index
from ...store.crawl import transitions
from ...store.maintenance import repacking, retention
from ...store.records import PageRow
from ..context import Context


class Retention:
    def __init__(self, db: Database, context: Context) -> None:
        self._db, self._context = db, context
        self.purged = False  # erased text may still be in the write-ahead log
        self._pruned_once = False
        self._erased_at: set[int] = set()  # the sites of pages that have yet to be scrubbed
        self.configure()

    def configure(self) -> None:
        self.keep = retention.settle_limits(self._db, self._context.settings.retention)

    def prune(self) -> Iterator[None]:
        keep, now = self.keep, self._context.now
        # Retention's own clock moves in bounded steps, so one that leaps cannot empty the feed.
        step = DAY if self._pruned_once else max(DAY, keep.events / 2)
        clock = min(now, meta.get(self._db, "pruned at", now) + step)
        meta.put(self._db, "pruned at", clock)
        self._pruned_once = True
        retention.prune_activity(self._db, clock)
        yield from retention.prune_events(self._db, clock - keep.events)
        if meta.get(self._db, "trimmed") != (mark := digest_of((keep.versions, keep.bodies))):
            yield from retention.trim_versions(self._db, keep.versions, keep.bodies)
            meta.put(self._db, "trimmed", mark)
        yield from repacking.drop_retired(self._db)  # of a purge that was cut short
        dictionaries.drop(self._db, dictionaries.unused(self._db))
        yield from retention.give_back_space(self._db)

    def erase(self, page: PageRow) -> None:
        """Delete a retired page's text. What is left of it goes with `scrub`."""
        events.erase(self._db, page.id)
        transitions.erase(self._db, page)
        dictionaries.retire_made_of(self._db, page.id)
        self._erased_at.add(page.site_id)

    def scrub(self) -> Iterator[None]:
        """Leave no word of the erased pages in dictionaries, the index, free space or the log."""
        while self._erased_at:
            dictionaries.retire_outlived(self._db, self._erased_at.pop())
        yield from repacking.drop_retired(self._db)
        yield from search_index.scrubbing(self._db)
        self.purged = True

    def checkpoint(self) -> int:
        """Returns the size of the write-ahead log. Call it outside a transaction."""
        force, self.purged = self.purged, False
        return retention.checkpoint(self._db, self._context.settings.store, force)


def digest_of(settings: object) -> str:
    return xxh3_64_hexdigest(repr(settings).encode())
