"""Whose turn it is: the queue of each site, and the order among sites. Not thread-safe."""

import heapq
import itertools
import random
from collections import OrderedDict, deque
from dataclasses import dataclass, field

from ...refresh.urls.parsing import site_of
from ..config.settings import Settings
from .pace import NEVER
from .site import Site
from .visit import Fetch

# Work is handed back rather than held through a longer pause.
MAX_HELD_PAUSE = 5.0
MAX_SITES = 4096
# With several requests in flight, one that has been written is taken as seen this much later.
_TRANSIT = 0.1


@dataclass(eq=False)
class SiteQueue:
    site: Site
    queue: deque[Fetch] = field(default_factory=deque)
    # Visits that need this site for a robots.txt: its own, or one that redirects here.
    errands: deque[Fetch] = field(default_factory=deque)
    # The visit that is fetching this site's robots.txt, for which the others wait.
    scout: Fetch | None = None
    # Submitted and not yet delivered; and of those, the ones recalled in mid-request.
    visits: set[Fetch] = field(default_factory=set)
    recalled: set[Fetch] = field(default_factory=set)
    running: int = 0
    # The visit whose request is yet to be written; the gap can't be timed before it is.
    opening: Fetch | None = None
    due: float | None = None


class Turns:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.lanes: OrderedDict[str, SiteQueue] = OrderedDict()
        # Visits to be handed back untried.
        self.returns: deque[Fetch] = deque()
        self._heap: list[tuple[float, int, SiteQueue]] = []
        self._order = itertools.count()
        self._chance = random.Random()

    def lane(self, site: str) -> SiteQueue:
        if site not in self.lanes:
            if len(self.lanes) >= MAX_SITES:
                self._forget_one()
            self.lanes[site] = SiteQueue(Site(site, self.settings, self._chance))
        self.lanes.move_to_end(site)
        return self.lanes[site]

    def next_time(self) -> float | None:
        return self._heap[0][0] if self._heap else None

    def schedule(self, lane: SiteQueue, now: float) -> None:
        """To be called after any change to a lane."""
        if not lane.running and lane.site.pace.paused_until - now > MAX_HELD_PAUSE:
            self._hand_back_paused(lane, now)
        if self._can_start(lane):
            due = max(now, lane.site.pace.ready_at)
            if lane.due is None or due < lane.due:
                lane.due = due
                heapq.heappush(self._heap, (due, next(self._order), lane))

    def take(self, now: float) -> tuple[SiteQueue, Fetch] | None:
        while self._heap and self._heap[0][0] <= now:
            due, _, lane = heapq.heappop(self._heap)
            if due != lane.due:
                continue
            lane.due = None
            visit = self._start(lane, now)
            self.schedule(lane, now)
            if visit:
                return lane, visit
        return None

    def sent(self, lane: SiteQueue, visit: Fetch, now: float) -> None:
        if lane.opening is visit:
            lane.opening = None
            lane.site.pace.presumed_contact = now + _TRANSIT
            self.schedule(lane, now)

    def finish(self, lane: SiteQueue, visit: Fetch, ended: bool, now: float) -> None:
        """The visit's step on this lane is over; unless it has ended, it wants another."""
        lane.running -= 1
        if not lane.running:
            lane.site.pace.presumed_contact = NEVER
        if lane.opening is visit:
            lane.opening = None
        home, onward = self.lanes[visit.site.name], None
        if ended:
            self.forget(visit)
        elif visit in home.recalled:
            self._hand_back(visit)
        elif visit.robots_url:
            onward = self.lane(site_of(visit.robots_url))
            onward.errands.append(visit)
        else:
            home.queue.appendleft(visit)
        if home.scout is visit and onward is None:
            home.scout = None
        for each in {lane, home, onward or home}:
            self.schedule(each, now)

    def forget(self, visit: Fetch) -> None:
        if home := self.lanes.get(visit.site.name):
            home.visits.discard(visit)
            home.recalled.discard(visit)

    def recall(self, lane: SiteQueue) -> None:
        lane.recalled |= lane.visits
        if (scout := lane.scout) and scout.robots_url:
            at = self.lanes.get(site_of(scout.robots_url))
            if at and scout in at.errands:
                at.errands.remove(scout)
                self._hand_back(scout)
        self.returns += lane.queue
        lane.queue.clear()

    def _can_start(self, lane: SiteQueue) -> bool:
        waiting = lane.errands or (lane.queue and lane.scout is None)
        room = 1 if lane.site.pace.failing else self.settings.fetch.per_host
        return bool(waiting) and lane.running < room and not lane.opening

    def _start(self, lane: SiteQueue, now: float) -> Fetch | None:
        if not self._can_start(lane) or lane.site.pace.ready_at > now:
            return None
        if lane.errands:
            visit = lane.errands.popleft()
        else:
            visit = lane.queue.popleft()
            visit.plan(now)
            lane.scout = visit if visit.robots_url else None
        lane.running += 1
        if lane.site.pace.gap and self.settings.fetch.per_host > 1:
            lane.opening = visit
        return visit

    def _hand_back(self, visit: Fetch) -> None:
        home = self.lanes[visit.site.name]
        if home.scout is visit:
            home.scout = None
        self.returns.append(visit)

    def _hand_back_paused(self, lane: SiteQueue, now: float) -> None:
        while lane.errands:
            visit = lane.errands.popleft()
            self._hand_back(visit)
            if visit.site is not lane.site:
                reason = f"its robots.txt is on {lane.site.name}, which is paused"
                visit.site.pace.pause(lane.site.pace.paused_until, reason)
                self.schedule(self.lanes[visit.site.name], now)
        self.returns += lane.queue
        lane.queue.clear()

    def _forget_one(self) -> None:
        """What was known of the site comes back with its next lease."""
        for site, lane in self.lanes.items():
            if not (lane.visits or lane.errands or lane.running):
                del self.lanes[site]
                return
