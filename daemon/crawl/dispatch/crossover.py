"""Crossover mode: a worker with nothing left of its own follows the links that it found."""

from ...store.crawl import pages
from ..corpus.collection import Collection
from ..jobs.tracker import Jobs
from .leases import Leases
from .workers import WorkerPool

_AT_ONCE = 32


def cross_over(collection: Collection, crew: WorkerPool, leases: Leases, jobs: Jobs) -> None:
    db, lanes = collection.context.db, collection.lanes
    for hand in crew.hands.values():
        own = [lane for lane in hand.leased if leases.guests.get(lane) is not hand]
        if hand.tasks or hand in leases.guests.values() or any(lane.has_errands for lane in own):
            continue
        for page in pages.select(db, "WHERE finder = ? LIMIT ?", hand.rank, _AT_ONCE):
            # The site's lease comes along, so that still only one worker talks to it.
            lane = lanes[page.site_id]
            if leases.guests.setdefault(lane, hand) is hand:
                collection.frontier.judge(page, None)
    jobs.inherit()
