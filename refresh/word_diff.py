"""What differs between two texts, word by word."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

from msgspec import Struct

# difflib's time grows with the product of the two lengths, and faster on repetitive text.
_LARGEST_PRODUCT = 40_000
# The share of their words that two passages need in common to be shown as one, edited.
_LEAST_LIKENESS = 0.4
_NEIGHBOURS = 40

Pair = tuple[int, int]


class Span(Struct, frozen=True):
    """Whole words. A passage's spans, less the added or the removed, join with spaces."""

    kind: Literal["same", "removed", "added"]
    text: str


def diff_passages(old: Sequence[str], new: Sequence[str]) -> list[list[Span]]:
    """Every passage of either text, in reading order."""
    lines: list[list[Span]] = []
    for removed, added, same in _walk(old, new, _common(old, new)):
        for dropped, inserted, edited in _walk(removed, added, _alike(removed, added)):
            lines += [[Span("removed", passage)] for passage in dropped]
            lines += [[Span("added", passage)] for passage in inserted]
            if edited:
                lines.append(diff_words(*edited))
        if same:
            lines.append([Span("same", same[0])])
    return lines


def diff_words(old: str, new: str) -> list[Span]:
    before, after = old.split(), new.split()
    words: list[Span] = []
    for removed, added, same in _walk(before, after, _common(before, after)):
        words += [Span("removed", word) for word in removed]
        words += [Span("added", word) for word in added]
        if same:
            words.append(Span("same", same[0]))
    runs = (list(run) for _, run in groupby(words, lambda word: word.kind))
    return [Span(run[0].kind, " ".join(word.text for word in run)) for run in runs]


def _walk(
    old: Sequence[str], new: Sequence[str], pairs: list[Pair]
) -> Iterator[tuple[Sequence[str], Sequence[str], tuple[str, str] | None]]:
    """What stands on either side before each pair, with that pair; and last, what is left."""
    left = right = 0
    for i, j in pairs:
        yield old[left:i], new[right:j], (old[i], new[j])
        left, right = i + 1, j + 1
    yield old[left:], new[right:], None


def _common(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """The places of equal items, rising on both sides."""
    pairs: list[Pair] = []
    gaps = [(0, len(old), 0, len(new))]
    while gaps:
        i, i_end, j, j_end = gaps.pop()
        while i < i_end and j < j_end and old[i] == new[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and old[i_end - 1] == new[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
            pairs.append((i_end, j_end))
        if i == i_end or j == j_end:
            continue
        before, after = old[i:i_end], new[j:j_end]
        if len(before) * len(after) <= _LARGEST_PRODUCT:
            blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
            pairs += [(i + a + n, j + b + n) for a, b, size in blocks for n in range(size)]
        elif anchors := [(i + a, j + b) for a, b in _anchors(before, after)]:
            pairs += anchors
            for a, b in [*anchors, (i_end, j_end)]:
                gaps.append((i, a, j, b))
                i, j = a + 1, b + 1
    return sorted(pairs)


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """As in patience diff, the items that each side has once; here also those equally often."""
    counts, new_counts = Counter(old), Counter(new)
    places: dict[str, list[int]] = {}
    for j in reversed(range(len(new))):
        if counts[new[j]] == new_counts[new[j]]:
            places.setdefault(new[j], []).append(j)
    pairs = [(i, places[item].pop()) for i, item in enumerate(old) if item in places]
    return _longest_rise([pair for pair in pairs if counts[old[pair[0]]] == 1] or pairs)


def _longest_rise(pairs: list[Pair]) -> list[Pair]:
    tails: list[Pair] = []
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(tails, pair[1], key=lambda tail: tail[1])
        previous[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    rise = tails[-1:]
    while rise and (earlier := previous[rise[-1]]):
        rise.append(earlier)
    return rise[::-1]


def _alike(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """Passages that are edits of each other: the likest first, and no two pairs crossing."""
    after = [set(passage.split()) for passage in new]
    scored = []
    for i, passage in enumerate(old):
        words, middle = set(passage.split()), i * len(new) // len(old)
        for j in range(max(0, middle - _NEIGHBOURS), min(len(new), middle + _NEIGHBOURS)):
            likeness = 2 * len(words & after[j]) / (len(words) + len(after[j]) or 1)
            if likeness >= _LEAST_LIKENESS:
                scored.append((-likeness, i, j))
    pairs = [(-1, -1), (len(old), len(new))]
    for _, i, j in sorted(scored):
        place = bisect_left(pairs, (i, j))
        (i_before, j_before), (i_after, j_after) = pairs[place - 1 : place + 1]
        if i_before < i < i_after and j_before < j < j_after:
            pairs.insert(place, (i, j))
    return pairs[1:-1]
