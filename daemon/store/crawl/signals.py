"""What each site's front pages, feeds and sitemaps have told, and the pages that they speak of."""

from collections.abc import Collection, Iterable

from ....refresh.site.signals import Signals
from ..connection import Database
from ..packing import UNREADABLE, decompress
from ..records import PageRow, Role
from . import sites

_RECORD = "signals"


def get(db: Database, site_id: int) -> Signals:
    query = "SELECT value FROM site_records WHERE site_id = ? AND name = ?"
    row = db.execute(query, (site_id, _RECORD)).fetchone()
    try:
        return Signals.load(row and decompress(row[0]))
    except UNREADABLE:
        return Signals()


def put(db: Database, site_id: int, signals: Signals, now: float) -> None:
    sites.put_record(db, site_id, _RECORD, now, signals.dump())


def is_coverable(page: PageRow) -> bool:
    """Whether a signal may stand in for visits to the page. None does for a seed."""
    return page.role is Role.PAGE and page.depth > 0 and not page.untold


def site_ids(db: Database) -> list[int]:
    """Of the sites that have sources."""
    rows = db.execute("SELECT site_id FROM site_records WHERE name = ?", (_RECORD,))
    return [site_id for (site_id,) in rows]


def due_times(db: Database, page_ids: Collection[int]) -> dict[int, float]:
    """Of those among the pages whose last visit went well."""
    query = f"SELECT id, due FROM pages WHERE id IN ({_marks(page_ids)}) AND +status = 'stored'"
    return dict(db.execute(f"{query} AND +due IS NOT NULL", tuple(page_ids)).fetchall())


def mark_dated(db: Database, sitemap_id: int, keys: Iterable[int]) -> None:
    """The sitemap gives dates of change for the pages at these addresses."""
    db.executemany(
        "UPDATE pages SET dated_by = ?1 WHERE dated_by IS NOT ?1"
        " AND id = (SELECT page_id FROM addresses WHERE key = ?2)",
        ((sitemap_id, key) for key in keys),
    )


def queued_after(db: Database, page_id: int, priority: float) -> bool:
    """Whether a page newer than that one waits with at least this priority."""
    query = "SELECT 1 FROM pages NOT INDEXED WHERE id > ? AND status = 'queued' AND priority >= ?"
    return db.execute(query, (page_id, priority)).fetchone() is not None


def demote_flood(db: Database, page_id: int, priority: float, most: int) -> None:
    """If too many pages newer than that one wait with this priority, put them all well below it."""
    where = "WHERE id > ?1 AND status = 'queued' AND priority >= ?2"
    values = (page_id, priority)
    query = f"SELECT count(*), max(priority) FROM pages NOT INDEXED {where}"
    count, top = db.execute(query, values).fetchone()
    if count > most:
        update = f"UPDATE pages NOT INDEXED SET priority = priority * ?3 {where}"
        db.execute(update, (*values, priority / top / 2))


def sample_urls(db: Database, site_id: int, count: int) -> list[str]:
    """Of pages near the site's seeds: so many that are stored, and so many that wait."""
    query = (
        "SELECT url FROM pages INDEXED BY pages_site WHERE site_id = ? AND status = ?"
        " AND role = 'page' ORDER BY depth LIMIT ?"
    )
    rows = (db.execute(query, (site_id, status, count)) for status in ("stored", "queued"))
    return [url for each in rows for (url,) in each]


def title(db: Database, page_id: int, version: int) -> str | None:
    query = "SELECT title FROM versions WHERE page_id = ? AND version = ?"
    row = db.execute(query, (page_id, version)).fetchone()
    return row and row[0]


def titled(db: Database, site_id: int, text: str) -> int | None:
    """The site's stored page with this title, if there is just one."""
    query = (
        "SELECT id FROM versions INDEXED BY versions_title CROSS JOIN pages"
        " ON id = page_id AND pages.version = versions.version"
        " WHERE title = ? AND site_id = ? AND status = 'stored' AND duplicate_of IS NULL LIMIT 2"
    )
    rows = db.execute(query, (text, site_id)).fetchall()
    return rows[0][0] if len(rows) == 1 else None


def _marks(values: Collection[int]) -> str:
    return ",".join("?" * len(values))
