"""Turning one source of settings, the file or a flag, into checked plain values."""

import os
import re
from dataclasses import dataclass
from typing import Any

from msgspec import inspect

from ...refresh.arabic.fold import without_direction_marks
from ..errors import UsageError
from .meaning import MEANINGS, SECRETS, with_environment
from .quantities import may_be_grouped, parse_duration, parse_number
from .spelling import SCHEMA, choose, unknown_setting
from .typed_toml import parse_toml

_SWITCH = {"true": True, "yes": True, "on": True, "1": True}
_SWITCH |= {"false": False, "no": False, "off": False, "0": False}
_COMMA = "[,\N{ARABIC COMMA}]"
# Lists whose items may hold commas themselves.
_UNSPLIT = {"sites.include", "sites.exclude", "sites.ignore_selectors"}


@dataclass(frozen=True)
class Flag:
    """The text after `--set KEY=`. Only the setting's type tells whether 2024 is a number."""

    text: str


@dataclass(frozen=True)
class Layer:
    origin: str  # for messages
    folder: str  # that relative paths start from

    def read(self, table: dict[str, Any]) -> dict[str, Any]:
        """The settings that `table` gives. Raises UsageError with the origin and key."""
        return self._value(table, SCHEMA, "")

    def _value(self, value: Any, kind: inspect.Type, key: str) -> Any:
        try:
            return self._convert(value, kind, key)
        except ValueError as error:
            raise UsageError(f"{self.origin}: {key}: {error}") from None

    def _convert(self, value: Any, kind: inspect.Type, key: str) -> Any:
        name = re.sub(r"\[\d+\]", "", key)
        options = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
        if isinstance(value, Flag):
            value = _flag_value(value.text, options)
        if name == "sites.proxy" and (value == "" or value is False):
            return ""  # no proxy, where None is the environment's
        if any(isinstance(option, inspect.NoneType) for option in options):
            if value == "" or (value is False and name == "web.listen"):
                return None
            options = [option for option in options if not isinstance(option, inspect.NoneType)]
        if isinstance(kind, inspect.StructType):
            return self._section(value, kind, key, name)
        if isinstance(kind, inspect.VarTupleType):
            items = enumerate(_items(value, kind, name), 1)
            return [self._value(item, kind.item_type, f"{key}[{n}]") for n, item in items]
        if isinstance(kind, inspect.DictType):
            return _mapping(value, name)
        refusals = []
        for option in options:
            try:
                value = self._scalar(value, option, name)
            except ValueError as error:
                refusals.append(str(error))
            else:
                return MEANINGS[name](value) if name in MEANINGS else value
        raise ValueError(", or it ".join(refusals))

    def _section(self, value: Any, kind: inspect.StructType, key: str, name: str) -> Any:
        if not isinstance(value, dict):
            raise ValueError(f"is a section, with settings such as {name}.{kind.fields[0].name}")
        types = {field.name: field.type for field in kind.fields}
        prefix = f"{key}." if key else ""
        for given in value:
            if given not in types:
                # What follows a name may be a secret, as in --set "web.token c2VjcmV0==".
                shown = re.sub(r"[^\w.-].*", "...", given, flags=re.DOTALL)
                raise UsageError(f"{self.origin}: {prefix}{shown}: {unknown_setting(name, given)}")
        for field in kind.fields:
            if field.required and value.get(field.name, "") == "":
                raise ValueError(f"needs {field.name}")
        return {leaf: self._value(item, types[leaf], prefix + leaf) for leaf, item in value.items()}

    def _scalar(self, value: Any, kind: inspect.Type, name: str) -> Any:
        kind, role = _unwrapped(kind)
        if isinstance(kind, inspect.IntType | inspect.FloatType):
            if role != "duration" and name != "sites.weight" and may_be_grouped(value):
                raise ValueError(f"{value} reads two ways; write it without a separator")
            number = parse_duration(value) if role == "duration" else parse_number(value)
            return _bounded(number, kind)
        if isinstance(kind, inspect.BoolType):
            if (switch := _SWITCH.get(str(value).strip().lower())) is None:
                raise ValueError("must be true or false")
            return switch
        if isinstance(kind, inspect.LiteralType):
            return choose(
                without_direction_marks(str(value)).strip(), [str(v) for v in kind.values]
            )
        if name == "web.listen":
            value = str(value)  # so that a bare port is told what it lacks
        if not isinstance(value, str):
            raise ValueError("must be one piece of text, in quotation marks")
        text = _text(value, name)
        if not text:
            raise ValueError("must not be empty")
        return _path(text, self.folder) if role == "path" else text


