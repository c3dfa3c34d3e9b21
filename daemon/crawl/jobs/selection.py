"""Which pages a one-shot crawl or re-crawl is to visit."""

from dataclasses import dataclass, field

from ....refresh.status import Status
from ....refresh.urls.scope import Scope
from ...config.sites import host_matches
from ...control.commands import CommandReply, Crawl, Recrawl
from ...store.crawl import job_queue, pages
from ...store.records import PageRow, Role, Why
from ..corpus.collection import Collection
from ..corpus.site_states import SiteState

NO_SEEDS = "there are no seeds: name a URL, run `refreshd add URL`, or set crawl.seeds"


@dataclass(eq=False)
class Job:
    id: int
    request: Crawl | Recrawl
    answer: CommandReply
    depth: int
    seeds: tuple[str, ...] = ()
    scope: tuple[int, Scope] | None = None  # with the revision of the seeds that it was made at
    tries: dict[int, int] = field(default_factory=dict)
    full: bool = False  # it met the limit on the collection's size


class JobSelection:
    def __init__(self, collection: Collection) -> None:
        self._context, self._db = collection.context, collection.context.db
        self._lanes, self._seeding = collection.lanes, collection.seeding
        self._frontier = collection.frontier

    def crawl(self, job: Job, crawl: Crawl) -> None:
        job.seeds = crawl.seeds or tuple(self._seeding.remembered())
        if not job.seeds:
            job.answer.error, job.answer.misuse = NO_SEEDS, True
        for url in job.seeds:
            page = pages.find(self._db, url)
            if crawl.seeds or not page or not (page.fetched_at or page.status is Status.REMOVED):
                page = self._seeding.plant(url)
            if page.depth:
                self._frontier.raise_below(page.id, 0)
        scope = self._scope(job)
        for lane in self._lanes:
            if scope.has_site(lane.site.host):
                self._crawl_site(job, lane)

    def recrawl(self, job: Job, recrawl: Recrawl) -> None:
        host, answer = recrawl.host, job.answer
        lanes = [lane for lane in self._lanes if not host or host_matches(host, lane.site.host)]
        if host and not lanes:
            answer.error = f"the store has no site {host}; `refreshd status` lists them"
        named = {url: pages.find(self._db, url) for url in recrawl.urls}
        for url, page in named.items():
            if page is None or page.status is Status.REMOVED:
                answer.note(f"{url} is not tracked; `refreshd crawl URL` fetches a new page")
                answer.count("failed")
            else:
                self._add(job, self._lanes[page.site_id], "id = ?", page.id)
        if named and not answer.left:
            answer.error = answer.notes.pop(0)
        where, values = "due <= ?", (self._context.now,)
        if recrawl.everything:
            where = "(due IS NOT NULL OR status = 'gone') AND cause IS NOT ?"
            values = (Why.SET_ASIDE,)
        for lane in lanes if recrawl.everything or not named else ():
            self._add(job, lane, f"site_id = ? AND {where}", lane.site.id, *values)

    def found(self, job: Job, queued: list[PageRow]) -> None:
        """Take on pages that have just been queued; for a crawl, those within its reach."""
        for page in queued:
            if isinstance(job.request, Recrawl) or self._covers(job, page):
                self._add(job, self._lanes[page.site_id], "id = ? AND status = 'queued'", page.id)

    def _crawl_site(self, job: Job, lane: SiteState) -> None:
        if job.depth > self._context.settings.crawl.max_depth:
            self._frontier.reopen(lane.site.id, Why.DEPTH)
        where = (
            "site_id = ? AND status IN ('queued', 'failed') AND depth <= ?"
            " AND (status = 'queued' OR (due IS NOT NULL AND cause != ?))"
        )
        values = (lane.site.id, job.depth, Why.SET_ASIDE)
        if not self._scope(job).folders(lane.site.host):
            self._add(job, lane, where, *values)
            return
        for page in pages.select(self._db, f"WHERE {where}", *values):
            if self._covers(job, page):
                self._add(job, lane, "id = ?", page.id)

    def _covers(self, job: Job, page: PageRow) -> bool:
        host, scope = self._lanes[page.site_id].site.host, self._scope(job)
        inside = scope.covers(page.url, host) if page.role is Role.PAGE else scope.has_site(host)
        return inside and page.depth <= job.depth

    def _scope(self, job: Job) -> Scope:
        if job.scope is None or job.scope[0] != self._seeding.revision:
            job.scope = self._seeding.revision, self._seeding.scope_of(job.seeds)
        return job.scope[1]

    def _add(self, job: Job, lane: SiteState, where: str, *values: object) -> None:
        if added := job_queue.add(self._db, job.id, where, *values):
            job.answer.left += added
            lane.has_errands = True
            self._lanes.wake(lane)
