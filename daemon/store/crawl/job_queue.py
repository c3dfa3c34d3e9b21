"""The pages that running jobs have yet to visit: breadth first, then by priority."""

from collections import Counter
from typing import Any

from ..connection import Database


def add(db: Database, job: int, where: str, *values: Any) -> int:
    """Give a job the pages that match, and return how many it did not have."""
    query = (
        "INSERT OR IGNORE INTO errands SELECT site_id, depth, -priority, id, ?"
        f" FROM pages WHERE {where}"
    )
    return db.execute(query, (job, *values)).rowcount


def first(db: Database, site_id: int, count: int) -> list[tuple[int, int]]:
    """Pairs of page and job."""
    query = "SELECT page_id, job FROM errands WHERE site_id = ? ORDER BY depth, rank LIMIT ?"
    return db.execute(query, (site_id, count)).fetchall()


def finish(db: Database, page_id: int) -> list[int]:
    """Strike a page off, and return the jobs that wanted it."""
    rows = db.execute("DELETE FROM errands WHERE page_id = ? RETURNING job", (page_id,))
    return [job for (job,) in rows]


def jobs_of(db: Database, page_id: int) -> list[int]:
    return [job for (job,) in db.execute("SELECT job FROM errands WHERE page_id = ?", (page_id,))]


def reorder(db: Database, page_id: int, priority: float) -> None:
    db.execute("UPDATE errands SET rank = ? WHERE page_id = ?", (-priority, page_id))


def drop_site(db: Database, site_id: int) -> Counter[int]:
    """Strike a site's pages off, and return how many each job lost."""
    rows = db.execute("DELETE FROM errands WHERE site_id = ? RETURNING job", (site_id,))
    return Counter(job for (job,) in rows)


def drop_job(db: Database, job: int) -> None:
    db.execute("DELETE FROM errands WHERE job = ?", (job,))


def clear(db: Database) -> None:
    db.execute("DELETE FROM errands")
