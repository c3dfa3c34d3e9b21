"""Cutting diffs and changes down to what is worth showing."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ...refresh.word_diff import diff_words
from ..api import Change, Span

_MOST_LINES = 400
_EXCERPT_WORDS = 24
_CONTEXT_WORDS = 6
_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


def folded(passages: Sequence[list[Span]]) -> list[list[Span] | int]:
    """Changed passages and their neighbours. A number stands for so many that are left out."""
    edited = [i for i, spans in enumerate(passages) if any(s.kind != "same" for s in spans)]
    near = {i + step for i in edited[:_MOST_LINES] for step in (-1, 0, 1)}
    lines: list[list[Span] | int] = []
    for shown, run in groupby(range(len(passages)), near.__contains__):
        indexes = list(run)
        lines += [passages[i] for i in indexes] if shown or len(indexes) == 1 else [len(indexes)]
    return lines


def excerpt(change: Change) -> list[Span]:
    """The first thing that an edit did, in a line."""
    if change.kind != "changed":
        return []
    old, new = (each[0].text if each else "" for each in (change.removed, change.added))
    before, after = set(old.split()), set(new.split())
    if old and new and 2 * len(before & after) >= len(after):
        spans = diff_words(old, new)
    else:
        spans = [Span("added", new) if new else Span("removed", old)]
    return list(_opening(spans))


def _opening(spans: list[Span]) -> Iterator[Span]:
    left = _EXCERPT_WORDS
    for index, span in enumerate(spans):
        words = span.text.split()
        if index == 0 and span.kind == "same" and len(words) > _CONTEXT_WORDS:
            words = [_ELLIPSIS, *words[-_CONTEXT_WORDS:]]
        if words[:left]:
            yield Span(span.kind, " ".join(words[:left]))
        left -= len(words)
        if left < 0:
            yield Span("same", _ELLIPSIS)
            return
