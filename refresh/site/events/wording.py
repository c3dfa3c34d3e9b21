"""Text as site-wide events are judged on it, and the lists of words.toml."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from msgspec import Struct

from ...arabic.fold import fold_broadly
from ...arabic.stems import STOP_WORDS, light_stem
from ...page.edits.words import words_of
from ...page.findings import Details, Kind

AND = "\N{ARABIC LETTER WAW}"


class PageText(Struct, frozen=True):
    """One reading of a page: our copy, or what the site answers now."""

    kind: Kind | str | None
    title: str | None
    language: str | None
    published: str | None
    passages: tuple[str, ...]
    details: Details | None = None

    @property
    def body(self) -> list[str]:
        """The passages but the headline."""
        return [passage for passage in self.passages if passage != self.title]


@cache
def listed(name: str) -> frozenset[str]:
    lists = tomllib.loads(files(str(__package__)).joinpath("words.toml").read_text("utf-8"))
    return frozenset(" ".join(words_of(entry)) for entry in lists[name].split(","))


def said(name: str, text: str) -> set[str]:
    """The entries of a list that the text holds."""
    return set(_pattern(name).findall(" ".join(words_of(text))))


def stems(texts: Iterable[str]) -> list[str]:
    """Of the words that tell what the texts are about."""
    stops, kept = _stop_words(), listed("access")
    words = (word for text in texts for word in words_of(text) if word.isalpha())
    return [light_stem(word) for word in words if word in kept or word not in stops]


@cache
def access_stems() -> frozenset[str]:
    return frozenset(map(light_stem, listed("access")))


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(map(fold_broadly, STOP_WORDS))


@cache
def _pattern(name: str) -> re.Pattern[str]:
    entries = "|".join(map(re.escape, sorted(listed(name), key=len, reverse=True)))
    return re.compile(rf"\b{AND}?({entries})\b")
