"""What has been learned of URL patterns: for `status`, `show` and the dashboard."""

from msgspec import Struct

from ...refresh.site.patterns import Record, next_trial, verdict
from ...refresh.site.shapes import Via
from ...refresh.site.yields import Yield
from ..config.settings import Settings
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import url_patterns
from ..store.crawl.url_patterns import Key, page_shape
from ..store.queries import health
from ..store.records import PageRow

_READ, _LISTED, _SITES = 300, 20, 20
_GAVE = {
    Yield.TEXT: "new text",
    Yield.LEADS: "links to new pages",
    Yield.COPY: "a copy",
    Yield.ALIAS: "a known page",
    Yield.ALIKE: "nearly a copy",
    Yield.REPEAT: "the same text again",
    Yield.FIGURES: "the same text with other figures",
    Yield.LISTING: "links to known pages only",
    Yield.NOINDEX: "noindex",
    Yield.FORM: "a login or a refusal",
    Yield.EMPTY: "next to no text",
    Yield.MISSING: "not found",
}


class PatternReport(Struct, frozen=True):
    host: str
    pattern: str  # with the host; as it stands, it is an entry for `always_fetch`
    via: Via
    worthless: bool
    visits: int
    yields: dict[Yield, int]
    summary: str  # the yields in words
    skipped: int  # URLs that it has held back
    example: str | None  # one of those
    since: str | None  # when it was found worthless
    next_trial: str | None


def site_patterns(db: Database, settings: Settings, site_id: int) -> list[PatternReport]:
    """A site's worthless patterns that hold back most, then the others that were visited most."""
    host = health.site(db, site_id).host
    others = url_patterns.of_site(db, site_id, False, _READ)
    others = sorted(others, key=lambda pair: -sum(pair[1].yields.values()))[:_LISTED]
    fetched = [_report(db, settings, host, key, record) for key, record in others if record.yields]
    return _worthless(db, settings, site_id) + fetched


def worthless_patterns(db: Database, settings: Settings) -> list[PatternReport]:
    """Those that hold back most URLs, on the sites that have most held back."""
    ids = url_patterns.holding_most(db, _SITES)
    found = [each for site_id in ids for each in _worthless(db, settings, site_id) if each.skipped]
    return sorted(found, key=lambda each: -each.skipped)[:_LISTED]


def page_pattern(db: Database, settings: Settings, page: PageRow) -> PatternReport | None:
    """The pattern that rules a page out, or else its own, if anything is known of that."""
    if (shape := page_shape(page)) is None or not shape.patterns:
        return None
    host = health.site(db, page.site_id).host
    decisive = verdict(shape, lambda name: url_patterns.get(db, Key(page.site_id, name, shape.via)))
    key = Key(page.site_id, decisive or shape.pattern, shape.via)
    record = url_patterns.get(db, key)
    return _report(db, settings, host, key, record) if record.yields else None


def _worthless(db: Database, settings: Settings, site_id: int) -> list[PatternReport]:
    host, learned = health.site(db, site_id).host, url_patterns.of_site(db, site_id, True, _READ)
    found = [_report(db, settings, host, key, record) for key, record in learned]
    return sorted(found, key=lambda each: -each.skipped)[:_LISTED]


def _report(db: Database, settings: Settings, host: str, key: Key, record: Record) -> PatternReport:
    yields = dict(sorted(record.yields.items(), key=lambda pair: -pair[1]))
    example = url_patterns.example(db, key) if record.worthless else None
    trial = next_trial(record, settings.refresh.max_interval) if example else None
    return PatternReport(
        host=host,
        pattern=host + key.pattern,
        via=key.via,
        worthless=record.worthless,
        visits=sum(yields.values()),
        yields=yields,
        summary=", ".join(f"{count:,} gave {_GAVE[found]}" for found, count in yields.items()),
        skipped=url_patterns.count_passed_over(db, key) if example else 0,
        example=example.url if example else None,
        since=rfc3339(record.since),
        next_trial=rfc3339(trial),
    )
