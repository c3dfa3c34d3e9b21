"""Every change to the current copy, each with its version, event and search entry."""

from msgspec.structs import replace

from ....refresh.page.edits.describe import EditKind, FieldChange, Reading, describe_edit
from ....refresh.page.edits.records import Edit as Assessment
from ....refresh.page.edits.rereading import amended, differing, field_values
from ....refresh.page.edits.routine import is_routine
from ....refresh.page.text.passages import passage_ids, revise
from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ....refresh.urls.parsing import site_of
from ...config.sites import reading_rules
from ...store.connection import Database
from ...store.content import duplicates, events, salvage, search_index, versions
from ...store.content.versions import BodyRow, VersionRow
from ...store.crawl import held, pages, transitions
from ...store.crawl.held import Hold
from ...store.crawl.visits import VisitOutcome
from ...store.maintenance import damage
from ...store.maintenance.damage import Part
from ...store.packing import UNREADABLE
from ...store.queries.habits import habits_of
from ...store.records import EventKind, PageRow, Why
from ...worker.messages import Download, Text
from ..context import Context
from .retention import Retention


class Copies:
    def __init__(self, db: Database, context: Context, retention: Retention) -> None:
        self._db, self._context, self._retention = db, context, retention
        self.recount()

    def recount(self) -> None:
        self.count = pages.count_copies(self._db)

    def current(self, page: PageRow) -> VersionRow | None:
        """A version whose text is damaged beyond mending comes without passages."""
        try:
            return versions.get(self._db, page.id, page.version) if page.version else None
        except UNREADABLE:
            if Part.TEXT in damage.mend(self._db, page):
                return salvage.version(self._db, page)
            return versions.get(self._db, page.id, page.version)

    def publish(
        self,
        page: PageRow,
        text: Text,
        download: Download,
        time: float,
        divergence: float,
        site_wide_pages: int | None = None,
    ) -> tuple[PageRow, VisitOutcome]:
        """Store what a visit read: as a new version, unless it is the last one again."""
        old, listed = self.current(page), page.listed
        passages = _passages(old, text)
        edit = old and self._assess(page, old, text, passages)
        same = edit is not None and edit.is_empty
        body = BodyRow(
            download.content_type, download.headers, download.compressed, download.dictionary
        )
        # With no digests of the old body, a difference may be of the reading and not of the page.
        repairing = listed and pages.state(self._db, page.id).memo is None
        repairing = repairing and not salvage.has_body(self._db, page)
        if old is not None and listed and (same or repairing):
            if not salvage.has_body(self._db, page):
                salvage.replace_body(self._db, page, body)
            if repairing or not old.passages:
                self.reindex(page, text)
            elif passages == old.passages:  # a new comment, say, or a first author
                details = amended(old.details, text.details)
                published = old.published or text.published
                new = replace(old, kind=text.kind, details=details, published=published)
                if new != old:
                    versions.put(self._db, new)
            return page, VisitOutcome.UNCHANGED
        if old is not None and same:
            new = old
        else:
            if old is not None:
                events.keep_text(self._db, page.id, old.version, old.version, old.passages)
            page = transitions.record_version(self._db, page, time)
            new = VersionRow(
                *(page.id, page.version, time, page.url, text.title, text.language),
                *(text.published, divergence if old else None),
                *(text.recipe, text.digest, passages, text.keys, text.kind, text.details),
            )
            versions.put(self._db, new, text.packed if _is_as_read(new, text) else None)
            versions.put_body(self._db, page.id, page.version, body)
        self._index(page, text, new)
        keep = self._retention.keep
        versions.trim(self._db, page.id, page.version, keep.versions, keep.bodies)
        if old is not None and listed:
            self._announce(
                EventKind.CHANGED, page, old, new, edit, divergence, site_wide_pages=site_wide_pages
            )
            return page, VisitOutcome.CHANGED
        self.count += 1
        self._announce(EventKind.ADDED, page, None, new)
        return page, VisitOutcome.NEW

    def reindex(self, page: PageRow, text: Text) -> bool:
        """Take a new reading of the stored body, and say whether its text differs."""
        old = self.current(page)
        assert old is not None
        if not text.terms and not (old.title == text.title and _is_as_read(old, text)):
            return False  # it is a reading of a copy that has since been replaced
        new = replace(
            old,
            title=text.title,
            language=text.language,
            published=text.published,
            recipe=text.recipe,
            digest=text.digest,
            passages=_passages(old, text) if text.recipe == old.recipe else list(text.passages),
            keys=text.keys,
            kind=text.kind,
            details=text.details,
        )
        if old.details and (new.recipe, new.passages) == (old.recipe, old.passages):
            # The same reading, under a plan that a fresh answer suggested.
            kept = ("kind", "details", "published", "language")
            new = replace(new, **{name: getattr(old, name) for name in kept})
        self._index(page, text, new)
        if new.passages != old.passages:
            events.keep_text(self._db, page.id, page.version, page.version, new.passages)
        if new != old:
            versions.put(self._db, new, text.packed if _is_as_read(new, text) else None)
        fields = differing(_field_values(old), _field_values(new))
        differs = bool(fields) or new.passages != old.passages
        if not old.passages:
            announced = salvage.announced_ids(self._db, page.id)
            ids = passage_ids(page.id, new.passages)
            differs = new.digest != old.digest if announced is None else announced != ids
        if differs:
            self._announce(EventKind.REINDEXED, page, old, new, Assessment(fields, (), False))
        return differs

    def move(self, page: PageRow, url: str, site_id: int) -> PageRow:
        previous = page.url
        page = transitions.move(self._db, page, url, site_id)
        if page.listed:
            version = self.current(page)
            self._announce(EventKind.MOVED, page, version, version, previous_url=previous)
        return page

    def unlist(self, page: PageRow, kind: EventKind) -> None:
        """Take a page out of the current copy. The caller gives it its new status."""
        if page.listed:
            self.count -= 1
            search_index.unindex(self._db, page.id)
            duplicates.leave(self._db, page.id)
            held.drop(self._db, page.id, *Hold)
            self._announce(kind, page, self.current(page), None)

    def retire(self, page: PageRow, status: Status, cause: Why, reason: str) -> PageRow:
        """Stop visiting a page. Its versions stay."""
        self.unlist(page, EventKind.REMOVED)
        return transitions.retire(self._db, page, status, cause, reason)

    def _assess(
        self, page: PageRow, old: VersionRow, text: Text, passages: list[str]
    ) -> Assessment:
        """What kind of edit lies between our copy and a new text. It is empty if none does."""
        before = Reading(old.title, old.published, old.passages, old.details)
        if old.digest == text.digest:
            passages = old.passages
        after = Reading(text.title, text.published, passages, text.details)
        edit = describe_edit(before, after, text.kind)
        if edit.silent and is_routine(edit, before, after, habits_of(self._db, page)):
            return replace(edit, silent=False)
        respelt = edit.is_empty and old.title and text.title and old.title != text.title
        if respelt and reading_rules(self._context.settings, site_of(old.url)).exact:
            kinds = (EditKind.HEADLINE, EditKind.SPELLING)
            return Assessment({"title": FieldChange(old.title, text.title)}, kinds, False)
        return edit

    def _index(self, page: PageRow, text: Text, version: VersionRow) -> None:
        entry = text.entry if _is_as_read(version, text) else None
        if text.terms:
            search_index.index(self._db, page.id, text.terms, entry, text.passages)
        canonical = address_key(text.canonical) if text.canonical else None
        if canonical is not None and canonical == address_key(page.url):
            canonical = None
        duplicates.enter(self._db, page.id, text.signature, canonical)

    def _announce(
        self,
        kind: EventKind,
        page: PageRow,
        old: VersionRow | None,
        new: VersionRow | None,
        assessment: Assessment | None = None,
        divergence: float | None = None,
        previous_url: str | None = None,
        site_wide_pages: int | None = None,
    ) -> None:
        before, after = (each.passages if each else [] for each in (old, new))
        in_version = kind is EventKind.ADDED and bool(after)
        edit = events.WHOLE_VERSION if in_version else events.edit_between(page.id, before, after)
        if old and not old.passages:  # the feed's readers still hold the text that we have lost
            known = salvage.announced_ids(self._db, page.id) or []
            ids = known if new is old else edit.passage_ids
            added = [passage for passage in edit.added if passage[0] not in known]
            edit = events.Edit(ids, added, [(id_, "") for id_ in known if id_ not in ids])
        edit = replace(edit, site_wide_pages=site_wide_pages)
        latest = new or old
        title, now = latest.title if latest else None, self._context.now
        events.append(
            *(self._db, kind, page, title, edit, now),
            page_kind=latest and latest.kind,
            assessment=assessment,
            divergence=divergence,
            previous_url=previous_url,
            in_version=in_version,
        )


def _is_as_read(version: VersionRow, text: Text) -> bool:
    """Whether no passage has kept an earlier spelling, so that what the worker packed will do."""
    return tuple(version.passages) == text.passages


def _field_values(version: VersionRow) -> dict[str, object]:
    names = ("title", "published", "language", "kind")
    return field_values(version.details, **{name: getattr(version, name) for name in names})


def _passages(old: VersionRow | None, text: Text) -> list[str]:
    if old is None or not old.passages:
        return list(text.passages)
    return revise(old.passages, old.keys, text.passages, text.keys)
