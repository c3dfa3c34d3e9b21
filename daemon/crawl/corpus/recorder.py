"""The coordinator's half of a visit, from a worker's judgement to the store."""

from http import HTTPStatus

from msgspec.structs import replace

from ....refresh.lifecycle import Failure
from ....refresh.page.findings import Kind, Link, Verdict
from ....refresh.status import Status
from ....refresh.urls.scope import is_home
from ...fetch.records import Failed
from ...store.connection import Database
from ...store.crawl import pages, transitions
from ...store.crawl.visits import VisitOutcome
from ...store.records import Found, PageRow, Role, Why
from ...worker.messages import Answer, Links, Rejected, Reread, Seen, Text
from ..context import Context
from .capacity import Capacity
from .copies import Copies
from .discovery import Discovery, LinkSource
from .failures import Problem, of_failure, of_rejection
from .holding.edits import Held, SiteEdits
from .holding.walls import Doubt, Walls
from .moves import Moves
from .outcomes import Occasion, Outcomes

_ROLES = {Kind.FEED: Role.FEED, Kind.SITEMAP: Role.SITEMAP}
# The page itself was read, though there is nothing of it to keep.
_READ = (Verdict.NOINDEX, Verdict.NEEDS_JAVASCRIPT, Verdict.EMPTY, Why.LANGUAGE)


