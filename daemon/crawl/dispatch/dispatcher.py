"""Giving out visits: first what users wait for, then what buys most with the budget."""

import math
import time

from ..context import Context
from ..jobs.tracker import Jobs
from .auction import Auction
from .leases import Leases
from .requested import RequestedVisits
from .slots import Slot, Slots

_LONGEST_TURN = 0.1


class Dispatcher:
    def __init__(
        self,
        context: Context,
        slots: Slots,
        leases: Leases,
        jobs: Jobs,
        requested: RequestedVisits,
        auction: Auction | None,
    ) -> None:
        """Without an auction, as in a one-shot command, only requested visits are made."""
        self._context, self._slots, self._leases = context, slots, leases
        self._jobs, self._requested, self._auction = jobs, requested, auction

    def run(self) -> float:
        """Give out what can be given, and return the seconds until there may be more."""
        slots, auction, end = self._slots, self._auction, time.monotonic() + _LONGEST_TURN
        slots.refresh()
        while slot := self._leases.next_in_line():
            self._serve(slot)
        while time.monotonic() < end:
            if slots.ready:
                slot = next(iter(slots.ready))
                del slots.ready[slot]
                self._serve(slot)
            elif not (auction and auction.award()):
                alarm = slots.refresh() - self._context.now
                if not slots.ready:
                    return min(alarm, auction.wait()) if auction else alarm
        return 0.0

    def _serve(self, slot: Slot) -> None:
        site, now, auction = slot.site, self._context.now, self._auction
        if auction:
            auction.bidding.pop(slot, None)
        if self._jobs.have_work(site) or slot.redirects:
            self._requested.give_up_if_hopeless(slot)
        if site.row.paused or site.row.removed:
            self._leases.revoke(slot)
            return self._leases.idle(slot)
        if not (auction or self._jobs.have_work(site) or slot.redirects):
            return self._leases.idle(slot)
        if (send_at := slot.send_at) > now:
            return self._slots.wake(slot, send_at)
        if (place := self._leases.room(slot, self._jobs.have_work(site))) is None:
            return None
        worker, room = place
        slot.held = {page: until for page, until in slot.held.items() if until > now}
        self._slots.wake(slot, min(slot.held.values(), default=math.inf))
        limit = slot.fetching + room
        self._requested.send(slot, worker, limit)
        if auction and slot.fetching < limit:
            auction.offer(slot, worker, limit - slot.fetching)
        bidding = auction and slot in auction.bidding
        if not (slot.fetching or self._jobs.have_work(site) or bidding):
            self._leases.idle(slot)
        return None
