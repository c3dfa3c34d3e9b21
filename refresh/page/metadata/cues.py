"""The words of cues.toml, as they are matched against `plain` text."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

from ..text.phrases import plain


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads(files(str(__package__)).joinpath("cues.toml").read_text("utf-8"))


@cache
def cues(name: str) -> frozenset[str]:
    return frozenset(map(plain, _lists()[name].split(",")))


@lru_cache(maxsize=4096)
def plain_word(word: str) -> str:
    """The words round a byline are much the same on all of a site's pages."""
    return plain(word)


@cache
def cue_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(sorted(cues(name), key=len, reverse=True))})\b")
