"""Which pages an export or a sink takes, and which of those get chunks."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any

from ...refresh.page.findings import Kind
from ...refresh.page.text.chunks import DEFAULT_CHARS, FEWEST_CHARS
from ..errors import UsageError
from ..store.connection import Database
from ..store.queries.filters import PageFilter
from .copies import ExportRow, export_rows
from .records import Page
from .selection import count, page_filter


@dataclass(frozen=True)
class ExportFilter:
    """A page is taken if `rows` gives it and `keeps` passes it. Each page is judged alone."""

    pages: PageFilter = field(default_factory=PageFilter)
    duplicates: bool | None = None  # None: near-duplicates are pages, but get no chunks
    min_words: int = 0
    opted_out: bool = True  # pages that opt out of text mining or AI training
    chunk_chars: int = DEFAULT_CHARS

    def rows(
        self, db: Database, ids: Iterable[int] | None = None
    ) -> Generator[ExportRow, None, None]:
        """For `copies.exported`, in the order of their ids; with `ids`, only of those pages."""
        wanted = self.pages if ids is None else replace(self.pages, ids=tuple(ids))
        return export_rows(db, wanted, self.duplicates is not False)

    def keeps(self, page: Page) -> bool:
        """The conditions that need the page unpacked."""
        return self.allows_use(page) and self.is_long_enough(page.text)

    def allows_use(self, page: Page) -> bool:
        # `noimageai` speaks of the pictures alone.
        return self.opted_out or not set(page.opt_outs) - {"noimageai"}

    def is_long_enough(self, text: str) -> bool:
        return not self.min_words or count_words(text) >= self.min_words

    def gets_chunks(self, page: Page) -> bool:
        """Listings and near-duplicates do only if they were asked for."""
        if page.kind == Kind.HUB and not self.pages.kinds:
            return False
        return page.duplicate_of is None or bool(self.duplicates)


def export_filter(
    *,
    duplicates: bool | None = None,
    min_words: int = 0,
    opted_out: bool = True,
    chunk_chars: int = DEFAULT_CHARS,
    **filters: Any,
) -> ExportFilter:
    """From what a user typed. `filters` are those of `page_filter`. Raises UsageError."""
    if chunk_chars < FEWEST_CHARS:
        raise UsageError(f"a chunk needs {FEWEST_CHARS} characters or more, not {chunk_chars}")
    min_words = count("the least number of words", min_words)
    chunk_chars = count("the size of a chunk", chunk_chars)
    return ExportFilter(page_filter(**filters), duplicates, min_words, opted_out, chunk_chars)


def count_words(text: str) -> int:
    """What stands between spaces, and has a letter or a digit."""
    tokens = text.split()
    mixed = filterfalse(str.isalnum, tokens)
    return len(tokens) - sum(not any(map(str.isalnum, token)) for token in mixed)
