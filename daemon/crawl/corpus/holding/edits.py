"""Holding back edits that recur on a site's pages, and reporting each of them once."""

import math
from enum import StrEnum
from functools import partial

from .....refresh.site.events.differences import Differences, differences
from .....refresh.site.events.edits import EditRecord, Phase, Tally
from .....refresh.site.events.siblings import witnesses
from .....refresh.site.events.walls import Acceptance
from ....config.settings import DAY
from ....store.connection import Database
from ....store.crawl import held, job_queue, pages, siblings, sites, transitions
from ....store.crawl.held import Hold
from ....store.records import PageRow
from ....worker.messages import Answer, Text
from ...context import Context
from ..copies import Copies
from ..guard import Guard
from ..site_states import SiteStates
from .answers import HeldAnswers, Reading, answer_in, texts_of

# In minimum intervals: an edit is reported once no further page has shown it for so long.
_QUIET = 4
# Pages asked whether they have it too. If none has, its three pages are under a quarter.
_SPOT_CHECKS = 12


class Held(StrEnum):
    """The `reason` of a held edit, which says whose digests the page keeps."""

    ALIKE = "alike"  # the answer's, so that the same answer again costs nothing
    REPLANNED = "replanned"  # the copy's, as the answer's plan would read the copy otherwise


class SiteEdits:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        copies: Copies,
        guard: Guard,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._copies, self._guard = copies, guard
        self._answers = HeldAnswers(db, context, copies)
        self._due: dict[int, float] = {}  # when each site's edits are next looked at

    def configure(self) -> None:
        """Take up what an earlier run left unreported, or other settings held back."""
        self._due = dict.fromkeys(sites.having_learned(self._db, EditRecord), 0.0)

    def screen(self, page: PageRow, answer: Answer, reread: Text | None) -> Held | None:
        """None unless the page differs from its copy by the template's edits alone.

        `reread` is the stored body, if it was read again to be like the answer.
        """
        copy = self._copies.current(page) if page.listed else None
        if not copy or not copy.passages or not self._is_on(page.site_id):
            return None
        row, text = held.get(self._db, page.id, Hold.EDIT), answer.text
        found = _differences(reread or copy, text)
        if not (found.news or found.edits):
            self.agree(page)
            return None
        # Against the last answer, so that a held edit cannot cover a later one of its kind.
        if (last := answer_in(row)) and last.text.recipe == text.recipe:
            found = _differences(last.text, text)
        marks, holds = row.marks if row else frozenset[int](), not found.news
        if found.edits:
            holding = self._note(page, found, marks)
            holds = holds and all(holding.intersection(edit.keys) for edit in found.edits)
            marks |= holding
        how = Held.REPLANNED if reread and list(reread.passages) != copy.passages else Held.ALIKE
        if holds or marks:
            self._answers.keep(page, Hold.EDIT, how, answer if holds else None, marks)
        return how if holds else None

    def has_held(self, page: PageRow) -> bool:
        return held.get(self._db, page.id, Hold.EDIT) is not None

    def agree(self, page: PageRow, if_replanned: bool = False) -> None:
        """The page is as its copy again."""
        held.drop_answer(self._db, page.id, Hold.EDIT, Held.REPLANNED if if_replanned else None)

    def report(self) -> float:
        """Report the edits whose pages have been counted, and return the seconds to the next."""
        now = self._context.now
        for site_id in [site_id for site_id, due in self._due.items() if due <= now]:
            if not job_queue.first(self._db, site_id, 1):
                del self._due[site_id]
                self._settle(site_id)
        return min((due - now for due in self._due.values() if due > now), default=math.inf)

    def _note(self, page: PageRow, found: Differences, counted: frozenset[int]) -> set[int]:
        """Count the page's edits, and return the keys under which they are held."""
        db, now, refresh = self._db, self._context.now, self._context.settings.refresh
        record = sites.learned(db, page.site_id, EditRecord)
        record.forget(now - 2 * refresh.max_interval)
        waited = record.waiting()
        for edit in found.edits:
            record.note(edit, page.id, counted, now)
        sites.put_learned(db, page.site_id, now, record)
        keys = {key for edit in found.edits for key in edit.keys}
        if waiting := {key: tally for key, tally in record.waiting().items() if key in keys}:
            in_job = bool(job_queue.jobs_of(db, page.id))
            quiet = min(_QUIET * refresh.min_interval, refresh.max_interval / 4)
            first = min(tally.first for tally in waiting.values())
            latest = first + min(refresh.max_interval, DAY)
            self._due[page.site_id] = now if in_job else min(now + quiet, latest)
            if not in_job and any(not t.sure for key, t in waiting.items() if key not in waited):
                self._due[page.site_id] = now + quiet
                self._spot_check(page)
        accepted = sites.learned(db, page.site_id, Acceptance).covering(page.fetched_at or 0)
        return record.holding(keys - accepted.edits, counted)

    def _spot_check(self, page: PageRow) -> None:
        """Visits that feeds ask for find only changed pages, so they overstate an edit's share."""
        for sibling in witnesses(*siblings.around(self._db, page))[:_SPOT_CHECKS]:
            if other := pages.get(self._db, sibling.id):
                transitions.force_due(self._db, other, self._context.now)

    def _settle(self, site_id: int) -> None:
        db = self._db
        record, is_on = sites.learned(db, site_id, EditRecord), self._is_on(site_id)
        if not (waiting := record.waiting()) and is_on:
            return
        # A re-crawl may have come to the pages that have the edit last.
        lead = self._context.settings.refresh.min_interval
        for tally in waiting.values():
            tally.settle(siblings.count_revisited(db, site_id, tally.first - lead))
        sites.put_learned(db, site_id, self._context.now, record)
        unreported = {key: tally for key, tally in waiting.items() if tally.holds}
        local = {key for key, tally in waiting.items() if tally.phase is Phase.LOCAL}
        for page_id in held.page_ids(db, site_id, Hold.EDIT):
            if is_on and not (unreported or local):
                break
            row = held.get(db, page_id, Hold.EDIT)
            if row is None or (is_on and row.marks.isdisjoint({*unreported, *local})):
                continue
            page, answer = pages.get(db, page_id), answer_in(row)
            if page and answer and (copy := page.listed and self._copies.current(page)):
                edits = _differences(copy, answer.text).edits
                shown: list[Tally] = [
                    unreported.pop(key) for edit in edits for key in edit.keys if key in unreported
                ]
                is_news = any(
                    local.intersection(e.keys) and not record.holding(e.keys) for e in edits
                )
                if shown or is_news or not is_on:
                    count = max((tally.pages for tally in shown), default=None)
                    self._guard.run(
                        page, partial(self._answers.publish, page, Hold.EDIT, answer, count)
                    )

    def _is_on(self, site_id: int) -> bool:
        return "edits" in self._sites[site_id].rules.hold_back


def _differences(old: Reading, new: Text) -> Differences:
    return differences(*texts_of(old, new))
