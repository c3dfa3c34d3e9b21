"""What readers of a store get. The fields are those of the JSON; times are RFC 3339, in UTC."""

from msgspec import Struct

from ...refresh.word_diff import Span


class Page(Struct, frozen=True):
    id: int
    url: str
    title: str | None
    text: str
    passage_ids: list[str]
    language: str | None
    published: str | None
    version: int
    fetched_at: str | None
    changed_at: str | None
    next_visit: str | None
    duplicate_of: int | None
    host: str
    status: str


class ExportedPage(Page, frozen=True):
    cursor: int  # the last change that the snapshot includes
    store_id: str


class Hit(Page, frozen=True):
    score: float
    exact: bool
    snippet: str
    highlights: list[tuple[int, int]]  # slices of `snippet`
    duplicates: int  # other pages of its group of near-duplicates


class Passage(Struct, frozen=True):
    id: str
    text: str


class Change(Struct, frozen=True):
    cursor: int
    store_id: str
    kind: str
    page_id: int
    url: str
    previous_url: str | None
    title: str | None
    time: str
    version: int
    divergence: float | None
    passage_ids: list[str]
    added: list[Passage]
    removed: list[Passage]


class Version(Struct, frozen=True):
    version: int
    time: str
    url: str
    title: str | None
    divergence: float | None  # from the version before


class Diff(Struct, frozen=True):
    page_id: int
    url: str
    old: Version | None  # None where the first version is set against nothing
    new: Version
    title: list[Span]
    passages: list[list[Span]]  # the unchanged ones too
    added: list[Passage]
    removed: list[Passage]
