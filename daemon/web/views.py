"""The dashboard's pages."""

from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, render_template, request, url_for

from ..api import DamagedPage
from ..errors import UsageError
from ..reports.budget import activity
from ..reports.sites import count_states
from ..store.records import EventKind
from . import crawled, excerpts, translation
from .plot import plot
from .reader import LARGEST, in_wanted_state, number, offset, reader, several, text
from .wording import LANGUAGES, Wording

views = Blueprint("views", __name__)

_ROWS, _HITS = 50, 20
_LATEST_SHOWN, _LATEST_READ = 8, 100
_SITES_DOING = [kind for kind in EventKind if kind is not EventKind.REINDEXED]


class Slice(NamedTuple):
    rows: list[Any]
    previous: int | None  # offsets
    following: int | None


def render(template: str, **values: Any) -> str:
    t = Wording(_chosen_language() or _preferred_language(), reader().now)
    return render_template(
        template,
        t=t,
        chosen_language=_chosen_language(),
        damaged=list(dict.fromkeys(each.url for each in reader().damaged)),
        link=_link,
        here=_here,
        crawled=crawled,
        excerpts=excerpts,
        notice=partial(translation.notice, t),
        site_reason=partial(translation.site_reason, t),
        page_reason=partial(translation.page_reason, t),
        why=partial(translation.why, t),
        **values,
    )


@views.get("/")
def overview() -> str:
    read = reader()
    # A front page changes all the time, and would crowd out the rest.
    latest = {}
    for change in read.store.latest_changes(_LATEST_READ, kind=_SITES_DOING):
        latest.setdefault(change.page_id, change)
    return render(
        "overview.html",
        status=read.status(),
        activity=activity(read.db, read.now),
        changes=list(latest.values())[:_LATEST_SHOWN],
    )


@views.get("/sites")
def sites() -> str:
    every = reader().sites()
    wanted = in_wanted_state(every)[offset() :]
    return render("sites.html", states=count_states(every), sites=_slice(wanted, _ROWS))


@views.get("/pages")
def pages() -> str:
    return render("pages.html", pages=_slice(reader().urls(_ROWS + 1), _ROWS))


@views.get("/changes")
def changes() -> str:
    latest = reader().store.latest_changes(_ROWS, host=several("host"), kind=several("kind"))
    return render("changes.html", changes=latest, kinds=list(EventKind))


@views.get("/page")
@views.get(f"/pages/<int(max={LARGEST}):page_id>")
def page(page_id: int | None = None) -> str:
    report, diff = reader().page(page_id), None
    kept = [version.version for version in report.versions]
    old, new = number("old"), number("new")
    if report.id is not None and len(kept) > 1:
        # Retention may have dropped the version that a link names, or the one before it.
        new = max(new or kept[-1], kept[1] if old is None else kept[0])
        try:
            diff = reader().store.diff(report.id, old, new)
        except DamagedPage as damage:
            reader().damaged.append(damage)
    timing = report.schedule
    drawn = plot(timing.curve, timing.interval or 0) if timing.curve else None
    return render("page.html", page=report, diff=diff, plot=drawn)


@views.get("/search")
def search() -> tuple[str, int]:
    try:
        hits = _slice(reader().hits(_HITS + 1), _HITS) if text("q") else None
    except UsageError as error:
        return render("search.html", hits=None, problem=str(error)), 400
    return render("search.html", hits=hits, problem=None), 200


def _slice(rows: list[Any], size: int) -> Slice:
    start = offset()
    previous = max(start - size, 0) if start else None
    return Slice(rows[:size], previous, start + size if len(rows) > size else None)


def _chosen_language() -> str | None:
    return language if (language := text("lang")) in LANGUAGES else None


def _preferred_language() -> str:
    # werkzeug's own match would put an exact "en" before a preferred "ar-EG".
    accepted = sorted(request.accept_languages, key=lambda each: -each[1])
    codes = (name.lower().partition("-")[0] for name, quality in accepted if quality)
    return next((code for code in codes if code in LANGUAGES), LANGUAGES[0])


def _link(view: str, **values: Any) -> str:
    return url_for(f"views.{view}", **values, lang=_chosen_language())


def _here(**changes: Any) -> str:
    """This page's address, with some parameters changed; None drops one."""
    parameters = request.args.to_dict(flat=False) | changes
    query = urlencode({key: each for key, each in parameters.items() if each is not None}, True)
    return f"?{query}"
