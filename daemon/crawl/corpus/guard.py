"""A fault of ours on one page must cost only that page, or each restart would meet it."""

import logging
from collections.abc import Callable
from functools import partial

from ...fetch.records import Cause, Failed
from ...store.connection import Database
from ...store.records import PageRow
from ...store.savepoint import Done, attempt
from .copies import Copies
from .frontier import Frontier
from .seeding import Seeding
from .site_states import SiteStates

log = logging.getLogger(__name__)


class Guard:
    def __init__(
        self, db: Database, sites: SiteStates, copies: Copies, seeding: Seeding, frontier: Frontier
    ) -> None:
        self._db, self._sites, self._copies = db, sites, copies
        self._seeding, self._frontier = seeding, frontier

    def run(self, page: PageRow, step: Callable[[], Done]) -> Done | Failed:
        return attempt(self._db, step, partial(self._recover, page))

    def _recover(self, page: PageRow, error: Exception) -> Failed:
        """Bring memory back in line with the store."""
        log.error("the visit to %s could not be recorded", page.url, exc_info=error)
        self._sites.restore()
        self._copies.recount()
        self._seeding.rebuild()
        self._frontier.queued.clear()
        return Failed(f"internal error: {type(error).__name__}", Cause.INTERNAL, False)
