"""What a page and its site have done so far, against which an edit is judged."""

from contextlib import suppress

from ....refresh.page.edits.records import Edit, EditKind
from ....refresh.page.edits.routine import LIKE_EDITS, Habits
from ..connection import Database
from ..crawl import pages, visits
from ..crawl.visits import VisitOutcome
from ..packing import UNREADABLE, unpack
from ..records import PageRow

_NEAREST, _DATED = 100, 3


def habits_of(db: Database, page: PageRow) -> Habits:
    outcomes = [visit.outcome for visit in visits.read(pages.state(db, page.id).visits)]
    changes = outcomes.count(VisitOutcome.CHANGED)
    revisits = changes + outcomes.count(VisitOutcome.UNCHANGED)
    return Habits(_gives_dates(db, page.site_id), revisits, changes, _latest_edits(db, page.id))


def _gives_dates(db: Database, site_id: int) -> bool:
    query = (
        "SELECT count(published) FROM (SELECT id, version FROM pages INDEXED BY pages_site"
        " WHERE site_id = ? AND status = 'stored' ORDER BY depth LIMIT ?) p"
        " CROSS JOIN versions v ON v.page_id = p.id AND v.version = p.version"
    )
    return db.execute(query, (site_id, _NEAREST)).fetchone()[0] >= _DATED


def _latest_edits(db: Database, page_id: int) -> list[tuple[EditKind, ...]]:
    query = (
        "SELECT assessment FROM events WHERE page_id = ? AND kind = 'changed'"
        " ORDER BY cursor DESC LIMIT ?"
    )
    with suppress(*UNREADABLE):
        rows = db.execute(query, (page_id, LIKE_EDITS)).fetchall()
        return [unpack(packed, Edit).edits for (packed,) in rows if packed]
    return []
