"""What the user probably meant by a name that is not known."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

from msgspec import inspect

from .settings import Settings

SCHEMA = inspect.type_info(Settings)


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    spelt = word.lower().replace("-", "_")
    return next(iter(difflib.get_close_matches(spelt, list(choices), 1, cutoff)), None)


def choose(word: str, choices: Sequence[str], or_number: bool = False) -> str:
    """The choice that `word` names, in any case. Raises ValueError."""
    if word.lower() in choices:
        return word.lower()
    guess = nearest(word, choices)
    hint = f'; did you mean "{guess}"?' if guess else ""
    raise ValueError(
        f"must be {'a number or' if or_number else 'one of'} {', '.join(choices)}{hint}"
    )


def setting_names(kind: inspect.Type = SCHEMA, section: str = "") -> Iterator[str]:
    """The dotted name of every section and setting."""
    if isinstance(kind, inspect.VarTupleType):
        kind = kind.item_type
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield section + field.name
            yield from setting_names(field.type, f"{section}{field.name}.")


def unknown_setting(section: str, key: str) -> str:
    """Say what to write instead of `key`: a neighbour, or a setting of another section."""
    typed = f"{section}.{key}".lstrip(".")
    places = [(name, *name.rpartition(".")[::2]) for name in setting_names()]
    # A setting that is spelt right and stands in the wrong section is its own best match.
    homes = [name for name, _, leaf in places if leaf == key]
    if (guess := nearest(typed, homes or setting_names(), 0 if homes else 0.75)) is None:
        here = [leaf for _, parent, leaf in places if parent == section]
        return f"unknown setting; the names here are {', '.join(here)}"
    note = " It stands outside, and before, any [section]." if section and "." not in guess else ""
    return f"unknown setting; did you mean {guess}?{note}"
