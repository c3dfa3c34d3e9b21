"""The rows that one page's links give, gathered so that they are written together."""

from collections import Counter, defaultdict

from ..connection import Database
from ..records import PageRow
from . import links, pages


class Intake:
    """Nothing else may add a page while this is in use."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._last_id = 0
        self._pages: dict[int, PageRow] = {}
        self._refused: defaultdict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)

    def new_id(self) -> int:
        self._last_id = self._last_id + 1 if self._last_id else pages.next_id(self._db)
        return self._last_id

    def add(self, key: int, page: PageRow) -> None:
        self._pages[key] = page

    def refuse(self, url: str, host: str, cause: str, reason: str) -> None:
        self._refused[cause, reason].append((url, host))

    def write_pages(self) -> None:
        """Call this before a step that may read them."""
        if self._pages:
            pages.insert_all(self._db, self._pages)
            self._pages.clear()

    def write(self, now: float) -> Counter[str]:
        """Write all, and count the new refusals by their cause."""
        self.write_pages()
        counts: Counter[str] = Counter()
        for (cause, reason), found in self._refused.items():
            if new := links.refuse(self._db, found, cause, reason, now):
                counts[cause] += new
        return counts
