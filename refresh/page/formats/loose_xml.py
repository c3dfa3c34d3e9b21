"""XML as sites really write it, read in one pass without a tree.

A parser of the standard stops at the first bare ampersand, and libxml2's recovery drops that
ampersand from a URL and nests everything after an unclosed tag. Here a fault costs only its own
element, and no entity that a document declares is ever expanded.
"""

import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5
from typing import NamedTuple

_TOKEN = re.compile(
    r"<(?:(/?)([A-Za-z_][\w:.-]*+)([^<>]*+)>|!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z))", re.DOTALL
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
# The semicolon is required, or the "&copy=1" of a query would become a copyright sign.
_REFERENCE = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|([A-Za-z]\w{0,31}));")


class Tag(NamedTuple):
    name: str
    """In lower case, with its prefix."""
    closes: bool
    written_attributes: str
    start: int
    end: int

    @property
    def is_empty(self) -> bool:
        return self.written_attributes.endswith("/")

    def attributes(self) -> dict[str, str]:
        found = _ATTRIBUTE.findall(self.written_attributes.removesuffix("/"))
        return {name.lower(): unescaped("".join(value)) for name, *value in found}


def tags(text: str, start: int = 0) -> Iterator[Tag]:
    for found in _TOKEN.finditer(text, start):
        if name := found[2]:
            yield Tag(name.lower(), found[1] == "/", found[3], *found.span())


def content(written: str) -> str:
    """What stands between two tags, with its references and CDATA sections read."""
    if "<!" not in written:
        return unescaped(written).strip()
    pieces = _CDATA.split(written)
    return "".join(
        (piece or "") if index % 2 else unescaped(piece) for index, piece in enumerate(pieces)
    ).strip()


def unescaped(text: str) -> str:
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    return html5.get(f"{reference[1]};", reference[0]) if reference[1] else unescape(reference[0])
