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
    places = [name.rpartition(".") for name in setting_names()]
    here = [leaf for parent, _, leaf in places if parent == section]
    anywhere = [leaf for _, _, leaf in places]
    leaf = nearest(key, here, 0.8) or nearest(key, anywhere, 0.8) or nearest(key, here)
    leaf = leaf or next((name for name in here if key.lower() in name.split("_")), None)
    if leaf is None:
        return f"unknown setting; the names here are {', '.join(here)}"
    if leaf in here:
        return f"unknown setting; did you mean {section + '.' if section else ''}{leaf}?"
    homes = ["".join(place) for place in places if place[2] == leaf]
    note = "" if "." in homes[0] else " It stands outside, and before, any [section]."
    return f"unknown setting here; did you mean {' or '.join(homes)}?{note}"
