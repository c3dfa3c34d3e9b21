"""One-shot crawls and re-crawls: how each fares, and when it tries again or gives up."""

import random

from ....refresh.lifecycle import Setback
from ....refresh.status import Status
from ....refresh.urls.parsing import site_of
from ...control.commands import CommandReply, Crawl, Recrawl
from ...store.crawl import job_queue, pages
from ...store.crawl.visits import VisitOutcome
from ...store.records import Found, PageRow, Role, Why
from ..corpus.collection import Collection
from ..corpus.failures import Problem
from ..corpus.frontier import is_retired
from ..corpus.site_states import SiteState
from .selection import Job, JobSelection

_RETRIES, _FIRST_RETRY, _MOST_RETRYING = 2, 0.25, 200
# How long someone who waits at a terminal is made to wait for one site.
_PATIENCE_IF_ASKED, _PATIENCE = 120.0, 20.0
_MOST_FAILURES, _MOST_REFUSALS = 5, 6
_OUTCOMES = ("new", "changed", "unchanged", "gone", "failed", "skipped")


class Jobs:
    def __init__(self, collection: Collection) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._lanes, self._frontier = collection.lanes, collection.frontier
        self._partition, self._enlisting = collection.partition, JobSelection(collection)
        self._setbacks = collection.setbacks
        self._chance = random.Random()
        self.running: dict[int, Job] = {}

    def start(self, request: Crawl | Recrawl, answer: CommandReply) -> None:
        asked = request.depth if isinstance(request, Crawl) else None
        depth = self._context.settings.crawl.max_depth if asked is None else asked
        self._context.jobs_begun += 1
        job = Job(self._context.jobs_begun, request, answer, depth)
        answer.counts = dict.fromkeys(_OUTCOMES, 0)
        self.running[job.id] = job
        self._frontier.deepest = max(each.depth for each in self.running.values())
        if isinstance(request, Crawl):
            self._enlisting.crawl(job, request)
        else:
            self._enlisting.recrawl(job, request)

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

    def max_pages(self, job_id: int) -> int | None:
        request = self.running[job_id].request
        return request.max_pages if isinstance(request, Crawl) else None

    def still_wants(self, job_id: int, page: PageRow) -> bool:
        if page.status is Status.REMOVED or page.is_alias:
            return False
        again = isinstance(self.running[job_id].request, Recrawl)
        return again or not page.status.has_copy or self.recrawls(page, since=0)

    def recrawls(self, page: PageRow, since: int) -> bool:
        """Whether a re-crawl that began after the job `since` waits for the page."""
        jobs = self._wanting(page.id) if self._context.jobs_begun > since else ()
        return any(isinstance(job.request, Recrawl) and job.id > since for job in jobs)

    def retry(self, page: PageRow) -> bool:
        """Hold a page that has just failed for another try, if it has one left."""
        lane, jobs = self._lanes[page.site_id], self._wanting(page.id)
        if not jobs or page.found is Found.GUESS or len(lane.held) > _MOST_RETRYING:
            return False
        tries = jobs[0].tries[page.id] = jobs[0].tries.get(page.id, 0) + 1
        if tries > _RETRIES:
            return False
        wait = _FIRST_RETRY * 2**tries * self._chance.uniform(0.5, 1)
        lane.held[page.id] = self._context.now + wait
        return True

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
                    self._enlisting.found(job, queued)
            queued.clear()

    def give_up_if_hopeless(self, lane: SiteState) -> None:
        if (reason := self._hopeless(lane)) is None:
            return
        for hop in lane.hops:
            home = self._lanes[hop.home]
            home.held.pop(hop.page_id, None)
            self._lanes.wake(home)
            if (page := pages.get(self._db, hop.page_id)) and not is_retired(page):
                why = f"it redirects to {lane.site.host}: {reason}"
                self.finish(
                    *self._setbacks.record(page, Problem(Setback.PASSING, Why.REDIRECT, why))
                )
        lane.hops.clear()
        lane.has_errands = False
        for job_id, count in job_queue.drop_site(self._db, lane.site.id).items():
            answer = self.running[job_id].answer
            answer.left -= count
            answer.count("skipped" if lane.site.paused or lane.site.removed else "failed", count)
            answer.note(f"{lane.site.host}: {reason}")

    def _hopeless(self, lane: SiteState) -> str | None:
        site, now = lane.site, self._context.now
        if site.paused or site.removed:
            return "it is paused; see `refreshd resume`" if site.paused else "it was removed"
        if (
            lane.rules.ranks
            and self._partition.is_seated
            and not self._partition.eligible(site.host)
        ):
            return "none of the workers that it is pinned to is running"
        if lane.fetching:
            return None
        wait = site.next_allowed - now
        patience = _PATIENCE_IF_ASKED if site.asked_until > now else _PATIENCE
        down = lane.unreachable and site.failures >= _MOST_FAILURES
        if wait > max(patience, 2 * site.delay, 2 * self._lanes.delay(lane)):
            return f"{site.reason or 'it has to wait'}; not asked again for {wait:,.0f} s"
        if wait > 0 and (down or lane.refusals >= _MOST_REFUSALS):
            return site.reason
        return None

    def _judge_seeds(self, job: Job) -> None:
        found = [pages.find(self._db, url) for url in job.seeds]
        if any(page and page.fetched_at for page in found) or job.answer.error or job.full:
            return
        first, lane = found[0], self._lanes.find(site_of(job.seeds[0]))
        reason = (first and first.reason) or (lane and self._hopeless(lane)) or "not reached"
        job.answer.error = f"no seed could be fetched: {job.seeds[0]}: {reason}"
        job.answer.notes = [note for note in job.answer.notes if reason not in note]

    def _wanting(self, page_id: int) -> list[Job]:
        ids = job_queue.jobs_of(self._db, page_id) if self.running else ()
        return [self.running[job] for job in ids]

    def _close(self, job: Job) -> None:
        job.answer.done = True
        del self.running[job.id]
        self._frontier.deepest = max((each.depth for each in self.running.values()), default=0)
