"""`refreshd show`: one page's record, visits, fitted curve, and the reason for its next visit."""

import textwrap
import time
from collections.abc import Iterator
from datetime import datetime

import click

from ....refresh.urls.display import display_url
from ...reading.history import read_version
from ...reading.records import Page
from ...reports.page import PageReport, page_report
from ...reports.sites import span
from ...store.database import reading
from ...store.records import Found, Role
from ..damage import naming_damage
from ..invocation import Invocation, common_options
from ..sections import say_sections
from ..terminal import say, say_json

_VISITS_LISTED = 10
_CURVE_POINTS = 6
_BAR = 30
_FOUND = {
    Found.SEED: "as a seed",
    Found.LINK: "by a link",
    Found.NEWS: "by a new link on a known page",
    Found.NO_NEW_TEXT: "by a link on a page that had no new text",
    Found.ASIDE: "by a link that says nofollow, or leads to another view of its page",
    Found.NAMED: "in robots.txt, or in a feed or sitemap that is a seed",
    Found.GUESS: "at the usual place of a sitemap",
}


@click.command("show")
@click.argument("url")
@click.option("--version", type=int, metavar="N", help="Show that version's text in full instead.")
@common_options
def command(invocation: Invocation, url: str, version: int | None) -> None:
    """Show a page's record, visits and fitted curve, and why its next visit is when it is.

    URL may be any address that the page has had, or its id. With --json, the text comes too.
    """
    wanted = int(url) if url.isdecimal() and len(url) < 19 else url
    if version is not None:
        with reading(invocation.settings.store) as db:
            copy = read_version(db, wanted, version)
        (say_json if invocation.json else _show_version)(copy)
        return
    with naming_damage() as on_damage:
        now = time.time()
        with reading(invocation.settings.store) as db:
            page = page_report(db, invocation.settings, wanted, now, on_damage)
        if invocation.json:
            say_json(page)
        else:
            _show(page, now)


def _show_version(page: Page) -> None:
    facts = {
        "URL": display_url(page.url),
        "Title": page.title,
        "Version": f"{page.version}, first seen {page.changed_at}",
        "Author": page.author,
        "Published": page.published,
    }
    say_sections({name: [value] if value else [] for name, value in facts.items()})
    for passage in page.text.split("\n"):
        say("")
        say(passage)


def _show(page: PageReport, now: float) -> None:
    say_sections(
        {
            "URL": [display_url(page.url)],
            "Moved from": list(map(display_url, page.previous_urls)),
            "Title": [page.title] if page.title else [],
            "Status": [page.status + (f": {page.reason}" if page.reason else "")],
            "Held back": [page.held_back] if page.held_back else [],
            "Copy": _copy(page),
            "Found": _found(page, now),
            "Pattern": _pattern(page),
            "Fetched": [_moment(page.fetched_at, now)] if page.fetched_at else [],
            "Changed": [_moment(page.changed_at, now)] if page.changed_at else [],
            "Next visit": [_moment(page.next_visit, now)] if page.next_visit else [],
            "Why": textwrap.wrap(page.schedule.summary, 86, break_on_hyphens=False),
            "Signals": _signals(page),
            "Curve": _curve(page),
            "Visits": _visits(page),
        }
    )


def _moment(time: str, now: float) -> str:
    ahead = datetime.fromisoformat(time).timestamp() - now
    return f"{time[:19]}Z ({f'in {span(ahead)}' if ahead > 0 else f'{span(-ahead)} ago'})"


def _copy(page: PageReport) -> Iterator[str]:
    if page.role is not Role.PAGE:
        yield f"none: it is a {page.role}, read for its links"
    if page.text is not None:
        facts = {
            "version": page.version,
            "kind": page.kind,
            "author": page.author,
            "language": page.language,
            "published": page.published,
            "words": f"{len(page.text.split()):,}",
        }
        yield ", ".join(f"{name} {value}" for name, value in facts.items() if value)
        if page.schedule.staleness is not None:
            yield f"expected to be {page.schedule.staleness:.1%} out of date now"
    if page.duplicate_of_url:
        yield f"a near-duplicate of {display_url(page.duplicate_of_url)}"


def _pattern(page: PageReport) -> Iterator[str]:
    if learned := page.pattern:
        yield f"{display_url(learned.pattern)}: {learned.summary}"
        if learned.worthless:
            trial = learned.next_trial and f", and one is tried from {learned.next_trial[:10]}"
            yield f"found worthless: {learned.skipped:,} URLs are skipped{trial or ''}"
            yield "always_fetch in [[sites]] overrules that"


def _signals(page: PageReport) -> Iterator[str]:
    for signal in page.signals:
        if signal.url != page.url:
            yield display_url(signal.url)
        yield signal.summary


def _found(page: PageReport, now: float) -> Iterator[str]:
    yield _moment(page.found_at, now) + (f" {_FOUND[page.found]}" if page.found else "")
    if page.id is not None:
        yield f"id {page.id}, depth {page.depth}, weight {page.weight:.3g}"


def _curve(page: PageReport) -> Iterator[str]:
    if curve := page.schedule.curve:
        yield "expected divergence, by time since a visit"
        last = len(curve.fitted) - 1
        for step in range(_CURVE_POINTS):
            age, divergence = curve.fitted[round(step * last / (_CURVE_POINTS - 1))]
            yield f"{span(age):>6} {divergence:>7.1%}  {'#' * round(divergence * _BAR)}".rstrip()


def _visits(page: PageReport) -> Iterator[str]:
    for visit in reversed(page.visits[-_VISITS_LISTED:]):
        line = f"{visit.time[:19]}Z  {visit.http_status or '-':>3}  {visit.outcome}"
        if visit.outcome == "changed" and visit.divergence is not None:
            line += f" by {visit.divergence:.1%}"
        if visit.outcome in ("new", "changed") and visit.version:
            line += f", version {visit.version}"
        yield line
    if earlier := len(page.visits[:-_VISITS_LISTED]):
        yield f"and {earlier} earlier; --json lists them"
