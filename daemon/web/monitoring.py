"""The report of a period, and each watch's Atom feed."""

from collections.abc import Collection
from datetime import UTC
from tempfile import TemporaryFile

from flask import Blueprint, Response, abort, request, send_file

from ..errors import UsageError
from ..export.report.as_csv import write_csv
from ..export.report.as_html import POLICY, write_html
from ..export.report.findings import Scope
from ..export.report.period import parse_period
from ..sinks.watches.atom import atom_feed
from .reader import reader, text
from .views import render

monitoring = Blueprint("monitoring", __name__)

_LONG_AGO = "1971-01-01"


@monitoring.get("/report")
def report() -> Response:
    read, form, language = reader(), text("format") or "html", text("lang")
    if form not in ("html", "csv") or language not in (None, "en", "ar"):
        raise UsageError("a report's format is html or csv, and its lang is en or ar")
    since, until, watches = text("since") or "7d", text("until"), read.watches()
    try:
        zone = read.settings.web.timezone
        scope = Scope.parse(watches, since, until, text("watch"), language, read.now, zone)
    except UsageError:
        names = {watch.name: watch.name for watch in watches}
        problems = _problems(since, until, names)
        return Response(render("report_form.html", problems=problems, watch_names=names), 400)
    # Through a file, so that neither memory nor a transaction waits on a slow client.
    file = TemporaryFile()  # noqa: SIM115
    (write_csv if form == "csv" else write_html)(read.db, scope, file, read.damaged.append)
    file.seek(0)
    name = f"report.{form}"
    response = send_file(file, f"text/{form}", as_attachment=form == "csv", download_name=name)
    response.headers["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'none'"
    response.headers["Cache-Control"] = "no-store"
    return response


def _problems(since: str, until: str | None, watches: Collection[str]) -> dict[str, str]:
    """Why a report was refused, by field."""
    if (watch := text("watch")) and watch not in watches:
        return {"watch": "problem.choice"}
    for field, typed in (("since", since), ("until", until)):
        try:
            parse_period(_LONG_AGO, typed, reader().now, UTC)
        except UsageError:
            return {field: "problem.date"}
    return {"until": "problem.range"}


@monitoring.get("/watches/<path:name>.atom")
def feed(name: str) -> Response:
    watch = next((each for each in reader().watches() if each.name == name), None)
    if watch is None:
        abort(404)
    body = atom_feed(reader().db, watch, request.base_url)
    return Response(body, content_type="application/atom+xml; charset=utf-8")
