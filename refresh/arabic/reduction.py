"""The A, S and R steps, and shingles."""

from collections.abc import Iterable
from typing import Literal

from xxhash import xxh3_64_intdigest

from .fold import fold_broadly
from .stems import light_stem, words

Reduction = Literal["none", "a", "as", "asr"]


def reduce(
    passages: Iterable[str], reduction: Reduction = "asr", language: str | None = "ar"
) -> list[str]:
    stem = light_stem if "s" in reduction and language == "ar" else str
    return [" ".join(map(stem, words(fold_broadly(passage)))) for passage in passages]


def shingles(
    passages: Iterable[str], reduction: Reduction = "asr", language: str | None = "ar"
) -> set[int]:
    return {
        xxh3_64_intdigest(" ".join(terms[start : start + 3]).encode())
        for terms in map(str.split, reduce(passages, reduction, language))
        if terms
        for start in range(max(1, len(terms) - 2))
    }
