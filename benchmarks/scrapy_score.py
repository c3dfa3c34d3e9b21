"""How true a crawler's copy of the benchmark site is."""

import re
import statistics
import unicodedata
from collections import Counter
from typing import NamedTuple

from .corpus_pages import Change


class Page(NamedTuple):
    version: int
    text: str


Copy = dict[str, Page]


class Shares(NamedTuple):
    """Shares of the reference's words: of them all, and of one page's."""

    pooled: float
    mean: float
    median: float


def edits_missed(changes: dict[str, Change], before: Copy, after: Copy) -> list[str]:
    """Edited pages without a new version that has a new text. One never stored is among them."""
    return [
        url
        for url, change in changes.items()
        if change is Change.TEXT
        and not (_has_new_version(url, before, after) and before[url].text != after[url].text)
    ]


def false_changes(changes: dict[str, Change], before: Copy, after: Copy) -> list[str]:
    return [
        url
        for url, change in changes.items()
        if change is not Change.TEXT and _has_new_version(url, before, after)
    ]


def _has_new_version(url: str, before: Copy, after: Copy) -> bool:
    return url in before and url in after and after[url].version > before[url].version


def word_agreement(reference: Copy, copy: Copy) -> tuple[Shares, Shares]:
    """The reference's words that the copy holds, and the copy's further words. Repeats count."""
    totals, held, further = [], [], []
    for url, page in reference.items():
        if theirs := _words(page.text):
            ours = _words(copy[url].text if url in copy else "")
            totals.append(theirs.total())
            held.append((theirs & ours).total())
            further.append((ours - theirs).total())
    return _shares(held, totals), _shares(further, totals)


def _shares(counts: list[int], totals: list[int]) -> Shares:
    each = [count / total for count, total in zip(counts, totals, strict=True)]
    return Shares(sum(counts) / sum(totals), statistics.mean(each), statistics.median(each))


def _words(text: str) -> Counter[str]:
    # Without this, \w would end a word at each vowel mark.
    bare = re.sub(
        "[\N{ARABIC FATHATAN}-\N{ARABIC WAVY HAMZA BELOW}]", "", unicodedata.normalize("NFKC", text)
    )
    return Counter(re.findall(r"\w+", bare))
