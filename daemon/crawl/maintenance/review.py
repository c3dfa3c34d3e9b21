"""Applying settings that differ from those that pages were last judged by."""

from collections.abc import Iterator

from ...fetch.records import Cause
from ...store import meta
from ...store.connection import Database
from ...store.records import Why
from ..context import Context
from ..corpus.frontier import Frontier
from ..corpus.retention import digest_of
from ..corpus.seeding import Seeding


class Review:
    def __init__(
        self, db: Database, context: Context, frontier: Frontier, seeding: Seeding
    ) -> None:
        self._db, self._context, self._frontier, self._seeding = db, context, frontier, seeding

    def run(self) -> Iterator[None]:
        # The settings or seeds may change again while the pages are gone through.
        while marks := self._unjudged():
            yield from self._frontier.review(list(marks))
            yield from self._frontier.exclude_stored()
            for cause, mark in marks.items():
                meta.put(self._db, f"judged {cause}", mark)

    def _unjudged(self) -> dict[str, str]:
        settings = self._context.settings
        crawl, fetch, farm = settings.crawl, settings.fetch, settings.farm
        patterns = [(site.host, site.include, site.exclude) for site in settings.sites]
        seeds = sorted(self._seeding.remembered())
        bases = {
            Why.DEPTH: crawl.max_depth,
            Why.EXCLUDED: (crawl.scope, crawl.sitemaps, crawl.feeds, patterns, seeds),
            Why.LANGUAGE: crawl.languages,
            Why.PARTITION: (farm.assignment, farm.mode),
            Cause.ADDRESS_REFUSED: fetch.allow_networks,
            Cause.TOO_LARGE: fetch.max_bytes,
            Cause.TLS: [(site.host, site.ca_file) for site in settings.sites if site.ca_file],
        }
        marks = {cause: digest_of(basis) for cause, basis in bases.items()}
        return {c: mark for c, mark in marks.items() if meta.get(self._db, f"judged {c}") != mark}