def _unwrapped(kind: inspect.Type) -> tuple[inspect.Type, str | None]:
    if isinstance(kind, inspect.Metadata):
        return kind.type, (kind.extra_json_schema or {}).get("description")
    return kind, None


def _flag_value(text: str, options: tuple[inspect.Type, ...]) -> Any:
    is_text = any(isinstance(_unwrapped(option)[0], inspect.StrType) for option in options)
    try:
        (value,) = parse_toml(f"value = {text}").values()
    except ValueError:
        return text
    return text if is_text and not isinstance(value, str) else value


def _items(value: Any, kind: inspect.VarTupleType, name: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(kind.item_type, inspect.StructType):
        if isinstance(value, dict) and not any(key.isdigit() or "." in key for key in value):
            return [value]
        raise ValueError(f"write each entry under [[{name}]], or as {name}=[{{key = value}}]")
    if not isinstance(value, str) or name in _UNSPLIT:
        return [value]
    # A shell strips the quotation marks from ["a","b"].
    inner = re.fullmatch(r"\[(?![0-9a-f:]*:[0-9a-f:]*\]$)(.*)\]", value.strip())
    separator = _COMMA
    if name == "crawl.seeds" and "/" in value:
        separator = rf"{_COMMA}\s+|(?:{_COMMA}|\s)(?=https?://)"
    return [item for item in re.split(separator, inner[1] if inner else value) if item.strip()]


def _mapping(value: Any, name: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError('must be a table, as { "name" = "value" }')
    pairs = {}
    for key, item in value.items():
        # TOML reads the unquoted name a.example as a table within a table.
        if isinstance(item, dict):
            pairs |= _mapping({f"{key}.{inner}": rest for inner, rest in item.items()}, name)
            continue
        if isinstance(item, Flag):
            item = _flag_value(item.text, (inspect.StrType(),))
        if type(item) not in (str, int):
            raise ValueError("each value must be text, in quotation marks")
        key, item = MEANINGS[name]((without_direction_marks(key).strip(), _text(str(item), name)))
        pairs[key] = item
    return pairs


def _text(value: str, name: str) -> str:
    text = (with_environment(value) if name in SECRETS else without_direction_marks(value)).strip()
    if re.search("[\x00-\x08\x0a-\x1f\x7f]", text):
        raise ValueError("must not hold a line break or a control character")
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("is not valid UTF-8")
    return text


def _bounded(number: float, kind: inspect.IntType | inspect.FloatType) -> float:
    if kind.ge is not None and number < kind.ge:
        raise ValueError(f"must be at least {kind.ge:g}")
    if kind.gt is not None and number <= kind.gt:
        raise ValueError(f"must be more than {kind.gt:g}")
    if isinstance(kind, inspect.FloatType):
        return float(number)
    if number != int(number):
        raise ValueError("must be a whole number")
    return int(number)


def _path(text: str, folder: str) -> str:
    if os.name != "nt":
        if re.match(r"[A-Za-z]:[\\/]|\\", text):
            raise ValueError(f"{text} is a Windows path; give one on this machine")
        text = text.replace("\\", "/")
    path = os.path.abspath(os.path.join(folder, os.path.expanduser(with_environment(text))))
    try:
        os.fsencode(path)
    except UnicodeEncodeError:
        raise ValueError("cannot be a file name in this locale; set LC_ALL=C.UTF-8") from None
    return path
