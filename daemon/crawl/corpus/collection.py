"""The parts that keep the store's pages, wired together. They need no workers."""

from ...store.maintenance.retention import settle_limits
from ..context import Context
from ..jobs.edits import Edits
from .capacity import Capacity
from .copies import Copies
from .discovery import Discovery
from .failures import Failures
from .frontier import Frontier
from .moves import Moves
from .partition import Partition
from .recorder import Recorder
from .seeding import Seeding
from .site_states import SiteStates
from .timing import Timing


class Collection:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._settle_retention()
        lanes = self.lanes = SiteStates(context)
        copies = self.copies = Copies(context)
        seeding = self.seeding = Seeding(context, lanes)
        timing = self.timing = Timing(context, lanes)
        self.partition = Partition(context, lanes)
        self.capacity = Capacity(context, lanes, copies)
        frontier = self.frontier = Frontier(context, lanes, seeding, copies)
        self.discovery = Discovery(context, lanes, seeding, frontier, timing, self.partition)
        self.moves = Moves(context, lanes, seeding, copies, frontier)
        self.setbacks = Failures(context, lanes, copies)
        self.edits = Edits(context, lanes, seeding, copies)
        self.recorder = Recorder(
            context,
            lanes,
            timing,
            copies,
            self.capacity,
            frontier,
            self.discovery,
            self.moves,
            self.setbacks,
        )

    def configure(self) -> None:
        self._settle_retention()
        self.lanes.configure()
        self.timing.configure()
        self.capacity.forget()
        self.seeding.follow_settings()

    def recover(self) -> None:
        """Bring memory back in line with the store, after a rollback."""
        self.lanes.restore()
        self.copies.recount()
        self.seeding.rebuild()
        self.frontier.queued.clear()

    def _settle_retention(self) -> None:
        self.context.keep = settle_limits(self.context.db, self.context.settings.retention)
