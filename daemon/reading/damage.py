"""What a reader does about a page that cannot be unpacked: it names the page, and goes on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ..store.database import StoreError
from ..store.packing import UNREADABLE

log = logging.getLogger(__name__)

Row = TypeVar("Row")
Record = TypeVar("Record")


class DamagedPage(StoreError):
    """Something that is stored of a page fails its checksum."""

    def __init__(self, page_id: int, url: str, part: str) -> None:
        super().__init__(page_id, url, part)
        self.page_id, self.url, self.part = page_id, url, part

    def __str__(self) -> str:
        return f"{self.url}: {self.part} is damaged; run `refreshd check --repair`"


class VersionDropped(DamagedPage):
    """The version of a page that stood at the time that was asked for is no longer kept."""

    def __str__(self) -> str:
        return f"{self.url}: {self.part} of that time is no longer kept; see the retention settings"


OnDamage = Callable[[DamagedPage], None]


def log_damage(damage: DamagedPage) -> None:
    log.warning("skipped %s", damage)


@contextmanager
def unpacking(page_id: int, url: str, part: str) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as error:
        raise DamagedPage(page_id, url, part) from error


def intact(
    read: Callable[[Row], Record], rows: Iterable[Row], on_damage: OnDamage
) -> Iterator[Record]:
    """Like `map`, but a row that raises DamagedPage is reported and left out."""
    for row in rows:
        try:
            record = read(row)
        except DamagedPage as damage:
            on_damage(damage)
        else:
            yield record
