"""What goes into the examination of a page, and what comes out. Records only."""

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


class Kind(StrEnum):
    ARTICLE = "article"
    HUB = "hub"
    TEXT = "text"
    FEED = "feed"
    SITEMAP = "sitemap"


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


class Unchanged(Struct, frozen=True, tag=True):
    """The content is as it was. None in either field means "as last time"."""

    memo: bytes | None
    links: tuple[Link, ...] | None


class Content(Struct, frozen=True, tag=True):
    """A first copy, or a real change."""

    document: Document
    memo: bytes
    links: tuple[Link, ...]
    problems: tuple[str, ...] = ()


class Refused(Struct, frozen=True, tag=True):
    """The stored copy stays. A memo, if given, replaces the stored one."""

    verdict: Verdict
    reason: str
    links: tuple[Link, ...] = ()
    memo: bytes | None = None


class Forwarded(Struct, frozen=True, tag=True):
    """The page only sends the reader on, by a meta refresh."""

    url: str


class NeedsBaseline(Struct, frozen=True, tag=True):
    """The text differs, but only the stored body can tell whether the site changed it."""


Finding = Unchanged | Content | Refused | Forwarded | NeedsBaseline
