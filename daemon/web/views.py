"""The dashboard's pages."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, render_template, request, url_for

from ...refresh.page.edits.records import EditKind
from ..errors import UsageError
from ..reading.feed import Interest
from ..reading.matching import query_matcher
from ..reports.budget import activity
from ..reports.page import UnknownUrl
from ..reports.sites import count_states
from ..reports.timeline import Run, Timeline, Wanted
from ..reports.unreachable import DOWN, fresh_share
from ..store.database import writer_pid
from ..store.queries.history import EventWindow
from ..store.records import EventKind
from ..store.saved import ignore_rules
from . import crawled, excerpts, forms, translation
from .page_versions import shown_of
from .plot import plot
from .reader import PAGE_ID, flag, in_wanted_state, offset, reader, text, wanted_changes
from .signing_in import visitor
from .wording import LANGUAGES, Wording

views = Blueprint("views", __name__)

_ROWS, _HITS = 50, 20
_LATEST_SHOWN = 8
_SITES_DOING = tuple(kind for kind in EventKind if kind is not EventKind.REINDEXED)


class Slice(NamedTuple):
    rows: list[Any]
    previous: int | None  # offsets
    following: int | None


def render(template: str, **values: Any) -> str:
    t = Wording(language(), reader().now, reader().zone)
    return render_template(
        template,
        t=t,
        chosen_language=_chosen_language(),
        damaged=list(dict.fromkeys(each.url for each in reader().damaged)),
        link=link,
        form_key=visitor().form_key,
        has_session=visitor().has_session,
        is_stopped=lambda: writer_pid(reader().settings.store) is None,
        here=_here,
        crawled=crawled,
        excerpts=excerpts,
        fits_date_field=forms.fits_date_field,
        notice=partial(translation.notice, t),
        site_reason=partial(translation.site_reason, t),
        page_reason=partial(translation.page_reason, t),
        undelivered=partial(translation.undelivered, t),
        why=partial(translation.why, t),
        **values,
    )


@views.get("/")
def overview() -> str:
    read = reader()
    status = read.status()
    return render(
        "overview.html",
        status=status,
        down=sum(status.site_states[state] for state in DOWN),
        down_states=DOWN,
        unreachable=status.unreachable,
        fresh_share=partial(fresh_share, unreachable=status.unreachable, pages=status.totals.pages),
        activity=activity(read.db, read.now),
        runs=_latest(),
        fields={},
        problem=None,
    )


@views.get("/sites")
def sites() -> str:
    every = reader().sites()
    wanted = in_wanted_state(every)[offset() :]
    return render("sites.html", states=count_states(every), sites=_slice(wanted, _ROWS))


@views.get("/sites/<host>")
def site(host: str) -> str:
    model = reader().site(host)
    rules = [each for each in ignore_rules.every(reader().db) if each.host == model.site.host]
    return render("site.html", model=model, rules=rules, runs=_latest(model.site.host))


@views.get("/pages")
def pages() -> tuple[str, int]:
    problems = forms.problems("host", "status")
    listed = reader().counted_pages if text("role") == "page" else reader().urls
    # Links to a site that is not tracked may have been refused, and those are listed.
    rows = listed(_ROWS + 1) if set(problems.values()) <= {forms.UNKNOWN_HOST} else []
    if problems and not rows:
        return _form("pages.html", problems, pages=None)
    return _form("pages.html", {}, pages=_slice(rows, _ROWS))


@views.get("/changes")
def changes() -> tuple[str, int]:
    fields = ("q", "host", "since", "until", "page_kind", "edit")
    problems = forms.problems(*fields)
    found = None if problems else _timeline()
    used = {name: request.args.getlist(name) for name in (*fields, "kind", "silent") if text(name)}
    choices = {"kinds": list(EventKind), "edits": list(EditKind)}
    return _form("changes.html", problems, timeline=found, filters=used, **choices)


@views.get("/page")
@views.get(f"/pages/{PAGE_ID}")
def page(page_id: int | None = None) -> tuple[str, int]:
    try:
        report = reader().page(page_id)
    except (UsageError, UnknownUrl) as error:
        if page_id is not None:
            raise
        unknown = isinstance(error, UnknownUrl)
        problem = {"url": "problem.unknown_url" if unknown else "problem.url"}
        return _form("pages.html", problem, pages=None)[0], 404 if unknown else 400
    shown, timing = shown_of(report), report.schedule
    drawn = plot(timing.curve, timing.interval or 0) if timing.curve else None
    status = 404 if shown.absent is not None else 200
    return render("page.html", page=report, shown=shown, plot=drawn), status


@views.get("/search")
def search() -> tuple[str, int]:
    fields = ("q", "host", "language", "since", "until", "kind", "author", "section", "sort")
    problems = forms.problems(*fields)
    if problems or not (query := text("q")):
        return _form("search.html", problems, hits=None)
    hits, any_word = reader().hits(_HITS + 1), flag("any")
    fell_back = False
    if not (hits or any_word or offset()) and len(query_matcher(query).groups) > 1:
        hits = reader().hits(_HITS + 1, any_word=True)
        fell_back = bool(hits)
    return _form(
        "search.html",
        {},
        hits=_slice(hits, _HITS),
        fell_back=fell_back,
        any_word=any_word or fell_back,
        history=flag("history"),
        coverage=reader().store.coverage(),
    )


def _form(template: str, problems: dict[str, str], **values: Any) -> tuple[str, int]:
    choices = {"hosts": forms.hosts(), "page_kinds": forms.PAGE_KINDS}
    return render(template, problems=problems, **choices, **values), 400 if problems else 200


def _timeline() -> Timeline:
    """A new reading of a whole site would hide all else, so those are shown only if asked for."""
    wanted, is_one_page = wanted_changes(), bool(text("page"))
    if not (wanted.interest.kinds or is_one_page):
        wanted = replace(wanted, interest=replace(wanted.interest, kinds=_SITES_DOING))
    return reader().timeline(wanted, _ROWS, fold=not is_one_page)


def _latest(*hosts: str) -> list[Run]:
    wanted = Wanted(Interest(hosts, _SITES_DOING), EventWindow())
    return reader().timeline(wanted, _LATEST_SHOWN).runs


def _slice(rows: list[Any], size: int) -> Slice:
    start = offset()
    previous = max(start - size, 0) if start else None
    return Slice(rows[:size], previous, start + size if len(rows) > size else None)


def language() -> str:
    return _chosen_language() or _preferred_language()


def _chosen_language() -> str | None:
    return code if (code := text("lang")) in LANGUAGES else None


def _preferred_language() -> str:
    # werkzeug's own match would put an exact "en" before a preferred "ar-EG".
    accepted = sorted(request.accept_languages, key=lambda each: -each[1])
    codes = (name.lower().partition("-")[0] for name, quality in accepted if quality)
    return next((code for code in codes if code in LANGUAGES), LANGUAGES[0])


def link(view: str, **values: Any) -> str:
    return url_for(view if "." in view else f"views.{view}", **values, lang=_chosen_language())


def _here(**changes: Any) -> str:
    """This page's address, with some parameters changed; None drops one."""
    parameters = request.args.to_dict(flat=False) | {"done": None} | changes
    query = urlencode({key: each for key, each in parameters.items() if each is not None}, True)
    return f"?{query}"
