"""What the coordinator keeps in memory of each site, and which sites need looking at."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from ....refresh.trust import Trust
from ....refresh.urls.scope import names_an_address
from ...config.settings import SiteSettings
from ...config.sites import site_settings
from ...store.crawl import sites
from ...store.records import SiteRow
from ..context import Context

_BRISK_PAGES = 24
# Under this gap between requests, a busy site's next visit is queued behind the last.
_LEAD, _STREAM = 0.1, 0.5


class Redirect(Struct, frozen=True):
    """The rest of a visit that was redirected to another site."""

    page_id: int
    home: int  # the page's own site
    url: str
    count: int
    permanent: bool


@dataclass(eq=False)
class SiteState:
    site: SiteRow
    rules: SiteSettings
    trust: Trust
    named: bool  # its host is a name, which may share an IP address with others
    ready_at: float = 0.0  # when its worker may be given the next request
    latency: float = 0.5  # a guess, until it has been contacted
    fetching: int = 0
    served_at: float = 0.0
    contacted: bool = False
    unreachable: bool = False
    refusals: int = 0  # challenge pages and the like, in a row
    model_stamp: int = 0
    granted: bool = False  # its worker has the lease as it now stands
    has_errands: bool = False
    turn: int = 0  # revisits that the daemon has picked
    streak: int = 0  # the daemon's latest picks in a row: revisits if above zero, else new pages
    let_go: int = 0  # new pages that were given up since the last good answer
    shaken: bool = False  # since then, a page that is known to exist has failed
    hops: deque[Redirect] = field(default_factory=deque)
    # Pages that are not to be picked before a time: for ever while they are out.
    held: dict[int, float] = field(default_factory=dict)
    # The interval and due time of its fastest pages, which must not queue behind a backlog.
    brisk: dict[int, tuple[float, float]] = field(default_factory=dict)
    # Those of them that lie near a seed, and keep their place; and when they were last sought.
    hubs: frozenset[int] = frozenset()
    surveyed_at: float = -math.inf
    alarm: float = math.inf

    def note_due(self, page_id: int, due: float, now: float) -> None:
        self.brisk[page_id] = (due - now, due)
        if len(self.brisk) > _BRISK_PAGES:
            del self.brisk[max(self.brisk.keys() - self.hubs, key=self.brisk.__getitem__)]


class SiteStates:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_id: dict[int, SiteState] = {}
        self._by_host: dict[str, SiteState] = {}
        self._alarms: list[tuple[float, int]] = []
        self._changed: set[SiteState] = set()
        self.awake: dict[SiteState, None] = {}
        for site in sites.every(context.db):
            self._add(site)

    def __iter__(self) -> Iterator[SiteState]:
        return iter(list(self._by_id.values()))

    def __getitem__(self, site_id: int) -> SiteState:
        return self._by_id[site_id]

    def find(self, host: str) -> SiteState | None:
        return self._by_host.get(host)

    def open(self, host: str) -> SiteState:
        return self._by_host.get(host) or self._add(sites.create(self._context.db, host))

    def delay(self, lane: SiteState) -> float:
        """The gap between requests, as far as the coordinator knows."""
        own = self._context.settings.fetch.delay if lane.rules.delay is None else lane.rules.delay
        return max(own, lane.site.delay) if lane.contacted else own

    def ready_at(self, lane: SiteState) -> float:
        """When the site's worker may be sent a visit: a little early, for it times the request."""
        streaming = lane.fetching and self.delay(lane) < _STREAM
        return lane.ready_at - (_STREAM if streaming else _LEAD)

    def hold(self, lane: SiteState, until: float) -> None:
        """Let nobody ask the site before that time."""
        lane.site.next_allowed = max(lane.site.next_allowed, until)
        lane.ready_at = max(lane.ready_at, until)
        self.touch(lane)

    def configure(self) -> None:
        for lane in self:
            lane.rules = site_settings(self._context.settings, lane.site.host)
            lane.granted = False
            self.wake(lane)

    def shift(self, seconds: float) -> None:
        """Keep each site's wait as long as it was, after the clock has jumped by so much."""
        for lane in self:
            lane.site.next_allowed += seconds
            lane.site.asked_until += seconds
            lane.ready_at += seconds
            lane.held = {page: until + seconds for page, until in lane.held.items()}
            lane.brisk.clear()
            lane.surveyed_at = -math.inf
            self.touch(lane)
            self.wake(lane)

    def wake(self, lane: SiteState, at: float = 0.0) -> None:
        if at <= self._context.now:
            self.awake[lane] = None
        elif at < lane.alarm:
            lane.alarm = at
            heapq.heappush(self._alarms, (at, lane.site.id))
            if len(self._alarms) > 4 * len(self._by_id) + 64:
                self._alarms = sorted((each.alarm, each.site.id) for each in self)

    def ring(self) -> float:
        """Wake the sites whose time has come, and return that of the next."""
        while self._alarms and self._alarms[0][0] <= self._context.now:
            at, site_id = heapq.heappop(self._alarms)
            if (lane := self._by_id[site_id]).alarm == at:
                lane.alarm = math.inf
                self.awake[lane] = None
        return self._alarms[0][0] if self._alarms else math.inf

    def touch(self, lane: SiteState) -> None:
        self._changed.add(lane)

    def save(self) -> None:
        for lane in self._changed:
            lane.site.trust = lane.trust.dump()
            sites.save(self._context.db, lane.site)
        self._changed.clear()

    def restore(self) -> None:
        """Write again the rows of sites that a rollback took away."""
        for lane in self:
            sites.restore(self._context.db, lane.site)

    def _add(self, site: SiteRow) -> SiteState:
        rules = site_settings(self._context.settings, site.host)
        named = not names_an_address(f"//{site.host}")
        lane = SiteState(site, rules, Trust.load(site.trust), named, site.next_allowed)
        self._by_id[site.id] = self._by_host[site.host] = lane
        self.wake(lane)
        return lane
