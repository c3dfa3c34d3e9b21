"""What a visit's outcome does to its page's schedule, validators and log, and to its site."""

import logging

from msgspec import Struct
from msgspec.structs import replace

from ....refresh.site.events.walls import Testimony
from ....refresh.status import Status
from ....refresh.trust import Form, Validators
from ...store.connection import Database
from ...store.crawl import pages, transitions, visits
from ...store.crawl.visits import VisitOutcome
from ...store.records import PageRow, Role, StateRow
from ...worker.messages import Reread, Seen
from ...worker.observation import observation
from .claims.hints import Hints
from .failures import Failures, Problem
from .retention import Retention
from .site_states import SiteStates
from .timing import Timing

log = logging.getLogger(__name__)


class Occasion(Struct, frozen=True):
    time: float
    rank: int
    form: Form | None = None  # of the conditional request
    reread: Reread | None = None  # the stored body, read again for the sake of this answer
    testimony: Testimony = Testimony.UNASKED


class Outcomes:
    def __init__(
        self,
        db: Database,
        sites: SiteStates,
        timing: Timing,
        failures: Failures,
        retention: Retention,
        hints: Hints,
    ) -> None:
        self._db, self._sites, self._timing = db, sites, timing
        self._failures, self._retention, self._hints = failures, retention, hints

    def failure(
        self, page: PageRow, problem: Problem, at: Occasion, status: int | None
    ) -> tuple[PageRow, VisitOutcome]:
        page, outcome = self._failures.record(page, problem)
        visit = visits.VisitLogEntry(at.time, outcome, status, None, page.version)
        self._log_visit(page, pages.state(self._db, page.id), visit)
        return page, outcome

    def success(
        self, page: PageRow, seen: Seen, outcome: VisitOutcome, at: Occasion
    ) -> tuple[PageRow, VisitOutcome]:
        site, fit, reply = self._sites[page.site_id], seen.fit, seen.reply
        assert fit is not None
        changed = outcome is not VisitOutcome.UNCHANGED
        differs = changed or seen.text is not None
        state = self._learn_validators(page, pages.state(self._db, page.id), seen, differs, at)
        page = self._hints.note_visit(page, seen, changed, at.time)
        row = site.row
        self._failures.recover(site, at.time)
        row.rhythm = self._timing.scheduler.learn_rhythm(row.rhythm, fit)
        if changed and page.role is Role.PAGE:
            row.changed_at = at.time
        self._sites.changed(site)

        due = self._timing.due(page, fit.outlook, None)
        # A page that has not changed keeps the note of what was wrong with its last reading.
        kept = page.reason if page.status is Status.STORED and not seen.text else None
        problems = "; ".join(seen.problems) or kept
        page = transitions.record_fetch(self._db, page, at.time, fit.outlook, due, problems)
        for problem in seen.problems:
            log.warning("%s: %s", page.url, problem)
        unfinished = int(reply.unfinished) if seen.text else state.unfinished
        digests = seen.digests or state.memo
        state = replace(
            state,
            memo=digests,
            history=fit.history,
            unfinished=unfinished,
            rendering=reply.rendering,
        )
        divergence = None if outcome is VisitOutcome.NEW else fit.divergence * changed
        visit = visits.VisitLogEntry(at.time, outcome, reply.status, divergence, page.version)
        self._log_visit(page, state, visit)
        return page, outcome

    def unchanged(self, page: PageRow, seen: Seen, at: Occasion) -> tuple[PageRow, VisitOutcome]:
        """The page's text differs by what is no change, which must not shorten its interval."""
        history, rhythm = (
            pages.state(self._db, page.id).history,
            self._sites[page.site_id].row.rhythm,
        )
        fit = self._timing.scheduler.observe(history, observation(at.time, None, 0), rhythm)
        return self.success(page, replace(seen, fit=fit), VisitOutcome.UNCHANGED, at)

    def _learn_validators(
        self, page: PageRow, state: StateRow, seen: Seen, changed: bool, at: Occasion
    ) -> StateRow:
        trust, reply = self._sites[page.site_id].trust, seen.reply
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
        logged = visits.append(state.visits, visit, self._retention.keep.visits)
        pages.put_state(self._db, page.id, replace(state, visits=logged))
