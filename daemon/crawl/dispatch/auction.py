"""The daemon's own visits. While the budget is short, sites bid for each request.

News goes first. Routine revisits and the backlog divide what it leaves. Among sites, a revisit
goes by its worth, and the rest in turns by weight.
"""

import heapq
import itertools
import math

from ....refresh.schedule.shares import Turns
from ....refresh.status import Status
from ...store.records import Role
from ..context import Context
from ..corpus.timing import Timing
from .leases import Leases
from .picker import Need, Offer, Picker
from .slots import Slot, Slots
from .tasks import Tasks
from .workers import WorkerHandle

# Where a site's own pace is the limit, neither revisits nor the backlog get more turns in a row.
_LONGEST_STREAK = 3
# Nor does news, while revisits wait: a site can make up news without end.
_LONGEST_NEWS_RUN = 7

# By rank, then by how long the site has waited: the bid's number, the page's worth, and the site.
Bid = tuple[float, float, int, float, Slot]


class Auction:
    def __init__(
        self,
        context: Context,
        slots: Slots,
        timing: Timing,
        picker: Picker,
        leases: Leases,
        tasks: Tasks,
    ) -> None:
        self._context, self._slots, self._timing = context, slots, timing
        self._picker, self._leases, self._tasks = picker, leases, tasks
        self._numbers = itertools.count()
        self._bids: dict[Need, list[Bid]] = {need: [] for need in Need}
        self._turns = {Need.NEWS: Turns(), Need.BACKLOG: Turns()}
        self._news_run = 0
        self.bidding: dict[Slot, int] = {}

    def wait(self) -> float:
        """The seconds until a bid can be awarded."""
        return self._timing.budget.wait(self._context.now) if self.bidding else math.inf

    def offer(self, slot: Slot, worker: WorkerHandle, room: int) -> None:
        """Send the site's best pages if the budget has plenty, or else bid for one."""
        now, budget = self._context.now, self._timing.budget
        rivals = len(self._slots.ready) + len(self.bidding)
        plenty = not self.bidding and budget.available(now) >= room + rivals
        offers = self._picker.offers(slot, room if plenty else 1)
        if plenty:
            for _ in range(min(room, sum(map(len, offers.values())))):
                worths = {need: own[0].worth for need, own in offers.items() if own}
                need = self._in_turn(slot, self._choose(worths, slot.news_run), offers)
                self._send(slot, worker, need, offers[need].pop(0))
        elif any(offers.values()):
            self._bid(slot, offers)

    def award(self) -> bool:
        """Spend one request on the best bid, if the budget has one."""
        now = self._context.now
        if not self.bidding or not self._timing.budget.available(now):
            return False
        for bids in self._bids.values():
            while bids and not self._stands(bids[0]):
                heapq.heappop(bids)
        worths = {need: bids[0][3] for need, bids in self._bids.items() if bids}
        need = self._choose(worths, self._news_run)
        slot = heapq.heappop(self._bids[need])[4]
        del self.bidding[slot]
        self._slots.wake(slot)
        if slot.send_at <= now and (place := self._leases.room(slot)):
            offers = self._picker.offers(slot, 1)
            # A site that had hardly to wait for the budget is limited by its own pace.
            if now - slot.site.ready_at < slot.site.delay:
                need = self._in_turn(slot, need, offers)
            for offer in offers[need]:
                self._send(slot, place[0], need, offer)
        return True

    def _bid(self, slot: Slot, offers: dict[Need, list[Offer]]) -> None:
        number = self.bidding[slot] = next(self._numbers)
        for need, bids in self._bids.items():
            for offer in offers[need]:
                rank = self._turns[need].tag(slot) if need in self._turns else -offer.worth
                heapq.heappush(bids, (rank, slot.served_at, number, offer.worth, slot))
            if len(bids) > 2 * len(self.bidding) + 64:
                bids[:] = sorted(bid for bid in bids if self._stands(bid))
        # A page gains worth as it waits, so the bid is renewed.
        self._slots.wake(
            slot, self._context.now + max(self._timing.scheduler.min_interval / 2, 0.1)
        )

    def _choose(self, worths: dict[Need, float], news_run: int) -> Need:
        """Which need is served next, given the worth of the best page for each that has one."""
        if Need.NEWS in worths:
            yields = Need.REVISIT in worths and news_run >= _LONGEST_NEWS_RUN
            return Need.REVISIT if yields else Need.NEWS
        if len(worths) == 1:
            return next(iter(worths))
        gain = self._timing.budget.discovery_gain(self._timing.population)
        return Need.BACKLOG if worths[Need.BACKLOG] * gain >= worths[Need.REVISIT] else Need.REVISIT

    def _in_turn(self, slot: Slot, need: Need, offers: dict[Need, list[Offer]]) -> Need:
        if need is Need.NEWS or offers[Need.NEWS] or abs(slot.streak) < _LONGEST_STREAK:
            return need
        other = Need.BACKLOG if slot.streak > 0 else Need.REVISIT
        return other if offers[other] else need

    def _stands(self, bid: Bid) -> bool:
        return self.bidding.get(bid[4]) == bid[2]

    def _send(self, slot: Slot, worker: WorkerHandle, need: Need, offer: Offer) -> None:
        page, weight = offer.page, slot.site.rules.weight
        if page.role is Role.PAGE and not self._picker.admits(page):
            return
        self._picker.note_sent(slot, offer)
        is_poll = need is Need.NEWS and page.status is Status.STORED and page.hinted_at is None
        slot.since_poll = 0 if is_poll else slot.since_poll + 1
        if need is Need.BACKLOG:
            slot.streak = min(slot.streak, 0) - 1
            self._turns[need].take(slot, weight)
        else:
            self._turns[Need.BACKLOG].charge(slot, weight)
        if need is Need.NEWS:
            slot.news_run, self._news_run = slot.news_run + 1, self._news_run + 1
            self._turns[need].take(slot, weight)
        elif need is Need.REVISIT:
            slot.streak, slot.turn = max(slot.streak, 0) + 1, slot.turn + 1
            slot.news_run = self._news_run = 0
        planned = page.status is Status.STORED and not (page.fixed or self._timing.is_extra(page))
        self._tasks.fetch(slot, worker, page, planned)
