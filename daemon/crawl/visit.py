"""One visit, from the choice of its page to the change feed.

1. The coordinator's turn opens a transaction, and calls `start`.
2. `dispatch` takes a ready site, and picks a job's page or the best that the budget allows.
3. It leases the site to a worker, and builds the `Visit`. After the commit, `mpi` carries it.
4. On the worker, `fetch.visit` checks robots.txt, waits its turn and fetches.
5. `worker.analysis` calls `page.examine`, which extracts the text and compares it with our copy.
6. `refresh.schedule` sketches the text and fits the page's curve. The worker reports.
7. In a later turn, `take_in` sends the visit on to another worker, or ends it.
8. `corpus.holding` keeps out walls and edits of the template. Where only the site's other pages
   can tell, `results.inquiries` asks them first.
9. `corpus.recorder` writes the version, event, search entry, links and next visit. They commit
   together, and `reading` and `sinks` see the event.
"""

from msgspec.structs import replace

from ..fetch.records import Returned
from ..store.connection import Database
from ..store.crawl import pages
from ..store.records import PageRow
from ..worker.messages import Report, Result, Seen, Sketched, Unexamined
from .context import Context
from .corpus.frontier import is_retired
from .corpus.holding.edits import SiteEdits
from .dispatch.dispatcher import Dispatcher
from .dispatch.tasks import Tasks
from .dispatch.workers import Task, WorkerHandle
from .maintenance.reindexing import Reindexing
from .results.handler import ResultHandler
from .results.site_updates import SiteUpdates


class Visits:
    def __init__(
        self,
        db: Database,
        context: Context,
        dispatcher: Dispatcher,
        tasks: Tasks,
        updates: SiteUpdates,
        results: ResultHandler,
        reindexing: Reindexing,
        edits: SiteEdits,
    ) -> None:
        self._db, self._context, self._dispatcher, self._tasks = db, context, dispatcher, tasks
        self._updates, self._results, self._reindexing = updates, results, reindexing
        self._edits = edits

    def start(self) -> float:
        """Give out visits, and return the seconds until there may be more."""
        self._reindexing.advance()
        self._results.conclude_inquiries()
        wait = self._dispatcher.run()
        # The dispatcher may have given a site up, and with it an inquiry's witnesses.
        if self._results.conclude_inquiries():
            wait = 0.0
        return min(wait, self._edits.report())

    def take_in(self, worker: WorkerHandle, report: Report) -> None:
        for host, model in report.models.items():
            self._updates.keep_model(worker, host, model)
        for task, result in self._tasks.answered(worker, report):
            page = pages.get(self._db, task.page_id)
            assert page is not None
            if result.time > self._context.now:  # the clock went back while it was out
                result = replace(result, time=self._context.now)
            if result.contact:
                self._updates.note(task, page, result)
                self._results.pass_to_jobs(task, page)
            if not task.ended:
                self._advance(task, page, result)

    def _advance(self, task: Task, page: PageRow, result: Result) -> None:
        outcome, tasks, results = result.outcome, self._tasks, self._results
        if task.reindex:
            self._reindexing.take(task, page, result)
        elif is_retired(page):
            results.drop(task, page)
        elif isinstance(outcome, Returned):
            tasks.postpone(task)
        elif isinstance(outcome, Unexamined):  # for an idle worker, or it needs the stored body
            fresh, task.download = (outcome.reply, outcome.download), outcome.download
            tasks.examine(task, page, fresh, result.time, outcome.needs_stored)
        elif isinstance(outcome, Sketched):
            if whole := results.gather(task, page, outcome):
                results.record(task, page, whole, result.time)
        elif isinstance(outcome, Seen) and not (outcome.text and outcome.text.unsketched):
            results.record(task, page, outcome, result.time, result.reread)
        else:
            if result.reread:
                outcome = results.keep_reread(page, result.reread) or outcome
            if isinstance(outcome, Seen):
                tasks.scatter(task, outcome, result.time)
            else:
                results.record(task, page, outcome, result.time)
