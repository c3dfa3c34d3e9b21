"""Change traces: every version that some pages had, read from JSON Lines."""

import codecs
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ..arabic.fold import fold_for_comparison, tidy, unspaced
from ..arabic.language import detect_language
from ..arabic.noise import mask_noise
from ..arabic.reduction import Reduction, shingles
from .sketch import sign

_YEAR = 365 * 86400
_YEAR_3000 = 32_503_680_000
# With more lines out of place than this, the trace was never sorted, and none of them is broken.
_MOST_MISPLACED = 0.05


class _Line(Struct, frozen=True, gc=False):
    url: Annotated[str, Meta(min_length=1)]
    time: Annotated[float, Meta(ge=0, le=_YEAR_3000)]
    text: str | None = None
    add: list[int] | None = None
    drop: list[int] | None = None


# Both by line number.
_Rows = list[tuple[int, _Line]]
_Problems = list[tuple[int, str]]


class TraceVersion(Struct, frozen=True, gc=False):
    digest: int
    """Equal for two versions when the crawler would see no change."""
    shingles: np.ndarray
    """What staleness is measured on; of text, the unreduced shingles."""
    reduced: np.ndarray
    """What the scheduler's sketch is made of."""


@dataclass
class TracedPage:
    url: str
    times: list[float] = field(default_factory=list)
    versions: list[TraceVersion] = field(default_factory=list)
    _signatures: dict[int, bytes] = field(default_factory=dict)

    def version_at(self, time: float) -> TraceVersion:
        return self.versions[bisect_right(self.times, time) - 1]

    def signature(self, version: TraceVersion) -> bytes:
        if version.digest not in self._signatures:
            self._signatures[version.digest] = sign(version.reduced)
        return self._signatures[version.digest]

    def stale_seconds(self, visits: Sequence[float], end: float) -> float:
        """The exact integral of the copy's divergence; a page not yet fetched is wholly stale."""
        total = (visits[0] if visits else end) - self.times[0]
        for start, stop in zip(visits, [*visits[1:], end], strict=False):
            first, last = bisect_right(self.times, start), bisect_right(self.times, stop)
            if first == last:
                continue
            copy = set(self.versions[first - 1].shingles.tolist())
            ends = [*self.times[first + 1 : last], stop]
            for index, until in enumerate(ends, first):
                live = self.versions[index].shingles.tolist()
                common = len(copy.intersection(live))
                either = len(copy) + len(live) - common
                total += (until - self.times[index]) * (1 - common / either if either else 0)
        return total


class Trace(Struct, frozen=True):
    pages: tuple[TracedPage, ...]
    """In the order in which they became known."""
    end: float
    problems: tuple[str, ...] = ()

    @property
    def start(self) -> float:
        return self.pages[0].times[0]

    @property
    def page_seconds(self) -> float:
        return sum(self.end - page.times[0] for page in self.pages)


def read_trace(lines: Iterable[bytes], reduction: Reduction = "asr") -> Trace:
    """A broken line is named in `problems` and left out."""
    problems: _Problems = []
    ordered = _in_time_order(_parse(lines, problems), problems)
    rows = [line for _, line in _without_wild_ends(ordered, problems)]
    pages: dict[str, TracedPage] = {}
    current: dict[str, set[int]] = {}
    texts = _TextReader(reduction)
    for line in rows:
        if line.url not in pages:
            pages[line.url], current[line.url] = TracedPage(line.url), set()
        if line.text is not None:
            version = texts.version(line.url, line.text)
        else:
            ids = current[line.url]
            ids.update([each % 2**64 for each in line.add or ()])
            ids.difference_update([each % 2**64 for each in line.drop or ()])
            held = _array(ids)
            version = TraceVersion(hash(frozenset(ids)), held, held)
        pages[line.url].times.append(line.time)
        pages[line.url].versions.append(version)
    named = tuple(f"line {number}: {problem}" for number, problem in sorted(problems))
    return Trace(tuple(pages.values()), rows[-1].time if rows else 0.0, named)


def _parse(lines: Iterable[bytes], problems: _Problems) -> _Rows:
    decoder = msgspec.json.Decoder(_Line)
    parsed = []
    textual: dict[str, bool] = {}
    for number, raw in enumerate(lines, 1):
        if not (raw := raw.removeprefix(codecs.BOM_UTF8).strip()):
            continue
        try:
            line = decoder.decode(raw)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            problems.append((number, str(error)))
            continue
        if line.text is None and line.add is None and line.drop is None:
            problems.append((number, "it has neither `text` nor `add` and `drop`"))
        elif textual.setdefault(line.url, line.text is not None) != (line.text is not None):
            problems.append((number, "its page has lines of both `text` and `add` and `drop`"))
        else:
            parsed.append((number, line))
    return parsed


def _in_time_order(rows: _Rows, problems: _Problems) -> _Rows:
    """Keep the longest run in order, so that one wild time does not condemn the lines after it."""
    lowest_end: list[float] = []
    lengths = []
    for _, line in rows:
        length = bisect_right(lowest_end, line.time)
        lowest_end[length : length + 1] = [line.time]
        lengths.append(length + 1)
    kept, misplaced, wanted = [], [], len(lowest_end)
    for (number, line), length in zip(reversed(rows), reversed(lengths), strict=True):
        if length == wanted:
            kept.append((number, line))
            wanted -= 1
        else:
            misplaced.append(number)
    if len(misplaced) > max(1, _MOST_MISPLACED * len(rows)):
        problems.append((misplaced[-1], "the trace is not in time order, and was sorted"))
        return sorted(rows, key=lambda row: row[1].time)
    problems.extend((number, "its time is out of order") for number in misplaced)
    return kept[::-1]


def _without_wild_ends(rows: _Rows, problems: _Problems) -> _Rows:
    """A wrong time on the first or last line is in order, but would add years to the replay."""
    for edge, neighbour, other in ((0, 1, -2), (-1, -2, 0)):
        if len(rows) > 3:
            gap, rest = (abs(rows[k][1].time - rows[neighbour][1].time) for k in (edge, other))
            if rest and gap > max(_YEAR, 10 * rest):
                problems.append((rows.pop(edge)[0], "its time is far from all the others"))
    return rows


def _array(shingles: Collection[int]) -> np.ndarray:
    return np.fromiter(shingles, np.uint64, len(shingles))


class _TextReader:
    """Takes text, a passage a line, through the crawler's own folding, masking and reduction."""

    def __init__(self, reduction: Reduction) -> None:
        self._reduction: Reduction = reduction
        self._languages: dict[str, str | None] = {}
        # Versions share most of their passages, and a page's shingles are its passages' together.
        self._tidy = cache(tidy)
        self._compared = cache(_compared)
        self._shingles = cache(_passage_shingles)

    def version(self, url: str, text: str) -> TraceVersion:
        language = self._languages[url] = self._languages.get(url) or detect_language(text)
        lines = ["", *filter(None, map(self._tidy, text.split("\n")))]
        passages = list(filter(None, (self._compared(*pair) for pair in pairwise(lines))))
        whole, reduced = (
            _array(set().union(*(self._shingles(each, reduction, language) for each in passages)))
            for reduction in ("none", self._reduction)
        )
        return TraceVersion(hash(unspaced(" ".join(passages))), whole, reduced)


def _compared(before: str, passage: str) -> str:
    return fold_for_comparison(mask_noise(passage, before))


def _passage_shingles(passage: str, reduction: Reduction, language: str | None) -> list[int]:
    return list(shingles([passage], reduction, language))
