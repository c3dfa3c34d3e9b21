"""When a page was published and last edited. A relative date never holds still, so is not read."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from ...arabic.dates import MONTHS, parse_date
from ..edits.identity import is_same_day
from ..html.markup import Markup
from ..html.outline import TextBlock
from ..html.zones import Zone
from ..text.phrases import plain
from .cues import cue_pattern, cues
from .last_edit import last_edit, without_editor
from .layout import Layout, names_of
from .linked_data import LinkedData

_PUBLISHED_META = (
    "og:article:published_time og:published_time datepublished article:published "
    "article.published publishdate publish_date publish-date pubdate publication_date "
    "published_time published_date parsely-pub-date sailthru.date citation_publication_date "
    "citation_date dcterms.issued dc.date.issued dcterms.created dc.date.created "
    "originalpublicationdate datecreated"
)
_UNLABELLED_META = "dc.date dcterms.date date"
_PUBLISHED_NAME = re.compile(r"(?:publi|pub_?|creat|release|post).*(?:date|time|at$)|date.*publi")
_MODIFIED_META = (
    "article:modified_time og:updated_time datemodified dcterms.modified dc.date.modified "
    "article.updated lastmod last_updated_date"
)
_MARKED = '[itemprop~="datePublished"], [itemprop~="dateModified"], time, abbr.published'
_MODIFIED_NAME = re.compile(r"modif|updat|edited")
_DATED_PATH = re.compile(
    r"[/_-]((?:19|20)\d\d)(?:[/-](\d\d?)[/-](\d\d?)|/?(\d\d)(\d\d)(?=[/_-]))(?!\d)"
)
_SAME_DAY_ALMOST_EVERYWHERE = re.compile(r"T(?:0[89]|1\d)")
# "Riyadh, 15 March 2024 - The ministry ..."
_DATELINE = re.compile(
    r"[^\d.]{0,25}\d[^|–—:]{2,18}\d{4}(?=\W{0,2}(?:[-–—|:(]|\N{ARABIC LETTER MEEM}\b))"
    r"|\d\d?\.\d\d?\.\d{4}"
)
_IN_DATA = re.compile(
    rb"""ublish(?:ed|ed_?[aA]t|(?:ed)?_?[dD]ate)\\?["']?: ?\\?["']"""
    rb"(\d{4}-\d\d-\d\d[\w:.+-]{0,20})"
)
_CLOCK = re.compile(r"\d:\d\d")
_OPENING = 6
_MOST_BLOCKS = 500
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_LONGEST_DATE_LINE = 160
_MOST_MARKED = 30
_MOST_LABELLED_WORDS = 20
# In blocks from the headline, as `Layout.distance` counts them; a label is worth so many.
_UNDER_HEADLINE, _FAR, _LABELLED = 6, 50, 25


class _Shown(NamedTuple):
    rank: int
    is_edit: bool
    text: str
    is_labelled: bool


