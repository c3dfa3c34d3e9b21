"""The dashboard's data as JSON, and the health check."""

from typing import Any

import msgspec
from flask import Blueprint, Response

from ..reading.feed import Interest, read_batch
from ..reports.budget import activity
from ..reports.coordinator import CoordinatorState, coordinator_report
from .reader import LARGEST, in_wanted_state, number, reader, several, text

api = Blueprint("api", __name__)

_PAGE = f"/api/pages/<int(max={LARGEST}):page_id>"


def json_response(value: Any, status: int = 200) -> Response:
    if damaged := reader().damaged:
        named = [{"page_id": d.page_id, "url": d.url, "error": str(d)} for d in damaged]
        value = msgspec.to_builtins(value) | {"damaged": named}
    # Without a bare "<", the answer is inert even in a client that takes it for HTML.
    body = msgspec.json.encode(value).replace(b"<", b"\\u003c")
    return Response(body + b"\n", status, content_type="application/json; charset=utf-8")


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


@api.get("/api/pages")
def pages() -> Response:
    return json_response({"pages": reader().urls(number("limit", 1000, 1) or 100)})


@api.get("/api/page")
@api.get(_PAGE)
def page(page_id: int | None = None) -> Response:
    return json_response(reader().page(page_id))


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
    return json_response({"hits": reader().hits(number("limit", 100, 1) or 20)})
