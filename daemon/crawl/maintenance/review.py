"""Applying settings that differ from those that pages were last judged by."""

from collections.abc import Iterator
from importlib.util import find_spec

from ....refresh.page.findings import Verdict
from ...fetch.records import Cause
from ...store import meta
from ...store.connection import Database
from ...store.format_2 import reads_documents
from ...store.records import Why
from ..context import Context
from ..corpus.discovery import Discovery
from ..corpus.frontier import Frontier
from ..corpus.retention import digest_of
from ..corpus.seeding import Seeding

# What a document is left out for while they are off, where its URL does not show it to be one.
_DOCUMENTS = (Cause.UNSUPPORTED_TYPE, Verdict.UNSUPPORTED)


class Review:
    def __init__(
        self,
        db: Database,
        context: Context,
        frontier: Frontier,
        seeding: Seeding,
        discovery: Discovery,
    ) -> None:
        self._db, self._context, self._frontier, self._seeding = db, context, frontier, seeding
        self._discovery = discovery

    def run(self) -> Iterator[None]:
        # The settings or seeds may change again while the pages are gone through.
        while marks := self._unjudged():
            causes = [cause for cause in marks if cause not in _DOCUMENTS or self._documents]
            if Cause.UNSUPPORTED_TYPE in causes:
                yield from self._discovery.admit_documents()
            yield from self._frontier.review(causes)
            yield from self._frontier.exclude_stored()
            for cause, mark in marks.items():
                meta.put(self._db, f"judged {cause}", mark)
        yield from self._frontier.try_again()

    @property
    def _documents(self) -> bool:
        return reads_documents(self._db, self._context.settings.crawl.documents)

    def _unjudged(self) -> dict[str, str]:
        settings = self._context.settings
        crawl, fetch, farm = settings.crawl, settings.fetch, settings.farm
        patterns = [(site.host, site.include, site.exclude) for site in settings.sites]
        seeds = sorted(self._seeding.remembered())
        seeds += (f"not {url}" for url in sorted(self._seeding.share.other_seeds))
        documents = self._documents
        rendered = [site for site in settings.sites if site.render or site.render_hosts]
        signals = settings.refresh.signals, [(s.host, s.signals) for s in settings.sites]
        bases = {
            Why.DEPTH: crawl.max_depth,
            Why.EXCLUDED: (
                crawl.scope,
                crawl.sitemaps,
                crawl.feeds,
                patterns,
                seeds,
                documents,
                signals,
            ),
            Why.SUPPRESSED: [(s.host, s.always_fetch) for s in settings.sites if s.always_fetch],
            Why.LANGUAGE: crawl.languages,
            Why.PARTITION: (farm.assignment, farm.mode),
            Cause.ADDRESS_REFUSED: fetch.allow_networks,
            Cause.TOO_LARGE: (fetch.max_bytes, fetch.max_document_bytes)
            if documents
            else fetch.max_bytes,
            Verdict.NEEDS_OCR: crawl.ocr_pages,
            **dict.fromkeys(_DOCUMENTS, documents),
            Cause.TLS: [(s.host, s.ca_file) for s in settings.sites if s.ca_file]
            + [(s.host, "legacy") for s in settings.sites if s.legacy_tls],
            Verdict.NEEDS_JAVASCRIPT: (
                find_spec("playwright") is not None,
                (crawl.render, crawl.scope, fetch.browser, fetch.allow_networks),
                [(s.host, s.render, s.render_hosts) for s in rendered],
            ),
        }
        marks = {cause: digest_of(basis) for cause, basis in bases.items()}
        return {c: mark for c, mark in marks.items() if meta.get(self._db, f"judged {c}") != mark}
