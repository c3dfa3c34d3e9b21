"""Verifying a store: the file, and what must hold between its tables."""

from collections.abc import Iterator

from ....refresh.page.text.passages import KEY_BYTES, passage_ids
from ....refresh.urls.address import address_key
from ..connection import Database
from ..content import cursors, events, search_index, versions
from ..crawl import pages, scans
from ..database import snapshot
from ..packing import UNREADABLE
from ..records import EventKind, PageRow
from . import damage

_LEAVING = (EventKind.GONE, EventKind.REMOVED)
# Each query lists what breaks a rule.
_RULES = {
    "belongs to no site": "SELECT url FROM pages WHERE site_id NOT IN (SELECT id FROM sites)",
    "is stored, but has no next visit": (
        "SELECT url FROM pages WHERE status IN ('stored', 'failing') AND due IS NULL"
    ),
    "has a version beyond its latest": (
        "SELECT p.url FROM pages p JOIN versions v ON page_id = id AND v.version > p.version"
    ),
    "is a duplicate of a page that is not in the copy": (
        "SELECT url FROM pages WHERE duplicate_of IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM copies WHERE id = pages.duplicate_of)"
    ),
    "has two events for one version": (
        "SELECT url FROM (SELECT url, kind, version,"
        " lag(version) OVER (PARTITION BY page_id ORDER BY cursor) AS before FROM events)"
        " WHERE kind = 'changed' AND version <= before"
    ),
    "has counts that differ from its pages": (
        "SELECT DISTINCT host FROM sites JOIN ("
        " SELECT site_id FROM (SELECT site_id, role, status, count FROM tallies"
        "  UNION ALL SELECT site_id, role, status, -count(*) FROM pages GROUP BY 1, 2, 3)"
        " GROUP BY site_id, role, status HAVING sum(count) != 0) ON site_id = id"
    ),
}


def problems(db: Database) -> Iterator[str]:
    """One line for each fault. The store may be in use meanwhile."""
    broken = [line for (line,) in db.execute("PRAGMA integrity_check(20)") if line != "ok"]
    if broken:
        yield from (f"the database file is damaged: {line}" for line in broken)
        return
    for rule, query in _RULES.items():
        yield from (f"{name} {rule}" for (name,) in db.execute(query).fetchall())
    query = "SELECT count(*), min(cursor), max(cursor) FROM events"
    count, first, last = db.execute(query).fetchone()
    if count and count != (span := cursors.between(db, first - 1, last)):
        yield f"the change feed lacks {span - count} events"
    with snapshot(db):
        yield from search_index.problems(db)
    yield from map(str, damage.find(db))
    steps = scans.copies(db)
    while True:
        with snapshot(db):
            if (batch := next(steps, None)) is None:
                return
            faults = [f"{page.url} {fault}" for page in batch if (fault := _fault(db, page))]
        yield from faults


def _fault(db: Database, page: PageRow) -> str | None:
    try:
        version = versions.get(db, page.id, page.version)
        body = versions.body(db, page.id, page.version)
        if version is None or body is None:
            return f"lacks the {'text' if version is None else 'body'} of version {page.version}"
        query = (
            f"SELECT kind, version, edit, {events.SHARED_TEXT} FROM events"
            " WHERE page_id = ? ORDER BY cursor DESC LIMIT 1"
        )
        last = db.execute(query, (page.id,)).fetchone()
        announced = last and last[0] not in _LEAVING and last[1] == page.version
        ids = announced and events.read_edit(page.id, *last[2:]).passage_ids
    except UNREADABLE:
        return None  # damage.find has named it
    if len(version.keys) != KEY_BYTES * len(version.passages):
        return "has passages that do not match their digests"
    if (found := pages.at(db, address_key(page.url))) is None or found.id != page.id:
        return "cannot be found by its address"
    if last is None:
        return None if cursors.pruned(db) else "has no event"
    if ids != passage_ids(page.id, version.passages):
        return "differs from what its last event says"
    return None
