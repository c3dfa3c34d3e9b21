"""The coordinator's timetable: steering, ranking, retention and the user's own re-crawls."""

import logging
from collections.abc import Iterator
from functools import partial

from ....mpi.process import release_memory
from ...config.settings import RecrawlSettings
from ...config.sites import host_matches, url_matches
from ...store.connection import Database
from ...store.crawl import scans, sites, transitions
from ..context import Context
from ..corpus.failures import Failures
from ..corpus.retention import Retention
from . import upgrading
from .periodic import PeriodicRunner
from .review import Review
from .steering import Steering

log = logging.getLogger(__name__)

# In minimum intervals, so an hour by default.
_RANK_EVERY = 12
_TRIM_EVERY = 60.0
_REBUILD_CHECK = 600.0


class Maintenance:
    def __init__(
        self,
        db: Database,
        context: Context,
        runner: PeriodicRunner,
        steering: Steering,
        review: Review,
        retention: Retention,
        failures: Failures,
    ) -> None:
        self._db, self._context, self._runner, self._steering = db, context, runner, steering
        self._review, self._retention, self._failures = review, retention, failures

    def plan(self, daemon: bool) -> None:
        """Set the timetable afresh: at the start, after a reload, and after a jump of the clock."""
        runner, settings, retention = self._runner, self._context.settings, self._retention
        runner.clear()
        runner.call("growth", partial(self._steering.watch_growth, daemon))
        if not daemon:
            return
        self._steering.plan(_RANK_EVERY * settings.refresh.min_interval)
        rebuild = partial(upgrading.run, self._db, settings.store)
        runner.call("search", rebuild)
        runner.every("search", _REBUILD_CHECK, rebuild)
        runner.call("review", self._review.run)
        runner.call("prune", retention.prune)
        runner.call("reconsider", self._failures.reconsider)
        runner.every("heap", _TRIM_EVERY, release_memory)
        runner.every("reconsider", settings.refresh.max_interval / 4, self._failures.reconsider)
        runner.every("trials", settings.refresh.max_interval / 4, self._review.run)
        runner.every("prune", min(max(retention.keep.events / 4, 1), 3600), retention.prune)
        for number, entry in enumerate(settings.recrawls):
            from ...config.cron import cron_trigger  # croniter is slow to import

            runner.at(f"recrawl {number}", cron_trigger(entry), partial(self._recrawl, entry))

    def wind_up(self) -> Iterator[float | None]:
        """What a one-shot command does before it exits, as no daemon will."""
        yield from self._steering.wind_up()
        yield from self._retention.prune()

    def _recrawl(self, entry: RecrawlSettings) -> Iterator[None]:
        now, count, every = self._context.now, 0, sites.every(self._db)
        ids = [row.id for row in every if entry.host is None or host_matches(entry.host, row.host)]
        for batch in scans.stored_at(self._db, ids):
            for page in batch:
                if entry.pattern is None or url_matches(entry.pattern, page.url):
                    transitions.force_due(self._db, page, min(page.due or now, now))
                    count += 1
            yield
        log.info('re-crawling %s pages, as "%s" asks', f"{count:,}", entry.cron)