class Dates:
    def __init__(self, markup: Markup, data: LinkedData, url: str, layout: Layout) -> None:
        self._markup, self._data, self._url, self._layout = markup, data, url, layout

    @cached_property
    def _declared(self) -> str | None:
        meta = self._markup.meta
        declared = [
            meta.get("article:published_time", ""),
            *self._data.texts("datePublished"),
            *self._data.texts("dateCreated"),
            *self._data.texts("uploadDate"),
            *(meta.get(name, "") for name in _PUBLISHED_META.split()),
        ]
        return _in_own_zone(declared)

    @property
    def is_labelled(self) -> bool:
        """Whether the page says that `published` is the date of publication."""
        labelled = (each.text for each in self._shown if each.is_labelled and not each.is_edit)
        return self._declared is not None or _first(labelled) == self.published

    @cached_property
    def published(self) -> str | None:
        """Structured metadata first, then a date line by the headline, then a date in the URL."""
        date = self._declared
        if date is None:
            return _first(self._undeclared())
        may_be_a_day_off = date.endswith("Z") and not _SAME_DAY_ALMOST_EVERYWHERE.match(date, 10)
        may_be_a_save = date[:10] == (self._declared_edit or "")[:10]
        if not (may_be_a_day_off or may_be_a_save):
            return date
        # The day that readers see is the publisher's, and does not move with each save.
        near = self._written(within=_UNDER_HEADLINE)
        shown = _first(each.text for each in near if not each.is_edit)
        if shown is None or shown[:10] == date[:10]:
            return date
        if is_same_day(shown, date):
            return shown if may_be_a_day_off else date
        return min(shown, date) if may_be_a_save else date

    @cached_property
    def _shown(self) -> list[_Shown]:
        return sorted([*self._marked(), *self._written()], key=lambda each: each.rank)

    def _undeclared(self) -> Iterator[str]:
        meta, layout = self._markup.meta, self._layout
        yield from (each.text for each in self._shown if not each.is_edit)
        yield from (meta.get(name, "") for name in _UNLABELLED_META.split())
        yield from (value for name, value in meta.items() if _PUBLISHED_NAME.search(name[-60:]))
        if layout.is_hub:
            return
        if dated := _DATED_PATH.search(urlsplit(self._url).path):
            yield "{}-{:0>2}-{:0>2}".format(*filter(None, dated.groups()))
        for index in layout.content[:_OPENING]:
            if dateline := _DATELINE.match(layout.blocks[index].text):
                yield dateline[0]
        yield from self._further_off()
        in_data = {found[1] for found in _IN_DATA.finditer(self._markup.html)}
        if len({date[:10] for date in in_data}) == 1:
            yield min(in_data).decode()

    def _further_off(self) -> Iterator[str]:
        """A date line anywhere in the text: one with a label, or else the only one."""
        layout, lines = self._layout, {}
        for index in range(
            layout.start, min(layout.end + 1, len(layout.blocks), layout.start + _MOST_BLOCKS)
        ):
            block = layout.blocks[index]
            if block.size <= _LONGEST_DATE_LINE and _YEAR.search(block.text):
                words = plain(block.text)
                is_other = _is_edit(words) or cue_pattern("not_dates").search(words)
                if not is_other and _is_date_line(block) and layout.is_own(index):
                    if cue_pattern("published").search(words):
                        yield block.text
                    if date := parse_date(block.text):
                        lines[date[:10]] = block.text
                    if len(lines) > 1:
                        return
        edits = {each.text for each in self._shown if each.is_edit}
        yield from (line for line in lines.values() if line not in edits)

    @cached_property
    def modified(self) -> str | None:
        if self._declared_edit:
            return self._declared_edit
        shown = _first(each.text for each in self._shown if each.is_edit)
        return shown or parse_date(last_edit(self._layout).when)

    @cached_property
    def _declared_edit(self) -> str | None:
        named = (self._markup.meta.get(name, "") for name in _MODIFIED_META.split())
        return _in_own_zone([*named, *self._data.texts("dateModified")])

    def _marked(self) -> Iterator[_Shown]:
        """The dates that markup sets off."""
        layout = self._layout
        for node in self._markup.tree.css(_MARKED)[:_MOST_MARKED] if layout.blocks else ():
            attributes, place = node.attributes, layout.place(node)
            names = f"{names_of(node)} {attributes.get('itemprop') or ''}".lower()
            is_named = "publish" in names or "pubdate" in attributes
            distance = layout.distance(place.index)
            if place.is_foreign or place.zone is Zone.IGNORED:
                continue
            is_by_text = distance is not None or layout.is_in_article(place.index)
            if (layout.is_hub or not is_named) and not (is_by_text and layout.is_own(place.index)):
                continue
            line = layout.blocks[place.index].text[:_LONGEST_DATE_LINE]
            shown = node.text()[:_LONGEST_DATE_LINE].strip()
            label = plain(line.partition(shown)[0][-30:] + shown) if shown else ""
            if not is_named and cue_pattern("not_dates").search(label):
                continue
            is_edit = not is_named and bool(_MODIFIED_NAME.search(names) or _is_edit(label))
            is_said = bool(cue_pattern("published").search(label))
            values = (attributes.get(name) for name in ("datetime", "content", "title"))
            rank = (_FAR if distance is None else distance) - 1 - _LABELLED * is_named
            yield from (
                _Shown(rank, is_edit, text, is_named or is_said)
                for text in (*values, shown)
                if text
            )

    def _written(self, within: int = _FAR) -> Iterator[_Shown]:
        layout = self._layout
        for index, block in layout.margins:
            if (distance := layout.distance(index) or 0) > within:
                return
            if block.size > _LONGEST_DATE_LINE or not _YEAR.search(block.text):
                continue
            if not layout.is_own(index):
                continue
            before = layout.blocks[index - 1].text if index else ""
            label = before if len(before) < 25 and not _YEAR.search(before) else ""
            for piece in _dated_pieces(block.text):
                words = plain(f"{label} {piece}")
                is_labelled = bool(cue_pattern("published").search(words))
                is_edit = _is_edit(words)
                is_other = cue_pattern("not_dates").search(plain(piece))
                is_brief = (is_labelled or is_edit) and len(words.split()) <= _MOST_LABELLED_WORDS
                if (is_brief or _is_date_line(block)) and (is_labelled or not is_other):
                    rank = distance - _LABELLED * is_labelled
                    yield _Shown(rank, is_edit, piece, is_labelled)
                label = ""


