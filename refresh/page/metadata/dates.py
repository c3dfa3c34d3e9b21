"""When a page was published and last edited. A relative date never holds still, so is not read."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from urllib.parse import urlsplit

from ...arabic.dates import MONTHS, parse_date
from ..edits.identity import is_same_day
from ..html.markup import Markup
from ..html.outline import TextBlock
from ..html.zones import Zone
from ..text.phrases import plain
from .cues import cue_pattern, cues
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
_DATELINE = re.compile(r"[^\d.]{0,25}\d[^|–—:]{2,18}\d{4}(?=\W{0,2}(?:[-–—|:(]|\N{ARABIC LETTER MEEM}\b))|\d\d?\.\d\d?\.\d{4}")
_IN_DATA = re.compile(
    rb"""ublish(?:ed|ed_?[aA]t|_?[dD]ate|ed_?[dD]ate)\\?["']?: ?\\?["'](\d{4}-\d\d-\d\d[\w:.+-]{0,20})"""
)
_OPENING = 4
_MOST_BLOCKS = 500
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_LONGEST_DATE_LINE = 160
_MOST_MARKED = 30
# In blocks: how near the page's end a "last edited" line is looked for.
_CLOSING = 25


class Dates:
    def __init__(self, markup: Markup, data: LinkedData, url: str, layout: Layout) -> None:
        self._markup, self._data, self._url, self._layout = markup, data, url, layout

    @cached_property
    def published(self) -> str | None:
        """Structured metadata first, then a date line by the headline, then a date in the URL."""
        meta = self._markup.meta
        declared = [
            meta.get("article:published_time", ""),
            *self._data.texts("datePublished"),
            *self._data.texts("dateCreated"),
            *self._data.texts("uploadDate"),
            *(meta.get(name, "") for name in _PUBLISHED_META.split()),
        ]
        date = _in_own_zone(declared)
        if date is None:
            return _first(self._undeclared())
        if date.endswith("Z") and not _SAME_DAY_ALMOST_EVERYWHERE.match(date, 10):
            # The day that readers are shown is the publisher's.
            shown = _first(text for is_edit, text in self._written if not is_edit)
            if shown and shown[:10] != date[:10] and is_same_day(shown, date):
                return shown
        return date

    def _undeclared(self) -> Iterator[str]:
        meta, layout = self._markup.meta, self._layout
        yield from (text for is_edit, text in self._marked if not is_edit)
        yield from (text for is_edit, text in self._written if not is_edit)
        yield from (meta.get(name, "") for name in _UNLABELLED_META.split())
        yield from (value for name, value in meta.items() if _PUBLISHED_NAME.search(name))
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
        for index in range(layout.start, min(layout.end + 1, len(layout.blocks), layout.start + _MOST_BLOCKS)):
            block = layout.blocks[index]
            if len(block.text) <= _LONGEST_DATE_LINE and _YEAR.search(block.text):
                words = plain(block.text)
                is_other = _is_edit(words) or cue_pattern("not_dates").search(words)
                if not is_other and _is_date_line(block) and layout.is_own(index):
                    if cue_pattern("published").search(words):
                        yield block.text
                    if date := parse_date(block.text):
                        lines[date[:10]] = date
                    if len(lines) > 1:
                        return
        yield from lines.values()

    @cached_property
    def modified(self) -> str | None:
        meta = self._markup.meta
        declared = [
            *(meta.get(name, "") for name in _MODIFIED_META.split()),
            *self._data.texts("dateModified"),
        ]
        return _in_own_zone(declared) or _first(self._edit_lines())

    def _edit_lines(self) -> Iterator[str]:
        yield from (text for is_edit, text in self._marked if is_edit)
        yield from (text for is_edit, text in self._written if is_edit)
        for block in self._layout.blocks[-_CLOSING:]:
            if is_stamp_line(block.text) and cue_pattern("modified").search(plain(block.text)):
                yield block.text

    @cached_property
    def _marked(self) -> list[tuple[bool, str]]:
        """The dates that markup sets off, the likeliest first, and whether each is an edit's."""
        layout, found = self._layout, []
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
            values = (attributes.get(name) for name in ("datetime", "content", "title"))
            rank = (not is_named, 100 if distance is None else distance)
            found += [(rank, is_edit, text) for text in (*values, shown) if text]
        return [(is_edit, text) for _, is_edit, text in sorted(found, key=lambda each: each[0])]

    @cached_property
    def _written(self) -> list[tuple[bool, str]]:
        layout, lines = self._layout, []
        for index, block in layout.margins:
            if len(block.text) > _LONGEST_DATE_LINE or not _YEAR.search(block.text):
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
                if is_labelled or (not is_other and (is_edit or _is_date_line(block))):
                    lines.append((not is_labelled, is_edit, piece))
                label = ""
        return [(is_edit, text) for _, is_edit, text in sorted(lines, key=lambda line: line[0])]


def is_stamp_line(text: str) -> bool:
    """Whether a line says only when the page was published or last edited."""
    if len(text) > _LONGEST_DATE_LINE or not _YEAR.search(text):
        return False
    rest, labels = cue_pattern("modified").subn(" ", plain(text))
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
    text = block.text
    words = sum(word.isalpha() for word in text.split())
    if block.is_heading or block.box.tag == "tr" or text.endswith((".", "؟", "!")):
        return words <= 2 and block.box.tag != "tr"
    return words <= (7 if block.box.tag == "p" and not block.parts else 14)


def _first(texts: Iterable[str]) -> str | None:
    return next(filter(None, map(parse_date, filter(None, texts))), None)


def _in_own_zone(texts: Iterable[str]) -> str | None:
    """The first date. Of two spellings of it, that in the publisher's zone has their day."""
    dates = list(filter(None, map(parse_date, dict.fromkeys(filter(None, texts)))))
    alike = [
        date for date in dates if datetime.fromisoformat(date) == datetime.fromisoformat(dates[0])
    ]
    return max(alike, key=lambda date: bool(datetime.fromisoformat(date).utcoffset()), default=None)
