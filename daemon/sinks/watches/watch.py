"""Which changes a watch matches."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from ....refresh.urls.parsing import site_of
from ...config.settings import DAY, WatchSettings
from ...config.sites import host_matches
from ...errors import UsageError
from ...reading.feed import Batch, Interest, read_batch
from ...reading.matching import query_matcher
from ...reading.records import Change
from ...store.connection import Database
from ...store.content import cursors
from ...store.database import snapshot
from ...store.queries import watching
from ...store.records import EventKind, Found

# How many of the feed's latest changes are searched for recent matches, and how many at a time.
_LOOK_BACK, _WINDOW = 20_000, 200
# Sites give dates without times, and times in the wrong zone.
_DATE_MARGIN = DAY
_ARCHIVE_AGE = 30 * DAY


class Backlog:
    """Tells the pages that a site had when its crawl began from those that it published since."""

    def __init__(self) -> None:
        self._began: dict[int, float] = {}
        self._newest: dict[int, float] = {}

    def holds(self, db: Database, change: Change) -> bool:
        if change.kind != EventKind.ADDED:
            return False
        page = watching.arrival(db, change.page_id, change.version, change.cursor)
        if page is None or page.was_gone:
            return False
        if (date := _date(page.published)) is None:
            return page.found != Found.NEWS
        if page.site_id not in self._began:
            self._began[page.site_id] = watching.first_known(db, page.site_id) + _DATE_MARGIN
        if page.found == Found.NEWS:
            # A box of related stories keeps showing new links to the archive.
            return date < self._newest_at_first(db, page.site_id) - _ARCHIVE_AGE
        return not self._began[page.site_id] < date < seconds(change.time) + _DATE_MARGIN

    def _newest_at_first(self, db: Database, site_id: int) -> float:
        """The site's own latest date when its crawl began, as its calendar may not be ours."""
        if site_id not in self._newest:
            dates = filter(None, map(_date, watching.first_dates(db, site_id)))
            self._newest[site_id] = max((d for d in dates if d < self._began[site_id]), default=0)
        return self._newest[site_id]


class Watch:
    def __init__(self, settings: WatchSettings) -> None:
        self.settings = settings
        self.matcher = query_matcher(settings.query) if settings.query else None
        self._interest = Interest.parse(settings.hosts, settings.kinds)
        self._backlog = Backlog()

    def matches(self, db: Database, change: Change) -> bool:
        wanted = self.settings
        return (
            change.kind in wanted.kinds
            and (change.silent or not wanted.silent)
            and (not wanted.page_kinds or change.page_kind in wanted.page_kinds)
            and (not wanted.edits or any(edit in wanted.edits for edit in change.edits))
            and (
                not wanted.hosts or any(host_matches(h, site_of(change.url)) for h in wanted.hosts)
            )
            and not self._backlog.holds(db, change)
            and (self.matcher is None or self.matcher.matches(_texts(change)))
        )

    def read(self, db: Database, since: int, store_id: str | None = None) -> Batch:
        """The next few matches after a cursor."""
        with snapshot(db):
            batch = read_batch(db, since, self._interest, store_id)
            return batch._replace(changes=[c for c in batch.changes if self.matches(db, c)])

    def between(self, db: Database, since: int, last: int) -> Iterator[Change]:
        """The matches after one cursor, up to another."""
        while since < last:
            batch = self.read(db, since)
            yield from (change for change in batch.changes if change.cursor <= last)
            since = last if batch.caught_up else batch.reached

    def recent(self, db: Database, limit: int) -> list[Change]:
        """Newest first."""
        found: list[Change] = []
        with snapshot(db):
            last, pruned = cursors.latest(db), cursors.pruned(db)
            for _ in range(_LOOK_BACK // _WINDOW):
                if last <= pruned or len(found) >= limit:
                    break
                since = max(cursors.at_or_before(db, last - _WINDOW), pruned)
                found += reversed(list(self.between(db, since, last)))
                last = since
        return found[:limit]


def named(watches: Sequence[WatchSettings], name: str) -> WatchSettings:
    for watch in watches:
        if watch.name == name:
            return watch
    known = ", ".join(watch.name for watch in watches)
    hint = f"there are: {known}" if known else "make one in the dashboard or the settings"
    raise UsageError(f"no watch is named {name!r}; {hint}")


def seconds(time: str) -> float:
    """Of a date or a time, as the store writes them."""
    moment = datetime.fromisoformat(time)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _date(published: str | None) -> float | None:
    try:
        return seconds(published or "")
    except ValueError:
        return None


def _texts(change: Change) -> Iterator[str]:
    yield change.title or ""
    if (title := change.fields.get("title")) and isinstance(title.old, str):
        yield title.old
    yield from (passage.text for passage in change.added + change.removed)
