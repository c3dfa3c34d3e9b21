"""A set of integers that may outgrow memory. It is no part of a store."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..errors import RefreshdError

_CACHE_KIB = 64_000


class ScratchSet:
    """Of signed 64-bit integers, in an unnamed file that goes when the process does."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None)
        with _explained():
            self._db.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{_CACHE_KIB};"
                " CREATE TABLE members (value INTEGER PRIMARY KEY); BEGIN"
            )

    def among(self, values: Iterable[int]) -> set[int]:
        """Those of the values that it holds."""
        query = "SELECT value FROM members WHERE value IN (SELECT value FROM json_each(?))"
        with _explained():
            return {value for (value,) in self._db.execute(query, (json.dumps(list(values)),))}

    def update(self, values: Iterable[int]) -> None:
        query = "INSERT OR IGNORE INTO members SELECT value FROM json_each(?)"
        with _explained():
            self._db.execute(query, (json.dumps(list(values)),))

    def close(self) -> None:
        self._db.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise RefreshdError(
            f"cannot use a temporary file: {error}; set TMPDIR to a folder that has room"
        ) from error
