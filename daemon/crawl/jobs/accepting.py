"""Taking all that was held back of a site as true."""

from collections.abc import Iterator

from ....refresh.lifecycle import confirmed_loss
from ....refresh.page.findings import Verdict
from ....refresh.site.events.edits import EditRecord, Phase
from ....refresh.site.events.walls import Acceptance, WallRecord
from ....refresh.status import Status
from ...control.commands import CommandReply
from ...store.connection import Database
from ...store.crawl import held, pages, scans, siblings, sites, transitions
from ...store.crawl.held import Hold
from ...store.records import EventKind, Trouble, Why
from ..context import Context
from ..corpus.copies import Copies
from ..corpus.holding.answers import HeldAnswers, answer_in
from ..corpus.site_states import SiteState, SiteStates

_CAUSES = {Hold.WALL: Why.WALL, Hold.SHORT: Verdict.SHRUNK}


class Accepting:
    def __init__(self, db: Database, context: Context, sites: SiteStates, copies: Copies) -> None:
        self._db, self._context, self._sites, self._copies = db, context, sites, copies
        self._answers = HeldAnswers(db, context, copies)

    def run(self, site: SiteState, reply: CommandReply) -> Iterator[None]:
        db = self._db
        missing = siblings.missing_ids(db, site.id)
        unread = scans.skipped(db, site.id, Why.WALL)
        self._remember(site, losses=len(missing) > 1, unread=bool(unread))
        for page in unread:
            transitions.enqueue(db, page)
        reply.count("queued", len(unread))
        for page_id in missing:
            reply.count("gone", self._confirm_loss(page_id))
            yield
        for kind in Hold:
            for page_id in held.page_ids(db, site.id, kind):
                page, answer = pages.get(db, page_id), answer_in(held.get(db, page_id, kind))
                # A page that has failed in another way since no longer gives that answer.
                if page and page.listed and answer and _CAUSES.get(kind) in (None, page.cause):
                    reply.count("changed", self._answers.publish(page, kind, answer))
                    yield

    def _remember(self, site: SiteState, losses: bool, unread: bool) -> None:
        """For the pages that have not been visited since the event began."""
        db, now = self._db, self._context.now
        walls, edits = (
            sites.learned(db, site.id, WallRecord),
            sites.learned(db, site.id, EditRecord),
        )
        for tally in edits.waiting().values():
            tally.phase = Phase.REPORTED
        keys = frozenset(edits.holding(edits.tallies))
        if walls.walls or losses or keys or unread:
            for record in (Acceptance(now, walls.walls, losses, keys), edits, WallRecord()):
                sites.put_learned(db, site.id, now, record)
        site.row.missing_run = 0
        if site.row.trouble is Trouble.MISSING:
            site.row.trouble = site.row.reason = None
        self._sites.changed(site)

    def _confirm_loss(self, page_id: int) -> bool:
        page = pages.get(self._db, page_id)
        if not (page and page.listed and page.sightings):
            return False
        status = Status.SKIPPED if page.cause == Verdict.NOINDEX else Status.GONE
        after = confirmed_loss(
            status, self._context.now, self._context.settings.refresh.max_interval
        )
        self._copies.unlist(page, EventKind.GONE if status is Status.GONE else EventKind.REMOVED)
        transitions.record_failure(self._db, page, after, page.cause or Why.HTTP, page.reason or "")
        return True
