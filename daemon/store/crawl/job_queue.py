"""The pages that running jobs have yet to visit: breadth first, then by priority."""

from collections import Counter
from collections.abc import Iterator

from ..connection import Database
from ..records import Found, PageRow, Why
from ..rows import json_array, record
from .pages import SELECT

# What a crawl of a site takes on, by site and depth.
_UNFETCHED = (
    "site_id = ? AND status IN ('queued', 'failed') AND depth <= ?"
    f" AND (status = 'queued' OR (due IS NOT NULL AND cause != '{Why.SET_ASIDE}'))"
)
# Links that are unlikely to be articles come after all others.
_LEVEL = f"depth + 1000 * (found = '{Found.ASIDE}' AND priority < 0.2 AND version = 0)"


def unfetched(db: Database, site_id: int, depth: int) -> Iterator[PageRow]:
    rows = db.execute(f"{SELECT} WHERE {_UNFETCHED}", (site_id, depth))
    return (record(PageRow, row) for row in rows)


def add_unfetched(db: Database, job: int, site_id: int, depth: int) -> int:
    """Like each `add_`, it returns how many of the pages the job did not have."""
    return _add(db, job, site_id, _UNFETCHED, depth)


def add_named(db: Database, job: int, site_id: int, depth: int) -> int:
    return _add(db, job, site_id, f"{_UNFETCHED} AND found = '{Found.NAMED}'", depth)


def add_page(db: Database, job: int, page: PageRow, if_queued: bool = False) -> int:
    where = "+site_id = ? AND id = ? AND (status = 'queued' OR NOT ?)"
    return _add(db, job, page.site_id, where, page.id, if_queued)


def add_queued(db: Database, job: int, site_id: int, page_ids: list[int]) -> int:
    where = "+site_id = ? AND +status = 'queued' AND id IN (SELECT value FROM json_each(?))"
    return _add(db, job, site_id, where, json_array(page_ids))


def add_due(db: Database, job: int, site_id: int, now: float) -> int:
    return _add(db, job, site_id, "site_id = ? AND due <= ?", now)


def add_tracked(db: Database, job: int, site_id: int) -> int:
    where = "site_id = ? AND (due IS NOT NULL OR status = 'gone') AND cause IS NOT ?"
    return _add(db, job, site_id, where, Why.SET_ASIDE)


def first(db: Database, site_id: int, count: int) -> list[tuple[int, int]]:
    """Pairs of page and job."""
    query = "SELECT page_id, job FROM errands WHERE site_id = ? ORDER BY depth, rank LIMIT ?"
    return db.execute(query, (site_id, count)).fetchall()


def finish(db: Database, page_id: int) -> list[int]:
    """Take a page off the queue, and return the jobs that wanted it."""
    # RETURNING would take twice as long as these two statements.
    if jobs := jobs_of(db, page_id):
        db.execute("DELETE FROM errands WHERE page_id = ?", (page_id,))
    return jobs


def jobs_of(db: Database, page_id: int) -> list[int]:
    return [job for (job,) in db.execute("SELECT job FROM errands WHERE page_id = ?", (page_id,))]


def reorder(db: Database, page_id: int, priority: float) -> None:
    db.execute("UPDATE errands SET rank = ? WHERE page_id = ?", (-priority, page_id))


def drop_site(db: Database, site_id: int) -> Counter[int]:
    """Take a site's pages off the queue, and return how many each job lost."""
    rows = db.execute("DELETE FROM errands WHERE site_id = ? RETURNING job", (site_id,))
    return Counter(job for (job,) in rows)


def drop_job(db: Database, job: int) -> None:
    db.execute("DELETE FROM errands WHERE job = ?", (job,))


def clear(db: Database) -> None:
    db.execute("DELETE FROM errands")


def _add(db: Database, job: int, site_id: int, where: str, *values: object) -> int:
    query = f"INSERT OR IGNORE INTO errands SELECT site_id, {_LEVEL}, -priority, id, ? FROM pages"
    if added := db.execute(f"{query} WHERE {where}", (job, site_id, *values)).rowcount:
        db.notes.add(site_id)
    return added