class Recorder:
    def __init__(
        self,
        db: Database,
        context: Context,
        copies: Copies,
        capacity: Capacity,
        discovery: Discovery,
        moves: Moves,
        outcomes: Outcomes,
        walls: Walls,
        edits: SiteEdits,
    ) -> None:
        self._db, self._context, self._copies = db, context, copies
        self._capacity, self._discovery, self._moves = capacity, discovery, moves
        self._outcomes, self._walls, self._edits = outcomes, walls, edits

    def seen(self, page: PageRow, seen: Seen, at: Occasion) -> tuple[PageRow, VisitOutcome] | Doubt:
        text, reread = seen.text, self._catch_up(page, seen, at.reread)
        if text and (problem := _mismatch(page, text)):
            return self.problem(page, problem, at, seen.reply.status)
        if seen.reply.url != page.url:
            if finding := self._screen_redirect(page, seen, at):
                return self._withhold(page, seen, finding, at)
            settled = self._moves.settle(page, seen)
            if isinstance(settled, Problem):
                self._follow_redirect(page, seen, at)
                return self.problem(page, settled, at, seen.reply.status)
            if settled.status is Status.SKIPPED and settled.cause in (Why.MERGED, Why.REDIRECT):
                return settled, VisitOutcome.SKIPPED
            page = settled
        else:
            self._moves.reclaim(page)
        if text is None:
            if reread:
                seen = replace(seen, digests=None)
            elif seen.reply.status != HTTPStatus.NOT_MODIFIED:
                self._edits.agree(page, if_replanned=True)
            self._walls.lift(page)
            self._discovery.take(page, seen.links, at.rank)
            return self._outcomes.success(page, seen, VisitOutcome.UNCHANGED, at)

        page = transitions.set_role(self._db, page, _ROLES.get(text.kind, Role.PAGE))
        if page.role is not Role.PAGE:
            self._discovery.take(page, seen.links, at.rank)
            outcome = VisitOutcome.CHANGED if page.status.has_copy else VisitOutcome.NEW
            page = transitions.record_version(self._db, page, at.time)
            return self._outcomes.success(page, seen, outcome, at)
        assert seen.download is not None and seen.fit is not None
        answer = Answer(text, seen.download, seen.fit.divergence)
        if finding := self._walls.screen(page, answer, at.testimony):
            return self._withhold(page, seen, finding, at)
        self._walls.lift(page)
        languages = self._context.settings.crawl.languages
        if languages and text.language and text.language not in languages:
            self._discovery.take(page, seen.links, at.rank, foreign=True)
            problem = Problem(Failure.UNWANTED, Why.LANGUAGE, f'its language is "{text.language}"')
            return self.problem(page, problem, at, seen.reply.status)

        self._discovery.take(page, seen.links, at.rank, gist=text.gist)
        if held := self._edits.screen(
            page, replace(answer, digests=seen.digests), reread and reread.text
        ):
            digests = None if held is Held.REPLANNED else seen.digests
            return self._outcomes.unchanged(page, replace(seen, digests=digests), at)
        if reread:
            self.reread(page, reread)
        page = self._moves.canonical(page, text)
        if page.is_alias:
            return page, VisitOutcome.SKIPPED
        if not page.listed:
            self._capacity.make_room(page)
        page, outcome = self._copies.publish(
            page, text, seen.download, at.time, seen.fit.divergence
        )
        return self._outcomes.success(page, seen, outcome, at)

    def rejected(
        self, page: PageRow, rejected: Rejected, at: Occasion
    ) -> tuple[PageRow, VisitOutcome]:
        problem = of_rejection(page, rejected)
        if rejected.answer:
            problem = self._walls.screen_refused(page, rejected.answer, problem)
        if problem.cause in _READ and page.role is Role.PAGE:
            self._discovery.take(page, rejected.links, at.rank)
        if rejected.digests and page.status.has_copy:
            state = pages.state(self._db, page.id)
            pages.put_state(self._db, page.id, replace(state, memo=rejected.digests))
        return self.problem(page, problem, at, rejected.reply.status)

    def failed(self, page: PageRow, failed: Failed, at: Occasion) -> tuple[PageRow, VisitOutcome]:
        return self.problem(page, of_failure(failed), at)

    def problem(
        self, page: PageRow, problem: Problem, at: Occasion, status: int | None = None
    ) -> tuple[PageRow, VisitOutcome]:
        page, outcome = self._outcomes.failure(page, problem, at, status)
        if outcome is VisitOutcome.GONE:
            # If it had moved, the move may have been undone.
            former = map(Link, pages.former_urls(self._db, page.id))
            self._discovery.follow(LinkSource(page, Found.LINK, at.rank, depth=page.depth), former)
        if problem.cause in _READ and not page.version:
            page = transitions.record_unkept(self._db, page, at.time)
        return page, outcome

    def learn(self, before: PageRow, after: PageRow, text: Text | None) -> None:
        """Count what a visit gave for the pattern of its URL."""
        self._discovery.learn(before, after, text)

    def reread(self, page: PageRow, reread: Reread) -> bool:
        """Take the stored body as today's extractor reads it, and say whether the text differs."""
        state = pages.state(self._db, page.id)
        history = reread.history or state.history
        pages.put_state(self._db, page.id, replace(state, memo=reread.digests, history=history))
        return (
            page.listed and bool(reread.text.passages) and self._copies.reindex(page, reread.text)
        )

    def relink(self, page: PageRow, found: Links, rank: int) -> None:
        """Take a stored body's links again, as the scope may have widened."""
        self._discovery.follow(LinkSource(page, Found.LINK, rank), found.new, found)

    def _catch_up(self, page: PageRow, seen: Seen, reread: Reread | None) -> Reread | None:
        """Take a new reading of the copy, or return one that stands or falls with the answer.

        The layout of a wall or of another template may have suggested it.
        """
        if reread is None:
            return None
        copy = self._copies.current(page)
        if copy and copy.recipe == reread.text.recipe:
            differs = list(reread.text.passages) != copy.passages
            if seen.text or (differs and self._edits.has_held(page)):
                return reread
        self.reread(page, reread)
        if seen.text is None:  # it was set against the copy itself, and not the last answer
            self._edits.agree(page)
        return None

    def _screen_redirect(self, page: PageRow, seen: Seen, at: Occasion) -> Problem | Doubt | None:
        """A page must not move to a wall. An article that is sent home or away for good is lost."""
        is_front, reply = is_home(page.url), seen.reply
        if not (page.listed and seen.text and seen.download):
            return None
        if not is_front and (reply.permanent or is_home(reply.url)):
            return None
        found = self._walls.screen(page, Answer(seen.text, seen.download), at.testimony)
        return found if is_front or isinstance(found, Problem) else None

    def _withhold(
        self, page: PageRow, seen: Seen, finding: Problem | Doubt, at: Occasion
    ) -> tuple[PageRow, VisitOutcome] | Doubt:
        if isinstance(finding, Doubt):
            return finding
        if finding.kind is Failure.UNWANTED:  # a first sight, whose menus may be the site's
            self._discovery.take(page, seen.links, at.rank)
        return self.problem(page, finding, at, seen.reply.status)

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
        return Problem(Failure.PASSING, Why.WRONG_KIND, f"the answer is not a {page.role}")
    if page.role is Role.SITEMAP:
        return Problem(Failure.UNWANTED, Why.WRONG_KIND, "the answer is not a sitemap")
    return None
