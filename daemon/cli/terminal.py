"""Writing to a terminal or pipe, so that crawled text stays text."""

import re
import sys
from typing import Any

import msgspec

# Control characters but tab and newline, and the bidi overrides that can disguise a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")
# JSON leaves these bare, but terminals obey the first range and line readers split on the rest.
_BARE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str = "") -> None:
    """Write a line of data to standard output."""
    print(printable(text))


def warn(text: str) -> None:
    """Write a line for the user to standard error."""
    print(f"refreshd: {printable(text)}", file=sys.stderr)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def json_line(value: Any) -> str:
    text = msgspec.json.encode(value).decode()
    return _BARE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say_json(value: Any) -> None:
    print(json_line(value))
