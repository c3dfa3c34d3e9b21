"""What the coordinator keeps in memory of each site: its row, rules, trust and health."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....refresh.trust import Trust
from ....refresh.urls.scope import names_an_address
from ...config.settings import SiteSettings
from ...config.sites import site_settings
from ...store.connection import Database
from ...store.crawl import sites
from ...store.records import SiteRow
from ..context import Context


@dataclass(eq=False)
class SiteState:
    id: int
    host: str
    row: SiteRow
    rules: SiteSettings
    set_delay: float  # by the settings
    trust: Trust
    named: bool  # its host is a name, which may share an IP address with others
    ready_at: float  # when its worker may be given the next request
    revision: int = 0  # rises when the terms of its lease change
    model_revision: int = 0
    cookie_epoch: int = 0  # rises when its worker is to empty the jar
    latency: float = 0.5  # a guess, until it has been contacted
    contacted: bool = False
    unreachable: bool = False
    refusals: int = 0  # challenge pages and the like, in a row
    given_up: int = 0  # new pages, since the last good answer
    copy_failed: bool = False  # since then, a page that is known to exist has failed

    @property
    def delay(self) -> float:
        """The gap between requests, as far as the coordinator knows."""
        return max(self.set_delay, self.row.delay) if self.contacted else self.set_delay


class SiteStates:
    def __init__(self, db: Database, context: Context) -> None:
        self._db, self._context = db, context
        self._by_id: dict[int, SiteState] = {}
        self._by_host: dict[str, SiteState] = {}
        self._changed: set[SiteState] = set()
        for row in sites.every(db):
            self._add(row)

    def __iter__(self) -> Iterator[SiteState]:
        return iter(list(self._by_id.values()))

    def __getitem__(self, site_id: int) -> SiteState:
        return self._by_id[site_id]

    def find(self, host: str) -> SiteState | None:
        return self._by_host.get(host)

    def open(self, host: str) -> SiteState:
        return self._by_host.get(host) or self._add(sites.create(self._db, host))

    def hold(self, site: SiteState, until: float) -> None:
        """Let nobody ask the site before that time."""
        site.row.next_allowed = max(site.row.next_allowed, until)
        site.ready_at = max(site.ready_at, until)
        self.changed(site)

    def forget_cookies(self, site: SiteState) -> None:
        """The site may have tied a choice, such as of a language, to our session."""
        if sites.cookies(self._db, site.id):
            sites.put_record(self._db, site.id, "cookies", self._context.now, b"")
            site.cookie_epoch += 1
            site.revision += 1

    def configure(self) -> None:
        for site in self:
            site.rules, site.set_delay = self._settings_of(site.host)
            site.revision += 1
            self._db.notes.add(site.id)

    def shift(self, seconds: float) -> None:
        """Keep each site's wait as long as it was, after the clock has jumped by so much."""
        for site in self:
            site.row.next_allowed += seconds
            site.row.asked_until += seconds
            site.ready_at += seconds
            self.changed(site)

    def changed(self, site: SiteState) -> None:
        """Have the site's row saved with this turn, and leave a note for the dispatcher."""
        self._changed.add(site)
        self._db.notes.add(site.id)

    def save(self) -> None:
        for site in self._changed:
            site.row.trust = site.trust.dump()
            sites.save(self._db, site.row)
        self._changed.clear()

    def restore(self) -> None:
        """Write again the rows of sites that a rollback took away."""
        for site in self:
            sites.restore(self._db, site.row)

    def _settings_of(self, host: str) -> tuple[SiteSettings, float]:
        settings = self._context.settings
        rules = site_settings(settings, host)
        return rules, settings.fetch.delay if rules.delay is None else rules.delay

    def _add(self, row: SiteRow) -> SiteState:
        trust, named = Trust.load(row.trust), not names_an_address(f"//{row.host}")
        rules, delay = self._settings_of(row.host)
        site = SiteState(row.id, row.host, row, rules, delay, trust, named, row.next_allowed)
        self._by_id[row.id] = self._by_host[row.host] = site
        self._db.notes.add(row.id)
        return site
