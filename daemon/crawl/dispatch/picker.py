"""The daemon's candidates at one site: pages that are due, and the head of the frontier."""

import math

from msgspec import Struct

from ...store.crawl import pages
from ...store.records import PageRow
from ..corpus.collection import Collection
from ..corpus.site_states import SiteState

_HUBS, _NEAR_A_SEED = 8, 200


class Offer(Struct, frozen=True):
    page: PageRow
    worth: float  # a gain for a revisit; for a new page, a multiple of Budget.discovery_gain


class Picker:
    def __init__(self, collection: Collection) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._lanes, self._frontier = collection.lanes, collection.frontier
        self._timing, self._capacity = collection.timing, collection.capacity

    def revisits(self, lane: SiteState, count: int) -> list[Offer]:
        """Up to `count` due pages, the best first. The site is woken when the next falls due."""
        now = self._context.now
        query = (
            "SELECT id, due FROM pages WHERE site_id = ? AND due IS NOT NULL ORDER BY due LIMIT ?"
        )
        ids = []
        for page_id, due in self._db.execute(query, (lane.site.id, count + len(lane.held) + 1)):
            if due > now:
                self._lanes.wake(lane, due)
                break
            if page_id not in lane.held:
                ids.append(page_id)
        oldest = self._offers(lane, ids[:count])
        if len(ids) <= count:
            return sorted(oldest, key=lambda offer: -offer.worth)
        self._survey(lane)
        late = [page for page, (_, due) in lane.brisk.items() if due <= now]
        others = [page for page in late if page not in lane.held and page not in ids[:count]]
        offers, chosen = oldest + self._offers(lane, others), []
        for turn in range(lane.turn, lane.turn + min(count, len(offers))):
            chosen.append(self._next(lane, offers, turn))
            offers.remove(chosen[-1])
        return chosen

    def discoveries(self, lane: SiteState, count: int) -> list[Offer]:
        query = (
            "SELECT id FROM pages INDEXED BY pages_frontier WHERE site_id = ?"
            " AND status = 'queued' ORDER BY priority DESC, id LIMIT ?"
        )
        rows = self._db.execute(query, (lane.site.id, count + len(lane.held))).fetchall()
        offers = []
        for page_id in [page_id for (page_id,) in rows if page_id not in lane.held][:count]:
            page = pages.get(self._db, page_id)
            assert page is not None
            if self._frontier.turn_away(page):
                self._lanes.wake(lane)
            elif self._capacity.admits(page):
                offers.append(Offer(page, page.priority * lane.rules.weight))
        return offers

    def _next(self, lane: SiteState, offers: list[Offer], turn: int) -> Offer:
        """More is due than the site can serve. The first offer is the longest overdue.

        Worth decides, but neither the site's fastest pages nor its backlog may shut the other out.
        """
        if turn % 2 == 0:
            offers = [offer for offer in offers if offer.page.id in lane.brisk] or offers
        else:
            page = offers[0].page
            age = self._context.now - (page.fetched_at or 0)
            pressing = page.fixed or age > self._timing.scheduler.max_interval / 2
            if pressing or (turn % 4 == 3 and page.id not in lane.brisk):
                return offers[0]
        return max(offers, key=lambda offer: offer.worth)

    def _offers(self, lane: SiteState, ids: list[int]) -> list[Offer]:
        return [offer for page_id in ids if (offer := self._due(lane, page_id))]

    def _survey(self, lane: SiteState) -> None:
        """Find the site's front pages, which neither a restart nor a rush of news may hide."""
        now = self._context.now
        if now < lane.surveyed_at + self._timing.scheduler.min_interval:
            return
        query = (
            "SELECT id, due, fetched_at FROM (SELECT * FROM pages INDEXED BY pages_site"
            " WHERE site_id = ? AND status = 'stored' ORDER BY depth LIMIT ?)"
            " ORDER BY depth > 0, due - fetched_at LIMIT ?"
        )
        rows = self._db.execute(query, (lane.site.id, _NEAR_A_SEED, _HUBS)).fetchall()
        lane.surveyed_at, lane.hubs = now, frozenset(row[0] for row in rows)
        for row in rows:
            lane.note_due(*row)

    def _due(self, lane: SiteState, page_id: int) -> Offer | None:
        db, now = self._db, self._context.now
        page = pages.get(db, page_id)
        if page is None or page.site_id != lane.site.id:
            lane.brisk.pop(page_id, None)
            return None
        page = self._timing.retime(page) if (page.due or math.inf) <= now else page
        if (page.due or math.inf) > now:
            if page.id in lane.brisk:
                lane.brisk[page.id] = (lane.brisk[page.id][0], page.due or math.inf)
            self._lanes.wake(lane)
            return None
        if self._frontier.turn_away(page):
            self._lanes.wake(lane)
            return None
        if not self._capacity.admits(page):
            wait = self._timing.scheduler.min_interval
            pages.update(db, page, due=now + (wait if self._capacity.promised else 100 * wait))
            self._lanes.wake(lane)
            return None
        return Offer(page, self._timing.gain(page))
