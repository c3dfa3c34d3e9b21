"""The coordinator's half of a visit, from a worker's judgement to the store."""

import logging

from msgspec import Struct
from msgspec.structs import replace

from ....refresh.lifecycle import Setback
from ....refresh.page.findings import Kind, Link, Verdict
from ....refresh.status import Status
from ....refresh.trust import Form, Validators
from ...fetch.records import Failed
from ...store.crawl import links, pages, visits
from ...store.crawl.visits import VisitOutcome
from ...store.records import Found, PageRow, Role, StateRow, Why
from ...worker.messages import Links, Rejected, Reread, Seen, Text
from ..context import Context
from .capacity import Capacity
from .copies import Copies
from .discovery import Discovery, LinkSource
from .failures import Failures, Problem, of_failure, of_rejection
from .frontier import Frontier
from .moves import Moves
from .site_states import SiteStates
from .timing import Timing

log = logging.getLogger(__name__)

_ROLES = {Kind.FEED: Role.FEED, Kind.SITEMAP: Role.SITEMAP}
# The page itself was read, though there is nothing of it to keep.
_READ = (Verdict.NOINDEX, Verdict.NEEDS_JAVASCRIPT, Verdict.EMPTY, Why.LANGUAGE)


class Occasion(Struct, frozen=True):
    time: float
    rank: int
    form: Form | None = None  # of the conditional request


