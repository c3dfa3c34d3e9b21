"""Turning one source of settings, the file or a flag, into checked plain values."""

import os
import re
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import inspect

from ...refresh.arabic.fold import without_direction_marks
from ..errors import UsageError
from .meaning import MEANINGS, PER_DAEMON, SECRETS, with_environment
from .quantities import may_be_grouped, parse_duration, parse_number
from .settings import Settings
from .spelling import SCHEMA, choose, unknown_setting
from .typed_toml import parse_toml

_SWITCH = {"yes": True, "on": True, "no": False, "off": False}
_WORDING = {
    r"Object missing required field `(\w+)`": r"needs \1",
    r"Expected `\w+` >= (\d+)": r"must be at least \1",
    r"Expected `\w+` > (\d+)": r"must be more than \1",
    r"Expected `int": "must be a whole number",
    r"Expected `bool": "must be true or false",
}
_COMMA = "[,\N{ARABIC COMMA}]"
# Lists whose items may hold commas themselves.
_UNSPLIT = {"sites.include", "sites.exclude", "sites.ignore_selectors", "watches.notify"}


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
        values = self._plain(table, SCHEMA, "")
        try:
            msgspec.convert(values, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise UsageError(f"{self.origin}: {_reworded(str(error))}") from None
        return values

    def _plain(self, value: Any, kind: inspect.Type, key: str) -> Any:
        """What the user typed, in the form that msgspec reads. What is wrong is left for it."""
        name = _name(key)
        options = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
        if isinstance(value, Flag):
            value = _flag_value(value.text, options)
        if name == "sites.proxy" and (value == "" or value is False):
            return ""  # no proxy, where None is the environment's
        if inspect.NoneType() in options and value == "":
            return None
        try:
            match kind, value:
                case inspect.StructType(fields=fields), dict():
                    kinds = {field.name: field.type for field in fields}
                    return {
                        leaf: self._plain(item, kinds[leaf], f"{key}.{leaf}".lstrip("."))
                        if leaf in kinds
                        else item
                        for leaf, item in value.items()
                    }
                case inspect.StructType(fields=fields), _:
                    raise ValueError(f"is a section, with settings such as {name}.{fields[0].name}")
                case inspect.VarTupleType(item_type=each), _:
                    items = enumerate(_items(value, kind, name), 1)
                    return [self._plain(item, each, f"{key}[{n}]") for n, item in items]
                case inspect.DictType(), _:
                    return _mapping(value, name)
            return self._scalar(value, options, name)
        except ValueError as error:
            raise UsageError(f"{self.origin}: {key}: {error}") from None

    def _scalar(self, value: Any, options: tuple[inspect.Type, ...], name: str) -> Any:
        kind, role = _unwrapped(options[0])
        if role == "moment":
            value = str(value)  # TOML has dates of its own, and a year is a number
        if name in PER_DAEMON:
            # So that false is off, and a bare number is told what it lacks.
            value = with_environment(str(value))
        if isinstance(kind, inspect.IntType | inspect.FloatType):
            try:
                value = _number(value, role, name)
            except ValueError:
                if not isinstance(kind := options[-1], inspect.LiteralType | inspect.StrType):
                    raise
        if isinstance(kind, inspect.BoolType):
            return _SWITCH.get(word := str(value).strip().lower(), word)
        if isinstance(kind, inspect.LiteralType):
            word = without_direction_marks(str(value)).strip()
            return choose(word, [str(each) for each in kind.values], len(options) > 1)
        if isinstance(kind, inspect.StrType):
            if not isinstance(value, str):
                raise ValueError("must be one piece of text, in quotation marks")
            if not (value := _text(value, name)):
                raise ValueError("must not be empty")
        value = _path(value, self.folder) if role == "path" else value
        return MEANINGS[name](value) if name in MEANINGS else value


def _name(key: str) -> str:
    return re.sub(r"\[\d+\]", "", key)


def _reworded(message: str) -> str:
    """One of msgspec's errors as "key: problem", with entries counted from 1."""
    problem, path = re.findall(r"(?s)(.*?)(?: - at `\$\.([^`]*)`)?\Z", message)[0]
    key = re.sub(r"\d+(?=\])", lambda index: str(int(index[0]) + 1), path)
    if unknown := re.fullmatch(r"(?s)Object contains unknown field `(.*)`", problem):
        # What follows a name may be a secret, as in --set "web.token c2VjcmV0==".
        shown = re.sub(r"(?s)[^\w.-].*", "...", unknown[1])
        return f"{key}{key and '.'}{shown}: {unknown_setting(_name(key), unknown[1])}"
    for theirs, ours in _WORDING.items():
        if found := re.match(theirs, problem):
            return f"{key}: {found.expand(ours)}"
    return f"{key}: {problem}"


def _number(value: Any, role: str | None, name: str) -> float:
    if role != "duration" and name != "sites.weight" and may_be_grouped(value):
        raise ValueError(f"{value} reads two ways; write it without a separator")
    number = parse_duration(value) if role == "duration" else parse_number(value)
    return int(number) if number == int(number) else number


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
