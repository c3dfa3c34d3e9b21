"""Every setting, with its type, bounds and default. config.toml explains each of them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Duration = Annotated[float, Meta(ge=0, description="duration")]
Period = Annotated[float, Meta(gt=0, description="duration")]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
FilePath = Annotated[str, Meta(description="path")]
Moment = Annotated[str, Meta(description="moment")]
PageKind = Literal["article", "hub", "text", "document"]
Rendering = Literal["auto", "always", "never"]
Signals = Literal["auto", "trust", "off"]
ChangeKind = Literal["added", "changed", "gone", "moved", "removed", "reindexed"]
KindOfEdit = Literal[
    "headline",
    "figures",
    "negation",
    "quotation",
    "addition",
    "deletion",
    "wording",
    "spelling",
    "metadata",
]

DAY = 86400.0
_BY_THE_SITE: tuple[ChangeKind, ...] = ("added", "changed", "gone", "moved")


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CrawlSettings(Section, frozen=True):
    seeds: tuple[str, ...] = ()
    seeds_file: FilePath | None = None
    scope: Literal["host", "domain", "path"] = "host"
    max_depth: Count = 20
    max_pages: Positive = 1_000_000
    when_full: Literal["stop", "displace"] = "stop"
    languages: tuple[str, ...] = ()
    sitemaps: bool = True
    feeds: bool = True
    documents: bool | None = None
    ocr_pages: Count = 50
    render: Rendering = "auto"
    shard: str | None = None


class FetchSettings(Section, frozen=True):
    contact: str | None = None
    delay: Duration = 1.0
    per_host: Positive = 1
    per_address: Positive = 8
    timeout: Period = 30.0
    max_bytes: Positive = 10_000_000
    allow_networks: tuple[str, ...] = ()
    resolve: dict[str, str] = {}
    max_document_bytes: Positive = 50_000_000
    browser: str | None = None
    browser_sandbox: bool = True
    tdmrep: bool = False


class RefreshSettings(Section, frozen=True):
    policy: str = "curve"
    reduction: Literal["asr", "as", "a", "none"] = "asr"
    fetches_per_day: Annotated[float, Meta(gt=0)] = 50_000.0
    min_interval: Period = 300.0
    max_interval: Period = 30 * DAY
    signals: Signals = "auto"


class FarmSettings(Section, frozen=True):
    workers: Count | Literal["auto"] = "auto"
    threads: Positive = 16
    assignment: Literal["dynamic", "static"] = "dynamic"
    mode: Literal["exchange", "firewall", "crossover"] = "exchange"
    max_worker_bytes: Positive = 1_500_000_000


class RetentionSettings(Section, frozen=True):
    """What a limit that is not named comes to depends on the store: see `settle_limits`."""

    versions: Positive | None = None
    bodies: Positive | None = None
    visits: Positive | None = None
    events: Period | None = None


class WebSettings(Section, frozen=True):
    listen: str | None = None
    token: str | None = None
    allow_hosts: tuple[str, ...] = ()
    timezone: str | None = None


class SiteSettings(Section, frozen=True):
    host: str
    weight: Annotated[float, Meta(gt=0)] = 1.0
    delay: Duration | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    content_selector: str | None = None
    ignore_selectors: tuple[str, ...] = ()
    exact: bool = False
    charset: str | None = None
    headers: dict[str, str] = {}
    cookies: dict[str, str] = {}
    proxy: str | None = None
    ca_file: FilePath | None = None
    ranks: tuple[int | str, ...] = ()
    legacy_tls: bool = False
    render: Rendering | None = None
    render_hosts: tuple[str, ...] = ()
    hold_back: tuple[Literal["walls", "losses", "edits"], ...] = ("walls", "losses", "edits")
    always_fetch: tuple[str, ...] = ()
    signals: Signals | None = None


class RecrawlSettings(Section, frozen=True):
    cron: str
    host: str | None = None
    pattern: str | None = None
    timezone: str | None = None


class WebhookSettings(Section, frozen=True):
    url: str
    secret: str
    hosts: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    kinds: tuple[ChangeKind, ...] = _BY_THE_SITE


class WatchSettings(Section, frozen=True):
    name: str
    query: str | None = None
    hosts: tuple[str, ...] = ()
    kinds: tuple[ChangeKind, ...] = _BY_THE_SITE
    page_kinds: tuple[PageKind, ...] = ()
    edits: tuple[KindOfEdit, ...] = ()
    silent: bool = False
    notify: tuple[str, ...] = ()
    digest: str | None = None
    language: Literal["en", "ar"] = "en"
    timezone: str | None = None


class SinkSettings(Section, frozen=True):
    url: str
    hosts: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    kinds: tuple[PageKind, ...] = ()
    authors: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    since: Moment | None = None
    until: Moment | None = None
    changed_since: Moment | None = None
    min_words: Count = 0
    duplicates: bool | None = None
    opted_out: bool = True
    chunk_chars: Annotated[int, Meta(ge=100)] = 1000


class Settings(Section, frozen=True):
    store: FilePath = "refreshd-data"
    crawl: CrawlSettings = CrawlSettings()
    fetch: FetchSettings = FetchSettings()
    refresh: RefreshSettings = RefreshSettings()
    farm: FarmSettings = FarmSettings()
    retention: RetentionSettings = RetentionSettings()
    web: WebSettings = WebSettings()
    sites: tuple[SiteSettings, ...] = ()
    recrawls: tuple[RecrawlSettings, ...] = ()
    webhooks: tuple[WebhookSettings, ...] = ()
    watches: tuple[WatchSettings, ...] = ()
    sinks: tuple[SinkSettings, ...] = ()
