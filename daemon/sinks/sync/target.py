"""What a sync asks of a target, and the records that pass between them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import msgspec
from msgspec import Struct

from ...errors import RefreshdError
from ...reading.records import Change, Chunk, ExportedPage
from ...store.content.revisions import Head

CONNECT_TIMEOUT = 10
ANSWER_TIMEOUT = 60
# For another sync of the same store to end.
LOCK_TIMEOUT = 20
LAST_ID = 2**63 - 1


class TargetError(RefreshdError):
    """The target cannot be written to now."""


class TargetBusy(TargetError):
    def __init__(self) -> None:
        super().__init__("another sync of this store, or of a copy of it, is writing there")


class Position(Struct, frozen=True):
    """How far a store has got. It is kept in the target, so it is lost or restored with it."""

    basis: str  # the filters, the release and the tables under which the rows were written
    seen: Head  # no row is from later than this
    loaded: int | None  # the last page id of a snapshot that is under way
    revision: int
    settled: int  # no page whose content was last revised by then has yet to be written
    cursor: int
    # What was damaged or refused, and is to be tried again: page ids and cursors.
    pages_left: tuple[int, ...] = ()
    changes_left: tuple[int, ...] = ()
    more_left: bool = False  # too many to list

    @property
    def is_at_head(self) -> bool:
        _, revision, cursor = self.seen
        return (self.loaded, self.revision, self.cursor) == (None, revision, cursor)


def read_position(saved: str) -> Position | None:
    """None if another release wrote it in another form, which only costs a snapshot."""
    try:
        return msgspec.json.decode(saved, type=Position)
    except msgspec.DecodeError:
        return None


class Span(NamedTuple):
    """The ids after one, up to another."""

    after: int
    last: int
    spared: list[int]


class Visit(Struct, frozen=True):
    """All that changes of a page when a visit finds it as it was."""

    store_id: str
    id: int
    fetched_at: str | None
    next_visit: str | None


class Purge(Struct, frozen=True):
    page_id: int
    cursor: int


@dataclass
class Batch:
    """Of the pages and changes that it covers, the target is to hold these and no others."""

    start: Position
    covered_pages: Span | list[int] = field(default_factory=list)
    covered_changes: Span | None = None
    pages: list[ExportedPage] = field(default_factory=list)
    chunks: list[Chunk] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    purges: list[Purge] = field(default_factory=list)


class Written(NamedTuple):
    counts: Counter[str]  # of COUNTED: the rows that differed
    refused: dict[int, str]  # why the target would not take a page, by its id


COUNTED = ("pages", "chunks", "changes", "pages_deleted", "chunks_deleted")


class Target(Protocol):
    """One store's rows in a database. While it is open, no other sync writes to them."""

    takes_changes: bool

    def prepare(self) -> tuple[str, Position | None]:
        """Make what is missing. The text differs once a table has been dropped or emptied."""
        ...

    def write(self, batch: Batch) -> Written: ...

    def commit(self, position: Position) -> None: ...

    def close(self) -> None: ...
