"""The coordinator's timetable: steering, ranking, retention and the user's own re-crawls."""

import logging
from collections.abc import Iterator
from functools import partial

from xxhash import xxh3_64_hexdigest

from ...config.cron import cron_trigger
from ...config.settings import DAY, RecrawlSettings
from ...config.sites import host_matches, url_matches
from ...fetch.records import Cause
from ...store import meta
from ...store.crawl import pages
from ...store.maintenance import retention
from ...store.records import Why
from ..corpus.collection import Collection
from .heap import trim_heap
from .periodic import PeriodicRunner
from .ranker import Ranker

log = logging.getLogger(__name__)

# In minimum intervals, so an hour by default.
_RANK_EVERY = 12
_TRIM_EVERY = 60.0
_GROWTH_CHECK, _GROWTH = 1.0, 1.25


class Maintenance:
    def __init__(self, collection: Collection, chores: PeriodicRunner, daemon: bool) -> None:
        self._collection, self._chores, self._daemon = collection, chores, daemon
        self._context, self._db = collection.context, collection.context.db
        self._ranker = Ranker(collection)
        self._steering_every = 0.0
        self._steered_for = 0
        self._pruned_once = False

    def plan(self) -> None:
        """Set the timetable afresh: at the start, after a reload, and after a jump of the clock."""
        chores, settings = self._chores, self._context.settings
        chores.clear()
        chores.every("growth", _GROWTH_CHECK, self._watch_growth)
        if not self._daemon:
            return
        self._steering_every = 0.0
        chores.every("heap", _TRIM_EVERY, trim_heap)
        chores.call("steer", self._steer)
        chores.call("rank", self._ranker.run)
        chores.call("review", self.review)
        chores.call("prune", self.prune)
        reconsider = self._collection.setbacks.reconsider
        chores.call("reconsider", reconsider)
        chores.every("reconsider", settings.refresh.max_interval / 4, reconsider)
        chores.every("rank", _RANK_EVERY * settings.refresh.min_interval, self._ranker.run)
        chores.every("prune", min(max(self._context.keep.events / 4, 1), 3600), self.prune)
        for number, entry in enumerate(settings.recrawls):
            chores.at(f"recrawl {number}", cron_trigger(entry), partial(self._recrawl, entry))

    def wind_up(self) -> Iterator[float | None]:
        """What a one-shot command does before it exits, as no daemon will."""
        if self._ranker.is_small:
            yield from self._ranker.run()
        if self._collection.timing.steer():
            yield from self._collection.timing.sweep()
        yield from self.prune()

    def review(self) -> Iterator[None]:
        """Apply the settings that differ from those that pages were last judged by."""
        frontier = self._collection.frontier
        # The settings or seeds may change again while the pages are gone through.
        while marks := self._unjudged():
            yield from frontier.review(list(marks))
            yield from frontier.exclude_stored()
            for cause, mark in marks.items():
                meta.put(self._db, f"judged {cause}", mark)

    def _unjudged(self) -> dict[str, str]:
        settings = self._context.settings
        crawl, fetch, farm = settings.crawl, settings.fetch, settings.farm
        patterns = [(site.host, site.include, site.exclude) for site in settings.sites]
        seeds = sorted(self._collection.seeding.remembered())
        bases = {
            Why.DEPTH: crawl.max_depth,
            Why.EXCLUDED: (crawl.scope, crawl.sitemaps, crawl.feeds, patterns, seeds),
            Why.LANGUAGE: crawl.languages,
            Why.PARTITION: (farm.assignment, farm.mode),
            Cause.ADDRESS_REFUSED: fetch.allow_networks,
            Cause.TOO_LARGE: fetch.max_bytes,
            Cause.TLS: [(site.host, site.ca_file) for site in settings.sites if site.ca_file],
        }
        marks = {cause: _mark(basis) for cause, basis in bases.items()}
        return {c: mark for c, mark in marks.items() if meta.get(self._db, f"judged {c}") != mark}

    def prune(self) -> Iterator[None]:
        keep, now = self._context.keep, self._context.now
        # Retention's own clock moves in bounded steps, so one that leaps cannot empty the feed.
        step = DAY if self._pruned_once else max(DAY, keep.events / 2)
        clock = min(now, meta.get(self._db, "pruned at", now) + step)
        meta.put(self._db, "pruned at", clock)
        self._pruned_once = True
        retention.prune_activity(self._db, clock)
        yield from retention.prune_events(self._db, clock - keep.events)
        if meta.get(self._db, "trimmed") != (mark := _mark((keep.versions, keep.bodies))):
            yield from retention.trim_versions(self._db, keep.versions, keep.bodies)
            meta.put(self._db, "trimmed", mark)

    def _steer(self) -> None:
        timing, self._steered_for = self._collection.timing, self._collection.copies.count
        if timing.steer():
            self._chores.call("sweep", timing.sweep)
        every = timing.budget.steer_every(timing.population)
        if not 0.8 * every < self._steering_every < 1.25 * every:
            self._steering_every = every
            self._chores.every("steer", every, self._steer)

    def _watch_growth(self) -> None:
        """A young crawl changes faster than the timetable allows for."""
        self._collection.discovery.recount()
        if self._ranker.has_grown():
            self._chores.call("rank", self._ranker.run)
        if self._daemon and self._collection.copies.count > _GROWTH * self._steered_for:
            self._steer()

    def _recrawl(self, entry: RecrawlSettings) -> Iterator[None]:
        lanes, now, count = self._collection.lanes, self._context.now, 0
        ids = [
            str(lane.site.id)
            for lane in lanes
            if entry.host is None or host_matches(entry.host, lane.site.host)
        ]
        where = f"status IN ('stored', 'failing') AND site_id IN ({','.join(ids)})"
        for batch in pages.batches(self._db, 500, where):
            for page in batch:
                if entry.pattern is None or url_matches(entry.pattern, page.url):
                    pages.update(self._db, page, due=min(page.due or now, now), fixed=1)
                    lanes.wake(lanes[page.site_id])
                    count += 1
            yield
        log.info('re-crawling %s pages, as "%s" asks', f"{count:,}", entry.cron)


def _mark(settings: object) -> str:
    return xxh3_64_hexdigest(repr(settings).encode())
