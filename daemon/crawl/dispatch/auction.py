"""The daemon's own visits. While the budget is short, sites bid for each request."""

import heapq
import itertools
import math

from ....refresh.status import Status
from ...store.records import PageRow, Role
from ..context import Context
from ..corpus.timing import Timing
from .leases import Leases
from .picker import Offer, Picker
from .slots import Slot, Slots
from .tasks import Tasks
from .workers import WorkerHandle

# Where a site's own pace is the limit, neither revisits nor new pages get more turns in a row.
_LONGEST_STREAK = 3

# By worth, then by how long the site has waited: the bid's number, and the site.
Bid = tuple[float, float, int, Slot]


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
        self._bids: tuple[list[Bid], list[Bid]] = ([], [])  # for revisits, and for new pages
        self.bidding: dict[Slot, int] = {}

    def wait(self) -> float:
        """The seconds until a bid can be awarded."""
        return self._timing.budget.wait(self._context.now) if self.bidding else math.inf

    def offer(self, slot: Slot, worker: WorkerHandle, room: int) -> None:
        """Send the site's best pages if the budget has plenty, or else bid for one."""
        now, budget = self._context.now, self._timing.budget
        rivals = len(self._slots.ready) + len(self.bidding)
        plenty = not self.bidding and budget.available(now) >= room + rivals
        count = room if plenty else 1
        offers = self._picker.revisits(slot, count), self._picker.discoveries(slot, count)
        if plenty:
            self._fill(slot, worker, room, *offers)
        elif any(offers):
            number = self.bidding[slot] = next(self._numbers)
            for bids, own in zip(self._bids, offers, strict=True):
                if own:
                    heapq.heappush(bids, (-own[0].worth, slot.served_at, number, slot))
                if len(bids) > 2 * len(self.bidding) + 64:
                    bids[:] = sorted(bid for bid in bids if self._stands(bid))
            # A page gains worth as it waits, so the bid is renewed.
            self._slots.wake(slot, now + max(self._timing.scheduler.min_interval / 2, 0.1))

    def _fill(
        self,
        slot: Slot,
        worker: WorkerHandle,
        room: int,
        revisits: list[Offer],
        discoveries: list[Offer],
    ) -> None:
        for _ in range(min(room, len(revisits) + len(discoveries))):
            if not (revisits and discoveries):
                new = not revisits
            elif abs(slot.streak) >= _LONGEST_STREAK:
                new = slot.streak > 0
            else:
                new = self._prefers_new(revisits[0].worth, discoveries[0].worth)
            self._send(slot, worker, (discoveries if new else revisits).pop(0).page)

    def _prefers_new(self, revisit: float, discovery: float) -> bool:
        return discovery * self._timing.budget.discovery_gain(self._timing.population) >= revisit

    def award(self) -> bool:
        """Spend one request on the best bid, if the budget has one."""
        now = self._context.now
        if not self.bidding or not self._timing.budget.available(now):
            return False
        for bids in self._bids:
            while bids and not self._stands(bids[0]):
                heapq.heappop(bids)
        revisit, discovery = (-bids[0][0] if bids else -1.0 for bids in self._bids)
        new = revisit < 0 or (discovery >= 0 and self._prefers_new(revisit, discovery))
        slot = heapq.heappop(self._bids[new])[3]
        del self.bidding[slot]
        self._slots.wake(slot)
        if slot.send_at <= now and (place := self._leases.room(slot)):
            picks = [self._picker.revisits, self._picker.discoveries]
            # A site that had hardly to wait for the budget is limited by its own pace.
            paced = now - slot.site.ready_at < slot.site.delay
            if paced and abs(slot.streak) >= _LONGEST_STREAK:
                offers = picks[slot.streak > 0](slot, 1) or picks[new](slot, 1)
            else:
                offers = picks[new](slot, 1)
            for offer in offers:
                self._send(slot, place[0], offer.page)
        return True

    def _stands(self, bid: Bid) -> bool:
        return self.bidding.get(bid[3]) == bid[2]

    def _send(self, slot: Slot, worker: WorkerHandle, page: PageRow) -> None:
        if page.role is Role.PAGE and not self._picker.admits(page):
            return
        if page.status is Status.QUEUED:
            slot.streak = min(slot.streak, 0) - 1
        else:
            slot.streak, slot.turn = max(slot.streak, 0) + 1, slot.turn + 1
        self._tasks.fetch(slot, worker, page, page.status is Status.STORED and not page.fixed)
