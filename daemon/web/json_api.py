"""The dashboard's data as JSON, and the health check."""

from collections.abc import Iterator
from typing import Any

import msgspec
from flask import Blueprint, Response

from ..api import DamagedPage, ExportedPage, NotFound, VersionDropped, open_store
from ..errors import UsageError
from ..reading.feed import Interest, read_batch
from ..reports.budget import activity
from ..reports.coordinator import CoordinatorState, coordinator_report
from .reader import LARGEST, flag, in_wanted_state, number, page_filters, reader, several, text

api = Blueprint("api", __name__)

_PAGE = f"/api/pages/<int(max={LARGEST}):page_id>"
_JSON = "application/json; charset=utf-8"


def json_response(value: Any, status: int = 200) -> Response:
    if damaged := reader().damaged:
        value = msgspec.to_builtins(value) | {"damaged": list(map(_named, damaged))}
    return Response(_encoded(value) + b"\n", status, content_type=_JSON)


def _encoded(value: Any) -> bytes:
    # Without a bare "<", the answer is inert even in a client that takes it for HTML.
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _named(damage: DamagedPage) -> dict[str, Any]:
    return {"page_id": damage.page_id, "url": damage.url, "error": str(damage)}


@api.get("/healthz")
def health() -> Response:
    read = reader()
    state = coordinator_report(read.db, read.settings.store, read.now).state
    healthy = state is not CoordinatorState.STALLED
    return json_response({"ok": healthy, "coordinator": state}, 200 if healthy else 503)


@api.get("/api/status")
def status() -> Response:
    return json_response(reader().status())


@api.get("/api/activity")
def recent_activity() -> Response:
    return json_response({"activity": activity(reader().db, reader().now)})


@api.get("/api/sites")
def sites() -> Response:
    return json_response({"sites": in_wanted_state(reader().sites())})


@api.get("/api/sites/<host>")
def site(host: str) -> Response:
    return json_response(reader().site(host))


@api.get("/api/pages")
def pages() -> Response:
    if misplaced := [name for name in ("as_of", "kind", "author", "section") if text(name)]:
        raise UsageError(f"this lists URLs as they are now; ask /api/export for {misplaced[0]}")
    return json_response({"pages": reader().urls(number("limit", 1000, 1) or 100)})


@api.get("/api/export")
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
@api.get(_PAGE)
def page(page_id: int | None = None) -> Response:
    report = reader().page(page_id)
    if (version := number("version")) is None:
        return json_response(report)
    if report.id is None:
        raise NotFound(f"the store has no text of {report.url} ({report.reason})")
    return json_response(reader().store.page(report.id, version))


@api.get(f"{_PAGE}/diff")
def diff(page_id: int) -> Response:
    return json_response(reader().store.diff(page_id, number("old"), number("new")))


@api.get("/api/changes")
def changes() -> Response:
    interest = Interest.parse(several("host"), several("kind"), several("keyword"))
    batch = read_batch(
        reader().db, number("since"), interest, text("store_id"), reader().damaged.append
    )
    return json_response(
        {
            "changes": batch.changes,
            "cursor": batch.reached,
            "store_id": batch.store_id,
            "more": not batch.caught_up,
        }
    )


@api.get("/api/changes/latest")
def latest_changes() -> Response:
    limit = number("limit", 200, 1) or 20
    found = reader().store.latest_changes(limit, host=several("host"), kind=several("kind"))
    return json_response({"changes": found})


@api.get("/api/search")
def search() -> Response:
    answer: dict[str, Any] = {"hits": reader().hits(number("limit", 100, 1) or 20)}
    if flag("history"):
        answer["coverage"] = reader().store.coverage()
    return json_response(answer)
