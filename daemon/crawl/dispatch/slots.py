"""The dispatcher's state for each site, and its queue of the sites that need looking at."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from ...store.connection import Database
from ...store.records import PageRow
from ..context import Context
from ..corpus.site_states import SiteState, SiteStates

_FAST_PAGES = 24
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
class Slot:
    site: SiteState
    fetching: int = 0
    served_at: float = 0.0
    lease_revision: int | None = None  # the site's, when its worker was last sent the lease
    turn: int = 0  # revisits that the daemon has picked
    streak: int = 0  # the daemon's latest picks in a row: revisits if above zero, else new pages
    news_run: int = 0  # its picks of news since the last routine revisit
    since_poll: int = 0  # its picks since the last poll
    spot_checks_at: float = -math.inf  # up to when the budget has paid for its spot checks
    redirects: deque[Redirect] = field(default_factory=deque)
    # Pages that are not to be picked before a time: for ever while they are out.
    held: dict[int, float] = field(default_factory=dict)
    # The interval and due time of its fastest pages, which must not queue behind a backlog.
    fast_pages: dict[int, tuple[float, float]] = field(default_factory=dict)
    # Those of them that lie near a seed, and keep their place; and when they were last sought.
    hubs: frozenset[int] = frozenset()
    hubs_found_at: float = -math.inf
    alarm: float = math.inf

    @property
    def send_at(self) -> float:
        """When the site's worker may be sent a visit: a little early, for it times the request."""
        streaming = self.fetching and self.site.delay < _STREAM
        return self.site.ready_at - (_STREAM if streaming else _LEAD)

    def note_due(self, page_id: int, due: float, since: float) -> None:
        fast = self.fast_pages
        fast[page_id] = (due - since, due)
        if len(fast) > _FAST_PAGES:
            del fast[max(fast.keys() - self.hubs, key=fast.__getitem__)]


class Slots:
    """Only dispatch wakes a slot. Changes made elsewhere arrive as the store's due notes."""

    def __init__(self, db: Database, context: Context, sites: SiteStates) -> None:
        self._notes, self._context, self._sites = db.notes, context, sites
        self._by_id: dict[int, Slot] = {}
        self._alarms: list[tuple[float, int]] = []
        self.ready: dict[Slot, None] = {}

    def __iter__(self) -> Iterator[Slot]:
        return iter(list(self._by_id.values()))

    def __getitem__(self, site_id: int) -> Slot:
        if site_id not in self._by_id:
            self._by_id[site_id] = Slot(self._sites[site_id])
        return self._by_id[site_id]

    def is_held(self, page: PageRow) -> bool:
        return page.id in self[page.site_id].held

    def hold(self, slot: Slot, page_id: int, until: float) -> None:
        slot.held[page_id] = until
        self.wake(slot, until)

    def release(self, slot: Slot, page_id: int) -> None:
        slot.held.pop(page_id, None)
        self.wake(slot)

    def redirect(self, host: str, redirect: Redirect) -> None:
        """Go on with a visit at another site."""
        slot = self[self._sites.open(host).id]
        slot.redirects.append(redirect)
        self.hold(self[redirect.home], redirect.page_id, math.inf)
        self.wake(slot)

    def shift(self, seconds: float) -> None:
        """The clock has jumped by so much."""
        for slot in self:
            slot.held = {page: until + seconds for page, until in slot.held.items()}
            slot.fast_pages.clear()
            slot.hubs_found_at = slot.spot_checks_at = -math.inf

    def wake(self, slot: Slot, at: float = 0.0) -> None:
        if at <= self._context.now:
            self.ready[slot] = None
        elif at < slot.alarm:
            slot.alarm = at
            heapq.heappush(self._alarms, (at, slot.site.id))
            if len(self._alarms) > 4 * len(self._by_id) + 64:
                self._alarms = sorted((each.alarm, each.site.id) for each in self)

    def refresh(self) -> float:
        """Drain the notes, wake the slots whose time has come, and return that of the next."""
        notes, now = self._notes, self._context.now
        for page in notes.pages:
            since = page.hinted_at or page.fetched_at or now
            self[page.site_id].note_due(page.id, page.due or now, since)
        for site_id, due in notes.sites.items():
            self.wake(self[site_id], due)
        notes.pages.clear()
        notes.sites.clear()
        while self._alarms and self._alarms[0][0] <= now:
            at, site_id = heapq.heappop(self._alarms)
            if (slot := self._by_id[site_id]).alarm == at:
                slot.alarm = math.inf
                self.ready[slot] = None
        return self._alarms[0][0] if self._alarms else math.inf
