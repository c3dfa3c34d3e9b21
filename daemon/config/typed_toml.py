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
_NAMES = {name.rpartition(".")[2] for name in setting_names()}
_ASSIGNMENT = re.compile(r"^\s*([\w.-]+)\s*=\s*(.*)")
_BY_ERROR = {
    "Cannot overwrite": "is set twice",
    "Cannot declare": "this section appears twice; merge them, or write [[name]] for a list",
    r"Illegal character '\\n'|Unterminated string": "a quotation mark is not closed",
    "Unclosed array": "a list lacks a comma or its closing ]",
    "Invalid statement|Expected '='": "expected name = value, a [section], or a # comment",
}
_BY_VALUE = {
    "#|$": "has no value",
    r"\d+[, ]\d": "write a number without commas or spaces, as 50000 or 0.5",
    r"0\d+\s*(#|$)": "write a number without a leading zero, and text in quotation marks",
    r"""(?!\[?\s*["'{])""": 'text and durations go in quotation marks, as "5m"',
}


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
    reason, line = re.findall(r"(?s)(.*?)(?: \(at (?:line (\d+)|end).*)?\Z", message)[0]
    number = min(int(line or len(lines)), len(lines))
    key, value = next(iter(_ASSIGNMENT.findall(lines[number - 1])), ("", ""))
    if key and key.rpartition(".")[2] not in _NAMES:
        key = "a setting"  # the line may be the tail of a secret that ends in "="
    advice = [ours for theirs, ours in _BY_ERROR.items() if re.match(theirs, reason)]
    advice += [ours for form, ours in _BY_VALUE.items() if key and re.match(form, value)]
    return f"line {number}: {key and key + ': '}{advice[0] if advice else reason}"
