"""A page's neighbours on its site, as evidence of what has happened to it."""

from ....refresh.site.events.siblings import Sibling
from ..connection import Database
from ..records import PageRow

_NEAREST = 100
_FROM = (
    "SELECT id, p.url, kind, status = 'failing', coalesce(fetched_at, 0), missing_since"
    " FROM pages p {index} LEFT JOIN versions v ON page_id = id AND v.version = p.version"
)
_AMONG = (
    f"{_FROM.format(index='INDEXED BY pages_site')}"
    " WHERE site_id = ? AND status = ? AND role = 'page'"
)
_STATUSES = ("stored", "failing")


def around(db: Database, page: PageRow) -> tuple[Sibling, list[Sibling]]:
    """The page, and the copies that were found nearest to it: first those at its own depth."""

    def select(clauses: str, *values: object) -> list[Sibling]:
        query = f"{_AMONG} AND {clauses} LIMIT {_NEAREST}"
        rows = (row for s in _STATUSES for row in db.execute(query, (page.site_id, s, *values)))
        return [Sibling(*row) for row in rows]

    def nearest(found: list[Sibling]) -> list[Sibling]:
        return sorted(found, key=lambda each: abs(each.id - page.id))

    others = nearest(
        select("depth = ? AND id < ? ORDER BY id DESC", page.depth, page.id)
        + select("depth = ? AND id > ? ORDER BY id", page.depth, page.id)
    )
    if len(others) < _NEAREST:
        others += nearest(
            select("depth > ? ORDER BY depth", page.depth)
            + select("depth < ? ORDER BY depth DESC", page.depth)
        )
    own = db.execute(f"{_FROM.format(index='')} WHERE id = ?", (page.id,)).fetchone()
    return Sibling(*own), others[:_NEAREST]


def missing_ids(db: Database, site_id: int, limit: int = -1) -> list[int]:
    """Pages whose loss is not confirmed, those seen missing most often first."""
    query = (
        "SELECT id FROM pages INDEXED BY pages_missing WHERE site_id = ? AND sightings > 0"
        " AND status = 'failing' AND role = 'page' ORDER BY sightings DESC LIMIT ?"
    )
    return [page_id for (page_id,) in db.execute(query, (site_id, limit))]


def count_revisited(db: Database, site_id: int, since: float) -> int:
    """The copies, hubs aside, that have been visited again since that time."""
    query = (
        "SELECT count(*) FROM pages p JOIN versions v ON page_id = id AND v.version = p.version"
        " WHERE site_id = ?1 AND status = 'stored' AND role = 'page' AND fetched_at >= ?2"
        " AND (p.version > 1 OR v.time < fetched_at) AND kind IS NOT 'hub'"
    )
    return db.execute(query, (site_id, since)).fetchone()[0]
