"""A message about one change or many, as HTML or text, within a channel's length."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....refresh.urls.display import display_host
from ....refresh.urls.parsing import site_of
from ...reading.records import Change, Passage
from ...reading.times import rfc3339
from .entry import Entry, Line, describe
from .watch import Watch
from .wording import Wording

_MOST_LISTED, _MOST_SITES, _MOST_PLACES = 100, 10, 5
# In a chat, "@everyone" in an article would ring every member's phone.
_MENTION = re.compile(r"(?<![\w/])@(?=[\w&])")


class Tally:
    """Any number of changes, in bounded memory: counts, and the first, with silent edits ahead."""

    def __init__(self, changes: Iterable[Change]) -> None:
        self.sites: Counter[str] = Counter()
        silent: list[Change] = []
        others: list[Change] = []
        for change in changes:
            self.sites[site_of(change.url)] += 1
            if len(kept := silent if change.silent else others) < _MOST_LISTED:
                kept.append(change)
        self.listed = (silent + others)[:_MOST_LISTED]
        self.count = self.sites.total()


@dataclass(frozen=True)
class Message:
    words: Wording
    title: str
    entries: list[Entry]
    count: int = 1
    opening: list[str] = field(default_factory=list)

    def body(self, html: bool, longest: int | None = None) -> str:
        """To fit, it gives up places of an edit first, and then entries, which it still counts."""
        body = ""
        for listed, places in self._sizes():
            body = (self._html if html else self._text)(self.entries[:listed], places)
            body = _MENTION.sub("@\N{WORD JOINER}", body)
            if longest is None or len(body) <= longest:
                break
        return body

    def _sizes(self) -> Iterator[tuple[int, int]]:
        listed = len(self.entries)
        yield from ((listed, places) for places in (_MOST_PLACES, 2, 1))
        if listed > 1:
            yield listed, 0
        while listed > 1:
            listed = listed * 3 // 4
            yield listed, 0

    def _closing(self, entries: list[Entry]) -> list[str]:
        left = self.count - len(entries)
        return [self.words("more_changes", count=left)] if left else []

    def _html(self, entries: list[Entry], most: int) -> str:
        values = {"opening": self.opening, "closing": self._closing(entries), "words": self.words}
        return templates().get_template("message.html").render(values, entries=entries, most=most)

    def _text(self, entries: list[Entry], most: int) -> str:
        told = ("\n".join(lines_of(entry, most, self.words)) for entry in entries)
        return "\n\n".join([*self.opening, *told, *self._closing(entries)])


class Composer:
    """Writes one watch's messages."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self.words = Wording(watch.settings.language, watch.settings.timezone)

    def entry(self, change: Change) -> Entry:
        return describe(change, self.words, self._watch.matcher)

    def single(self, change: Change, missed: int = 0) -> Message:
        entry = self.entry(change)
        title = self._title(f"{entry.what}: {entry.headline}")
        return Message(self.words, title, [entry], opening=self._missed(missed))

    def summary(self, tally: Tally, missed: int = 0) -> Message:
        words = self.words
        heading = words("digest" if self._watch.settings.digest else "summary", count=tally.count)
        top = tally.sites.most_common(_MOST_SITES)
        sites = [f"{display_host(site)} ({count:,})" for site, count in top]
        if others := tally.count - sum(count for _, count in top):
            sites.append(f"{words('more_sites')} ({others:,})")
        opening = [heading, words("comma").join(sites), *self._missed(missed)]
        entries = [self.entry(change) for change in tally.listed]
        return Message(words, self._title(heading), entries, tally.count, opening)

    def sample(self, change: Change | None, now: float) -> Message:
        """A test, which tells of this change or else of a made-up one."""
        words = self.words
        change = change or Change(
            *(0, "", "changed", 0, "https://news.example/budget", None, words("sample_title")),
            *(rfc3339(now), 2, None, []),
            added=[Passage("", words("sample_new"))],
            removed=[Passage("", words("sample_old"))],
            edits=["figures"],
        )
        message = self.single(change)
        return Message(words, f"{words('test')}: {message.title}", message.entries)

    def _title(self, text: str) -> str:
        return _MENTION.sub("@\N{WORD JOINER}", f"[{self._watch.settings.name}] {text}")

    def _missed(self, count: int) -> list[str]:
        return [self.words("missed", count=count)] if count else []


def lines_of(entry: Entry, most: int, words: Wording, as_link: bool = True) -> Iterator[str]:
    """A chat makes a link only of the URL's ASCII form."""
    yield entry.headline
    yield " · ".join([entry.what, *entry.notes])
    yield f"{entry.site} · {entry.time}"
    yield from (marked(line) for place in entry.places[:most] for line in place)
    if most and len(entry.places) > most:
        yield words("more_places", count=len(entry.places) - most)
    yield entry.url if as_link else entry.shown_url


def marked(line: Line) -> str:
    spans = (span.text if span.kind == "same" else f"[{span.text}]" for span in line.spans)
    return f"{line.label}: {' '.join(spans)}"


@cache
def templates(*folders: Path) -> Environment:
    """Those of this folder, and of any others."""
    return Environment(
        loader=FileSystemLoader([Path(__file__).parent, *folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
