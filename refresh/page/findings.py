"""What goes into the examination of a page, and what comes out. Records only."""

from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct


class Rules(Struct, frozen=True):
    """The user's say in how a site's pages are read."""

    content_selector: str | None = None
    ignore_selectors: tuple[str, ...] = ()
    exact: bool = False
    charset: str | None = None
    obey_noindex: bool = True


class Capture(Struct, frozen=True):
    """One response, as far as it bears on the page's content."""

    url: str
    body: bytes
    content_type: str | None = None
    status: int = 200
    robots_header: str | None = None
    reader: "DocumentReader | None" = None
    """What reads a PDF or an office file. Without one it is read here, and without OCR."""
    link_text: str | None = None
    """The text of the link that led here, which is the title of a document that has none."""
    fetched_at: float | None = None
    headers: tuple[tuple[str, str], ...] = ()
    """With names in lower case."""


class LinkKind(StrEnum):
    PAGE = "page"
    FEED = "feed"
    SITEMAP = "sitemap"
    ALTERNATE = "alternate"


class Link(Struct, frozen=True, array_like=True):
    """A resolved link. `template` marks those of navigation, footers and side boxes."""

    url: str
    kind: LinkKind = LinkKind.PAGE
    template: bool = False
    date: float | None = None
    language: str | None = None
    text: str | None = None
    """Kept for links to documents, whose title may have to come from it."""
    nofollow: bool = False
    whole_day: bool = False
    """`date` was given without a clock."""
    modified: bool = False
    """`date` is that of the last change, not of publication."""

    @property
    def latest(self) -> float | None:
        """The last moment that `date` may stand for. A day ends 12 hours later in some zones."""
        return self.date and self.date + (36 * 3600 if self.whole_day else 0)


class Kind(StrEnum):
    ARTICLE = "article"
    HUB = "hub"
    TEXT = "text"
    DOCUMENT = "document"
    FEED = "feed"
    SITEMAP = "sitemap"


class BlockType(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    QUOTE = "quote"
    CAPTION = "caption"
    CODE = "code"
    TABLE_ROW = "table_row"


class Block(Struct, frozen=True, omit_defaults=True):
    """The part that one passage plays in its page."""

    type: BlockType
    level: int | None = None
    """Of a heading, from 1 to 6; of a list item, how deeply its list is nested, from 1."""
    page: int | None = None
    """The page of a document on which it begins, from 1."""
    ordered: bool = False
    """An item of a numbered list."""
    table: int | None = None
    """Which of the page's tables a row is of, from 1."""
    header: bool = False
    """A row that names its table's columns."""


class Attachment(Struct, frozen=True):
    url: str
    text: str


class Details(Struct, frozen=True, omit_defaults=True):
    """What is known of a page beside its title, date, language and text."""

    media_type: str | None = None
    author: str | None = None
    """Several names are joined by a semicolon and a space."""
    modified: str | None = None
    section: str | None = None
    tags: tuple[str, ...] = ()
    description: str | None = None
    image: str | None = None
    attachments: tuple[Attachment, ...] = ()
    comments: tuple[str, ...] = ()
    blocks: tuple[Block, ...] = ()
    """Parallel to the passages."""
    ocr: bool = False
    """Whether any of the text was recognised from an image."""
    licence: str | None = None
    opt_outs: tuple[str, ...] = ()
    """The page's reservations against text mining or AI training."""
    tdm_allowed: bool = False
    """It says `tdm-reservation: 0`, which overrides its site's tdmrep.json."""


class Document(Struct, frozen=True):
    """A page as read. `compared` is parallel to `passages`, and empty where one is all noise."""

    kind: Kind
    encoding: str
    title: str | None
    language: str | None
    published: str | None
    canonical: str | None
    passages: tuple[str, ...]
    compared: tuple[str, ...]
    digest: bytes
    recipe: str
    details: Details = Details()


class Verdict(StrEnum):
    """Why a response is not taken as the page's content."""

    NOT_FOUND = "not_found"
    BLOCKED = "blocked"
    MAINTENANCE = "maintenance"
    EMPTY = "empty"
    NEEDS_JAVASCRIPT = "needs_javascript"
    SHRUNK = "shrunk"
    NOINDEX = "noindex"
    UNSUPPORTED = "unsupported"
    TOO_COMPLEX = "too_complex"
    BROKEN = "broken"
    ENCRYPTED = "encrypted"
    NEEDS_OCR = "needs_ocr"


class Unchanged(Struct, frozen=True, tag=True):
    """The content is as it was. None in either field means "as last time"."""

    digests: bytes | None
    links: tuple[Link, ...] | None


class Content(Struct, frozen=True, tag=True):
    """A first copy, or a real change."""

    document: Document
    digests: bytes
    links: tuple[Link, ...]
    problems: tuple[str, ...] = ()


class Refused(Struct, frozen=True, tag=True):
    """The stored copy stays. Digests, if given, replace the stored ones."""

    verdict: Verdict
    reason: str
    links: tuple[Link, ...] = ()
    digests: bytes | None = None


class Forwarded(Struct, frozen=True, tag=True):
    """The page only sends the reader on, by a meta refresh."""

    url: str


class NeedsBaseline(Struct, frozen=True, tag=True):
    """The text differs, but only the stored body can tell whether the site changed it."""


Finding = Unchanged | Content | Refused | Forwarded | NeedsBaseline
DocumentReader = Callable[[Capture, Rules], Content | Refused]
