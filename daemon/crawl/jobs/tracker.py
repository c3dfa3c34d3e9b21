"""One-shot crawls and re-crawls: how each fares, and when it tries again or gives up."""

import itertools
import math
import random

from ....refresh.lifecycle import Failure
from ....refresh.status import Status
from ....refresh.urls.parsing import site_of
from ...control.commands import CommandReply, Crawl, Recrawl
from ...store.connection import Database
from ...store.crawl import job_queue, pages
from ...store.crawl.visits import VisitOutcome
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from ..corpus.failures import Failures, Problem
from ..corpus.frontier import Frontier, is_retired
from ..corpus.partition import Partition
from ..corpus.site_states import SiteState, SiteStates
from .selection import Job, JobSelection

_RETRIES, _FIRST_RETRY = 2, 0.25
# How long someone who waits at a terminal is made to wait for one site.
_PATIENCE_IF_ASKED, _PATIENCE = 120.0, 20.0
_MOST_FAILURES, _MOST_REFUSALS = 5, 6
_OUTCOMES = ("new", "changed", "unchanged", "gone", "failed", "skipped")


class Jobs:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        frontier: Frontier,
        partition: Partition,
        failures: Failures,
        selection: JobSelection,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._frontier, self._partition, self._failures = frontier, partition, failures
        self._selection = selection
        self._ids = itertools.count(1)
        self._chance = random.Random()
        self.running: dict[int, Job] = {}

    def start(self, request: Crawl | Recrawl, answer: CommandReply) -> None:
        asked = request.depth if isinstance(request, Crawl) else None
        depth = self._context.settings.crawl.max_depth if asked is None else asked
        job = Job(next(self._ids), request, answer, depth)
        answer.counts = dict.fromkeys(_OUTCOMES, 0)
        self.running[job.id] = job
        self._frontier.deepest = max(each.depth for each in self.running.values())
        if isinstance(request, Crawl):
            self._selection.crawl(job, request)
        else:
            self._selection.recrawl(job, request)

    def cancel(self, answer: CommandReply) -> None:
        for job in [job for job in self.running.values() if job.answer is answer]:
            job_queue.drop_job(self._db, job.id)
            self._close(job)

    def conclude(self) -> None:
        """End the jobs that have nothing left."""
        for job in [job for job in self.running.values() if job.answer.left <= 0]:
            if job.seeds and not job.answer.counts["new"]:
                self._judge_seeds(job)
            self._close(job)

    def have_work(self, site: SiteState) -> bool:
        return site.id in self._selection.sites_with_work

    def next_pages(self, site: SiteState, count: int) -> list[tuple[int, int]]:
        """Pairs of page and job."""
        if not (rows := job_queue.first(self._db, site.id, count)):
            self._selection.sites_with_work.discard(site.id)
        return rows

    def max_pages(self, job_id: int) -> int | None:
        request = self.running[job_id].request
        return request.max_pages if isinstance(request, Crawl) else None

    def still_wants(self, job_id: int, page: PageRow) -> bool:
        if page.status is Status.REMOVED or page.is_alias:
            return False
        again = isinstance(self.running[job_id].request, Recrawl)
        return again or not page.status.has_copy or self.recrawls(page, since=-math.inf)

    def recrawls(self, page: PageRow, since: float) -> bool:
        """Whether a re-crawl that began after `since`, by the monotonic clock, wants the page."""
        later = [
            j for j in self.running.values() if isinstance(j.request, Recrawl) and j.began > since
        ]
        return bool(later) and any(job in later for job in self._wanting(page.id))

    def retry_at(self, page: PageRow) -> float | None:
        """When a page that has just failed is tried again, if it has a try left."""
        jobs = self._wanting(page.id)
        if not jobs or page.found is Found.GUESS:
            return None
        tries = jobs[0].tries[page.id] = jobs[0].tries.get(page.id, 0) + 1
        if tries > _RETRIES:
            return None
        return self._context.now + _FIRST_RETRY * 2**tries * self._chance.uniform(0.5, 1)

    def finish(self, page: PageRow, outcome: VisitOutcome | None) -> None:
        """Count a visit for the jobs that wanted it."""
        for job_id in job_queue.finish(self._db, page.id) if self.running else ():
            job = self.running[job_id]
            job.answer.left -= 1
            job.tries.pop(page.id, None)
            if outcome and (page.role is Role.PAGE or page.found is Found.SEED):
                if page.role is Role.PAGE or outcome is VisitOutcome.FAILED:
                    job.answer.count(outcome.label)
                if outcome is VisitOutcome.FAILED and page.found is Found.SEED:
                    job.answer.note(f"{page.url}: {page.reason}")

    def pass_over(self, page: PageRow) -> None:
        self.finish(
            page, None if page.status.has_copy or is_retired(page) else VisitOutcome.SKIPPED
        )

    def no_room_for(self, job_id: int, page: PageRow) -> None:
        job, crawl = self.running[job_id], self._context.settings.crawl
        limit = self.max_pages(job_id) or crawl.max_pages
        job.full = True
        job.answer.note(f"the collection is full at {limit:,} pages; the rest stay queued")
        if isinstance(job.request, Crawl) and crawl.when_full == "stop":
            job_queue.drop_job(self._db, job.id)
            job.answer.left = 0
        else:
            self.finish(page, None)

    def inherit(self, revisited: PageRow | None = None) -> None:
        """A crawl takes on all that is found; a re-crawl, what is new on a page it `revisited`."""
        if queued := self._frontier.queued:
            wanting = self._wanting(revisited.id) if revisited else []
            for job in self.running.values():
                if isinstance(job.request, Crawl) or job in wanting:
                    self._selection.found(job, queued)
                if isinstance(job.request, Recrawl) and job.seeds:
                    self._selection.extend(job, queued)
            queued.clear()

    def fail_redirect(self, page: PageRow, to: SiteState, reason: str) -> None:
        problem = Problem(Failure.PASSING, Why.REDIRECT, f"it redirects to {to.host}: {reason}")
        self.finish(*self._failures.record(page, problem))

    def give_up(self, site: SiteState, reason: str) -> None:
        self._selection.sites_with_work.discard(site.id)
        for job_id, count in job_queue.drop_site(self._db, site.id).items():
            answer = self.running[job_id].answer
            answer.left -= count
            answer.count("skipped" if site.row.paused or site.row.removed else "failed", count)
            answer.note(f"{site.host}: {reason}")

    def hopeless(self, site: SiteState, busy: bool = False) -> str | None:
        """Why jobs should not wait for the site. While it is `busy`, an answer may yet come."""
        row, now = site.row, self._context.now
        if row.paused or row.removed:
            return "it is paused; see `refreshd resume`" if row.paused else "it was removed"
        if (
            site.rules.ranks
            and self._partition.is_assigned
            and not self._partition.eligible(site.host)
        ):
            return "none of the workers that it is pinned to is running"
        if busy:
            return None
        wait = row.next_allowed - now
        patience = _PATIENCE_IF_ASKED if row.asked_until > now else _PATIENCE
        down = site.unreachable and row.failures >= _MOST_FAILURES
        if wait > max(patience, 2 * row.delay, 2 * site.delay):
            return f"{row.reason or 'it has to wait'}; not asked again for {wait:,.0f} s"
        if wait > 0 and (down or site.refusals >= _MOST_REFUSALS):
            return row.reason
        return None

    def _judge_seeds(self, job: Job) -> None:
        found = [pages.find(self._db, url) for url in job.seeds]
        if any(page and page.fetched_at for page in found) or job.answer.error or job.full:
            return
        first, site = found[0], self._sites.find(site_of(job.seeds[0]))
        reason = (first and first.reason) or (site and self.hopeless(site)) or "not reached"
        job.answer.error = f"no seed could be fetched: {job.seeds[0]}: {reason}"
        job.answer.notes = [note for note in job.answer.notes if reason not in note]

    def _wanting(self, page_id: int) -> list[Job]:
        ids = job_queue.jobs_of(self._db, page_id) if self.running else ()
        return [self.running[job] for job in ids]

    def _close(self, job: Job) -> None:
        job.answer.done = True
        del self.running[job.id]
        self._frontier.deepest = max((each.depth for each in self.running.values()), default=0)
