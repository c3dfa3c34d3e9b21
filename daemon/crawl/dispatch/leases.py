"""Which worker talks to each site. A lease moves only while nothing of the site is in flight."""

import logging
from pathlib import Path

from ....refresh.status import Status
from ...fetch.records import Lease, RobotsFile
from ...store.crawl import sites
from ...worker.messages import GrantLease, RevokeLease
from ..corpus.collection import Collection
from ..corpus.site_states import SiteState
from .workers import WorkerHandle, WorkerPool

log = logging.getLogger(__name__)

# Work that a worker holds ahead: half a second of it for each site, within these bounds.
_AHEAD, _MOST_PER_SITE, _MOST_PER_WORKER = 0.5, 32, 96
_LEAST_AHEAD = 0.125
_RECHECK = 1.0
_TROUBLED = "troubled"


class Leases:
    def __init__(self, collection: Collection, crew: WorkerPool) -> None:
        self._context, self._lanes, self._crew = collection.context, collection.lanes, crew
        self._partition, self._seeding = collection.partition, collection.seeding
        self.holders: dict[SiteState, WorkerHandle] = {}
        self.guests: dict[SiteState, WorkerHandle] = {}  # workers that have crossed over to a site
        self._leaving: dict[SiteState, WorkerHandle] = {}
        # Sites that share an address, or are in trouble, take turns: who is in, and who waits.
        self._inside: dict[str, set[SiteState]] = {}
        self._outside: dict[str, dict[SiteState, None]] = {}
        self._entered: dict[SiteState, list[str]] = {}

    def room(self, lane: SiteState) -> tuple[WorkerHandle, int] | None:
        """Who may fetch from the site now, and how many pages. Otherwise it is woken later."""
        hand = self._place(lane)
        if hand is None:
            self._lanes.wake(lane, self._context.now + _RECHECK)
            return None
        gates = self._gates(lane)
        if lane.fetching:
            if hand.waiting or any(self._outside.get(gate) for gate in gates):
                return None
        elif (queue := self._obstacle(hand, gates)) is not None:
            queue[lane] = None
            self._lanes.wake(lane, self._context.now + _RECHECK)
            return None
        room = self._window(lane, hand) - lane.fetching
        return (hand, room) if room > 0 else None

    def claim(self, lane: SiteState, hand: WorkerHandle) -> None:
        """Called before each visit is given out."""
        if not lane.fetching:
            self._entered[lane] = self._gates(lane)
            for gate in self._entered[lane]:
                self._inside.setdefault(gate, set()).add(lane)
        holder = self.holders.get(lane)
        if holder is not hand:
            if holder:
                holder.leased.discard(lane)
            self.holders[lane], lane.granted = hand, False
            hand.leased.add(lane)
        if not lane.granted:
            hand.orders.append(self._grant(lane))
            lane.granted = True

    def rest(self, lane: SiteState) -> None:
        """Nothing of the site is in flight any more."""
        for gate in self._entered.pop(lane, ()):
            self._inside[gate].discard(lane)

    def next_in_line(self) -> SiteState | None:
        """A site whose obstacle has gone. It leaves the queue."""
        for hand in self._crew.hands.values():
            if hand.waiting and not self._is_full(hand):
                return _first(hand.waiting)
        for gate, waiting in list(self._outside.items()):
            if not waiting:
                del self._outside[gate]
            elif self._is_open(gate):
                return _first(waiting)
        return None

    def invite(self, hand: WorkerHandle) -> None:
        """A worker has room and no queue: let the first site in the longest queue choose again."""
        if not hand.waiting and not self._is_full(hand):
            longest = max((other.waiting for other in self._crew.hands.values()), key=len)
            if longest:
                self._lanes.wake(_first(longest))

    def idle(self, lane: SiteState) -> None:
        """The site has nothing to fetch, so no worker need wait for it."""
        self.guests.pop(lane, None)
        self._leaving.pop(lane, None)

    def recall(self, lane: SiteState) -> None:
        if lane.fetching and (hand := self.holders.get(lane)):
            hand.orders.append(RevokeLease(lane.site.host))

    def revoke(self, hand: WorkerHandle, busy: set[SiteState]) -> None:
        """End a worker's leases. It may have asked the `busy` sites a moment ago."""
        for lane in hand.leased:
            del self.holders[lane]
        hand.leased.clear()
        for lane in busy:
            self.rest(lane)
            self._lanes.hold(lane, self._context.now + self._lanes.delay(lane))
        for moves in (self.guests, self._leaving):
            for lane in [lane for lane, to in moves.items() if to is hand]:
                del moves[lane]

    def _place(self, lane: SiteState) -> WorkerHandle | None:
        holder = self.holders.get(lane)
        wanted = self.guests.get(lane) or self._leaving.get(lane) or self._choose(lane, holder)
        if wanted is None or wanted is holder or not lane.fetching:
            self._leaving.pop(lane, None)
            return wanted
        self._leaving[lane] = wanted
        return None

    def _choose(self, lane: SiteState, holder: WorkerHandle | None) -> WorkerHandle | None:
        hands, host = list(self._crew.hands.values()), lane.site.host
        if self._partition.is_static:
            owner = self._partition.owner(host)
            hands = [hand for hand in hands if hand.rank == owner]
        elif lane.rules.ranks:
            eligible = self._partition.eligible(host)
            hands = [hand for hand in hands if hand.rank in eligible]
        if not hands:
            self._note_unplaced(lane)
            return None
        if holder is None or holder not in hands:
            return min(hands, key=_load)
        moving = any(other.fetching for other in self._leaving)
        if moving or not (lane.fetching or self._is_full(holder)):
            return holder
        # A move costs the site's open connection, so the holder must be clearly the busier. But a
        # site that would have to queue loses nothing by going to any worker that has room.
        best, margin = min(hands, key=_load), 2 if lane.fetching else 1
        return holder if len(holder.busy) < len(best.busy) + margin else best

    def _note_unplaced(self, lane: SiteState) -> None:
        topic = f"pins {lane.site.host}"
        if self._crew.hands and topic not in self._context.warnings:
            pins = ", ".join(map(str, lane.rules.ranks))
            warning = f"{lane.site.host} is pinned to {pins}, but no such worker is running"
            self._context.warnings[topic] = warning
            log.warning("%s", warning)

    def _window(self, lane: SiteState, hand: WorkerHandle) -> int:
        least = self._context.settings.fetch.per_host
        each = max(lane.latency / least + self._lanes.delay(lane), 0.001)
        share = _MOST_PER_WORKER // (len(hand.busy) + len(hand.waiting) + 1)
        # A fast page must not spend its interval in the worker's queue.
        brief = max(self._context.settings.refresh.min_interval / 4, _LEAST_AHEAD)
        seconds = _AHEAD if lane.has_errands else min(_AHEAD, brief)
        ahead = 0 if lane.site.failures or lane.refusals else int(seconds / each)
        return least + min(ahead, _MOST_PER_SITE, max(share, 1))

    def _is_full(self, hand: WorkerHandle) -> bool:
        return len(hand.busy) >= 2 * self._context.settings.farm.threads

    def _gates(self, lane: SiteState) -> list[str]:
        gates = [_TROUBLED] if lane.site.failures else []
        if lane.site.address and lane.named:
            gates.append(lane.site.address)
        return gates

    def _is_open(self, gate: str) -> bool:
        settings = self._context.settings
        limit = settings.fetch.per_address
        if gate == _TROUBLED:
            # Hosts that hang until the deadline must leave most threads to the others.
            limit = max(settings.farm.threads * len(self._crew.hands) // 4, 1)
        return len(self._inside.get(gate, ())) < limit

    def _obstacle(self, hand: WorkerHandle, gates: list[str]) -> dict[SiteState, None] | None:
        for gate in gates:
            if not self._is_open(gate):
                return self._outside.setdefault(gate, {})
        return hand.waiting if self._is_full(hand) else None

    def _grant(self, lane: SiteState) -> GrantLease:
        db, now, site = self._context.db, self._context.now, lane.site
        lease = Lease(
            site=site.host,
            wait=max(site.next_allowed - now, 0.0),
            pace=site.pace,
            robots=tuple(
                RobotsFile(origin, text, now - time)
                for origin, time, text in sites.robots(db, site.id)
            ),
            trusted=bool(site.trusted),
            ca_pem=_certificates(lane),
            cookies=sites.cookies(db, site.id),
            failures=site.failures,
        )
        # A seed may redirect out of its own path, and so move the scope.
        query = "SELECT 1 FROM pages WHERE site_id = ? AND status IN (?, ?) AND depth = 0"
        unsettled = db.execute(query, (site.id, Status.QUEUED, Status.FAILED)).fetchone()
        return GrantLease(lease, () if unsettled else self._seeding.scope.folders(site.host))


def _load(hand: WorkerHandle) -> tuple[int, int]:
    return len(hand.busy), len(hand.leased)


def _first(queue: dict[SiteState, None]) -> SiteState:
    lane = next(iter(queue))
    del queue[lane]
    return lane


def _certificates(lane: SiteState) -> str | None:
    if lane.rules.ca_file is None:
        return None
    try:
        return Path(lane.rules.ca_file).read_text("ascii", "ignore")
    except OSError as error:
        log.warning("cannot read %s: %s", lane.rules.ca_file, error.strerror)
        return None
