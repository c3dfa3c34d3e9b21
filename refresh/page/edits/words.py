"""Text as edits are judged on it: folded words and whole figures, and the lists of words.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from ...arabic.fold import fold_broadly

_WORD = re.compile(r"(?:(?<![\w-])[-−])?\d+(?:[.,:/]\d+)*|[^\W\d_]+|%")
_CONTRACTED = re.compile(r"n['’]t\b")
_THOUSANDS = re.compile(r"(?<=\d)[,٬](?=\d{3}(?!\d))")
_CONJUNCTIONS = ("\N{ARABIC LETTER WAW}", "\N{ARABIC LETTER FEH}")
_PREFIX = re.compile("^[وف]?(?:[بك]?ال|لل|[بل])?")


def words_of(text: str) -> list[str]:
    return _WORD.findall(_THOUSANDS.sub("", _CONTRACTED.sub(" not", fold_broadly(text))))


@cache
def listed(name: str) -> frozenset[str]:
    lists = tomllib.loads(files(str(__package__)).joinpath("words.toml").read_text("utf-8"))
    return frozenset(" ".join(words_of(entry)) for entry in lists[name].split(","))


def negations(words: list[str], name: str = "negations") -> int:
    known = listed(name)
    return sum(w in known or (w.startswith(_CONJUNCTIONS) and w[1:] in known) for w in words)


def figures(words: list[str]) -> list[str]:
    """Those in digits and those in words."""
    known = listed("numbers")
    forms = (word if word in known else _PREFIX.sub("", word) for word in words)
    return [form for form in forms if form in known or form[-1:].isdigit()]
