"""What readers of a store get. The fields are those of the JSON; times are RFC 3339, in UTC."""

from msgspec import Struct

from ...refresh.page.edits.records import FieldChange
from ...refresh.page.findings import Attachment, Block
from ...refresh.word_diff import Span


class PageDetails(Struct, frozen=True, kw_only=True):
    """Keyword-only, so that they come after the fields of every kind of page record."""

    kind: str | None = None
    media_type: str | None = None
    author: str | None = None
    modified: str | None = None
    section: str | None = None
    tags: list[str] = []
    description: str | None = None
    image: str | None = None
    attachments: list[Attachment] = []
    comments: list[str] = []
    blocks: list[Block] = []  # one for each line of `text`, or none
    ocr: bool = False
    licence: str | None = None
    opt_outs: list[str] = []


class Page(PageDetails, frozen=True):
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


class Chunk(Struct, frozen=True):
    """It has none of its page's fields that every visit or version changes."""

    id: str  # of the page's id and `text`; the other fields may change under it
    page_id: int
    url: str
    title: str | None
    headings: list[str]  # outermost first
    text: str
    passage_ids: list[str]
    document_page: int | None
    host: str
    language: str | None
    published: str | None
    modified: str | None
    kind: str | None
    media_type: str | None
    author: str | None
    section: str | None
    tags: list[str]
    description: str | None
    image: str | None
    ocr: bool
    licence: str | None
    opt_outs: list[str]
    store_id: str


class Hit(Page, frozen=True):
    score: float
    exact: bool
    snippet: str
    highlights: list[tuple[int, int]]  # slices of `snippet`
    duplicates: int  # other pages of its group of near-duplicates
    # Of a passage that the page no longer has. The page's own fields are those of `last_version`.
    past: bool = False
    first_version: int | None = None
    last_version: int | None = None
    stood_from: str | None = None
    stood_until: str | None = None
    earlier_dropped: bool = False  # it may have stood before `first_version`, the oldest kept


class Coverage(Struct, frozen=True):
    """How many pages a search knows less of than it might."""

    rebuilding: int  # they wait to be indexed afresh, and are found by light stems until then
    trimmed: int  # their first versions are no longer kept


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
    page_kind: str | None = None
    fields: dict[str, FieldChange] = {}
    edits: list[str] = []
    silent: bool = False
    site_wide_pages: int | None = None  # so many pages had this edit, which is reported only here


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
