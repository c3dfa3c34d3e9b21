"""What the reader of a document's format gives back, and the limits that all of them keep."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import Struct

from ..findings import Block, BlockType, Verdict
from ..text.cells import join_cells

MAX_PASSAGES = 200_000
MAX_CHARACTERS = 20_000_000

_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*")


class Unreadable(Exception):
    def __init__(self, verdict: Verdict, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict


class Host(Protocol):
    """What the reader of PDFs needs of the world."""

    def turn_page(self) -> None:
        """Called as work on each page starts, so that a page's time can be limited."""

    def recognise(self, page: int) -> str:
        """Tesseract's TSV for the page of this number. Raises NoOcr."""
        ...


class NoOcr(Exception):
    """Says why a page cannot be put through OCR."""


class Part(Struct, frozen=True, gc=False):
    text: str
    block: Block = Block(BlockType.PARAGRAPH)
    is_noise: bool = False


class FileText(Struct, frozen=True):
    parts: list[Part]
    title: str | None = None
    author: str | None = None
    modified: str | None = None
    encoding: str = "utf-8"
    ocr: bool = False
    problems: tuple[str, ...] = ()


def within_limits(parts: Iterable[Part]) -> list[Part]:
    """Stops the reader as soon as it has given too much."""
    kept, characters = [], 0
    for part in parts:
        kept.append(part)
        characters += len(part.text)
        if len(kept) > MAX_PASSAGES:
            reason = f"the file has over {MAX_PASSAGES:,} paragraphs or rows, which is the limit"
            raise Unreadable(Verdict.TOO_COMPLEX, reason)
        if characters > MAX_CHARACTERS:
            reason = f"the file has over {MAX_CHARACTERS:,} characters of text, which is the limit"
            raise Unreadable(Verdict.TOO_COMPLEX, reason)
    return kept


def table_rows(
    rows: Iterable[Sequence[str]], table: int, page: int | None = None
) -> Iterable[Part]:
    """A passage for each row that is not empty. Empty cells stay, or figures would shift."""
    body, may_be_header = Block(BlockType.TABLE_ROW, page=page, table=table), True
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row]
        if filled := list(filter(None, cells)):
            # A sheet often starts with its title, alone in a row.
            is_header = may_be_header and len(set(filled)) > 1
            may_be_header = may_be_header and not is_header
            if is_header and not any(map(_FIGURE.fullmatch, filled[:1] + filled[-1:])):
                header = Block(BlockType.TABLE_ROW, page=page, table=table, header=True)
                yield Part(join_cells(cells), header)
            else:
                yield Part(join_cells(cells), body)
