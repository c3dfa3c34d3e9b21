"""Cutting diffs and changes down to what is worth showing."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

from ...refresh.word_diff import diff_passages, diff_words
from ..api import Change, Span

_PASSAGES_COMPARED = 12
_EXCERPT_LINES = 2
_EXCERPT_WORDS = 36
_CONTEXT_WORDS = 6
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


class Stretch(NamedTuple):
    passages: list[list[Span]]
    folded: bool
    start: int  # the place of its first passage in the diff


class Excerpt(NamedTuple):
    headline: list[Span]  # empty unless it changed
    lines: list[list[Span]]
    more: bool  # something else changed in the text


def is_edited(spans: Sequence[Span]) -> bool:
    return any(span.kind != "same" for span in spans)


def stretches(passages: Sequence[list[Span]]) -> Iterator[Stretch]:
    """Every passage. Those that neither changed nor stand next to a change are folded."""
    near = {i + step for i, spans in enumerate(passages) if is_edited(spans) for step in (-1, 0, 1)}
    for shown, run in groupby(range(len(passages)), near.__contains__):
        places = list(run)
        yield Stretch([passages[i] for i in places], not shown and len(places) > 1, places[0])


def excerpt(change: Change) -> Excerpt:
    """The first things that an edit did, in a line each."""
    if change.kind != "changed":
        return Excerpt([], [], False)
    title = change.fields.get("title")
    headline = diff_words(str(title.old or ""), str(title.new or "")) if title else []
    old, new = ([each.text for each in side] for side in (change.removed, change.added))
    lines = diff_passages(old[:_PASSAGES_COMPARED], new[:_PASSAGES_COMPARED])
    # The headline is often the text's first passage too.
    lines = [line for line in lines if is_edited(line) and line != headline]
    more = len(lines) > _EXCERPT_LINES or max(len(old), len(new)) > _PASSAGES_COMPARED
    shortened = [_shortened(line) for line in _telling(lines, change.page_kind)]
    more = more or any(cut for _, cut in shortened)
    return Excerpt(headline, [line for line, _ in shortened], more)


def _telling(lines: list[list[Span]], page_kind: str | None) -> list[list[Span]]:
    """Reworded passages, then what went and what came in turn. A listing's news is what came."""
    reworded = [line for line in lines if len(line) > 1]
    removed, added = (
        [line for line in lines if len(line) == 1 and line[0].kind == kind]
        for kind in ("removed", "added")
    )
    whole = added + removed if page_kind == "hub" else chain(*zip_longest(removed, added))
    return [*reworded, *filter(None, whole)][:_EXCERPT_LINES]


def _shortened(spans: list[Span]) -> tuple[list[Span], bool]:
    """The changed words with a few around them, and whether any changed words were cut off."""
    shown, left = [], _EXCERPT_WORDS
    for index, span in enumerate(spans):
        words = span.text.split()
        if span.kind == "same":
            head = words[:_CONTEXT_WORDS] if index else []
            tail = words[-_CONTEXT_WORDS:] if index < len(spans) - 1 else []
            if len(head) + len(tail) < len(words):
                words = [*head, _ELLIPSIS, *tail]
        if words[:left]:
            shown.append(Span(span.kind, " ".join(words[:left])))
        left -= len(words)
        if left < 0:
            return [*shown, Span("same", _ELLIPSIS)], is_edited(spans[index:])
    return shown, False
