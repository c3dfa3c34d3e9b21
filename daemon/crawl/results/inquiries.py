"""Asking similar pages before believing that a page was rewritten outright.

The doubted visit waits here, unrecorded. If the run ends first, the page is simply visited again.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ....refresh.site.events.siblings import witnesses
from ....refresh.site.events.walls import Testimony
from ...control.commands import CommandReply, Recrawl
from ...store.connection import Database
from ...store.crawl import siblings
from ...store.records import PageRow
from ..context import Context
from ..corpus.holding.walls import Doubt
from ..dispatch.tasks import Tasks
from ..jobs.tracker import Jobs

_WITNESSES = 2
# Each holds a body, and so many different answers are evidence enough.
_MOST_DOUBTED = 8
_PATIENCE = 600.0

Resume = Callable[[Testimony], None]


@dataclass
class Inquiry:
    until: float
    awaited: set[int]
    alone: bool  # the site has no other page to ask
    job: CommandReply = field(default_factory=CommandReply)
    doubted: dict[int, tuple[PageRow, Resume]] = field(default_factory=dict)
    sound: set[int] = field(default_factory=set)

    def is_over(self, now: float) -> bool:
        full = len(self.doubted) >= _MOST_DOUBTED
        return not self.awaited or self.job.done or full or now >= self.until


class Inquiries:
    """A site has one at a time. Pages that are doubted meanwhile join it, as witnesses too."""

    def __init__(self, db: Database, context: Context, tasks: Tasks, jobs: Jobs) -> None:
        self._db, self._context, self._tasks, self._jobs = db, context, tasks, jobs
        self._open: dict[int, Inquiry] = {}

    def doubt(self, doubt: Doubt, resume: Resume) -> None:
        page = doubt.page
        inquiry = self._open[page.site_id] = self._open.get(page.site_id) or self._begin(page)
        inquiry.doubted[page.id] = page, resume
        inquiry.awaited.discard(page.id)
        if not doubt.cut:
            inquiry.sound.add(page.id)
        self._tasks.set_aside(page, inquiry.until + _PATIENCE)

    def hear(self, page: PageRow, is_sound: bool) -> None:
        if (inquiry := self._open.get(page.site_id)) and page.id in inquiry.awaited:
            inquiry.awaited.remove(page.id)
            if is_sound:
                inquiry.sound.add(page.id)

    def conclude(self) -> bool:
        """Record the visits whose witnesses have been heard, and say whether there were any."""
        over = [site_id for site_id, each in self._open.items() if each.is_over(self._context.now)]
        for inquiry in map(self._open.pop, over):
            self._jobs.cancel(inquiry.job)
            for page, resume in inquiry.doubted.values():
                self._tasks.take_up(page)
                is_sound = inquiry.alone or bool(inquiry.sound - {page.id})
                resume(Testimony.SOUND if is_sound else Testimony.UNSOUND)
        return bool(over)

    def _begin(self, page: PageRow) -> Inquiry:
        asked = witnesses(*siblings.around(self._db, page))[:_WITNESSES]
        inquiry = Inquiry(self._context.now + _PATIENCE, {each.id for each in asked}, not asked)
        if asked:
            self._jobs.start(Recrawl(tuple(each.url for each in asked)), inquiry.job)
        return inquiry
