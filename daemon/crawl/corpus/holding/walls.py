"""Judging each answer that would displace a copy, by the site's record of such answers."""

from msgspec import Struct

from .....refresh.lifecycle import Failure
from .....refresh.page.findings import Verdict
from .....refresh.site.events.replacement import (
    Replacement,
    Wall,
    first_sight,
    reads_as_notice,
    replacement,
    unheard_of,
)
from .....refresh.site.events.signs import Sign
from .....refresh.site.events.walls import Acceptance, Testimony, WallRecord
from .....refresh.status import Status
from ....store.connection import Database
from ....store.content.versions import VersionRow
from ....store.crawl import held, pages, sites, transitions
from ....store.crawl.held import Hold
from ....store.records import PageRow, Why
from ....worker.messages import Answer
from ...context import Context
from ..copies import Copies
from ..failures import Problem
from ..site_states import SiteStates
from .answers import HeldAnswers, text_of, texts_of

# A page whose last change was as large as this is in the habit of being rewritten.
_REWRITTEN = 0.75
_VISITS_TO_BELIEVE = 3
_WOKEN = 2


class Doubt(Struct, frozen=True):
    """The answer is believed only if similar pages still give their own content."""

    page: PageRow
    cut: bool


class Walls:
    def __init__(self, db: Database, context: Context, sites: SiteStates, copies: Copies) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._copies, self._answers = copies, HeldAnswers(db, context, copies)

    def screen(self, page: PageRow, answer: Answer, testimony: Testimony) -> Problem | Doubt | None:
        """None if the answer is the page's content."""
        if "walls" not in self._sites[page.site_id].rules.hold_back:
            return None
        if not page.listed:
            return self._first_sight(page, answer)
        old = self._copies.current(page)
        found = old and replacement(*texts_of(old, answer.text), Sign(answer.text.signs))
        if not old or not found:
            return None
        record = self._record(page)
        wall = record.judge(page.id, found, testimony)
        if wall and self._is_believed(page, wall):
            return None
        self._keep(page, record.noting(page.id, self._context.now, found, wall))
        if wall:
            return self._hold(page, wall, answer)
        if testimony is Testimony.UNASKED and not _is_habit(old, found):
            return Doubt(page, found.cut)
        return None

    def screen_refused(self, page: PageRow, answer: Answer, problem: Problem) -> Problem:
        """Walls are often short, and often marked `noindex`. Neither is then the page's doing."""
        found = self.screen(page, answer, Testimony.UNASKED) if page.listed else None
        if isinstance(found, Problem):
            return found
        if page.listed and problem.cause == Verdict.SHRUNK:
            self._answers.keep(page, Hold.SHORT, problem.reason, answer)
        return problem

    def lift(self, page: PageRow) -> None:
        """The page has given its own content. If a wall has come down, others are seen to soon."""
        if page.status is not Status.FAILING:
            return
        if held.drop(self._db, page.id, Hold.WALL, Hold.SHORT):
            self._keep(page, self._record(page).without(page.id))
            now = self._context.now
            ids = held.page_ids(self._db, page.site_id, Hold.WALL, 8 * _WOKEN)
            waiting = (pages.get(self._db, page_id) for page_id in ids)
            for other in [each for each in waiting if each and (each.due or 0) > now][:_WOKEN]:
                transitions.force_due(self._db, other, now)

    def _first_sight(self, page: PageRow, answer: Answer) -> Problem | None:
        text, record = text_of(answer.text), self._record(page)
        wall, failure = first_sight(text, Sign(answer.text.signs)), Failure.UNWANTED
        is_notice = reads_as_notice(text)
        if wall is None and (record.walls or is_notice):
            found, now = unheard_of(text), self._context.now
            wall, failure = record.recognise(page.id, found), Failure.PASSING
            if wall is None and is_notice:
                # One page may say this for itself. A second that says the same is a wall.
                self._keep(page, record.noting(page.id, now, found, Wall.NOTICE))
        if wall is None or page.found_at < self._acceptance(page).time:
            return None
        return Problem(failure, Why.WALL, f"it answers with {wall.description}")

    def _hold(self, page: PageRow, wall: Wall, answer: Answer) -> Problem:
        title = f': "{answer.text.title[:80]}"' if answer.text.title else ""
        reason = f"{wall.description}{title if wall is not Wall.PAYWALL else ''}"
        self._answers.keep(page, Hold.WALL, reason, answer)
        if wall is Wall.LANGUAGE:
            self._sites.forget_cookies(self._sites[page.site_id])
        return Problem(Failure.PASSING, Why.WALL, f"it answers with {reason}; the copy is kept")

    def _is_believed(self, page: PageRow, wall: Wall) -> bool:
        if wall in self._acceptance(page).covering(page.fetched_at or 0).walls:
            return True
        row = held.get(self._db, page.id, Hold.WALL)
        if wall.is_certain or row is None or page.failures < _VISITS_TO_BELIEVE:
            return False
        return self._context.now - row.since >= self._context.settings.refresh.max_interval / 2

    def _acceptance(self, page: PageRow) -> Acceptance:
        return sites.learned(self._db, page.site_id, Acceptance)

    def _record(self, page: PageRow) -> WallRecord:
        oldest = self._context.now - self._context.settings.refresh.max_interval
        return sites.learned(self._db, page.site_id, WallRecord).since(oldest)

    def _keep(self, page: PageRow, record: WallRecord) -> None:
        sites.put_learned(self._db, page.site_id, self._context.now, record)


def _is_habit(old: VersionRow, found: Replacement) -> bool:
    """A daily column under one headline would otherwise cost an inquiry at every visit."""
    return not (found.title or found.cut) and (old.divergence or 0) > _REWRITTEN
