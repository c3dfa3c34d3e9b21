"""What is held back of a site, and why."""

from enum import StrEnum

from msgspec import Struct

from ...refresh.site.events.edits import SIGHTINGS, EditRecord, Tally
from ...refresh.site.events.siblings import weigh_loss
from ...refresh.site.events.walls import WallRecord
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import held, pages, scans, siblings, sites
from ..store.crawl.held import Hold

# Walls on so many pages, or on this share of them, are the site's state and not a page's.
_WALLED_PAGES, _WALLED_SHARE = 3, 0.1
_QUOTED = 80


class Held(StrEnum):
    WALL = "wall"
    LOSS = "loss"
    EDIT = "edit"


class SiteEvent(Struct, frozen=True):
    kind: Held
    pages: int
    since: str
    summary: str
    site_wide: bool  # it decides the site's state
    removed: str | None = None  # an edit's words, as on one of its pages
    added: str | None = None


def site_events(
    db: Database, site_id: int, copies: int, failing: int, recent: float
) -> list[SiteEvent]:
    """An edit that was last seen before `recent` is no longer the site's state."""
    events = [_wall(db, site_id, copies), _loss(db, site_id)] if failing else []
    if holding := held.count(db, site_id, Hold.EDIT):
        tallies = sites.learned(db, site_id, EditRecord).tallies.values()
        latest = sorted(
            (tally for tally in tallies if tally.holds), key=lambda t: (t.last, t.pages)
        )
        distinct = {(tally.removed, tally.added): tally for tally in latest}
        # The first pages took the edit into their copies, and differ from them if it is undone.
        many = holding > SIGHTINGS
        events += [_edit(t, many and t.last >= recent) for t in reversed(distinct.values())]
    return list(filter(None, events))


def only_a_wall(db: Database, site_id: int, copies: int) -> str | None:
    """Why all that was stored of a site seems a wall, which it had before we first came."""
    if not 0 < copies <= _WALLED_PAGES:
        return None
    sightings = sites.learned(db, site_id, WallRecord).sightings
    if sum(not each.answer.was for each in sightings) >= copies:
        return "all that it has given is a notice about access"
    return None


def held_back_of(db: Database, page_id: int, site_id: int) -> str | None:
    """How a page that answers well differs from its copy. A wall is in the page's own `reason`."""
    row = held.get(db, page_id, Hold.EDIT)
    if not (row and row.answer):
        return None
    tallies = sites.learned(db, site_id, EditRecord).tallies
    said = {_edit(tallies[key], False).summary for key in row.marks if key in tallies}
    return "; ".join(sorted(said)) or "an edit of the site's template is held back"


def _wall(db: Database, site_id: int, copies: int) -> SiteEvent | None:
    first = held.page_ids(db, site_id, Hold.WALL, 1)
    if not first or not (row := held.get(db, first[0], Hold.WALL)):
        return None
    count = held.count(db, site_id, Hold.WALL)
    site_wide = count >= min(_WALLED_PAGES, _WALLED_SHARE * copies)
    summary = (
        f"{count:,} pages answer with {row.reason}; their copies are kept"
        if count > 1
        else f"1 page answers with {row.reason}; its copy is kept"
    )
    return SiteEvent(Held.WALL, count, rfc3339(row.since), summary, site_wide)


def _loss(db: Database, site_id: int) -> SiteEvent | None:
    count = scans.count_missing(db, site_id)
    first = siblings.missing_ids(db, site_id, 1) if count > 1 else []
    page = pages.get(db, first[0]) if first else None
    if not (page and page.missing_since and weigh_loss(*siblings.around(db, page)).outage):
        return None
    summary = f"{count:,} pages are missing at once, so their copies are kept"
    return SiteEvent(Held.LOSS, count, rfc3339(page.missing_since), summary, True)


def _edit(tally: Tally, site_wide: bool) -> SiteEvent:
    removed, added = (f'"{text[:_QUOTED]}"' for text in (tally.removed, tally.added))
    what = f"{removed} became {added}"
    if not (tally.removed and tally.added):
        what = f"{added} was added" if tally.added else f"{removed} was removed"
    summary = f"the same edit on {tally.pages:,} pages is held back: {what}"
    since = rfc3339(tally.first)
    return SiteEvent(Held.EDIT, tally.pages, since, summary, site_wide, tally.removed, tally.added)
