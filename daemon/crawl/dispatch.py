"""Giving out visits: first what users wait for, then what buys most with the budget."""

import heapq
import itertools
import math
import time

from ...refresh.status import Status
from ..store import errands, pages
from ..store.records import Page, Role
from .collection import Collection
from .crew import Hand
from .jobs import Jobs
from .lanes import Lane
from .leases import Leases
from .picker import Offer, Picker
from .tasks import Tasks

# A visit is sent this early, for the worker times the request itself.
_LEAD = 0.1
_LONGEST_TURN = 0.1

# By worth, then by how long the site has waited: the bid's number, and the site.
Bid = tuple[float, float, int, Lane]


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
        self._bidding: dict[Lane, int] = {}
        self._crowded_out: set[Lane] = set()

    def run(self) -> float:
        """Give out what can be given, and return the seconds until there may be more."""
        lanes, now, end = self._lanes, self._context.now, time.monotonic() + _LONGEST_TURN
        if self._crowded_out and not self._capacity.promised:
            lanes.awake |= dict.fromkeys(self._crowded_out)
            self._crowded_out.clear()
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

    def _serve(self, lane: Lane) -> None:
        now = self._context.now
        self._bidding.pop(lane, None)
        if lane.has_errands or lane.hops:
            self._jobs.give_up_if_hopeless(lane)
        if lane.site.paused or lane.site.removed:
            return self._leases.recall(lane)
        if not (self._daemon or lane.has_errands or lane.hops):
            return None
        if lane.ready_at > now + _LEAD and not (lane.fetching and self._lanes.delay(lane) < 0.5):
            return self._lanes.wake(lane, lane.ready_at - _LEAD / 2)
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
            self._leases.guests.pop(lane, None)
        return None

    def _hop(self, lane: Lane, hand: Hand) -> None:
        hop = lane.hops.popleft()
        self._lanes[hop.home].held.pop(hop.page_id, None)
        page = pages.get(self._db, hop.page_id)
        if page and page.status is not Status.REMOVED:
            self._tasks.fetch(lane, hand, page, hop=hop)

    def _run_errands(self, lane: Lane, hand: Hand, room: int) -> None:
        rows = errands.first(self._db, lane.site.id, room + len(lane.held))
        lane.has_errands = bool(rows)
        for page_id, job in [row for row in rows if row[0] not in lane.held][:room]:
            page = pages.get(self._db, page_id)
            if page is None or page_id in lane.held:
                continue
            limit = self._jobs.max_pages(job)
            if self._frontier.starve(page) or not self._jobs.still_wants(job, page):
                self._jobs.pass_over(page)
                self._lanes.wake(lane)
            elif self._capacity.admits(page, limit):
                self._tasks.fetch(lane, hand, page)
            elif self._capacity.promised:
                self._crowded_out.add(lane)
                return
            else:
                self._jobs.no_room_for(job, page)
                self._lanes.wake(lane)

    def _choose(self, lane: Lane, hand: Hand, room: int) -> None:
        now, budget = self._context.now, self._timing.budget
        rivals = len(self._lanes.awake) + len(self._bidding)
        plenty = not self._bidding and budget.available(now) >= room + rivals
        count = room if plenty else 1
        offers = self._picker.revisits(lane, count), self._picker.discoveries(lane, count)
        if self._capacity.promised and self._capacity.is_nearly_full:
            self._crowded_out.add(lane)
        if plenty:
            for offer in self._best(*offers)[:room]:
                self._send(lane, hand, offer.page)
        elif any(offers):
            number = self._bidding[lane] = next(self._numbers)
            for bids, own in zip(self._bids, offers, strict=True):
                if own:
                    heapq.heappush(bids, (-own[0].worth, lane.served_at, number, lane))
                if len(bids) > 2 * len(self._bidding) + 64:
                    bids[:] = sorted(bid for bid in bids if self._stands(bid))
            # A page gains worth as it waits, so the bid is renewed.
            self._lanes.wake(lane, now + max(self._timing.scheduler.min_interval / 2, 0.1))

    def _best(self, revisits: list[Offer], discoveries: list[Offer]) -> list[Offer]:
        if not (revisits and discoveries):
            return revisits or discoveries
        scale = self._timing.budget.discovery_gain(self._timing.population)
        scaled = [Offer(offer.page, offer.worth * scale) for offer in discoveries]
        return list(heapq.merge(revisits, scaled, key=lambda offer: -offer.worth))

    def _award(self) -> bool:
        """Spend one request on the best bid, if the budget has one."""
        budget = self._timing.budget
        if not self._bidding or not budget.available(self._context.now):
            return False
        for bids in self._bids:
            while bids and not self._stands(bids[0]):
                heapq.heappop(bids)
        revisit, discovery = (-bids[0][0] if bids else -1.0 for bids in self._bids)
        scaled = discovery * budget.discovery_gain(self._timing.population)
        new = revisit < 0 or (discovery >= 0 and scaled >= revisit)
        lane = heapq.heappop(self._bids[new])[3]
        del self._bidding[lane]
        self._lanes.wake(lane)
        if lane.ready_at <= self._context.now + _LEAD and (place := self._leases.room(lane)):
            for offer in (self._picker.discoveries if new else self._picker.revisits)(lane, 1):
                self._send(lane, place[0], offer.page)
        return True

    def _stands(self, bid: Bid) -> bool:
        return self._bidding.get(bid[3]) == bid[2]

    def _send(self, lane: Lane, hand: Hand, page: Page) -> None:
        if page.role is Role.PAGE and not self._capacity.admits(page):
            return
        if page.status is not Status.QUEUED:
            lane.oldest_next = not lane.oldest_next
        self._tasks.fetch(lane, hand, page, page.status is Status.STORED and not page.fixed)
