"""Reading rows as records."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec

Record = TypeVar("Record", bound=msgspec.Struct)


@cache
def columns(kind: type[msgspec.Struct], table: str = "") -> str:
    """The select list that `record` expects."""
    prefix = f"{table}." if table else ""
    return ", ".join(prefix + name for name in kind.__struct_fields__)


def record(kind: type[Record], row: Sequence[Any]) -> Record:
    """`kind` must be `array_like`."""
    return msgspec.convert(row, kind)


def json_array(values: Sequence[int] | Sequence[str]) -> str:
    """Many values as one parameter, for `json_each`."""
    return msgspec.json.encode(values).decode()
