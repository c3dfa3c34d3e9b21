"""The report of a period, and each watch's Atom feed."""

from tempfile import TemporaryFile

from flask import Blueprint, Response, abort, request, send_file

from ..errors import UsageError
from ..export.report.as_csv import write_csv
from ..export.report.as_html import POLICY, write_html
from ..export.report.findings import Scope
from ..sinks.watches.atom import atom_feed
from .reader import reader, text

monitoring = Blueprint("monitoring", __name__)


@monitoring.get("/report")
def report() -> Response:
    read, form, language = reader(), text("format") or "html", text("lang")
    if form not in ("html", "csv") or language not in (None, "en", "ar"):
        raise UsageError("a report's format is html or csv, and its lang is en or ar")
    wanted = text("since") or "7d", text("until"), text("watch"), language
    scope = Scope.parse(read.watches(), *wanted, read.now)
    # Through a file, so that neither memory nor a transaction waits on a slow client.
    file = TemporaryFile()  # noqa: SIM115
    (write_csv if form == "csv" else write_html)(read.db, scope, file, read.damaged.append)
    file.seek(0)
    name = f"report.{form}"
    response = send_file(file, f"text/{form}", as_attachment=form == "csv", download_name=name)
    response.headers["Content-Security-Policy"] = f"{POLICY}; frame-ancestors 'none'"
    response.headers["Cache-Control"] = "no-store"
    return response


@monitoring.get("/watches/<path:name>.atom")
def feed(name: str) -> Response:
    watch = next((each for each in reader().watches() if each.name == name), None)
    if watch is None:
        abort(404)
    body = atom_feed(reader().db, watch, request.base_url)
    return Response(body, content_type="application/atom+xml; charset=utf-8")
