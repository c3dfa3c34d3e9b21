"""Giving out visits: first what users wait for, then what buys most with the budget."""

import heapq
import itertools
import math
import time

from ....refresh.status import Status
from ...store.crawl import job_queue, pages
from ...store.records import PageRow, Role
from ..corpus.collection import Collection
from ..corpus.frontier import is_retired
from ..corpus.site_states import SiteState
from ..jobs.tracker import Jobs
from .leases import Leases
from .picker import Offer, Picker
from .tasks import Tasks
from .workers import WorkerHandle

_LONGEST_TURN = 0.1
# Where a site's own pace is the limit, neither revisits nor new pages get more turns in a row.
_LONGEST_STREAK = 3

# By worth, then by how long the site has waited: the bid's number, and the site.
Bid = tuple[float, float, int, SiteState]


class Dispatcher:
    def __init__(
        self, collection: Collection, leases: Leases, tasks: Tasks, jobs: Jobs, daemon: bool
    ) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._lanes, self._frontier = collection.lanes, collection.frontier
        self._timing, self._capacity = collection.timing, collection.capacity
        self._leases, self._tasks, self._jobs = leases, tasks, jobs
        self._picker, self._daemon = Picker(collection), daemon
        self._numbers = itertools.count()
        # While the budget is short, sites bid for it: for revisits, and for new pages.
        self._bids: tuple[list[Bid], list[Bid]] = ([], [])
        self._bidding: dict[SiteState, int] = {}

    def run(self) -> float:
        """Give out what can be given, and return the seconds until there may be more."""
        lanes, now, end = self._lanes, self._context.now, time.monotonic() + _LONGEST_TURN
        self._capacity.call_waiting()
        lanes.ring()
        while lane := self._leases.next_in_line():
            self._serve(lane)
        while time.monotonic() < end:
            if lanes.awake:
                lane = next(iter(lanes.awake))
                del lanes.awake[lane]
                self._serve(lane)
            elif not self._award():
                alarm = lanes.ring() - now
                return min(alarm, self._timing.budget.wait(now)) if self._bidding else alarm
        return 0.0

    def _serve(self, lane: SiteState) -> None:
        now = self._context.now
        self._bidding.pop(lane, None)
        if lane.has_errands or lane.hops:
            self._jobs.give_up_if_hopeless(lane)
        if lane.site.paused or lane.site.removed:
            self._leases.recall(lane)
            return self._leases.idle(lane)
        if not (self._daemon or lane.has_errands or lane.hops):
            return self._leases.idle(lane)
        if (ready_at := self._lanes.ready_at(lane)) > now:
            return self._lanes.wake(lane, ready_at)
        if (place := self._leases.room(lane)) is None:
            return None
        hand, room = place
        lane.held = {page: until for page, until in lane.held.items() if until > now}
        if (soonest := min(lane.held.values(), default=math.inf)) < math.inf:
            self._lanes.wake(lane, soonest)
        limit = lane.fetching + room
        while lane.hops and lane.fetching < limit:
            self._hop(lane, hand)
        if lane.has_errands and lane.fetching < limit:
            self._run_errands(lane, hand, limit - lane.fetching)
        if self._daemon and lane.fetching < limit:
            self._choose(lane, hand, limit - lane.fetching)
        if not lane.fetching and not lane.has_errands and lane not in self._bidding:
            self._leases.idle(lane)
        return None

    def _hop(self, lane: SiteState, hand: WorkerHandle) -> None:
        hop = lane.hops.popleft()
        self._lanes[hop.home].held.pop(hop.page_id, None)
        page = pages.get(self._db, hop.page_id)
        if page and not is_retired(page):
            self._tasks.fetch(lane, hand, page, hop=hop)
        else:
            self._lanes.wake(self._lanes[hop.home])

    def _run_errands(self, lane: SiteState, hand: WorkerHandle, room: int) -> None:
        rows = job_queue.first(self._db, lane.site.id, room + len(lane.held))
        lane.has_errands = bool(rows)
        for page_id, job in [row for row in rows if row[0] not in lane.held][:room]:
            page = pages.get(self._db, page_id)
            if page is None or page_id in lane.held:
                continue
            limit = self._jobs.max_pages(job)
            if not self._jobs.still_wants(job, page) or self._frontier.turn_away(page):
                self._jobs.pass_over(page)
                self._lanes.wake(lane)
            elif self._capacity.admits(page, limit):
                self._tasks.fetch(lane, hand, page)
            elif self._capacity.promised:
                return
            else:
                self._jobs.no_room_for(job, page)
                self._lanes.wake(lane)

    def _choose(self, lane: SiteState, hand: WorkerHandle, room: int) -> None:
        now, budget = self._context.now, self._timing.budget
        rivals = len(self._lanes.awake) + len(self._bidding)
        plenty = not self._bidding and budget.available(now) >= room + rivals
        count = room if plenty else 1
        offers = self._picker.revisits(lane, count), self._picker.discoveries(lane, count)
        if plenty:
            self._fill(lane, hand, room, *offers)
        elif any(offers):
            number = self._bidding[lane] = next(self._numbers)
            for bids, own in zip(self._bids, offers, strict=True):
                if own:
                    heapq.heappush(bids, (-own[0].worth, lane.served_at, number, lane))
                if len(bids) > 2 * len(self._bidding) + 64:
                    bids[:] = sorted(bid for bid in bids if self._stands(bid))
            # A page gains worth as it waits, so the bid is renewed.
            self._lanes.wake(lane, now + max(self._timing.scheduler.min_interval / 2, 0.1))

    def _fill(
        self,
        lane: SiteState,
        hand: WorkerHandle,
        room: int,
        revisits: list[Offer],
        discoveries: list[Offer],
    ) -> None:
        for _ in range(min(room, len(revisits) + len(discoveries))):
            if not (revisits and discoveries):
                new = not revisits
            elif abs(lane.streak) >= _LONGEST_STREAK:
                new = lane.streak > 0
            else:
                new = self._prefers_new(revisits[0].worth, discoveries[0].worth)
            self._send(lane, hand, (discoveries if new else revisits).pop(0).page)

    def _prefers_new(self, revisit: float, discovery: float) -> bool:
        return discovery * self._timing.budget.discovery_gain(self._timing.population) >= revisit

    def _award(self) -> bool:
        """Spend one request on the best bid, if the budget has one."""
        now = self._context.now
        if not self._bidding or not self._timing.budget.available(now):
            return False
        for bids in self._bids:
            while bids and not self._stands(bids[0]):
                heapq.heappop(bids)
        revisit, discovery = (-bids[0][0] if bids else -1.0 for bids in self._bids)
        new = revisit < 0 or (discovery >= 0 and self._prefers_new(revisit, discovery))
        lane = heapq.heappop(self._bids[new])[3]
        del self._bidding[lane]
        self._lanes.wake(lane)
        if self._lanes.ready_at(lane) <= now and (place := self._leases.room(lane)):
            picks = [self._picker.revisits, self._picker.discoveries]
            # A site that had hardly to wait for the budget is limited by its own pace.
            paced = now - lane.ready_at < self._lanes.delay(lane)
            if paced and abs(lane.streak) >= _LONGEST_STREAK:
                offers = picks[lane.streak > 0](lane, 1) or picks[new](lane, 1)
            else:
                offers = picks[new](lane, 1)
            for offer in offers:
                self._send(lane, place[0], offer.page)
        return True

    def _stands(self, bid: Bid) -> bool:
        return self._bidding.get(bid[3]) == bid[2]

    def _send(self, lane: SiteState, hand: WorkerHandle, page: PageRow) -> None:
        if page.role is Role.PAGE and not self._capacity.admits(page):
            return
        if page.status is Status.QUEUED:
            lane.streak = min(lane.streak, 0) - 1
        else:
            lane.streak, lane.turn = max(lane.streak, 0) + 1, lane.turn + 1
        self._tasks.fetch(lane, hand, page, page.status is Status.STORED and not page.fixed)
