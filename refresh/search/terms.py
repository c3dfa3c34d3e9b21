"""The terms under which a page is searched: each word as it is spelt, and its stem."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import zstandard

from ..arabic.fold import fold_broadly, fold_for_comparison
from ..arabic.stems import light_stem, words

# Stands between passages, so that no phrase spans two. It is no word, so no query can hold it.
_BREAK = " \N{PILCROW SIGN} "
_LONGEST_CACHED = 40


class Terms(NamedTuple):
    """Equally many words and stems, each with spaces between."""

    words: str
    stems: str


def stem_of(word: str) -> str:
    return light_stem("".join(words(fold_broadly(word)))) or word


def terms_of(text: str) -> Terms:
    found = [terms for terms in map(terms_of_chunk, text.split()) if terms.words]
    return Terms(*map(" ".join, zip(*found, strict=True))) if found else Terms("", "")


def terms_of_chunk(chunk: str) -> Terms:
    """Of what stands between two spaces."""
    return _cached(chunk) if len(chunk) <= _LONGEST_CACHED else _analyse(chunk)


def _analyse(chunk: str) -> Terms:
    spelt = words(fold_for_comparison(chunk).casefold())
    return Terms(" ".join(spelt), " ".join(map(stem_of, spelt)))


_cached = lru_cache(maxsize=1 << 15)(_analyse)


def search_terms(title: str | None, passages: Sequence[str]) -> bytes:
    """A page's terms, packed. A worker makes them, so that the store's writer folds no text."""
    head, body = terms_of(title or ""), [terms_of(passage) for passage in passages]
    lines = (
        head.words,
        _BREAK.join(terms.words for terms in body),
        head.stems,
        _BREAK.join(terms.stems for terms in body),
    )
    return zstandard.ZstdCompressor(3, write_checksum=True).compress("\n".join(lines).encode())


def unpack_terms(packed: bytes) -> tuple[Terms, Terms]:
    """The terms of the title, and those of the text."""
    try:
        lines = zstandard.decompress(packed).decode().split("\n")
        title_words, text_words, title_stems, text_stems = lines
    except (ValueError, MemoryError, OverflowError) as error:
        # Those of store format 1 have no checksum, and a frame's size is read before its checksum.
        raise zstandard.ZstdError("the terms are damaged") from error
    return Terms(title_words, title_stems), Terms(text_words, text_stems)


def by_passage(text: Terms) -> list[Terms]:
    return list(map(Terms, text.words.split(_BREAK), text.stems.split(_BREAK)))
