"""Which pages a one-shot crawl or re-crawl is to visit."""

import heapq
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from ....refresh.status import Status
from ....refresh.urls.scope import Scope
from ...config.settings import DAY
from ...config.sites import host_matches
from ...control.commands import CommandReply, Crawl, Recrawl
from ...store import meta
from ...store.connection import Database
from ...store.crawl import job_queue, pages
from ...store.records import Found, PageRow, Role, Why
from ..context import Context
from ..corpus.frontier import Frontier
from ..corpus.seeding import Seeding
from ..corpus.site_states import SiteState, SiteStates

NO_SEEDS = "there are no seeds: name a URL, run `refreshd add URL`, or set crawl.seeds"

# Of the budget, what re-crawls may spend on the configured seeds' new pages.
_DISCOVERY_SHARE = 0.5


@dataclass(eq=False)
class Job:
    id: int
    request: Crawl | Recrawl
    answer: CommandReply
    depth: int
    began: float = field(default_factory=time.monotonic)
    seeds: tuple[str, ...] = ()
    scope: tuple[int, Scope] | None = None  # with the revision of the seeds that it was made at
    tries: dict[int, int] = field(default_factory=dict)
    full: bool = False  # it met the limit on the collection's size, or the budget


class JobSelection:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        seeding: Seeding,
        frontier: Frontier,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._seeding, self._frontier = seeding, frontier
        self.sites_with_work: set[int] = set()

    def crawl(self, job: Job, crawl: Crawl) -> None:
        share = self._seeding.share
        job.seeds = tuple(self._seeding.own(crawl.seeds or self._seeding.remembered()))
        if crawl.seeds and not job.seeds:
            job.answer.note(f"passed over {crawl.seeds[0]}: {share.whose(crawl.seeds[0])}")
        lone = () if crawl.seeds else self._seeding.scope.lone
        for page in filter(None, (pages.find(self._db, url) for url in lone)):
            self._add(job, page, if_queued=True)
        if not (job.seeds or lone or share.other_seeds):
            job.answer.error, job.answer.misuse = NO_SEEDS, True
        for url in job.seeds:
            page = pages.find(self._db, url)
            if crawl.seeds or not page or not (page.fetched_at or page.status is Status.REMOVED):
                page = self._seeding.add(url, trusted=bool(crawl.seeds))
            if page.depth:
                self._frontier.raise_below(page.id, 0)
        scope = self._scope(job)
        for site in self._sites:
            if scope.has_site(site.host):
                self._crawl_site(job, site)
            elif not crawl.seeds:
                self._count(job, site.id, job_queue.add_named(self._db, job.id, site.id, job.depth))

    def recrawl(self, job: Job, recrawl: Recrawl) -> None:
        host, answer = recrawl.host, job.answer
        matched = [site for site in self._sites if not host or host_matches(host, site.host)]
        if host and not matched:
            answer.error = f"the store has no site {host}; `refreshd status` lists them"
        named = {url: pages.find(self._db, url) for url in recrawl.urls}
        for url, page in named.items():
            if page is None or page.status is Status.REMOVED:
                answer.note(f"{url} is not tracked; `refreshd crawl URL` fetches a new page")
                answer.count("failed")
            else:
                self._add(job, page)
        if named and not answer.left:
            answer.error = answer.notes.pop(0)
        for site in matched:
            if recrawl.everything:
                self._count(job, site.id, job_queue.add_tracked(self._db, job.id, site.id))
            elif not named:
                due = job_queue.add_due(self._db, job.id, site.id, self._context.now)
                self._count(job, site.id, due)
        if recrawl == Recrawl():
            self._take_configured_seeds(job)

    def extend(self, job: Job, found: Iterable[PageRow]) -> None:
        """Give a re-crawl the best new pages in its seeds' reach, as far as the budget allows."""
        now, per_day = self._context.now, self._context.settings.refresh.fetches_per_day
        seconds_each = DAY / max(per_day * _DISCOVERY_SHARE, 1)
        # A token bucket that holds one day's share, kept as the time at which it was empty.
        empty_at = min(max(meta.get(self._db, "discovery spent", 0.0), now - DAY), now)
        room, before = int((now - empty_at) / seconds_each + 1e-6), job.answer.left
        covered = (page for page in found if self._covers(job, page))
        best = heapq.nsmallest(room + 1, covered, key=lambda page: (page.depth, -page.priority))
        for page in best[:room]:
            self._add(job, page, if_queued=True)
        meta.put(self._db, "discovery spent", empty_at + (job.answer.left - before) * seconds_each)
        if len(best) > room:
            job.full = True
            job.answer.note("the budget for new pages is spent; the rest wait for the next run")

    def _take_configured_seeds(self, job: Job) -> None:
        """Where only a timer runs, nothing else would ever crawl them."""
        wanted = set(self._seeding.remembered()) & set(self._context.settings.crawl.seeds)
        seeds = {url: pages.find(self._db, url) for url in sorted(wanted)}
        job.seeds = tuple(url for url, p in seeds.items() if p and p.status is not Status.REMOVED)
        ids = [s.id for s in self._sites if self._scope(job).has_site(s.host) and not s.row.paused]
        waiting = (page for id_ in ids for page in job_queue.unfetched(self._db, id_, job.depth))
        if job.seeds:
            self.extend(job, (page for page in waiting if page.status is Status.QUEUED))

    def found(self, job: Job, queued: list[PageRow]) -> None:
        """Take on pages that have just been queued; for a crawl, those within its reach."""
        if not isinstance(job.request, Recrawl):
            queued = [page for page in queued if self._covers(job, page)]
        for site_id, run in groupby(queued, attrgetter("site_id")):
            ids = [page.id for page in run]
            self._count(job, site_id, job_queue.add_queued(self._db, job.id, site_id, ids))

    def _crawl_site(self, job: Job, site: SiteState) -> None:
        if job.depth > self._context.settings.crawl.max_depth:
            self._frontier.reopen(site.id, Why.DEPTH)
        if not self._scope(job).folders(site.host):
            self._count(job, site.id, job_queue.add_unfetched(self._db, job.id, site.id, job.depth))
            return
        for page in list(job_queue.unfetched(self._db, site.id, job.depth)):
            if self._covers(job, page):
                self._add(job, page)

    def _covers(self, job: Job, page: PageRow) -> bool:
        if page.depth > job.depth:
            return False
        host, scope = self._sites[page.site_id].host, self._scope(job)
        inside = scope.covers(page.url, host) if page.role is Role.PAGE else scope.has_site(host)
        return inside or page.found is Found.NAMED

    def _scope(self, job: Job) -> Scope:
        if job.scope is None or job.scope[0] != self._seeding.revision:
            job.scope = self._seeding.revision, self._seeding.scope_of(job.seeds)
        return job.scope[1]

    def _add(self, job: Job, page: PageRow, if_queued: bool = False) -> None:
        self._count(job, page.site_id, job_queue.add_page(self._db, job.id, page, if_queued))

    def _count(self, job: Job, site_id: int, added: int) -> None:
        if added:
            job.answer.left += added
            self.sites_with_work.add(site_id)
