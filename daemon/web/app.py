"""The web application: who gets in, what every answer carries, and how errors are told."""

import logging
from pathlib import Path

from flask import Flask, Response, g, request
from jinja2 import FunctionLoader, StrictUndefined
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from ..api import CursorError, NotFound
from ..config.settings import Settings
from ..errors import RefreshdError, UsageError
from ..reports.page import UnknownUrl
from ..store.database import DatabaseError
from .access import Access
from .acting.json_api import acting_api
from .acting.submitting import EditAlone
from .acting.views import acting
from .json_api import api, json_response
from .metrics import metrics
from .monitoring import monitoring
from .openapi import Refusal
from .problems import Problem
from .reader import Reader
from .signing_in import Visitor
from .tokens import make_token
from .views import render, views

log = logging.getLogger(__name__)

LARGEST_BODY = 256_000

_HEADERS = {
    # No script runs and nothing loads from elsewhere, even if crawled text did get past escaping.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATUSES = ((CursorError, 410), (UsageError, 400), (NotFound, 404), (UnknownUrl, 404))


def create_app(settings: Settings, edit_alone: EditAlone | None = None) -> Flask:
    """Without `edit_alone`, it can change things only while another process writes the store."""
    app = Flask(__name__, static_folder=None)
    app.config.update(SETTINGS=settings, EDIT_ALONE=edit_alone, MAX_CONTENT_LENGTH=LARGEST_BODY)
    app.jinja_options = {
        "loader": FunctionLoader(_packaged),
        "autoescape": True,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    access = Access(settings.web)
    make_token(settings)

    @app.before_request
    def admit() -> Response | None:
        g.reader, g.visitor = Reader(app.config["SETTINGS"]), Visitor(settings)
        if not access.knows_host(request.headers.get("Host", "")):
            return _plain("unknown Host header; add the name to web.allow_hosts", 403)
        is_signing_in = request.endpoint == "acting.sign_in" and "code" in request.args
        if not (
            access.admits(request.headers.get("Authorization"))
            or g.visitor.has_session
            or is_signing_in
        ):
            refusal = _plain("give web.token as a bearer token, or as the password", 401)
            refusal.headers["WWW-Authenticate"] = 'Basic realm="refreshd", charset="UTF-8"'
            return refusal
        if request.url_rule and request.method not in ("GET", "HEAD", "OPTIONS"):
            g.visitor.admit_write()
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.teardown_request
    def release(_: BaseException | None) -> None:
        if "reader" in g:
            g.reader.close()

    app.add_url_rule("/style.css", "style", _style)
    for blueprint in (views, api, metrics, monitoring, acting, acting_api):
        app.register_blueprint(blueprint)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(Problem, _object)
    app.register_error_handler(RefreshdError, _explain)
    app.register_error_handler(DatabaseError, _unreadable)
    return app


def _packaged(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _style() -> Response:
    return Response(_packaged("style.css"), mimetype="text/css")


def _refuse(error: HTTPException) -> Response:
    if isinstance(error, MethodNotAllowed):
        response = _error(f"this address does not take {request.method}", 405)
        response.headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
        return response
    status = error.code or 500
    return _error("nothing is at this address" if status == 404 else error.name, status)


def _object(problem: Problem) -> Response:
    if not request.path.startswith("/api/"):
        return Response(render("refusal.html", problem=problem), problem.status)
    response = json_response(Refusal(str(problem), problem.field), problem.status)
    if problem.status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="refreshd"'
    return response


def _explain(error: RefreshdError) -> Response:
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 503)
    return _error(str(error), status)


def _unreadable(error: DatabaseError) -> Response:
    log.warning("the dashboard cannot read the store: %s", error)
    return _error(f"cannot read the store: {error}; run `refreshd check`", 503)


def _error(message: str, status: int) -> Response:
    if request.path == "/metrics":
        return _plain(message, status)
    if request.path == "/healthz" or request.path.startswith("/api/"):
        return json_response(Refusal(message), status)
    return Response(render("error.html", message=message, status=status), status)


def _plain(message: str, status: int) -> Response:
    return Response(f"{message}\n", status, mimetype="text/plain")
