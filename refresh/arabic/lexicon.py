"""The word lists that ship beside this file."""

import tomllib
from importlib.resources import files
from typing import Any


def lexicon(name: str) -> dict[str, Any]:
    return tomllib.loads(files(str(__package__)).joinpath(f"{name}.toml").read_text("utf-8"))
