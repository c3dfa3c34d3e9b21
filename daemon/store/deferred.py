"""Writes to the full-text index that are held back, to be made together.

FTS5 gathers terms in memory, and writes them out as a segment at every savepoint, at most
statements with a trigger, and whenever a row id is lower than the last. A segment for each page
costs several times as much as one for many.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Deferred:
    def __init__(self, execute: Callable[[str, Any], object]) -> None:
        self._execute = execute
        self._gathering = False
        self._held: list[tuple[str, int, tuple[object, ...]]] = []

    def __len__(self) -> int:
        return len(self._held)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Within a transaction: the block's writes are made at its end, and not seen before."""
        self._gathering = True
        try:
            yield
            # The sort is stable, so the writes to one row keep their order.
            for statement, _, values in sorted(self._held, key=lambda write: write[:2]):
                self._execute(statement, values)
        finally:
            self._gathering = False
            self._held.clear()

    def write(self, statement: str, row: int, values: tuple[object, ...]) -> None:
        if self._gathering:
            self._held.append((statement, row, values))
        else:
            self._execute(statement, values)

    def undo(self, kept: int) -> None:
        """Forget all but the first so many."""
        del self._held[kept:]