class Recorder:
    def __init__(
        self,
        context: Context,
        lanes: SiteStates,
        timing: Timing,
        copies: Copies,
        capacity: Capacity,
        frontier: Frontier,
        discovery: Discovery,
        moves: Moves,
        setbacks: Failures,
    ) -> None:
        self._context, self._db, self._lanes, self._timing = context, context.db, lanes, timing
        self._copies, self._capacity, self._discovery = copies, capacity, discovery
        self._frontier, self._moves, self._setbacks = frontier, moves, setbacks

    def seen(self, page: PageRow, seen: Seen, at: Occasion) -> tuple[PageRow, VisitOutcome]:
        text = seen.text
        if text and (problem := _mismatch(page, text)):
            return self.setback(page, problem, at, seen.reply.status)
        if seen.reply.url != page.url:
            settled = self._moves.settle(page, seen)
            if isinstance(settled, Problem):
                self._follow_redirect(page, seen, at)
                return self.setback(page, settled, at, seen.reply.status)
            if settled.status is Status.SKIPPED and settled.cause in (Why.MERGED, Why.REDIRECT):
                return settled, VisitOutcome.SKIPPED
            page = settled
        else:
            self._moves.reclaim(page)
        if text is None:
            self._take_links(page, seen.links, at)
            return self._conclude(page, seen, VisitOutcome.UNCHANGED, at)

        page = pages.update(self._db, page, role=_ROLES.get(text.kind, Role.PAGE))
        if page.role is not Role.PAGE:
            self._take_links(page, seen.links, at)
            outcome = VisitOutcome.CHANGED if page.status.has_copy else VisitOutcome.NEW
            return self._conclude(
                pages.update(self._db, page, changed_at=at.time), seen, outcome, at
            )
        languages = self._context.settings.crawl.languages
        if languages and text.language and text.language not in languages:
            self._take_links(page, seen.links, at, foreign=True)
            problem = Problem(Setback.UNWANTED, Why.LANGUAGE, f'its language is "{text.language}"')
            return self.setback(page, problem, at, seen.reply.status)

        self._take_links(page, seen.links, at, barren=self._frontier.is_barren(page, text.gist))
        if not page.listed:
            page = self._moves.canonical(page, text)
            if page.is_alias:
                return page, VisitOutcome.SKIPPED
            self._capacity.make_room(page)
        assert seen.download is not None and seen.fit is not None
        page, outcome = self._copies.publish(
            page, text, seen.download, at.time, seen.fit.divergence
        )
        return self._conclude(page, seen, outcome, at)

    def rejected(
        self, page: PageRow, rejected: Rejected, at: Occasion
    ) -> tuple[PageRow, VisitOutcome]:
        problem = of_rejection(page, rejected)
        if problem.cause in _READ and page.role is Role.PAGE:
            self._take_links(page, rejected.links, at)
        if rejected.memo and page.status.has_copy:
            state = pages.state(self._db, page.id)
            pages.put_state(self._db, page.id, replace(state, memo=rejected.memo))
        return self.setback(page, problem, at, rejected.reply.status)

    def failed(self, page: PageRow, failed: Failed, at: Occasion) -> tuple[PageRow, VisitOutcome]:
        return self.setback(page, of_failure(failed), at)

    def setback(
        self, page: PageRow, problem: Problem, at: Occasion, status: int | None = None
    ) -> tuple[PageRow, VisitOutcome]:
        page, outcome = self._setbacks.record(page, problem)
        if outcome is VisitOutcome.GONE:
            # If it had moved, the move may have been undone.
            former = map(Link, self._copies.former_urls(page))
            self._discovery.follow(LinkSource(page, Found.LINK, at.rank, depth=page.depth), former)
        if problem.cause in _READ and not page.version:
            page = pages.update(self._db, page, fetched_at=at.time)
        state = pages.state(self._db, page.id)
        self._log_visit(
            page, state, visits.VisitLogEntry(at.time, outcome, status, None, page.version)
        )
        return page, outcome

    def reread(self, page: PageRow, reread: Reread) -> bool:
        """Take the stored body as today's recipe reads it, and say whether the text differs."""
        state = pages.state(self._db, page.id)
        history = reread.history or state.history
        pages.put_state(self._db, page.id, replace(state, memo=reread.memo, history=history))
        return (
            page.listed and bool(reread.text.passages) and self._copies.reindex(page, reread.text)
        )

    def relink(self, page: PageRow, found: Links, rank: int) -> None:
        """Take a stored body's links again, as the scope may have widened."""
        self._discovery.follow(LinkSource(page, Found.LINK, rank), found.new)

    def _conclude(
        self, page: PageRow, seen: Seen, outcome: VisitOutcome, at: Occasion
    ) -> tuple[PageRow, VisitOutcome]:
        lane, fit, reply = self._lanes[page.site_id], seen.fit, seen.reply
        assert fit is not None
        changed = outcome is not VisitOutcome.UNCHANGED
        state = self._learn_validators(page, pages.state(self._db, page.id), seen, changed, at)
        if page.hinted_at is not None:
            lane.trust.dates.note(changed)
        site = lane.site
        self._setbacks.recover(lane, at.time)
        site.rhythm = self._timing.scheduler.learn_rhythm(site.rhythm, fit)
        if changed and page.role is Role.PAGE:
            site.changed_at = at.time
        self._lanes.touch(lane)

        due = self._timing.due(page, fit.outlook, None)
        lane.note_due(page.id, due, at.time)
        # A page that has not changed keeps the note of what was wrong with its last reading.
        kept = page.reason if page.status is Status.STORED and not seen.text else None
        page = pages.update(
            *(self._db, page),
            status=Status.STORED,
            cause=None,
            reason="; ".join(seen.problems) or kept,
            failures=0,
            sightings=0,
            missing_since=None,
            hinted_at=None,
            fetched_at=at.time,
            outlook=fit.outlook,
            due=due,
            fixed=0,
        )
        for problem in seen.problems:
            log.warning("%s: %s", page.url, problem)
        unfinished = int(reply.unfinished) if seen.text else state.unfinished
        memo = seen.memo or state.memo
        state = replace(state, memo=memo, history=fit.history, unfinished=unfinished)
        divergence = None if outcome is VisitOutcome.NEW else fit.divergence * changed
        visit = visits.VisitLogEntry(at.time, outcome, reply.status, divergence, page.version)
        self._log_visit(page, state, visit)
        return page, outcome

    def _learn_validators(
        self, page: PageRow, state: StateRow, seen: Seen, changed: bool, at: Occasion
    ) -> StateRow:
        trust, reply = self._lanes[page.site_id].trust, seen.reply
        if reply.status == 304 and at.form is not None:
            trust.note_not_modified(at.form)
            return replace(
                state,
                etag=reply.etag or state.etag,
                last_modified=reply.last_modified or state.last_modified,
                unverified=state.unverified + 1,
            )
        # Validators from where a page is redirected say nothing of its own address.
        here = reply.url == page.url
        given = Validators(reply.etag, reply.last_modified) if here else Validators()
        if page.status.has_copy:
            held = Validators(state.etag, state.last_modified)
            trust.note_body(at.form, held, given, state.unverified, changed)
        return replace(state, etag=given.etag, last_modified=given.last_modified, unverified=0)

    def _log_visit(self, page: PageRow, state: StateRow, visit: visits.VisitLogEntry) -> None:
        logged = visits.append(state.visits, visit, self._context.keep.visits)
        pages.put_state(self._db, page.id, replace(state, visits=logged))

    def _take_links(
        self,
        page: PageRow,
        found: Links | None,
        at: Occasion,
        foreign: bool = False,
        barren: bool = False,
    ) -> None:
        if found is None:
            return
        again = page.fetched_at is not None
        origin = Found.NEWS if again else Found.BARREN if barren else Found.LINK
        links.put(self._db, page.id, found.seen, found.targets)
        self._context.counts["links.updated"] += 1
        self._discovery.follow(LinkSource(page, origin, at.rank, foreign), found.new)

    def _follow_redirect(self, page: PageRow, seen: Seen, at: Occasion) -> None:
        """Where a seed leads, or a page has given way for good, is worth having too."""
        if (seen.reply.permanent or page.found is Found.SEED) and page.role is Role.PAGE:
            self._discovery.follow(LinkSource(page, Found.LINK, at.rank), [Link(seen.reply.url)])


def _mismatch(page: PageRow, text: Text) -> Problem | None:
    """A page that answers as a feed, or a sitemap as a page, is most likely an error."""
    listing = text.kind in _ROLES
    if listing == (page.role is not Role.PAGE):
        return None
    if page.status.has_copy or page.version:
        return Problem(Setback.PASSING, Why.WRONG_KIND, f"the answer is not a {page.role}")
    if page.role is Role.SITEMAP:
        return Problem(Setback.UNWANTED, Why.WRONG_KIND, "the answer is not a sitemap")
    return None
