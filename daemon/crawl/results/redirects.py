"""A redirect to another site: the visit goes on there, under that site's own lease."""

from msgspec.structs import replace

from ....refresh.lifecycle import Failure
from ....refresh.status import Status
from ....refresh.urls.parsing import site_of
from ...config.filters import exclusion
from ...fetch.records import Cause, Redirected
from ...store.connection import Database
from ...store.crawl import pages
from ...store.records import Found, PageRow
from ...worker.messages import Seen
from ..context import Context
from ..corpus.failures import Problem
from ..corpus.frontier import Frontier
from ..corpus.moves import Moves
from ..corpus.seeding import Seeding
from ..dispatch.slots import Redirect, Slots
from ..dispatch.workers import Task

MAX_REDIRECTS = 5


class Redirects:
    def __init__(
        self,
        db: Database,
        context: Context,
        slots: Slots,
        seeding: Seeding,
        frontier: Frontier,
        moves: Moves,
    ) -> None:
        self._db, self._context, self._slots = db, context, slots
        self._seeding, self._frontier, self._moves = seeding, frontier, moves

    def forward(self, task: Task, page: PageRow, to: Redirected) -> PageRow | Problem | None:
        """The page, if it turns out to stand for one that is known; None if its visit goes on."""
        seeding, host = self._seeding, site_of(to.url)
        count = task.redirect.count + 1 if task.redirect else 1
        permanent = to.permanent and (task.redirect is None or task.redirect.permanent)
        if count > MAX_REDIRECTS or to.url == task.visit.url:
            return Problem(Failure.LASTING, Cause.REDIRECT_LOOP, "it redirects in a loop")
        if page.found is Found.SEED and (permanent or not page.status.has_copy):
            seeding.land(page.url, to.url)
        reason = exclusion(self._context.settings, host, to.url, use_include=False)
        reason = reason or seeding.elsewhere(to.url)
        if reason or not (page.found is Found.NAMED or seeding.scope.covers(to.url, host)):
            reason = f"it redirects to {to.url}: {reason or 'that is out of scope'}"
            return Problem(Failure.UNWANTED, Cause.OUT_OF_SCOPE, reason)
        twin = pages.find(self._db, to.url)
        if twin and twin.id != page.id and not page.fetched_at:
            if twin.status is Status.QUEUED:
                self._frontier.queued.append(replace(twin, depth=min(twin.depth, page.depth)))
            return self._moves.divert(page, twin, permanent)
        self._slots.redirect(host, Redirect(page.id, page.site_id, to.url, count, permanent))
        return None


def arrived(redirect: Redirect, seen: Seen) -> Seen:
    """The answer as the end of the whole chain, which is permanent only if each step was."""
    permanent = redirect.permanent and (seen.reply.permanent or seen.reply.url == redirect.url)
    return replace(seen, reply=replace(seen.reply, permanent=permanent))
