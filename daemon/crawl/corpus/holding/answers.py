"""Answers that were held back: keeping them, and taking them into the copy after all."""

from msgspec.structs import replace

from .....refresh.page.text.passages import revise
from .....refresh.site.events.wording import PageText
from ....store.connection import Database
from ....store.content import dictionaries
from ....store.content.versions import VersionRow
from ....store.crawl import held, pages, transitions
from ....store.crawl.held import HeldRow, Hold
from ....store.crawl.visits import VisitOutcome
from ....store.packing import UNREADABLE, pack, unpack
from ....store.records import PageRow
from ....worker.messages import Answer, Text
from ...context import Context
from ..copies import Copies

Reading = VersionRow | Text


class HeldAnswers:
    def __init__(self, db: Database, context: Context, copies: Copies) -> None:
        self._db, self._context, self._copies = db, context, copies

    def keep(
        self,
        page: PageRow,
        kind: Hold,
        reason: str,
        answer: Answer | None,
        marks: frozenset[int] = frozenset(),
    ) -> None:
        before = held.get(self._db, page.id, kind)
        since = before.since if before and before.answer else self._context.now
        row = HeldRow(since, reason, marks, answer and pack(self._standalone(answer)))
        held.put(self._db, page.id, page.site_id, kind, row)

    def publish(
        self, page: PageRow, kind: Hold, answer: Answer, site_wide_pages: int | None = None
    ) -> bool:
        """Make a held answer the copy, and say whether that changed it."""
        now = self._context.now
        page, outcome = self._copies.publish(
            page, answer.text, answer.download, now, answer.divergence, site_wide_pages
        )
        held.drop_answer(self._db, page.id, Hold.EDIT)
        held.drop(self._db, page.id, Hold.WALL, Hold.SHORT)
        state = replace(pages.state(self._db, page.id), memo=answer.digests)
        if answer.digests is None:
            state = replace(state, etag=None, last_modified=None)
        pages.put_state(self._db, page.id, state)
        if kind is not Hold.EDIT:
            transitions.record_accepted(self._db, page, now)
        return outcome is VisitOutcome.CHANGED

    def _standalone(self, answer: Answer) -> Answer:
        """It may be held for longer than its body's dictionary lasts."""
        download = answer.download
        frame = dictionaries.standalone(self._db, download.compressed, download.dictionary)
        download = replace(download, compressed=frame, dictionary=None, frames=())
        return replace(answer, text=replace(answer.text, packed=b""), download=download)


def answer_in(row: HeldRow | None) -> Answer | None:
    """None also for one that is damaged, or that another release wrote: a visit brings it again."""
    try:
        return unpack(row.answer, Answer) if row and row.answer else None
    except UNREADABLE:
        return None


def texts_of(old: Reading, new: Text) -> tuple[PageText, PageText]:
    """The two as they are compared: a passage that is only respelt is the same passage."""
    passages = revise(old.passages, old.keys, new.passages, new.keys)
    return text_of(old), replace(text_of(new), passages=tuple(passages))


def text_of(read: Reading) -> PageText:
    passages = tuple(read.passages)
    return PageText(read.kind, read.title, read.language, read.published, passages, read.details)
