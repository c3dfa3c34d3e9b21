"""The queue of each site, and the order among sites. Not thread-safe."""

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
    waiting: deque[Fetch] = field(default_factory=deque)
    # Visits that need this site for a robots.txt: its own, or one that redirects here.
    robots_requests: deque[Fetch] = field(default_factory=deque)
    # The visit that is fetching this site's robots.txt, for which the others wait.
    robots_visit: Fetch | None = None
    # Submitted and not yet delivered; and of those, the ones recalled in mid-request.
    visits: set[Fetch] = field(default_factory=set)
    recalled: set[Fetch] = field(default_factory=set)
    running: int = 0
    # The visit whose request is yet to be written; the gap can't be timed before it is.
    opening: Fetch | None = None
    due: float | None = None


class SiteQueues:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.by_site: OrderedDict[str, SiteQueue] = OrderedDict()
        # Visits to be handed back untried.
        self.returns: deque[Fetch] = deque()
        self._heap: list[tuple[float, int, SiteQueue]] = []
        self._order = itertools.count()
        self._chance = random.Random()

    def of(self, site: str) -> SiteQueue:
        if site not in self.by_site:
            if len(self.by_site) >= MAX_SITES:
                self._forget_one()
            self.by_site[site] = SiteQueue(Site(site, self.settings, self._chance))
        self.by_site.move_to_end(site)
        return self.by_site[site]

    def next_time(self) -> float | None:
        return self._heap[0][0] if self._heap else None

    def schedule(self, queue: SiteQueue, now: float) -> None:
        """To be called after any change to a queue."""
        if not queue.running and queue.site.pace.paused_until - now > MAX_HELD_PAUSE:
            self._hand_back_paused(queue, now)
        if self._can_start(queue):
            due = max(now, queue.site.pace.ready_at)
            if queue.due is None or due < queue.due:
                queue.due = due
                heapq.heappush(self._heap, (due, next(self._order), queue))

    def take(self, now: float) -> tuple[SiteQueue, Fetch] | None:
        while self._heap and self._heap[0][0] <= now:
            due, _, queue = heapq.heappop(self._heap)
            if due != queue.due:
                continue
            queue.due = None
            visit = self._start(queue, now)
            self.schedule(queue, now)
            if visit:
                return queue, visit
        return None

    def sent(self, queue: SiteQueue, visit: Fetch, now: float) -> None:
        if queue.opening is visit:
            queue.opening = None
            queue.site.pace.presumed_contact = now + _TRANSIT
            self.schedule(queue, now)

    def finish(self, queue: SiteQueue, visit: Fetch, ended: bool, now: float) -> None:
        """The visit's step on this queue is over; unless it has ended, it wants another."""
        queue.running -= 1
        if not queue.running:
            queue.site.pace.presumed_contact = NEVER
        if queue.opening is visit:
            queue.opening = None
        own, onward = self.by_site[visit.site.name], None
        if ended:
            self.forget(visit)
        elif visit in own.recalled:
            self._hand_back(visit)
        elif visit.robots_url:
            onward = self.of(site_of(visit.robots_url))
            onward.robots_requests.append(visit)
        else:
            own.waiting.appendleft(visit)
        if own.robots_visit is visit and onward is None:
            own.robots_visit = None
        for each in {queue, own, onward or own}:
            self.schedule(each, now)

    def forget(self, visit: Fetch) -> None:
        if own := self.by_site.get(visit.site.name):
            own.visits.discard(visit)
            own.recalled.discard(visit)

    def revoke(self, queue: SiteQueue) -> None:
        queue.recalled |= queue.visits
        if (robots_visit := queue.robots_visit) and robots_visit.robots_url:
            at = self.by_site.get(site_of(robots_visit.robots_url))
            if at and robots_visit in at.robots_requests:
                at.robots_requests.remove(robots_visit)
                self._hand_back(robots_visit)
        self.returns += queue.waiting
        queue.waiting.clear()

    def _can_start(self, queue: SiteQueue) -> bool:
        waiting = queue.robots_requests or (queue.waiting and queue.robots_visit is None)
        room = 1 if queue.site.pace.failing else self.settings.fetch.per_host
        return bool(waiting) and queue.running < room and not queue.opening

    def _start(self, queue: SiteQueue, now: float) -> Fetch | None:
        if not self._can_start(queue) or queue.site.pace.ready_at > now:
            return None
        if queue.robots_requests:
            visit = queue.robots_requests.popleft()
        else:
            visit = queue.waiting.popleft()
            visit.plan(now)
            queue.robots_visit = visit if visit.robots_url else None
        queue.running += 1
        if queue.site.pace.gap and self.settings.fetch.per_host > 1:
            queue.opening = visit
        return visit

    def _hand_back(self, visit: Fetch) -> None:
        own = self.by_site[visit.site.name]
        if own.robots_visit is visit:
            own.robots_visit = None
        self.returns.append(visit)

    def _hand_back_paused(self, queue: SiteQueue, now: float) -> None:
        while queue.robots_requests:
            visit = queue.robots_requests.popleft()
            self._hand_back(visit)
            if visit.site is not queue.site:
                reason = f"its robots.txt is on {queue.site.name}, which is paused"
                visit.site.pace.pause(queue.site.pace.paused_until, reason)
                self.schedule(self.by_site[visit.site.name], now)
        self.returns += queue.waiting
        queue.waiting.clear()

    def _forget_one(self) -> None:
        """What was known of the site comes back with its next lease."""
        for site, queue in self.by_site.items():
            if not (queue.visits or queue.robots_requests or queue.running):
                del self.by_site[site]
                return