def is_stamp_line(text: str) -> bool:
    """Whether a line says only when the page was published or last edited."""
    if len(text) > _LONGEST_DATE_LINE or not _YEAR.search(text):
        return False
    rest, labels = cue_pattern("modified").subn(" ", plain(without_editor(text)))
    rest, more = cue_pattern("published").subn(" ", rest)
    others = [word for word in rest.split() if word.isalpha() and word not in cues("stamp_words")]
    months = {word for name in MONTHS for word in name.split()} if labels + more else ()
    return bool(months) and all(word in months for word in others) and bool(parse_date(text))


def _is_edit(words: str) -> bool:
    """Whether the last label in them is that of an edit."""
    edits = [found.end() for found in cue_pattern("modified").finditer(words)]
    return bool(edits) and not cue_pattern("published").search(words, edits[-1])


def _dated_pieces(line: str) -> list[str]:
    """A line cut before its label of an edit, where a first date comes before that."""
    words = line.split()
    for count in range(1, len(words)):
        if plain(words[count]) in cues("modified") and _YEAR.search(
            first := " ".join(words[:count])
        ):
            return [first, " ".join(words[count:])]
    return [line]


def _is_date_line(block: TextBlock) -> bool:
    """As against a sentence, a heading or a row that mentions a date."""
    text, tag = block.text, block.box.tag
    words = sum(word.isalpha() for word in text.split())
    if tag == "tr" or block.is_heading:
        return (words <= 6 and bool(_CLOCK.search(text))) or (words <= 2 and tag != "tr")
    if text.endswith((".", "؟", "!")) and not block.parts:
        return words <= (2 if tag in ("p", "li") else 6)
    return words <= (7 if tag in ("p", "li") and not block.parts else 14)


def _first(texts: Iterable[str]) -> str | None:
    return next(filter(None, map(parse_date, filter(None, texts))), None)


def _in_own_zone(texts: Iterable[str]) -> str | None:
    """The first date. Of two spellings of it, that in the publisher's zone has their day."""
    dates = list(filter(None, map(parse_date, dict.fromkeys(filter(None, texts)))))
    alike = [
        date for date in dates if datetime.fromisoformat(date) == datetime.fromisoformat(dates[0])
    ]
    return max(alike, key=lambda date: bool(datetime.fromisoformat(date).utcoffset()), default=None)
