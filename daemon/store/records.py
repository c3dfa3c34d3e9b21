"""The rows of the store, and the words that its columns hold."""

from enum import StrEnum

from msgspec import Struct

from ...refresh.status import Status


class Role(StrEnum):
    PAGE = "page"
    FEED = "feed"
    SITEMAP = "sitemap"


class Found(StrEnum):
    """How a URL came to be known."""

    SEED = "seed"
    LINK = "link"
    NEWS = "news"  # it appeared on a page that we already had
    NO_NEW_TEXT = "barren"  # on a page that had none
    GUESS = "guess"  # the usual place of a sitemap
    ASIDE = "aside"  # by a link that says `nofollow`, or leads to a view of its own page
    NAMED = "named"  # by robots.txt or a seeded feed, which brings it into scope


class Why(StrEnum):
    """The coordinator's own values of `cause`, beside the fetcher's causes and the verdicts."""

    HTTP = "http_error"
    DEPTH = "depth"
    EXCLUDED = "excluded"
    LANGUAGE = "language"
    PARTITION = "partition"
    SUPPRESSED = "starved"  # its URL pattern yields no new text
    NO_SITEMAP = "no_sitemap"
    WRONG_KIND = "wrong_kind"
    REDIRECT = "redirect"
    MERGED = "merged"
    DISPLACED = "displaced"
    REMOVED = "removed"
    SET_ASIDE = "set_aside"
    TRAP = "trap"
    FULL = "frontier_full"
    WALL = "wall"  # a login form, a paywall or a parked domain stands in the page's place


class EventKind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    GONE = "gone"
    MOVED = "moved"
    REMOVED = "removed"
    REINDEXED = "reindexed"


class Trouble(StrEnum):
    """What is wrong with a site as a whole."""

    BLOCKED = "blocked"  # a bot challenge, a maintenance page, or "too many requests"
    FAILING = "failing"
    MISSING = "missing"  # so many pages are missing that none is called gone


class PageRow(Struct, frozen=True, array_like=True, gc=False):
    """A row of `pages`, which schema.sql explains."""

    id: int
    url: str
    site_id: int
    role: Role
    status: Status
    cause: str | None
    reason: str | None
    depth: int
    detour: int
    found: Found
    found_at: float
    finder: int | None
    priority: float
    importance: float = 1.0
    due: float | None = None
    fixed: int = 0
    hinted_at: float | None = None
    failures: int = 0
    sightings: int = 0
    missing_since: float | None = None
    strikes: int = 0
    version: int = 0
    fetched_at: float | None = None
    changed_at: float | None = None
    duplicate_of: int | None = None
    outlook: bytes | None = None
    link_text: str | None = None
    hinted_by: int | None = None
    dated_by: int | None = None
    untold: int = 0

    @property
    def listed(self) -> bool:
        """Whether it is part of the current copy."""
        return self.role is Role.PAGE and self.status.has_copy

    @property
    def is_alias(self) -> bool:
        """Whether its address now stands for another page."""
        retired = self.status is Status.SKIPPED and self.due is None
        return retired and self.cause in (Why.MERGED, Why.REDIRECT)


class StateRow(Struct, frozen=True):
    """A row of `states`."""

    etag: str | None = None
    last_modified: str | None = None
    unverified: int = 0
    unfinished: int = 0
    memo: bytes | None = None
    history: bytes | None = None
    visits: bytes = b""
    rendering: bytes | None = None


class SiteRow(Struct, array_like=True):
    """A row of `sites`."""

    id: int
    host: str
    paused: int
    removed: int
    trusted: int
    next_allowed: float
    asked_until: float
    pace: float
    delay: float
    failures: int
    address: str | None
    trouble: Trouble | None
    reason: str | None
    missing_run: int
    succeeded_at: float | None
    changed_at: float | None
    trust: bytes | None
    rhythm: bytes | None
