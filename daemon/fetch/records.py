"""What goes into a fetch pool and what comes out. Durations are seconds."""

from enum import StrEnum

from msgspec import Struct


class RobotsFile(Struct, frozen=True):
    """The last good robots.txt of one origin. An empty body allows everything."""

    origin: str
    body: bytes
    age: float = 0.0
    # Its tdmrep.json: empty if it has none, and None if that has not been read.
    tdmrep: bytes | None = None


class Lease(Struct, frozen=True):
    """The right to talk to a site, with what was last reported of it."""

    site: str
    wait: float = 0.0
    pace: float = 0.0
    robots: tuple[RobotsFile, ...] = ()
    # The site is a seed written as an IP address or localhost, and so allows itself.
    trusted: bool = False
    # The text of the site's ca_file, since workers share no disk.
    ca_pem: str | None = None
    cookies: bytes = b""
    failures: int = 0
    # A new value has the worker take `cookies` in place of its own, whatever is in flight.
    cookie_epoch: int = 0


class Request(Struct, frozen=True):
    id: int
    url: str
    # The conditional headers, or a script's. They go to `url` only, not to where it redirects.
    headers: dict[str, str] = {}
    max_bytes: int | None = None
    # The limit for a PDF or an office file. Without one they are refused.
    document_bytes: int | None = None
    # A script, style or data for a page that is being rendered. It goes before the site's pages,
    # may be of any type, and its redirects come back unfollowed.
    resource: bool = False
    # For another site's page: it needs no lease, and gets no headers, cookies or trust of this one.
    guest: bool = False
    # With one, the request is a POST.
    body: bytes | None = None
    # Only a seed may set whatever cookies it likes; see TrialCookies.
    seed: bool = True


class Cause(StrEnum):
    DNS = "dns"
    CONNECTION = "connection"
    TLS = "tls"
    PROXY = "proxy"
    DEADLINE = "deadline"
    CUT_OFF = "cut_off"
    BAD_RESPONSE = "bad_response"
    TOO_LARGE = "too_large"
    UNSUPPORTED_TYPE = "unsupported_type"
    BAD_URL = "bad_url"
    REDIRECT_LOOP = "redirect_loop"
    ADDRESS_REFUSED = "address_refused"
    ROBOTS_DISALLOWED = "robots_disallowed"
    ROBOTS_UNAVAILABLE = "robots_unavailable"
    OUT_OF_SCOPE = "out_of_scope"
    BROWSER = "browser"
    INTERNAL = "internal"


class Response(Struct, frozen=True, tag=True):
    """The last answer of a redirect chain, whatever its status."""

    url: str
    status: int
    content_type: str | None = None
    # Safe to store and export. A pair for each line: its name in lower case, and its bytes as
    # served, decoded as Latin-1.
    headers: tuple[tuple[str, str], ...] = ()
    # Decoded and whole. Empty for an error page that could not be read.
    body: bytes = b""
    etag: str | None = None
    last_modified: str | None = None
    # Each X-Robots-Tag on a line of its own, since one may be addressed to another robot.
    robots_header: str | None = None
    # There were redirects, and each was a 301 or 308.
    permanent: bool = False
    # Only the closing of the connection ended this HTML, and its closing tags are missing. It is
    # cut off or sloppy: good enough for a first copy, but not to replace one that was finished.
    unfinished: bool = False
    # For a rendered page: what it was made from, to be handed back at its next visit.
    rendering: bytes | None = None
    # The browser has had its turn; and if the page stayed empty, what may be why.
    render_note: str | None = None


class Redirected(Struct, frozen=True, tag=True):
    """A redirect to another site, or of a resource, which was not followed."""

    url: str
    permanent: bool = False
    keeps_method: bool = False


class Failed(Struct, frozen=True, tag=True):
    reason: str
    cause: Cause
    transient: bool


class Returned(Struct, frozen=True, tag=True):
    """Not fetched: the host is paused, or the lease or the pool ended."""


Outcome = Response | Redirected | Failed | Returned


class HostReport(Struct, frozen=True):
    # Until the site may next be asked.
    wait: float = 0.0
    # The gap that the host's own slowness calls for.
    pace: float = 0.0
    # The gap in force: the largest of the setting, Crawl-delay and the pace.
    delay: float = 0.0
    failures: int = 0
    paused_reason: str | None = None
    # The IP address connected to; unknown behind a proxy.
    address: str | None = None
    # Only those fetched since the last report, and the sitemaps that they name.
    robots: tuple[RobotsFile, ...] = ()
    sitemaps: tuple[str, ...] = ()
    # None unless they changed.
    cookies: bytes | None = None
    # The host asked for the pause in force, by Retry-After; other pauses are our own back-off.
    asked: bool = False


class Fetched(Struct, frozen=True):
    id: int
    site: str
    outcome: Outcome
    # All that were made for it: robots.txt, redirects and retries too.
    requests: int = 0
    # Time spent in those requests, without the gaps between them.
    elapsed: float = 0.0
    # Bodies as they came over the wire.
    received_bytes: int = 0
    host: HostReport = HostReport()
