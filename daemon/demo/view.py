"""The demo's progress and summary, as lines of text."""

import os
from collections.abc import Iterator
from typing import TextIO

from ..sinks.watches.entry import describe
from ..sinks.watches.message import lines_of
from ..sinks.watches.wording import Wording
from .newsroom import PageKind
from .tally import Tally

# A column's heading in a log, and a row's label in the table.
_LABELS = {
    PageKind.SCROLLING: ("front", "Front pages, scrolling"),
    PageKind.PRICES: ("prices", "Prices, digits changing"),
    PageKind.CORRECTED: ("corrected", "Articles, later corrected"),
    PageKind.CHURNING: ("churning", "One line new on each load"),
    PageKind.ARTICLE: ("articles", "Articles, noisy counters"),
    PageKind.NOISY: ("noisy", "Guides, noisy counters"),
    PageKind.STATIC: ("static", "Static pages"),
    PageKind.LEGACY: ("archive", "Archive in windows-1256"),
}
_BAR = 20
_LOG_EVERY = 4.0


def table(tally: Tally, longest: float) -> Iterator[str]:
    """A row for each kind of page. A full bar is an interval of `longest`."""
    yield f"{'':26}Pages  Visits  Changes  Interval"
    by_kind = {each.kind: each for each in tally.kinds}
    for kind, (_, label) in _LABELS.items():
        each = by_kind[kind]
        length = 0 if each.interval is None else 1 + (_BAR - 1) * min(each.interval / longest, 1)
        counts = f"{each.pages:5}{each.visits:8}{each.changes:9}{_seconds(each.interval):>10}"
        yield f"{label:26}{counts} {'■' * round(length)}".rstrip()


def summary(tally: Tally, longest: float) -> Iterator[str]:
    yield f"After {tally.seconds:.0f} seconds and {tally.requests} requests:"
    yield ""
    yield from table(tally, longest)
    yield ""
    found = f"New articles   {tally.articles_found} of {tally.articles_published} found"
    if tally.median_seconds_to_find is not None:
        found += f", typically {_seconds(tally.median_seconds_to_find)} after they appeared"
    yield found
    yield (
        f"Corrections    {tally.corrections_copied} of {tally.corrections_made} in the copy so far,"
        " each one digit or one negation"
    )
    yield (
        f"False changes  {tally.false_changes} in {tally.revisits_of_unchanged_text} revisits of"
        " pages whose text stood still"
    )
    yield from silent_edit(tally)


def silent_edit(tally: Tally) -> Iterator[str]:
    latest = "; the latest:" if tally.latest_silent_edit else ""
    yield f"Silent edits   {tally.silent_edits} caught{latest}"
    if change := tally.latest_silent_edit:
        words = Wording("en", None)
        yield ""
        yield from (f"  {line}" for line in lines_of(describe(change, words, None), 1, words))


class LiveTable:
    """Progress for a terminal: one table, redrawn in place."""

    def __init__(self, stream: TextIO, longest: float) -> None:
        self._stream, self._longest = stream, longest
        self._height = 0

    def show(self, tally: Tally) -> None:
        heading = f"{tally.seconds:.0f} s, {tally.requests} requests"
        self._draw([heading, "", *table(tally, self._longest), "", *silent_edit(tally)])

    def close(self) -> None:
        self._draw([])

    def _draw(self, lines: list[str]) -> None:
        # A line that wrapped, or scrolled away, could not be drawn over.
        columns, rows = os.get_terminal_size(self._stream.fileno())
        lines = [line[: (columns or 80) - 1] for line in lines[: (rows or 24) - 1]]
        back = f"\x1b[{self._height}A" if self._height else ""
        self._stream.write(f"\r{back}" + "".join(f"{line}\x1b[K\n" for line in lines) + "\x1b[J")
        self._stream.flush()
        self._height = len(lines)


class IntervalLog:
    """Progress for a pipe: a line of intervals every few seconds."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._next = _LOG_EVERY
        self._write("The interval between visits, as it is learned:")
        self._write(" time" + "".join(f"  {heading:>7}" for heading, _ in _LABELS.values()))

    def show(self, tally: Tally) -> None:
        if tally.seconds >= self._next:
            self._next = (tally.seconds // _LOG_EVERY + 1) * _LOG_EVERY
            intervals = {each.kind: _seconds(each.interval) for each in tally.kinds}
            cells = (intervals[kind].rjust(max(len(h), 7)) for kind, (h, _) in _LABELS.items())
            self._write(f"{tally.seconds:3.0f} s  " + "  ".join(cells))

    def close(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        print(line, file=self._stream, flush=True)


def progress_for(stream: TextIO, longest: float) -> LiveTable | IntervalLog:
    if stream.isatty() and os.environ.get("TERM") != "dumb":
        return LiveTable(stream, longest)
    return IntervalLog(stream)


def _seconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f} s"
