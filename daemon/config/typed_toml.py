"""TOML as people type it: on an Arabic keyboard, in a word processor, with Windows paths."""

import re
import tomllib
from typing import Any

from ...refresh.arabic.fold import ascii_digits, without_direction_marks
from .quantities import may_be_grouped
from .spelling import setting_names

_DOUBLE = (
    "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}"
    "\N{LEFT-POINTING DOUBLE ANGLE QUOTATION MARK}\N{RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK}"
)
_SINGLE = "\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}"
_TOKEN = re.compile(
    rf"""
      (?P<path>\b(?:store|\w+_file)[ \t]*=[ \t]*)["{_DOUBLE}](?P<place>[^"{_DOUBLE}\n]*\\[^"\n]*?)
        ["{_DOUBLE}]
    | (?P<kept>\#[^\n]* | "{{3}}(?s:\\.|.)*?"{{3,5}} | '{{3}}(?s:.)*?'{{3,5}} | '[^'\n]*')
    | "(?P<basic>(?:[^"\\\n]|\\.)*)"
    | ["{_DOUBLE}](?P<curly>[^"{_DOUBLE}\n]*)["{_DOUBLE}]
    | ['{_SINGLE}](?P<literal>[^'{_SINGLE}\n]*)['{_SINGLE}]
    | (?P<boolean>\b(?:True|TRUE|False|FALSE)\b)
    | [^\x00-\x7f]
    """,
    re.VERBOSE,
)
# Not \b or \f: no setting holds a backspace, but a regular expression may hold a word boundary.
_ESCAPES = re.compile(r'(?:[^\\]|\\["\\tnr]|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8})*')
_POSITION = re.compile(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", re.DOTALL)
_NAMES = {name.rpartition(".")[2] for name in setting_names()}
_ASSIGNMENT = re.compile(r"\s*([\w.-]+)\s*=\s*(.*)")


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError with the line and key, but never the value, which may be a secret."""
    mended = _TOKEN.sub(_mend, text)
    try:
        return tomllib.loads(mended, parse_float=_decimal)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(_explain(str(error), mended.rstrip().split("\n"))) from None
    except RecursionError:
        raise ValueError("lists or tables are nested too deeply") from None


def _decimal(text: str) -> float | str:
    # Left as text where the point may group thousands, for the setting's own reader to judge.
    return text if may_be_grouped(text) else float(text)


def _mend(token: re.Match[str]) -> str:
    if token["path"]:
        # "C:\new\table" is valid TOML, but nobody means the line break and the tab.
        place = re.sub(r"\\\\?(u[0-9a-fA-F]{4})?", _path_escape, token["place"])
        return f'{token["path"]}"{place}"'
    if token["kept"]:
        return token[0]
    if (body := token["basic"] or token["curly"]) is not None:
        if not _ESCAPES.fullmatch(body):
            body = re.sub(r'\\(["\\])?', lambda found: found[0] if found[1] else "\\\\", body)
        return f'"{body}"'
    if token["literal"] is not None:
        return f"'{token['literal']}'"
    if token["boolean"]:
        return token[0].lower()
    if token[0].isspace():
        return " "
    return ascii_digits(without_direction_marks(token[0])).replace("\N{ARABIC COMMA}", ",")


def _path_escape(found: re.Match[str]) -> str:
    return found[0] if found[1] else "\\\\"


def _explain(message: str, lines: list[str]) -> str:
    found = _POSITION.fullmatch(message)
    if not found:
        return message
    reason = found[1][0].lower() + found[1][1:]
    number = min(int(found[2] or len(lines)), len(lines))
    assignment = _ASSIGNMENT.match(lines[number - 1])
    key, value = assignment.groups() if assignment else ("", "")
    if key and key.rpartition(".")[2] not in _NAMES:
        key = "a setting"  # the line may be the tail of a secret that ends in "="
    if reason.startswith("cannot overwrite") and key:
        reason = "is set twice"
    elif reason.startswith("cannot declare"):
        reason = "this section appears twice; merge them, or write [[name]] for a list of entries"
    elif reason.startswith(("illegal character '\\n'", "unterminated string")):
        reason = "a quotation mark is not closed"
    elif reason.startswith("unclosed array"):
        reason = "a list lacks a comma or its closing ]"
    elif reason.startswith(("invalid statement", "expected '=' after")):
        reason = "expected name = value, a [section], or a comment that starts with #"
    elif key and not value.partition("#")[0].strip():
        reason = "has no value"
    elif re.match(r"\d+[, ]\d", value):
        reason = "write a number without commas or spaces, as 50000 or 0.5"
    elif key and re.fullmatch(r"0\d+\s*(#.*)?", value):
        reason = "write a number without a leading zero, and text in quotation marks"
    elif key and not re.match(r"""\[?\s*["'{]""", value):
        reason = 'text and durations go in quotation marks, as "5m"'
    return f"line {number}: {key + ': ' if key else ''}{reason}"
