"""Plain text: a passage on each line, and an empty line after each page."""

import re
from collections.abc import Iterable
from typing import BinaryIO

from ..reading.records import Page

# What a terminal obeys, or a reader takes for the end of a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def write_text(pages: Iterable[Page], out: BinaryIO) -> None:
    for page in pages:
        if lines := text_lines(page):
            out.write("\n".join([*lines, "\n"]).encode())


def text_lines(page: Page) -> list[str]:
    return [line for line in _CONTROL.sub(" ", page.text).split("\n") if line.strip()]
