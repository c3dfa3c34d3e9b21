"""What the daemon has made of the living site, from its store and the site's own log."""

import statistics
from collections import defaultdict
from itertools import chain
from urllib.parse import urlsplit

from msgspec import Struct

from ..config.settings import WatchSettings
from ..reading.records import Change
from ..sinks.watches.watch import Watch
from ..store.connection import Database
from ..store.content import cursors, versions
from ..store.crawl import scans
from ..store.queries import history
from ..store.records import PageRow
from .newsroom import Article, Newsroom, PageKind
from .site import LivingSite

_UNCHANGING = (PageKind.ARTICLE, PageKind.NOISY, PageKind.STATIC, PageKind.LEGACY)


class KindTally(Struct, frozen=True):
    kind: PageKind
    pages: int
    visits: int
    changes: int
    interval: float | None  # the median of the waits now planned


class Tally(Struct, frozen=True):
    seconds: float
    requests: int
    kinds: list[KindTally]
    articles_published: int
    articles_found: int
    median_seconds_to_find: float | None
    corrections_made: int
    corrections_copied: int
    revisits_of_unchanged_text: int
    false_changes: int
    silent_edits: int = 0
    latest_silent_edit: Change | None = None


class SilentEdits:
    """Follows the feed as a watch with `silent = true` does."""

    def __init__(self) -> None:
        self._watch, self._cursor = Watch(WatchSettings("", silent=True)), 0
        self.count = 0
        self.latest: Change | None = None

    def catch_up(self, db: Database) -> None:
        last = cursors.latest(db)
        found = list(self._watch.between(db, self._cursor, last))
        self._cursor, self.count = last, self.count + len(found)
        self.latest = found[-1] if found else self.latest


def take_tally(db: Database, site: LivingSite, silent: SilentEdits) -> Tally:
    silent.catch_up(db)
    by_kind: dict[PageKind, list[PageRow]] = defaultdict(list)
    stored = {}
    for page in chain.from_iterable(scans.with_versions_over(db, 0)):
        by_kind[site.kind_of(page.url)].append(page)
        stored[urlsplit(page.url).path] = page
    visits = site.visits
    kinds = [_of_kind(kind, by_kind[kind], visits[kind]) for kind in PageKind if kind.is_page]
    unchanging = [each for each in kinds if each.kind in _UNCHANGING]

    age = site.age
    articles = [site.newsroom.article(number, age) for number in site.newsroom.numbers(age)]
    new = [article for article in articles if article.published > 0]
    delays = [
        history.kept_versions(db, stored[article.path].id)[0].time - site.time_at(article.published)
        for article in new
        if article.path in stored
    ]
    copied = sum(
        _corrections_copied(db, stored[article.path], article, site.newsroom)
        for article in articles
        if article.corrections and article.path in stored
    )
    return Tally(
        seconds=site.elapsed,
        requests=visits.total(),
        kinds=kinds,
        articles_published=len(new),
        articles_found=len(delays),
        median_seconds_to_find=statistics.median(delays) if delays else None,
        corrections_made=sum(len(article.corrections) for article in articles),
        corrections_copied=copied,
        revisits_of_unchanged_text=sum(each.visits - each.pages for each in unchanging),
        false_changes=sum(each.changes for each in unchanging),
        silent_edits=silent.count,
        latest_silent_edit=silent.latest,
    )


def _of_kind(kind: PageKind, copies: list[PageRow], visits: int) -> KindTally:
    waits = [max(page.due - page.fetched_at, 0) for page in copies if page.due and page.fetched_at]
    changes = sum(page.version - 1 for page in copies)
    return KindTally(
        kind, len(copies), visits, changes, statistics.median(waits) if waits else None
    )


def _corrections_copied(db: Database, page: PageRow, article: Article, news: Newsroom) -> int:
    """How many of its corrections the article had had when it read as the copy does."""
    copy = versions.get(db, page.id, page.version)
    for count, age in enumerate(article.corrections, 1):
        if copy and set(news.article(article.number, age).paragraphs) <= set(copy.passages):
            return count
    return 0
