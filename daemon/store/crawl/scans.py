"""Finding pages by their state. A pass over all pages comes in batches, so each step is short."""

import random
from collections.abc import Collection, Iterator

from ..connection import Database
from ..records import PageRow, Why
from ..rows import record
from .pages import SELECT, last_id

Batches = Iterator[list[PageRow]]

_HAS_COPY = "status IN ('stored', 'failing')"
_PROBES = 30


def copies(db: Database) -> Batches:
    return _batches(db, 200, f"role = 'page' AND {_HAS_COPY}")


def with_versions_over(db: Database, count: int) -> Batches:
    return _batches(db, 500, "version > ?", count)


def scheduled(db: Database) -> Batches:
    return _batches(db, 250, "due IS NOT NULL")


def given_up(db: Database) -> Batches:
    where = "due IS NULL AND missing_since IS NOT NULL AND status IN ('failed', 'skipped', 'gone')"
    return _batches(db, 2000, where)


def queued_or_left_out(db: Database, causes: Collection[str]) -> Batches:
    marks = ",".join("?" * len(causes))
    where = f"status = 'queued' OR (status IN ('skipped', 'failed') AND cause IN ({marks}))"
    return _batches(db, 500, where, *causes)


def stored_at(db: Database, site_ids: Collection[int]) -> Batches:
    if site_ids:
        yield from _batches(db, 500, f"{_HAS_COPY} AND site_id IN ({_listed(site_ids)})")


def skipped(db: Database, site_id: int, cause: str) -> list[PageRow]:
    return _select(db, "WHERE site_id = ? AND status = 'skipped' AND cause = ?", site_id, cause)


def merged(db: Database, site_id: int) -> list[PageRow]:
    """Former pages, with versions of their own, whose addresses now stand for others."""
    where = "WHERE site_id = ? AND status = 'skipped' AND cause = ? AND version > 0"
    return _select(db, where, site_id, Why.MERGED)


def unfetched_seeds(db: Database) -> list[PageRow]:
    where = "site_id IN (SELECT id FROM sites) AND status IN ('skipped', 'failed')"
    return _select(db, f"WHERE {where} AND depth = 0 AND version = 0")


def has_unsettled_seed(db: Database, site_id: int) -> bool:
    where = "WHERE site_id = ? AND status IN ('queued', 'failed') AND depth = 0 LIMIT 1"
    return bool(_select(db, where, site_id))


def nearest_stored(db: Database, site_id: int, count: int) -> list[PageRow]:
    where = "WHERE site_id = ? AND status = 'stored' ORDER BY depth LIMIT ?"
    return _select(db, where, site_id, count)


def found_by(db: Database, rank: int, count: int) -> list[PageRow]:
    """Pages in other workers' partitions that this one may cross over to."""
    return _select(db, "WHERE finder = ? LIMIT ?", rank, count)


def ids_at(db: Database, site_id: int) -> list[int]:
    return _ids(db, "SELECT id FROM pages WHERE site_id = ?", site_id)


def frontier(db: Database, site_id: int, count: int) -> list[int]:
    query = (
        "SELECT id FROM pages INDEXED BY pages_frontier WHERE site_id = ?"
        " AND status = 'queued' ORDER BY priority DESC, id LIMIT ?"
    )
    return _ids(db, query, site_id, count)


def soonest_due(db: Database, site_id: int, count: int) -> list[tuple[int, float]]:
    query = "SELECT id, due FROM pages WHERE site_id = ? AND due IS NOT NULL ORDER BY due LIMIT ?"
    return db.execute(query, (site_id, count)).fetchall()


def hubs(db: Database, site_id: int, among: int, count: int) -> list[tuple[int, float, float]]:
    """The id, due time and last fetch of the fastest `among` so many pages nearest to a seed."""
    query = (
        "SELECT id, due, fetched_at FROM (SELECT * FROM pages INDEXED BY pages_site"
        " WHERE site_id = ? AND status = 'stored' ORDER BY depth LIMIT ?)"
        " ORDER BY depth > 0, due - fetched_at LIMIT ?"
    )
    return db.execute(query, (site_id, among, count)).fetchall()


def least_important(db: Database, site_id: int, count: int) -> list[tuple[float, int]]:
    """The importance and id of copies that are not seeds."""
    query = (
        "SELECT importance, id FROM pages INDEXED BY pages_least WHERE site_id = ?"
        f" AND role = 'page' AND {_HAS_COPY} AND depth > 0 ORDER BY importance LIMIT ?"
    )
    return db.execute(query, (site_id, count)).fetchall()


def count_missing(db: Database, site_id: int) -> int:
    query = (
        "SELECT count(*) FROM pages INDEXED BY pages_missing"
        " WHERE site_id = ? AND sightings > 0 AND status = 'failing'"
    )
    return db.execute(query, (site_id,)).fetchone()[0]


def count_revisited(db: Database) -> int:
    query = (
        "SELECT total(count) FROM tallies JOIN sites ON id = site_id"
        " WHERE status = 'stored' AND NOT paused"
    )
    return int(db.execute(query).fetchone()[0])


def outlooks(db: Database, draw: int | None) -> Iterator[list[tuple]]:
    """Of all stored pages, or those among `draw` random ids: the outlook, importance, site and
    `dated_by`, and whether a signal may stand in for visits."""
    query = (
        "SELECT outlook, importance, site_id, dated_by, role = 'page' AND depth > 0 AND NOT untold"
        " FROM pages WHERE"
    )
    if draw is None:
        where = "site_id IN (SELECT id FROM sites) AND status = 'stored'"
        yield db.execute(f"{query} {where}").fetchall()
        return
    # The same draws each time, so that the threshold does not jitter with the sample.
    chance, span = random.Random(0), 1 << last_id(db).bit_length()
    for _ in range(_PROBES):
        ids = _listed([chance.randrange(span) for _ in range(draw)])
        yield db.execute(f"{query} id IN ({ids}) AND +status = 'stored'").fetchall()


def _listed(ids: Collection[int]) -> str:
    return ",".join(map(str, ids))


def _ids(db: Database, query: str, *values: object) -> list[int]:
    return [page_id for (page_id,) in db.execute(query, values)]


def _select(db: Database, clauses: str, *values: object) -> list[PageRow]:
    return [record(PageRow, row) for row in db.execute(f"{SELECT} {clauses}", values)]


def _batches(db: Database, size: int, where: str, *values: object) -> Batches:
    for start in range(0, last_id(db), size):
        clauses = f"NOT INDEXED WHERE id > ? AND id <= ? AND ({where})"
        yield _select(db, clauses, start, start + size, *values)
