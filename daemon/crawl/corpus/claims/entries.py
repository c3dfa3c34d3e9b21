"""Finding, among the known pages, those that a listing's entries mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from .....refresh.page.findings import Link
from .....refresh.site.entries import Rule, frames, guesses, is_same, mentions
from .....refresh.site.signals import Kind, Source
from .....refresh.urls.parsing import site_of
from ....store.connection import Database
from ....store.crawl import pages, signals
from ....store.records import PageRow, Role

_SAMPLE = 200
# Each costs some tens of look-ups. Feeds are far shorter, and sitemaps name their pages outright.
_MOST_GUESSED = 200
# One entry may resemble a view of a known page by chance.
_PROOF = 2


class _Match(Struct, frozen=True):
    page: PageRow
    rule: Rule | None = None  # given if the entry has every sign of a view of that page


class EntryMatcher:
    def __init__(self, db: Database, listing: PageRow, source: Source) -> None:
        self._db, self._listing, self._source = db, listing, source

    def match(self, entries: Sequence[Link]) -> Iterator[tuple[Link, PageRow | None]]:
        """For each entry, the link to follow and the known page that it speaks of.

        Where the match is in doubt the entry's own link is followed, as it may be a new article.
        """
        source, guessed = self._source, self._guess(entries)
        rules = Counter(match.rule for match in guessed.values() if match.rule)
        known = {link.url: pages.find(self._db, link.url) for link in entries}
        if self._listing.role is Role.FEED:
            source.views += len({match.page.id for match in guessed.values() if match.rule})
            source.views -= sum(1 for url, page in known.items() if page and url not in guessed)
        if source.views < _PROOF:
            source.rule = None
        elif rules:
            source.kind, source.rule = Kind.CHANGES, rules.most_common(1)[0][0]
        # Entries that share their titles with known pages most likely tell of changes to them.
        source.dated |= len(guessed) > max(_PROOF, len(entries) / 2)
        for link in entries:
            page = known[link.url]
            if match := guessed.get(link.url):
                certain = match.rule and source.rule
                yield (replace(link, url=match.page.url) if certain else link), match.page
            elif page is None and source.rule and (url := self._by_rule(link, source.rule)):
                yield replace(link, url=url), pages.find(self._db, url)
            else:
                yield link, page

    def _is_stored(self, url: str) -> bool:
        page = pages.find(self._db, url)
        return page is not None and page.listed

    def _by_rule(self, link: Link, rule: Rule) -> str | None:
        """The address of a page that is new to us, if the entry is like the feed's other views."""
        for guess in guesses(link.url, link.text, [(rule.before, rule.after)]):
            if guess.rule == rule and is_same(link.text, guess.name):
                return guess.url
        return None

    def _guess(self, entries: Sequence[Link]) -> dict[str, _Match]:
        if self._listing.role is not Role.FEED:
            return {}
        site = site_of(self._listing.url)
        titled = [link for link in entries if link.text and site_of(link.url) == site]
        unknown = (link for link in titled[:_MOST_GUESSED] if not self._is_stored(link.url))
        return {link.url: match for link in unknown if (match := self._find(link))}

    def _find(self, link: Link) -> _Match | None:
        db, likely = self._db, None
        for guess in guesses(link.url, link.text, self._frames):
            page = pages.find(db, guess.url)
            if page is None or page.role is not Role.PAGE:
                continue
            names = (guess.name, signals.title(db, page.id, page.version))
            if guess.is_view and any(is_same(link.text, name) for name in names):
                return _Match(page, guess.rule)
            if likely is None and any(mentions(link.text, name) for name in names):
                likely = page
        if likely is None and (found := signals.titled(db, self._listing.site_id, link.text or "")):
            likely = pages.get(db, found)
        return likely and _Match(likely)

    @cached_property
    def _frames(self) -> list[tuple[str, str]]:
        return frames(signals.sample_urls(self._db, self._listing.site_id, _SAMPLE))
