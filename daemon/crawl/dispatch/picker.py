"""The daemon's candidates at one site: pages that are due, and the head of the frontier."""

import math
from enum import Enum, auto

from msgspec import Struct

from ....refresh.status import Status
from ...config.settings import DAY
from ...store.connection import Database
from ...store.crawl import pages, scans, signals, transitions
from ...store.records import PageRow, Role
from ..context import Context
from ..corpus.capacity import Capacity
from ..corpus.claims.hints import NEWS_PRIORITY
from ..corpus.frontier import Frontier
from ..corpus.timing import Timing
from .slots import Slot, Slots

_HUBS, _NEAR_A_SEED = 8, 200
# Picks after which a due poll goes before other news.
_RUN = 4
# Seconds by which spot checks may catch up, since the dispatcher does not wake for each.
_SLACK = 1.0


class Need(Enum):
    NEWS = auto()
    REVISIT = auto()  # by the policy
    BACKLOG = auto()  # the rest of the frontier


class Offer(Struct, frozen=True):
    page: PageRow
    worth: float  # a gain for a revisit; for a new page, a multiple of Budget.discovery_gain
    is_news: bool  # a poll, a change that a signal claims, or a page that has just appeared


class Picker:
    def __init__(
        self,
        db: Database,
        context: Context,
        slots: Slots,
        frontier: Frontier,
        timing: Timing,
        capacity: Capacity,
    ) -> None:
        self._db, self._context, self._slots = db, context, slots
        self._frontier, self._timing, self._capacity = frontier, timing, capacity
        self.admits = capacity.admits

    def offers(self, slot: Slot, count: int) -> dict[Need, list[Offer]]:
        """Up to `count` pages for each need, the best first."""
        pressing, routine = self._revisits(slot, count)
        found = self._discoveries(slot, count)
        news = [offer for offer in found if offer.is_news]
        # What has been told of goes before asking for more, but does not shut the polls out.
        polls = sorted((each for each in pressing if each.page.hinted_at is None), key=_due_time)
        told = [each for each in pressing if each.page.hinted_at is not None] + news
        first = polls[:1] if slot.since_poll >= _RUN else []
        return {
            Need.NEWS: [*first, *told, *polls[len(first) :]][:count],
            Need.REVISIT: self._paced(slot, routine),
            Need.BACKLOG: [offer for offer in found if not offer.is_news],
        }

    def note_sent(self, slot: Slot, offer: Offer) -> None:
        if self._is_spot_check(offer):
            slot.spot_checks_at = self._next_spot_check(slot, 1)

    def _paced(self, slot: Slot, routine: list[Offer]) -> list[Offer]:
        """Spot checks are never pressing, so they do not spend the budget's savings in a rush."""
        allowed, checks = [], 0
        for offer in routine:
            if self._is_spot_check(offer):
                checks += 1
                if (at := self._next_spot_check(slot, checks)) > self._context.now:
                    self._slots.wake(slot, at)
                    continue
            allowed.append(offer)
        return allowed

    def _is_spot_check(self, offer: Offer) -> bool:
        page = offer.page
        routine = not (offer.is_news or page.fixed) and offer.worth < math.inf
        return routine and page.status is Status.STORED and self._timing.untold(page) < 1

    def _next_spot_check(self, slot: Slot, count: int) -> float:
        gap = DAY / self._context.settings.refresh.fetches_per_day
        return max(slot.spot_checks_at, self._context.now - 2 * gap - _SLACK) + count * gap

    def _revisits(self, slot: Slot, count: int) -> tuple[list[Offer], list[Offer]]:
        """Due pages: those that are news, and the best others. The site is woken for the next."""
        now = self._context.now
        ids = []
        for page_id, due in scans.soonest_due(self._db, slot.site.id, count + len(slot.held) + 1):
            if due > now:
                self._slots.wake(slot, due)
                break
            if page_id not in slot.held:
                ids.append(page_id)
        crowded, ids = len(ids) > count, ids[:count]
        if crowded:
            self._find_hubs(slot)
            dues = {page: due for page, (_, due) in slot.fast_pages.items()} | self._polls(slot)
            late = [page for page, due in dues.items() if due <= now]
            ids += [page for page in late if page not in slot.held and page not in ids]
        offers = self._offers(slot, ids)
        pressing = [offer for offer in offers if offer.is_news]
        offers, chosen = [offer for offer in offers if not offer.is_news], []
        if not crowded:
            return pressing, sorted(offers, key=lambda offer: -offer.worth)
        for turn in range(slot.turn, slot.turn + min(count, len(offers))):
            chosen.append(self._next(slot, offers, turn))
            offers.remove(chosen[-1])
        return pressing, chosen

    def _discoveries(self, slot: Slot, count: int) -> list[Offer]:
        ids = scans.frontier(self._db, slot.site.id, count + len(slot.held))
        offers = []
        for page_id in [page_id for page_id in ids if page_id not in slot.held][:count]:
            page = pages.get(self._db, page_id)
            assert page is not None
            if self._frontier.turn_away(page):
                self._slots.wake(slot)
            elif self._capacity.admits(page):
                is_news = page.priority >= NEWS_PRIORITY or (
                    page.role is Role.FEED and page.depth <= 1
                )
                offers.append(Offer(page, page.priority * slot.site.rules.weight, is_news))
        return offers

    def _next(self, slot: Slot, offers: list[Offer], turn: int) -> Offer:
        """More is due than the site can serve. The first offer is the longest overdue.

        Worth decides, but neither the site's fastest pages nor its backlog may shut the other out.
        """
        if turn % 2 == 0:
            offers = [offer for offer in offers if offer.page.id in slot.fast_pages] or offers
        else:
            page = offers[0].page
            age = self._context.now - (page.fetched_at or 0)
            pressing = page.fixed or age > self._timing.scheduler.max_interval / 2
            if pressing or (turn % 4 == 3 and page.id not in slot.fast_pages):
                return offers[0]
        return max(offers, key=lambda offer: offer.worth)

    def _offers(self, slot: Slot, ids: list[int]) -> list[Offer]:
        return [offer for page_id in ids if (offer := self._due(slot, page_id))]

    def _polls(self, slot: Slot) -> dict[int, float]:
        """When the site's sources are due. It is woken for the next, whatever else is waiting."""
        dues = signals.due_times(self._db, self._timing.sources.polled(slot.site.id))
        coming = (due for due in dues.values() if due > self._context.now)
        self._slots.wake(slot, min(coming, default=math.inf))
        return dues

    def _find_hubs(self, slot: Slot) -> None:
        """Find the site's front pages, which neither a restart nor a rush of news may hide."""
        now = self._context.now
        if now < slot.hubs_found_at + self._timing.scheduler.min_interval:
            return
        rows = scans.hubs(self._db, slot.site.id, _NEAR_A_SEED, _HUBS)
        slot.hubs_found_at, slot.hubs = now, frozenset(row[0] for row in rows)
        for row in rows:
            slot.note_due(*row)

    def _due(self, slot: Slot, page_id: int) -> Offer | None:
        db, now = self._db, self._context.now
        page = pages.get(db, page_id)
        if page is None or page.site_id != slot.site.id:
            slot.fast_pages.pop(page_id, None)
            return None
        page = self._timing.retime(page) if (page.due or math.inf) <= now else page
        if (page.due or math.inf) > now:
            if page.id in slot.fast_pages:
                slot.fast_pages[page.id] = (slot.fast_pages[page.id][0], page.due or math.inf)
            self._slots.wake(slot)
            return None
        if self._frontier.turn_away(page):
            self._slots.wake(slot)
            return None
        if not self._capacity.admits(page):
            wait = self._timing.scheduler.min_interval
            transitions.schedule(db, page, now + (wait if self._capacity.promised else 100 * wait))
            self._slots.wake(slot)
            return None
        is_news = page.status is Status.STORED and self._timing.sources.is_pressing(page)
        return Offer(page, self._timing.gain(page), is_news)


def _due_time(offer: Offer) -> float:
    return offer.page.due or 0.0
