"""The dashboard's data as JSON, and the health check."""

from collections.abc import Iterator
from typing import Any

import msgspec
from flask import Blueprint, Response, current_app
from msgspec import Struct

from ..api import (
    Change,
    DamagedPage,
    Diff,
    ExportedPage,
    Hit,
    NotFound,
    Page,
    VersionDropped,
    open_store,
)
from ..errors import UsageError
from ..reading.feed import Interest, read_batch
from ..reading.records import Coverage
from ..reports.budget import Activity, activity
from ..reports.coordinator import CoordinatorState, coordinator_report
from ..reports.listing import ListedUrl
from ..reports.page import PageReport
from ..reports.site_model import SiteModel
from ..reports.sites import SiteReport
from ..reports.status import StatusReport
from .openapi import Damage, described, description
from .reader import PAGE_ID, flag, in_wanted_state, number, page_filters, reader, several, text

api = Blueprint("api", __name__)

_PAGE = f"/api/pages/{PAGE_ID}"
_JSON = "application/json; charset=utf-8"
_FILTERS = "host language kind author section since until changed_since"


class Health(Struct, frozen=True):
    ok: bool
    coordinator: CoordinatorState


class RecentActivity(Struct, frozen=True):
    activity: list[Activity]


class SiteList(Struct, frozen=True):
    sites: list[SiteReport]


class UrlList(Struct, frozen=True):
    pages: list[ListedUrl]


class Export(Struct, frozen=True):
    """`dropped` names the pages whose version of that time is no longer kept."""

    pages: list[ExportedPage]
    dropped: list[Damage]


class ChangeList(Struct, frozen=True):
    changes: list[Change]


class ChangeBatch(ChangeList, frozen=True):
    """Send `cursor` as the next `since`."""

    cursor: int
    store_id: str
    more: bool


class Hits(Struct, frozen=True, omit_defaults=True):
    """`coverage` comes with `history`."""

    hits: list[Hit]
    coverage: Coverage | None = None


def json_response(value: Any, status: int = 200) -> Response:
    if damaged := reader().damaged:
        value = msgspec.to_builtins(value) | {"damaged": list(map(_named, damaged))}
    return Response(_encoded(value) + b"\n", status, content_type=_JSON)


def _encoded(value: Any) -> bytes:
    # Without a bare "<", the answer is inert even in a client that takes it for HTML.
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _named(damage: DamagedPage) -> Damage:
    return Damage(damage.page_id, damage.url, str(damage))


@api.get("/healthz")
@described("Whether the coordinator, if there is one, is alive", Health)
def health() -> Response:
    read = reader()
    state = coordinator_report(read.db, read.settings.store, read.now).state
    healthy = state is not CoordinatorState.STALLED
    return json_response(Health(healthy, state), 200 if healthy else 503)


@api.get("/api/status")
@described("Totals, budget, freshness and health", StatusReport)
def status() -> Response:
    return json_response(reader().status())


@api.get("/api/activity")
@described("Requests and changes over time, for up to a day", RecentActivity)
def recent_activity() -> Response:
    return json_response(RecentActivity(activity(reader().db, reader().now)))


@api.get("/api/sites")
@described("All sites", SiteList, "state")
def sites() -> Response:
    return json_response(SiteList(in_wanted_state(reader().sites())))


@api.get("/api/sites/<host>")
@described("One site, and what has been learned of it", SiteModel)
def site(host: str) -> Response:
    return json_response(reader().site(host))


@api.get("/api/pages")
@described("Known URLs", UrlList, "status host limit offset")
def pages() -> Response:
    if misplaced := [name for name in ("as_of", "kind", "author", "section") if text(name)]:
        raise UsageError(f"this lists URLs as they are now; ask /api/export for {misplaced[0]}")
    return json_response(UrlList(reader().urls(number("limit", 1000, 1) or 100)))


@api.get("/api/export")
@described("The copy, from one snapshot", Export, f"{_FILTERS} as_of duplicates")
def export() -> Response:
    """One snapshot of any size, so it is sent as it is read, after the request has ended."""
    left_out: list[DamagedPage] = []
    duplicates = text("duplicates") is None or flag("duplicates")
    with open_store(reader().settings.store, on_damage=left_out.append) as store:
        found = store.pages(**page_filters(), as_of=text("as_of"), duplicates=duplicates)
    return Response(_exported(found, left_out), content_type=_JSON)


def _exported(found: Iterator[ExportedPage], left_out: list[DamagedPage]) -> Iterator[bytes]:
    yield b'{"pages":['
    for index, each in enumerate(found):
        yield (b",\n" if index else b"\n") + _encoded(each)
    dropped = [_named(each) for each in left_out if isinstance(each, VersionDropped)]
    yield b'\n],"dropped":' + _encoded(dropped)
    if damaged := [_named(each) for each in left_out if not isinstance(each, VersionDropped)]:
        yield b',"damaged":' + _encoded(damaged)
    yield b"}\n"


@api.get("/api/page")
@described("The record of the page at a URL, or one version", (PageReport, Page), "url version")
def page_at_url() -> Response:
    return page(None)


@api.get(_PAGE)
@described("A page's record, or one version", (PageReport, Page), "version")
def page(page_id: int | None) -> Response:
    report = reader().page(page_id)
    if (version := number("version")) is None:
        return json_response(report)
    if report.id is None:
        raise NotFound(f"the store has no text of {report.url} ({report.reason})")
    return json_response(reader().store.page(report.id, version))


@api.get(f"{_PAGE}/diff")
@described("What changed between two versions", Diff, "old new")
def diff(page_id: int) -> Response:
    return json_response(reader().store.diff(page_id, number("old"), number("new")))


@api.get("/api/changes")
@described("The change feed, in order", ChangeBatch, "since store_id host kind keyword")
def changes() -> Response:
    interest = Interest.parse(several("host"), several("kind"), several("keyword"))
    batch = read_batch(
        reader().db, number("since"), interest, text("store_id"), reader().damaged.append
    )
    return json_response(
        ChangeBatch(batch.changes, batch.reached, batch.store_id, not batch.caught_up)
    )


@api.get("/api/changes/latest")
@described("The latest changes, newest first", ChangeList, "host kind limit")
def latest_changes() -> Response:
    limit = number("limit", 200, 1) or 20
    found = reader().store.latest_changes(limit, host=several("host"), kind=several("kind"))
    return json_response(ChangeList(found))


@api.get("/api/search")
@described("Search the copy", Hits, f"q {_FILTERS} any history sort duplicates limit offset")
def search() -> Response:
    hits = reader().hits(number("limit", 100, 1) or 20)
    return json_response(Hits(hits, reader().store.coverage() if flag("history") else None))


@api.get("/api/openapi.json")
@described("This description", dict[str, Any])
def openapi() -> Response:
    return json_response(description(current_app))
