"""What a page was indexed under, kept as a difference from its stored text.

The index can forget a page only if it is told the same terms again, and they are as long as the
text twice over. But a chunk, which is what stands between two spaces, has the same terms wherever
it stands, and they are mostly pieces of it. So an entry has one short line for each distinct chunk.
Reading it takes the text and no lexicon, and gives the same terms under any later release.

This is part of the store's format: the tables and signs here must not change.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import zstandard
from pyarabic import araby
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from ...refresh.arabic.word_cache import WordCache
from ...refresh.search.terms import Terms, joined, pack_terms, unpack_terms
from .lexicon import analyzer
from .packing import compress, decompress

_TAG = b"\x01"  # a whole set of terms, as `pack_terms` makes it, starts with zstd's magic number
_MARKS = re.compile(f"[{araby.FATHATAN}-{araby.SUKUN}{araby.TATWEEL}]")
_SEATED_ALEF = re.compile(f"[{araby.ALEF_MADDA}{araby.ALEF_HAMZA_ABOVE}{araby.ALEF_HAMZA_BELOW}]")
# Which form of the chunk a term begins with a piece of, and how much to cut from each end of it.
_PIECE = re.compile("([\x01\x02])(.)(.)")
_AFTER_TERMS = "\t\N{MIDDLE DOT}\N{DEGREE SIGN}"
_ZERO, _LONGEST_CHUNK = ord("0"), 60


class Indexing(NamedTuple):
    terms: bytes  # packed, for the index
    entry: bytes  # the same, to keep beside the text


def indexing_of(title: str | None, passages: Sequence[str]) -> Indexing:
    """Workers make it, so that the coordinator needs no lexicon."""
    analyzer().tabulate()
    chunks = [passage.split() for passage in passages]
    head, text = analyzer().terms(title or ""), joined(map(analyzer().terms_of_chunks, chunks))
    lines = map(_LINES.__getitem__, dict.fromkeys(chain.from_iterable(chunks)))
    entry = _TAG + compress("\n".join((_digest(text), *head, *lines)).encode())
    return Indexing(pack_terms(head, [text]), entry)


def text_digest(title: str | None, packed_passages: bytes) -> int:
    return xxh3_64_intdigest(packed_passages + (title or "").encode())


def needs_text(entry: bytes) -> bool:
    return entry.startswith(_TAG)


def frame_of(entry: bytes) -> bytes:
    return entry.removeprefix(_TAG)


def read_entry(
    entry: bytes, passages: Sequence[str], likely: Mapping[str, Terms] | None = None
) -> tuple[Terms, Terms]:
    """The terms of the title, and those of the text. Other passages give ZstdError, like damage.

    `likely` has today's terms of some passages, which spares working them out if they are the same.
    """
    if not needs_text(entry):
        return unpack_terms(entry)
    digest, words, lemmas, *lines = decompress(frame_of(entry)).decode().split("\n")
    chunks = _distinct(passages)
    if len(chunks) == len(lines):
        table = dict(zip(chunks, lines, strict=True))
        for known in (likely, {}) if likely else ({},):
            text = joined(known.get(each) or _passage_terms(each, table) for each in passages)
            if _digest(text) == digest:
                return Terms(words, lemmas), text
    raise zstandard.ZstdError("the search entry is not of this text")


def _distinct(passages: Sequence[str]) -> dict[str, None]:
    return dict.fromkeys(" ".join(passages).split())


def _line(chunk: str) -> str:
    """Its words, their lemmas and their other lemmas, between tabs. Each term follows a space."""
    line = "\t".join(analyzer().terms_of_chunk(chunk))
    if len(chunk) > _LONGEST_CHUNK:
        return line
    forms = _forms(chunk)
    return " ".join([_shortened(term, forms) if term[1:] else term for term in line.split(" ")])


_LINES = WordCache(_line)


def _forms(chunk: str) -> tuple[str, str]:
    """Without short vowels; and then with plain alefs and small Latin letters. Equally long."""
    unmarked = _MARKS.sub("", chunk)
    return unmarked, _SEATED_ALEF.sub(araby.ALEF, unmarked).encode().lower().decode()


def _shortened(term: str, forms: tuple[str, str]) -> str:
    for length in range(len(term.rstrip(_AFTER_TERMS)), 1, -1):
        piece, sign = term[:length], "\x01"
        if (start := forms[0].find(piece)) < 0:
            start, sign = forms[1].find(piece), "\x02"
        if start >= 0:
            rest = len(forms[0]) - start - length
            return f"{sign}{chr(_ZERO + start)}{chr(_ZERO + rest)}{term[length:]}"
    return term


@lru_cache(1 << 13)
def _chunk_terms(chunk: str, line: str) -> list[str]:
    forms = _forms(chunk)
    size, (parts, pieces) = len(forms[0]), _parsed(line)
    return parts.format(*[forms[n][start : size - rest] for n, start, rest in pieces]).split("\t")


@lru_cache(1 << 12)
def _parsed(line: str) -> tuple[str, list[tuple[int, int, int]]]:
    """A few hundred lines serve most chunks."""
    pieces = [(ord(n) - 1, ord(a) - _ZERO, ord(b) - _ZERO) for n, a, b in _PIECE.findall(line)]
    return _PIECE.sub("{}", line.replace("{", "{{").replace("}", "}}")), pieces


def _passage_terms(passage: str, lines: Mapping[str, str]) -> Terms:
    chunks = passage.split()
    terms = map(_chunk_terms, chunks, map(lines.__getitem__, chunks))
    words, lemmas, others = map("".join, zip(*terms, strict=True)) if chunks else ("", "", "")
    return Terms(words[1:], (lemmas + others)[1:])


def _digest(text: Terms) -> str:
    return xxh3_64_hexdigest("\n".join(text).encode())
