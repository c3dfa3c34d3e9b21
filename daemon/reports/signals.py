"""Where each site tells of its news and changes, and how far each is believed."""

from enum import StrEnum
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from ...refresh.site.signals import Kind, Mode, Source
from ...refresh.status import Status
from ..config.settings import Settings
from ..config.sites import site_settings
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import pages, signals, sites
from ..store.queries import health
from ..store.records import PageRow, SiteRow

_PAGES = (Kind.FRONT_PAGE, Kind.SECTION)
# Below it, a claim hardly moves a visit.
_BELIEVED = 0.5
_NAMES = {
    Kind.FRONT_PAGE: "front page",
    Kind.SECTION: "section",
    Kind.FEED: "feed",
    Kind.CHANGES: "list of changes",
    Kind.SITEMAP: "sitemap",
}


class Standing(StrEnum):
    NOT_ANSWERING = "not_answering"
    NEWS_ONLY = "news_only"
    TRUSTED = "trusted"
    IGNORED = "ignored"
    NOT_BELIEVED = "not_believed"
    STANDS_IN = "stands_in"
    BELIEVED = "believed"


_WORDS = {
    Standing.NOT_ANSWERING: "not answering",
    Standing.NEWS_ONLY: "polled for new pages",
    Standing.TRUSTED: "trusted, by the settings",
    Standing.IGNORED: "ignored, by the settings",
    Standing.NOT_BELIEVED: "not believed",
    Standing.STANDS_IN: "polled in place of its pages",
    Standing.BELIEVED: "believed, but not relied on",
}


class SignalReport(Struct, frozen=True):
    """The counts fade, so that the last twenty or so outcomes decide."""

    host: str
    url: str
    kind: Kind
    standing: Standing
    summary: str
    claims: float  # that a page had changed, and which a visit has checked
    true_claims: float
    told: float  # changes that it told of
    missed: float  # changes that spot checks found, and it had not told of
    credence: float  # from 0 to 1: how far its claim pulls a visit forward
    reliance: float  # from 0 to 1: how far it takes the place of visits
    news_at: str | None
    next_poll: str | None


def signal_mode(settings: Settings, site: SiteRow) -> Mode:
    return site_settings(settings, site.host).signals or settings.refresh.signals


def signal_reports(db: Database, settings: Settings, most: int = 20) -> list[SignalReport]:
    """The first feeds and sitemaps that tell of changes, by host."""
    found = (
        report
        for site in sites.every(db)
        if not site.removed
        for report in site_signals(db, settings, site)
        if report.standing is not Standing.NEWS_ONLY and report.kind not in _PAGES
    )
    return list(islice(found, most))


def site_signals(db: Database, settings: Settings, site: SiteRow) -> list[SignalReport]:
    """All that is polled at a site."""
    sources = signals.get(db, site.id).sources
    return list(filter(None, (_report(db, settings, site, *each) for each in sources.items())))


def page_signals(db: Database, settings: Settings, page: PageRow) -> list[SignalReport]:
    """The page's own record if it is polled, or else those of the signals that cover it."""
    site, model = health.site(db, page.site_id), signals.get(db, page.site_id)
    if page.id in model.sources:
        shown = [model.sources[page.id]]
    else:
        shown = model.covering(page.dated_by) if signals.is_coverable(page) else []
    return [
        report
        for key, source in model.sources.items()
        if any(source is each for each in shown)
        and (report := _report(db, settings, site, key, source))
    ]


def _report(
    db: Database, settings: Settings, site: SiteRow, key: int, source: Source
) -> SignalReport | None:
    page, mode = pages.get(db, key), signal_mode(settings, site)
    if page is None or page.due is None:
        return None
    source = replace(source, answering=page.status is Status.STORED)
    standing = _standing(source, mode)
    return SignalReport(
        host=site.host,
        url=page.url,
        kind=source.kind,
        standing=standing,
        summary=f"{_NAMES[source.kind]}: {_WORDS[standing]}{_record(source)}",
        claims=round(source.claims.tries, 1),
        true_claims=round(source.claims.hits, 1),
        told=round(source.told.hits, 1),
        missed=round(source.told.tries - source.told.hits, 1),
        credence=round(source.credence(mode), 2),
        reliance=round(source.reliance(mode), 2),
        news_at=rfc3339(source.news_at),
        next_poll=rfc3339(page.due),
    )


def _standing(source: Source, mode: Mode) -> Standing:
    if not (source.kind is Kind.CHANGES or source.dated or source.claims.tries):
        return Standing.NEWS_ONLY if source.answering else Standing.NOT_ANSWERING
    if mode == "off":
        return Standing.IGNORED
    if not source.answering:
        return Standing.NOT_ANSWERING
    if mode == "trust":
        return Standing.TRUSTED
    if source.credence(mode) < _BELIEVED:
        return Standing.NOT_BELIEVED
    stands_in = source.reliance(mode) and source.kind is not Kind.FEED
    return Standing.STANDS_IN if stands_in else Standing.BELIEVED


def _record(source: Source) -> str:
    claims, told = source.claims, source.told
    parts = [f"{claims.hits:.0f} of {claims.tries:.0f} recent claims true"] if claims.tries else []
    if missed := round(told.tries - told.hits):
        parts.append(f"missed {missed} of {told.tries:.0f} recent changes")
    return "".join(f"; {part}" for part in parts)
