"""Which text and which change a page's view shows. No version ever stands in for another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from ...refresh.search.snippets import best_passage, matching_slices
from ..api import Change, DamagedPage, Diff, Page
from ..reading.feed import Interest
from ..reading.matching import query_matcher
from ..reports.page import PageReport
from ..reports.timeline import Wanted
from ..store.queries.history import EventWindow
from ..store.records import EventKind
from .crawled import highlighted, plain
from .reader import flag, number, reader, text


@dataclass
class Shown:
    copy: Page | None = None
    title: Markup | None = None
    passages: Sequence[Markup | str] = ()  # with a search's words marked
    match: int | None = None  # the passage that answers the search best
    text_first: bool = False  # the reader came for the text, not for a change
    diff: Diff | None = None
    change: Change | None = None  # the feed's account of that diff
    absent: int | None = None  # a version that was asked for, and is not kept


def shown_of(report: PageReport) -> Shown:
    kept = [each.version for each in report.versions]
    version, old, new = number("version"), number("old"), number("new")
    if old is None and new in kept and new is not None and new > 1:
        old = new - 1
    # Version 0 is the empty page, which a diff may start from.
    asked = (each for each in (version, new, old or None) if each is not None)
    shown = Shown(absent=next((each for each in asked if each not in kept), None))
    if report.id is None or not kept:
        return shown
    # By its number, since the daemon may store a later one while this view is being made.
    wanted = next(each for each in (version, new, kept[-1]) if each is not None)
    if wanted not in kept:
        return shown
    try:
        shown.copy = reader().store.page(report.id, wanted)
        if shown.absent is None and version is None and (len(kept) > 1 or old is not None):
            shown.diff = reader().store.diff(report.id, old, wanted)
            shown.change = _change(shown.diff)
    except DamagedPage as damage:
        reader().damaged.append(damage)
    if shown.copy:
        _mark(shown, shown.copy)
    shown.text_first = version is not None or shown.match is not None
    return shown


def _change(diff: Diff) -> Change | None:
    if diff.old is None or diff.old.version + 1 != diff.new.version:
        return None
    window = EventWindow(page_id=diff.page_id, version=diff.new.version)
    runs = reader().timeline(Wanted(Interest(kinds=(EventKind.CHANGED,)), window), 1).runs
    return runs[0].latest if runs else None


def _mark(shown: Shown, copy: Page) -> None:
    passages = copy.text.split("\n")
    if not (query := text("q")):
        shown.passages = list(map(plain, passages))
        return
    matcher = replace(query_matcher(query), any_word=flag("any"))
    texts = [copy.title or "", *passages]
    terms = list(map(matcher.analyzer.terms, texts))
    slices = [matching_slices(matcher, *pair) for pair in zip(texts, terms, strict=True)]
    shown.title, *shown.passages = map(highlighted, texts, slices)
    if any(slices[1:]):
        shown.match = best_passage(matcher, terms[1:])
