"""The dashboard's forms. Each that succeeds leads to a page that says what was done."""

from typing import Any

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict
from werkzeug.wrappers import Response

from ....refresh.urls.parsing import site_of
from ...config.settings import WatchSettings
from ...reports.timeline import Run
from ...sinks.watches.trial import RECENT, Trial, try_watch
from ...sinks.watches.watch import Watch
from ...store.crawl import pages
from ..forms import hosts
from ..problems import Problem
from ..reader import PAGE_ID, number, reader, several, text
from ..signing_in import visitor
from ..tokens import SESSION_LIFETIME
from ..views import language, link, render
from . import ignoring, tracking, watch_form, watching

acting = Blueprint("acting", __name__)

_OUTCOMES = ("failed", "gone", "changed", "unchanged", "new", "skipped")


@acting.get("/sign-in")
def sign_in() -> ResponseReturnValue:
    who, code = visitor(), text("code")
    if code and who.keys and who.keys.redeem(code):
        response = _done("signed_in", "overview")
        response.set_cookie(
            *(who.cookie_name, who.keys.session(), SESSION_LIFETIME),
            httponly=True,
            samesite="Lax",
            secure=request.is_secure,
        )
        return response
    if who.may_write:
        return redirect(link("overview"), 303)
    if code:
        raise Problem("spent_link", status=403)
    return render("refusal.html", problem=Problem("signed_out"))


@acting.post("/sign-out")
def sign_out() -> Response:
    response = _done("signed_out", "overview")
    response.delete_cookie(visitor().cookie_name)
    return response


@acting.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    visitor().require_sign_in()
    if request.method != "POST":
        return _form("add.html", request.args)
    alone = request.form.get("alone") == "1"
    typed = [line for line in request.form.get("urls", "").splitlines() if line.strip()]
    try:
        reply = tracking.add(urls := tracking.checked_urls(typed), alone)
    except Problem as problem:
        return _form("add.html", request.form, problem)
    outcome = "added" if reply.counts.get("added") else "known"
    if len(urls) > 1:
        return _done(outcome, "sites")
    if alone and (page := pages.find(reader().db, urls[0])):
        return _done(outcome, "page", page_id=page.id)
    return _done(outcome, "site", host=site_of(urls[0]))


@acting.post(f"/sites/<host>/<any({','.join(tracking.SITE_ACTIONS)}):action>")
def site(host: str, action: str) -> Response:
    reply = tracking.act_on_site(host, action, "purge" in request.form)
    outcome = action if reply.done else "under_way"
    return _done(outcome, "sites") if action == "remove" else _done(outcome, "site", host=host)


@acting.post(f"/pages/{PAGE_ID}/<any({','.join(tracking.PAGE_ACTIONS)}):action>")
def page(page_id: int, action: str) -> Response:
    counts = tracking.act_on_page(page_id, action, "purge" in request.form).counts
    outcome = next((f"page_{name}" for name in _OUTCOMES if counts.get(name)), action)
    return _done(outcome, "page", page_id=page_id)


@acting.route(f"/pages/{PAGE_ID}/ignore", methods=["GET", "POST"])
def ignore(page_id: int) -> ResponseReturnValue:
    visitor().require_sign_in()
    asked, shown, selector = request.values, None, request.values.get("selector", "").strip()
    try:
        if request.method == "POST":
            rule = ignoring.save(page_id, asked.get("version", type=int), selector)
            return _done("ignored", "site", host=rule.host)
        shown = ignoring.preview(page_id, number("old"), number("new"), number("part"), selector)
        problem = ignoring.objection(shown)
    except Problem as refused:
        problem = refused
    fields = MultiDict({"selector": shown.selector if shown else selector})
    return _form("ignore.html", fields, problem, page=reader().page(page_id), preview=shown)


@acting.post("/rules/<rule_id>/remove")
def take_back(rule_id: str) -> Response:
    return _done("taken_back", "site", host=ignoring.drop(rule_id).host)


@acting.get("/watches")
def watches() -> str:
    every = watching.reports()
    names = {each.name: each.name for each in every}
    return render("watches.html", watches=every, watch_names=names, problems={})


@acting.get("/watch")
def watch(trial: Trial | None = None) -> str:
    name = text("name") or ""
    recent = Watch(watching.watch_named(name)).recent(reader().db, 2 * RECENT)
    runs = [Run(change, [], 0, change.cursor) for change in recent]
    return render("watch.html", watch=watching.report(name), runs=runs, trial=trial)


@acting.post("/watch")
def test_watch() -> str:
    read, tried = reader(), Watch(watching.watch_named(text("name") or ""))
    return watch(try_watch(read.db, read.settings, tried, read.now))


@acting.route("/watch/edit", methods=["GET", "POST"])
def edit_watch() -> ResponseReturnValue:
    visitor().require_sign_in()
    earlier = watching.saved_watch(name) if (name := text("name")) else None
    known, problem = hosts(), None
    if request.method == "POST":
        try:
            saved = watching.save(watch_form.watch_of(request.form), earlier)
            return _done("watch_saved", "acting.watch", name=saved)
        except Problem as refused:
            problem, fields = refused, request.form.copy()
        for secret in watch_form.SECRET_FIELDS:
            fields.poplist(secret)
    else:
        fields = watch_form.fields_of(earlier or _watch_of_filters(), list(known))
    choices = watch_form.CHOICES | {"hosts": known, "digests": watch_form.DIGESTS}
    return _form("watch_form.html", fields, problem, earlier=earlier, choices=choices)


@acting.post("/watch/remove")
def remove_watch() -> Response:
    watching.drop(text("name") or "")
    return _done("watch_removed", "acting.watches")


def _watch_of_filters() -> WatchSettings:
    """A new watch starts from the filters of the page that led here."""
    lists: dict[str, Any] = {f"{name}s": several(name) for name in ("host", "page_kind", "edit")}
    lists["kinds"] = several("kind") or WatchSettings("").kinds
    spoken: Any = language()
    silent, zone = bool(text("silent")), reader().settings.web.timezone
    return WatchSettings("", text("q"), silent=silent, language=spoken, timezone=zone, **lists)


def _form(
    template: str, fields: watch_form.Fields, problem: Problem | None = None, **values: Any
) -> tuple[str, int]:
    status = problem.status if problem else 200
    return render(template, fields=fields, problem=problem, **values), status


def _done(outcome: str, view: str, **values: Any) -> Response:
    return redirect(link(view, **values, done=outcome), 303)
