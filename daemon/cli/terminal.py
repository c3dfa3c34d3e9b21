"""Writing to a terminal or pipe, so that crawled text stays text."""

import re
import sys
from typing import Any

from ..reading.json_lines import json_line

# Control characters but tab and newline, and the bidi overrides that can disguise a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")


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


def say_json(value: Any) -> None:
    print(json_line(value))
