"""How a table's row is written as one passage, whatever the format that it came in."""

import re
from collections.abc import Iterable

_BORDER = re.compile(r"(?<![^ ])\|(?![^ ])")
_LIKE_A_BORDER = re.compile(r"(?<![^ ])\\*\|(?![^ ])")
_ESCAPED = re.compile(r"(?<![^ ])\\(\\*\|)(?![^ ])")


def join_cells(cells: Iterable[str]) -> str:
    r"""As `a | | c`, where the second cell is empty. A bar alone in a cell's text becomes `\|`."""
    written = (_LIKE_A_BORDER.sub(r"\\\g<0>", c) if "|" in c else c for c in cells)
    return " ".join(" | ".join(written).split())


def split_cells(row: str) -> list[str]:
    return [_ESCAPED.sub(r"\1", cell.strip()) for cell in _BORDER.split(row)]
