"""The stock phrases by which boxes and notices give themselves away."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from ...arabic.fold import fold_broadly

_WORD = re.compile(r"\w+")


def plain(text: str) -> str:
    """The text as phrases are matched against it: folded words with one space between."""
    folded = fold_broadly(text).lower()
    # With nothing but letters and single spaces, it is its words already.
    if folded.replace(" ", "").isalnum():
        return folded
    return " ".join(_WORD.findall(folded))


@cache
def _lists() -> dict[str, list[str]]:
    return tomllib.loads(
        files(__name__.rpartition(".")[0]).joinpath("phrases.toml").read_text("utf-8")
    )


@cache
def phrases(name: str) -> re.Pattern[str]:
    """Finds, in `plain` text, any phrase of the list with this name."""
    longest_first = sorted(map(plain, _lists()[name]), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b")
