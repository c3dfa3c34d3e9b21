"""One request's view of the store, and its parameters, checked."""

import time
from calendar import monthrange
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any

from flask import g, request

from ...refresh.page.edits.records import EditKind
from ...refresh.status import Status
from ..api import DamagedPage, Hit, Store, open_store
from ..config.cron import time_zone
from ..config.settings import Settings, WatchSettings
from ..errors import UsageError
from ..reading.feed import Interest
from ..reading.matching import query_matcher
from ..reading.selection import names, page_filter
from ..reports.listing import ListedUrl, host_named, listed_url, listing, statuses_named
from ..reports.page import PageReport, page_report
from ..reports.site_model import SiteModel, site_model
from ..reports.sites import SiteReport, SiteState, site_reports
from ..reports.status import StatusReport, status_report
from ..reports.timeline import Timeline, Wanted, timeline
from ..store.connection import Database
from ..store.database import connect_reader, snapshot
from ..store.queries import urls
from ..store.queries.history import EventWindow
from ..store.saved.watches import with_saved

LARGEST = 10**18
PAGE_ID = f"<int(max={LARGEST}):page_id>"
_DEEPEST_HIT = 10_000


class Reader:
    """Its connections end with the request, and no transaction outlasts a call.

    So a slow client cannot make the write-ahead log grow.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.now = time.time()
        self.damaged: list[DamagedPage] = []  # what this request had to leave out
        self._opened = ExitStack()

    @cached_property
    def db(self) -> Database:
        db = connect_reader(self.settings.store)
        self._opened.callback(db.close)
        return db

    @cached_property
    def store(self) -> Store:
        return self._opened.enter_context(
            open_store(self.settings.store, on_damage=self.damaged.append)
        )

    @cached_property
    def zone(self) -> tzinfo:
        return time_zone(self.settings.web.timezone)

    def close(self) -> None:
        self._opened.close()

    def status(self) -> StatusReport:
        return status_report(self.db, self.settings, self.now)

    def watches(self) -> list[WatchSettings]:
        return with_saved(self.db, self.settings.watches)

    def sites(self) -> list[SiteReport]:
        with snapshot(self.db):
            return site_reports(self.db, self.settings, self.now)

    def site(self, host: str) -> SiteModel:
        return site_model(self.db, self.settings, host, self.now)

    def page(self, page_id: int | None) -> PageReport:
        """The page with this id, or else at the request's `url`."""
        wanted = text("url") if page_id is None else page_id
        if wanted is None:
            raise UsageError("name a page with ?url=")
        return page_report(self.db, self.settings, wanted, self.now, self.damaged.append)

    def urls(self, limit: int) -> list[ListedUrl]:
        statuses, host = statuses_named(several("status")), text("host")
        site = None if host is None else host_named(host)
        return list(listing(self.db, statuses, site, offset(), limit))

    def counted_pages(self, limit: int) -> list[ListedUrl]:
        """Just the URLs that a count stands for. A failing page keeps its copy, so it is stored."""
        statuses, host = statuses_named(several("status")), text("host")
        statuses |= {Status.FAILING} if Status.STORED in statuses else set()
        ids = urls.counted_ids(self.db, statuses, host and host_named(host), offset(), limit)
        return list(map(listed_url, urls.rows(self.db, ids)))

    def hits(self, limit: int, any_word: bool = False) -> list[Hit]:
        return self.store.search(
            request.args.get("q", ""),
            **page_filters(),
            any=any_word or flag("any"),
            history=flag("history"),
            sort=text("sort") or "relevance",
            duplicates=flag("duplicates"),
            limit=limit,
            offset=number("offset", _DEEPEST_HIT) or 0,
        )

    def timeline(self, wanted: Wanted, size: int, fold: bool = True) -> Timeline:
        return timeline(self.db, wanted, size, self.damaged.append, fold=fold)


def reader() -> Reader:
    return g.reader


def text(name: str) -> str | None:
    """A parameter. A form sends its empty fields too, so those count as absent."""
    return request.args.get(name, "").strip() or None


def several(name: str) -> tuple[str, ...]:
    return tuple(names(request.args.getlist(name)))


def number(name: str, most: int = LARGEST, least: int = 0) -> int | None:
    typed = text(name)
    if typed is None:
        return None
    if not typed.isdecimal() or len(typed) > len(str(LARGEST)) or not least <= int(typed) <= most:
        bounds = f"of {least} or more" if most == LARGEST else f"from {least} to {most}"
        raise UsageError(f"{name} must be a whole number {bounds}, not {typed[:40]!r}")
    return int(typed)


def flag(name: str) -> bool:
    typed = (text(name) or "0").lower()
    if typed not in ("0", "1", "false", "true"):
        raise UsageError(f"{name} must be 1 or 0, not {typed[:40]!r}")
    return typed in ("1", "true")


def page_filters() -> dict[str, Any]:
    """The arguments that `Store.search` and `Store.pages` share."""
    lists = {name: several(name) for name in ("host", "language", "kind", "author", "section")}
    return lists | {name: text(name) for name in ("since", "until", "changed_since")}


def wanted_changes() -> Wanted:
    days = page_filter(since=text("since"), until=text("until"), kind=several("page_kind"))
    interest = Interest.parse(several("host"), several("kind"))
    if query := text("q"):
        interest = replace(interest, keywords=query_matcher(query))
    window = EventWindow(
        *(number("before"), number("after")),
        *(_midnight(days.first_day), _midnight(days.last_day, days_on=1)),
        page_id=number("page"),
        page_kinds=days.kinds,
    )
    return Wanted(interest, window, edit_kinds(several("edit")), flag("silent"))


def _midnight(day: str | None, days_on: int = 0) -> float | None:
    if day is None:
        return None
    year, month, number = map(int, day.split("-"))
    year = min(max(year, 1969), 9998)
    # A month that was typed alone ends on its 31st, whatever its length.
    start = datetime(year, month, min(number, monthrange(year, month)[1]), tzinfo=reader().zone)
    return (start + timedelta(days_on)).timestamp()


def edit_kinds(typed: tuple[str, ...]) -> tuple[EditKind, ...]:
    if unknown := [name for name in typed if name not in tuple(EditKind)]:
        raise UsageError(f"no edit is of kind {unknown[0]!r}; use {', '.join(EditKind)}")
    return tuple(map(EditKind, typed))


def offset() -> int:
    return number("offset") or 0


def in_wanted_state(sites: list[SiteReport]) -> list[SiteReport]:
    states = several("state")
    if unknown := [state for state in states if state not in tuple(SiteState)]:
        raise UsageError(f"no site is in the state {unknown[0]!r}; use {', '.join(SiteState)}")
    return [site for site in sites if not states or site.state in states]
