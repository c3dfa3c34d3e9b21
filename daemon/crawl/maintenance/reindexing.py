"""Reading every stored body again, across the farm."""

import logging
from collections import deque
from functools import partial

from ....refresh.page.version import reader_version, recipe_of
from ....refresh.schedule.sketch import SCHEME
from ...config.sites import reading_rules
from ...control.commands import CommandReply
from ...fetch.records import Failed
from ...store import meta
from ...store.connection import Database
from ...store.content import versions
from ...store.crawl import pages, transitions
from ...store.records import PageRow
from ...worker.messages import Rejected, Result, Seen
from ..context import Context
from ..corpus.copies import Copies
from ..corpus.guard import Guard
from ..corpus.recorder import Recorder
from ..dispatch.tasks import Tasks
from ..dispatch.workers import Task, WorkerPool

log = logging.getLogger(__name__)

_PER_WORKER, _STEP = 8, 200


class Reindexing:
    def __init__(
        self,
        db: Database,
        context: Context,
        copies: Copies,
        recorder: Recorder,
        guard: Guard,
        pool: WorkerPool,
        tasks: Tasks,
    ) -> None:
        self._db, self._context, self._copies = db, context, copies
        self._recorder, self._guard, self._pool = recorder, guard, pool
        self._tasks = tasks
        self._answers: list[CommandReply] = []
        self._next: deque[int] = deque()
        self._named: set[int] = set()  # to be read whatever their recipe
        self._reached: int | None = None  # the last id lined up, in a pass over all pages
        self._out, self._outdated_only = 0, False
        if not self._copies.count:
            self._note_pass()

    @property
    def is_needed(self) -> bool:
        """Whether the stored sketches can no longer be compared with new ones."""
        passing = self._answers and self._reached is not None and not self._outdated_only
        return not passing and meta.get(self._db, "sketches") != self._sketches()

    def start(self, answer: CommandReply) -> None:
        """Begin, or begin again for all who wait, since the settings may have changed."""
        self._answers.append(answer)
        self._next.clear()
        self._reached, self._outdated_only = 0, False
        self._pool.configure()  # workers forget which links they have reported
        for each in self._answers:
            each.counts = {"reindexed": 0, "unchanged": 0, "failed": 0}
            each.left = self._copies.count

    def catch_up(self) -> None:
        """After an upgrade, read again what an earlier extractor read, from where that left off."""
        if not self._answers and meta.get(self._db, "reader") != reader_version():
            log.info("reading the stored bodies again, after an upgrade or a new rule")
            self.start(CommandReply())
            self._outdated_only = True

    def start_some(self, answer: CommandReply, page_ids: list[int]) -> None:
        if not self._answers:
            self._next, self._reached = deque(), None
        self._answers.append(answer)
        self._next += page_ids
        self._named.update(page_ids)

    def cancel(self, answer: CommandReply) -> None:
        self._answers = [each for each in self._answers if each is not answer]

    def advance(self) -> None:
        if not self._answers:
            return
        for _ in range(_PER_WORKER * len(self._pool.workers) - self._out):
            if not self._refill():
                break
            if not self._next:
                continue
            page = pages.get(self._db, self._next.popleft())
            if page and page.listed and self._is_still_wanted(page):
                if self._tasks.reindex(page):
                    self._out += 1
                else:
                    self._next.append(page.id)
        if not self._out and not self._refill():
            if self._reached is not None:
                self._note_pass()
            for answer in self._answers:
                answer.done, answer.left = True, 0
            self._answers = []
            self._named.clear()

    def take(self, task: Task, page: PageRow, result: Result) -> None:
        self._tasks.end(task)
        self._out -= 1
        differs = self._guard.run(page, partial(self._record, page, result, task.rank))
        for answer in self._answers:
            answer.left = max(answer.left - 1, 0)
            if isinstance(differs, bool):
                answer.count("reindexed" if differs else "unchanged")
            else:
                answer.count("failed")
                answer.note(f"{page.url} keeps its text: {differs.reason}")

    def _record(self, page: PageRow, result: Result, rank: int) -> bool | Failed | Rejected:
        """Store a page's new reading, and say whether its text differs."""
        outcome = result.outcome
        page = transitions.record_crashes(self._db, page, 0)
        if isinstance(outcome, Failed | Rejected):
            return outcome
        assert isinstance(outcome, Seen) and result.reread
        if not page.listed:
            return False
        if outcome.links:
            self._recorder.relink(page, outcome.links, rank)
        return self._recorder.reread(page, result.reread)

    def abandon(self, page: PageRow, again: bool) -> None:
        """The worker that had the page was lost."""
        self._out -= 1
        if again:
            self._next.append(page.id)
        for answer in () if again else self._answers:
            answer.count("failed")

    def _refill(self) -> bool:
        """Line up more pages in good time, so that one that is being fetched holds up no other."""
        if self._reached is not None and len(self._next) < _STEP:
            found = versions.recipes_after(self._db, self._reached, _STEP)
            self._next += [id_ for id_, host, recipe in found if self._wants(host, recipe)]
            self._reached = found[-1][0] if found else self._reached
            return bool(self._next or found)
        return bool(self._next)

    def _is_still_wanted(self, page: PageRow) -> bool:
        """A visit may have read the page since it was lined up."""
        if page.id in self._named or not self._outdated_only:
            return True
        return any(
            self._wants(*each[1:]) for each in versions.recipes_after(self._db, page.id - 1, 1)
        )

    def _wants(self, host: str, recipe: str | None) -> bool:
        rules = reading_rules(self._context.settings, host)
        return not self._outdated_only or recipe != f"{recipe_of(rules):08x}"

    def _note_pass(self) -> None:
        meta.put(self._db, "reader", reader_version())
        if not self._outdated_only:
            meta.put(self._db, "sketches", self._sketches())

    def _sketches(self) -> str:
        return f"{SCHEME} {self._context.settings.refresh.reduction}"
