"""One site: how it is doing, and all that has been learned of it."""

from msgspec import Struct

from ..config.settings import Settings
from ..reading.history import NotFound
from ..store.connection import Database
from ..store.database import snapshot
from ..store.queries import health
from .listing import host_named
from .patterns import PatternReport, site_patterns
from .signals import SignalReport, site_signals
from .sites import SiteReport, site_reports


class SiteModel(Struct, frozen=True):
    site: SiteReport
    patterns: list[PatternReport]
    signals: list[SignalReport]


def site_model(db: Database, settings: Settings, typed: str, now: float) -> SiteModel:
    host = host_named(typed)
    with snapshot(db):
        row = health.site_at(db, host)
        report = next((each for each in site_reports(db, settings, now) if each.host == host), None)
        if row is None or report is None:
            raise NotFound(f"the site {host} is not tracked")
        patterns = site_patterns(db, settings, row.id)
        return SiteModel(report, patterns, site_signals(db, settings, row))
