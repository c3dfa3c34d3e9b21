"""Remembering what was made of each word, since a few thousand words are most of any text."""

from collections.abc import Callable
from itertools import islice
from typing import TypeVar

Value = TypeVar("Value")

_LONGEST = 40


class WordCache(dict[str, Value]):
    """Makes what it lacks. Mapping `__getitem__` over words runs no Python for those it has."""

    def __init__(self, make: Callable[[str], Value], most: int = 1 << 16) -> None:
        self._make, self._most = make, most

    def __missing__(self, word: str) -> Value:
        value = self._make(word)
        if len(self) >= self._most:
            # Common words are soon met again, so it matters little which half goes.
            for old in list(islice(self, self._most // 2)):
                self.pop(old, None)
        if len(word) <= _LONGEST:
            self[word] = value
        return value
