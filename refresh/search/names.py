"""Finding an author or a section by its name, in any spelling and spacing."""

from functools import lru_cache
from itertools import accumulate

from ..arabic.fold import fold_broadly
from ..arabic.stems import words


def name_key(name: str) -> str:
    return "".join(words(fold_broadly(name)))


@lru_cache(maxsize=1 << 12)
def holds_name(names: str | None, key: str) -> bool | None:
    """Whether one of the names, which have semicolons between, has those words in a row."""
    if names is None:
        return None  # unknown, as in SQL
    for name in names.split(";"):
        parts = words(fold_broadly(name))
        for start in range(len(parts)):
            if key in accumulate(parts[start:]):
                return True
    return False
