"""All that is known of one URL, whether or not it has a copy."""

from msgspec import Struct

from ...refresh.page.findings import Details
from ...refresh.page.text.passages import passage_ids
from ...refresh.status import Status
from ...refresh.urls.parsing import InvalidUrl, parse_seed
from ..config.settings import Settings
from ..config.sites import site_settings
from ..errors import RefreshdError, UsageError
from ..reading.copies import locate, page_details
from ..reading.damage import DamagedPage, OnDamage, log_damage, unpacking
from ..reading.records import PageDetails
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.content import versions
from ..store.crawl import pages, visits
from ..store.database import snapshot
from ..store.queries import health, history
from ..store.queries.urls import refusal
from ..store.records import Found, PageRow, Role
from .patterns import PatternReport, page_pattern
from .schedule import NO_VISIT, NextVisit, timing
from .signals import SignalReport, page_signals
from .site_events import held_back_of


class UnknownUrl(RefreshdError):
    pass


class VisitReport(Struct, frozen=True):
    time: str
    outcome: str
    http_status: int | None
    divergence: float | None
    version: int | None


class VersionReport(Struct, frozen=True):
    version: int
    time: str
    title: str | None
    divergence: float | None


class PageReport(PageDetails, Struct, frozen=True, kw_only=True):
    """The fields of an exported page, then the rest."""

    id: int | None = None  # None for a link that was never admitted
    url: str
    title: str | None = None
    text: str | None = None
    passage_ids: list[str] | None = None
    language: str | None = None
    published: str | None = None
    version: int | None = None
    fetched_at: str | None = None
    changed_at: str | None = None
    next_visit: str | None = None
    duplicate_of: int | None = None

    host: str
    role: Role = Role.PAGE
    status: Status
    cause: str | None
    reason: str | None
    previous_urls: list[str] = []
    duplicate_of_url: str | None = None
    depth: int | None = None
    found: Found | None = None
    found_at: str
    weight: float | None = None  # its importance times its site's weight
    schedule: NextVisit = NO_VISIT
    visits: list[VisitReport] = []  # oldest first, as are the versions
    versions: list[VersionReport] = []
    held_back: str | None = None
    pattern: PatternReport | None = None  # what URLs like it have yielded
    signals: list[SignalReport] = []  # its own record if it is polled, or those that cover it


def page_report(
    db: Database,
    settings: Settings,
    wanted: str | int,
    now: float,
    on_damage: OnDamage = log_damage,
) -> PageReport:
    """By id, or by a URL as a person types it, at any address that the page has had."""
    with snapshot(db):
        if isinstance(wanted, int):
            if page := pages.get(db, wanted):
                return _report(db, settings, page, now, on_damage)
            raise UnknownUrl(f"no page has the id {wanted}")
        try:
            url = parse_seed(wanted)
        except InvalidUrl as error:
            if refused := _refusal(db, wanted):
                return refused
            raise UsageError(f'"{wanted}": {error}') from None
        # A bare domain is read as https, though the site may have been crawled over http.
        urls = [url] if "://" in wanted else [url, url.replace("https://", "http://", 1)]
        for each in urls:
            if page := locate(db, each):
                return _report(db, settings, page, now, on_damage)
            if refused := _refusal(db, each):
                return refused
    raise UnknownUrl(f"{url} is not known to this store; `refreshd pages` lists what is")


def _refusal(db: Database, url: str) -> PageReport | None:
    if (row := refusal(db, url)) is None:
        return None
    _, url, host, cause, reason, time = row
    return PageReport(
        url=url,
        host=host,
        status=Status.SKIPPED,
        cause=cause,
        reason=reason,
        found_at=rfc3339(time),
    )


def _report(
    db: Database, settings: Settings, page: PageRow, now: float, on_damage: OnDamage
) -> PageReport:
    site, state = health.site(db, page.site_id), pages.state(db, page.id)
    try:
        with unpacking(page.id, page.url, "its text"):
            copy = versions.get(db, page.id, page.version)
    except DamagedPage as damage:
        on_damage(damage)
        copy = None
    former = dict.fromkeys(url for _, url in history.moves(db, page.id) if url != page.url)
    original = pages.get(db, page.duplicate_of) if page.duplicate_of else None
    weight = page.importance * site_settings(settings, site.host).weight
    return PageReport(
        id=page.id,
        url=page.url,
        title=copy.title if copy else None,
        text="\n".join(copy.passages) if copy else None,
        passage_ids=passage_ids(page.id, copy.passages) if copy else None,
        language=copy.language if copy else None,
        published=copy.published if copy else None,
        version=copy.version if copy else None,
        fetched_at=rfc3339(page.fetched_at),
        changed_at=rfc3339(page.changed_at),
        next_visit=rfc3339(page.due),
        duplicate_of=page.duplicate_of,
        host=site.host,
        role=page.role,
        status=page.status,
        cause=page.cause,
        reason=page.reason,
        previous_urls=list(former),
        duplicate_of_url=original.url if original else None,
        depth=page.depth,
        found=page.found,
        found_at=rfc3339(page.found_at),
        weight=weight,
        pattern=page_pattern(db, settings, page),
        held_back=held_back_of(db, page.id, page.site_id),
        **(page_details(db, page, copy.kind, copy.details or Details()) if copy else {}),
        schedule=timing(db, settings, site, page, state, weight, now),
        signals=page_signals(db, settings, page),
        visits=[
            VisitReport(
                rfc3339(v.time), v.outcome.label, v.http_status, v.divergence, v.version or None
            )
            for v in visits.read(state.visits)
        ],
        versions=[
            VersionReport(v.version, rfc3339(v.time), v.title, v.divergence)
            for v in history.kept_versions(db, page.id)
        ],
    )
