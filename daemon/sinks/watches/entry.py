"""A change as a person is told of it: site, headline, time, and the words before and after."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ....refresh.page.findings import Attachment
from ....refresh.search.matcher import Matcher
from ....refresh.urls.display import display_host, display_url
from ....refresh.urls.parsing import site_of
from ....refresh.word_diff import Span, diff_passages, diff_words
from ...reading.records import Change
from ...store.records import EventKind
from .watch import seconds
from .wording import Wording, one_line

_CONTEXT_WORDS, _CHANGED_WORDS, _LONGEST_RUN, _MOST_RUNS = 8, 40, 400, 9
_LONGEST_HEADLINE = 200
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


class Line(Struct, frozen=True):
    label: str
    spans: tuple[Span, ...]


Place = tuple[Line, ...]


class Entry(Struct, frozen=True):
    what: str
    site: str
    headline: str
    time: str
    url: str
    shown_url: str
    notes: list[str]
    places: list[Place]


def describe(
    change: Change, words: Wording, query: Matcher | None = None, whole: bool = False
) -> Entry:
    """Places that hold the query come first. Unless `whole`, each is cut to its changed words."""
    notes = [words("comma").join(words.term("edit", edit) for edit in change.edits)]
    if change.site_wide_pages:
        notes.append(words("site_wide", count=change.site_wide_pages))
    differences = list(_differences(change, words))
    if query:
        differences.sort(key=lambda each: not _mentions(each[1], query))
    if change.kind in (EventKind.CHANGED, EventKind.REINDEXED, EventKind.MOVED):
        places = [
            _sides(name, spans if whole else _cut(spans), words) for name, spans in differences
        ]
    else:
        # The page came or went whole, so one passage stands for it.
        passages = (spans[0].text for _, spans in differences if spans[0].text != change.title)
        places = [(Line(words("text"), (Span("same", _opening(text)),)),) for text in passages][:1]
    shown_url = one_line(display_url(change.url))
    return Entry(
        what=words("silent") if change.silent else words.term("kind", change.kind),
        site=display_host(site_of(change.url)),
        headline=_within(one_line(change.title or "") or shown_url, _LONGEST_HEADLINE),
        time=words.time(seconds(change.time)),
        url=change.url,
        shown_url=shown_url,
        notes=list(filter(None, notes)),
        places=places,
    )


def _mentions(spans: Sequence[Span], query: Matcher) -> bool:
    return query.touches(query.analyzer.terms(" ".join(span.text for span in spans)))


def _differences(change: Change, words: Wording) -> Iterator[tuple[str | None, list[Span]]]:
    """The name of the field, if it is one, and its words."""
    if change.previous_url:
        old, new = (one_line(display_url(url)) for url in (change.previous_url, change.url))
        yield words("address"), diff_words(old, new)
    shown = []
    for name, field in change.fields.items():
        shown.append(diff_words(_value(field.old), _value(field.new)))
        yield words.term("field", name), shown[-1]
    old, new = (
        [text for passage in side if (text := one_line(passage.text))]
        for side in (change.removed, change.added)
    )
    # A headline is often the first passage too.
    yield from ((None, spans) for spans in diff_passages(old, new) if spans not in shown)


def _value(value: str | tuple[Attachment, ...] | None) -> str:
    if isinstance(value, tuple):
        value = " ".join(display_url(each.url) for each in value)
    return one_line(value or "")


def _sides(field: str | None, spans: Sequence[Span], words: Wording) -> Place:
    def side(key: str, without: str) -> Line:
        kept = tuple(span for span in spans if span.kind != without)
        label = f"{field} ({words(key)})" if field else words(key)
        return Line(label, kept or (Span("same", words("nothing")),))

    return side("before", "added"), side("after", "removed")


def _cut(spans: Sequence[Span]) -> list[Span]:
    cut = []
    for index, span in enumerate(spans[:_MOST_RUNS]):
        if span.kind != "same":
            cut.append(Span(span.kind, _opening(span.text)))
            continue
        run = span.text.split()
        head = run[:_CONTEXT_WORDS] if index else []
        tail = run[-_CONTEXT_WORDS:] if index < len(spans) - 1 else []
        kept = run if len(run) <= len(head) + len(tail) + 1 else [*head, _ELLIPSIS, *tail]
        cut.append(Span("same", _within(" ".join(kept), _LONGEST_RUN)))
    return cut + [Span("same", _ELLIPSIS)] * (len(spans) > _MOST_RUNS)


def _opening(text: str) -> str:
    run = text.split()
    kept = run if len(run) <= _CHANGED_WORDS else [*run[:_CHANGED_WORDS], _ELLIPSIS]
    return _within(" ".join(kept), _LONGEST_RUN)


def _within(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + _ELLIPSIS
