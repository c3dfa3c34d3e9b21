"""One request's view of the store, and its parameters, checked."""

import time
from contextlib import ExitStack
from functools import cached_property

from flask import g, request

from ..api import DamagedPage, Hit, Store, open_store
from ..config.settings import Settings
from ..errors import UsageError
from ..reading.selection import names
from ..reports.listing import ListedUrl, host_named, listing, statuses_named
from ..reports.page import PageReport, page_report
from ..reports.sites import SiteReport, SiteState, site_reports
from ..reports.status import StatusReport, status_report
from ..store.connection import Database
from ..store.database import connect_reader, snapshot

LARGEST = 10**18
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

    def close(self) -> None:
        self._opened.close()

    def status(self) -> StatusReport:
        return status_report(self.db, self.settings, self.now)

    def sites(self) -> list[SiteReport]:
        with snapshot(self.db):
            return site_reports(self.db, self.settings, self.now)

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

    def hits(self, limit: int) -> list[Hit]:
        return self.store.search(
            request.args.get("q", ""),
            host=several("host"),
            language=several("language"),
            since=text("since"),
            until=text("until"),
            duplicates=bool(number("duplicates", 1)),
            limit=limit,
            offset=number("offset", _DEEPEST_HIT) or 0,
        )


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


def offset() -> int:
    return number("offset") or 0


def in_wanted_state(sites: list[SiteReport]) -> list[SiteReport]:
    states = several("state")
    if unknown := [state for state in states if state not in tuple(SiteState)]:
        raise UsageError(f"no site is in the state {unknown[0]!r}; use {', '.join(SiteState)}")
    return [site for site in sites if not states or site.state in states]
