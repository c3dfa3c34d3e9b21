"""What crosses the farm. A task carries all that a worker needs, so workers keep nothing."""

from msgspec import Struct

from ...refresh.page.findings import Details, Kind, Link, Verdict
from ...refresh.schedule.scheduler import Fit
from ...refresh.site.url_facts import UrlFacts
from ..config.settings import Settings
from ..fetch.records import Failed, HostReport, Lease, Redirected, Returned


class Reply(Struct, frozen=True, array_like=True):
    """A response without its body."""

    url: str
    status: int
    permanent: bool = False
    etag: str | None = None
    last_modified: str | None = None
    unfinished: bool = False
    rendering: bytes | None = None


class Download(Struct, frozen=True, array_like=True):
    url: str
    content_type: str | None
    headers: tuple[tuple[str, str], ...]
    compressed: bytes
    robots_header: str | None = None
    dictionary: int | None = None  # that the body is compressed against
    frames: tuple[bytes, ...] = ()  # of that dictionary, on the way to a worker


class Configure(Struct, frozen=True, tag=True):
    settings: Settings


class SiteUpdate(Struct, frozen=True, tag=True):
    """What is known of a site, for examining its pages."""

    site: str
    model: bytes | None
    rhythm: bytes | None


class SiteDictionary(Struct, frozen=True, tag=True):
    """What to compress a site's bodies against from now on; see store/body_codec.py."""

    site: str
    id: int | None
    frames: tuple[bytes, ...] = ()


class GrantLease(Struct, frozen=True, tag=True):
    """The right to fetch from a site, which lasts until another worker is granted it."""

    lease: Lease
    folders: tuple[str, ...]  # see scope.is_below


class RevokeLease(Struct, frozen=True, tag=True):
    """Hand back a site's visits that have not begun."""

    site: str


class Share(Struct, frozen=True, tag=True):
    """Other workers are idle: this many bodies may be handed back unexamined."""

    bodies: int


class Visit(Struct, frozen=True, tag=True, omit_defaults=True):
    id: int
    site: str
    url: str
    time: float  # the coordinator's, when it sent this; a worker's own clock may differ
    depth: int
    conditions: dict[str, str] = {}
    digests: bytes | None = None
    history: bytes | None = None
    seen_links: bytes = b""
    listing: bool = False  # a feed or sitemap
    finished: bool = False  # our copy's body had its closing tags
    documents: bool = False  # a PDF or an office file is wanted
    seed: bool = False  # JSON is wanted too
    link_text: str | None = None
    rendering: bytes | None = None  # what our copy was rendered from


class Examine(Struct, frozen=True, tag=True):
    """A visit without the fetch: of a fresh body, the stored one, or one against the other."""

    visit: Visit
    fresh: tuple[Reply, Download] | None = None
    stored: Download | None = None
    indexed: int | None = None  # search_entry.text_digest of the copy, which needs no new terms


class Sketch(Struct, frozen=True, tag=True):
    """One piece of a very large page."""

    id: int
    passages: tuple[str, ...]
    language: str | None


Order = (
    Configure
    | SiteUpdate
    | SiteDictionary
    | GrantLease
    | RevokeLease
    | Share
    | Visit
    | Examine
    | Sketch
)


class Text(Struct, frozen=True, array_like=True):
    """A page as read. A feed or sitemap has no passages here."""

    kind: Kind
    title: str | None
    language: str | None
    published: str | None
    canonical: str | None
    recipe: str
    digest: bytes
    gist: bytes
    passages: tuple[str, ...]
    keys: bytes
    terms: bytes  # empty if the store has said that it has them
    signature: bytes
    # In place of a signature, for a page so large that several workers should sketch it.
    unsketched: tuple[str, ...] = ()
    details: Details = Details()
    signs: int = 0  # of a wall: site.events.signs.Sign
    packed: bytes = b""  # the passages, as the store keeps them
    entry: bytes = b""  # and the terms; see store/search_entry.py


class Answer(Struct, frozen=True, array_like=True):
    """All that it takes to make a response the page's copy, should it be believed later."""

    text: Text
    download: Download
    divergence: float = 1.0
    digests: bytes | None = None  # without them, the next visit reads the page and its links afresh


class Prepared(Struct, frozen=True, array_like=True, gc=False):
    """What a worker has worked out of a link, to spare the coordinator."""

    site: str
    key: int | None = None  # if it stays on the page's site, as others are mostly out of scope
    facts: UrlFacts | None = None  # and if it may be unknown


class Links(Struct, frozen=True, array_like=True):
    new: tuple[Link, ...]
    seen: bytes
    targets: bytes
    novel: int  # how many of the page's own links were not on it last time
    prepared: tuple[Prepared, ...] = ()  # for each of `new`


class Seen(Struct, frozen=True, tag=True, omit_defaults=True):
    """A good answer. What is None is as it was; `text` is None if the page has not changed."""

    reply: Reply
    fit: Fit | None
    digests: bytes | None = None
    links: Links | None = None
    text: Text | None = None
    download: Download | None = None
    problems: tuple[str, ...] = ()


class Rejected(Struct, frozen=True, tag=True, omit_defaults=True):
    """An answer that is not the page's content."""

    reply: Reply
    verdict: Verdict | None
    reason: str
    digests: bytes | None = None
    links: Links | None = None
    retry_after: bool = False
    answer: Answer | None = None  # what it says, if that may be a wall


class Unexamined(Struct, frozen=True, tag=True, omit_defaults=True):
    """A body for another worker, or for comparison with the stored one."""

    reply: Reply
    download: Download
    needs_stored: bool


class Sketched(Struct, frozen=True, tag=True, omit_defaults=True):
    signature: bytes


class Reread(Struct, frozen=True, array_like=True):
    """The stored body under today's extractor."""

    text: Text
    digests: bytes
    history: bytes | None


class Contact(Struct, frozen=True, array_like=True):
    """What a task did on the network."""

    requests: int
    elapsed: float
    decoded_bytes: int
    host: HostReport


class Result(Struct, frozen=True, tag=True):
    id: int
    time: float
    outcome: Seen | Rejected | Unexamined | Sketched | Redirected | Failed | Returned
    contact: Contact | None = None
    reread: Reread | None = None


class Report(Struct, frozen=True):
    """One message from a worker."""

    results: list[Result]
    models: dict[str, bytes]  # by site, where it has learned something
    backlog: float  # seconds of examining that wait in its queue
