"""Known URLs, whether or not they have a copy, and links that were refused."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct

from ....refresh.status import Status
from ..connection import Database
from .filters import site_ids

_REFUSALS = "SELECT id, url, host, cause, reason, time FROM refusals"
_STEP = 500


class UrlRow(Struct, frozen=True, gc=False):
    id: int
    url: str
    host: str
    role: str
    status: str
    cause: str | None
    reason: str | None
    title: str | None
    depth: int
    version: int
    duplicate_of: int | None
    found_at: float
    fetched_at: float | None
    changed_at: float | None
    due: float | None


class RefusalRow(NamedTuple):
    id: int
    url: str
    host: str
    cause: str
    reason: str
    time: float


def ids(
    db: Database, statuses: Iterable[Status], host: str | None, limit: int | None
) -> Sequence[int]:
    """In order. No index gives a site's pages so, hence they are sorted once and read by `rows`."""
    wanted = f"status IN ({', '.join(repr(status.value) for status in statuses)})"
    if host is not None:
        wanted += f" AND site_id IN ({site_ids(db, [host])})"
    query = f"SELECT id FROM pages WHERE {wanted} ORDER BY id LIMIT ?"
    return array("q", (row[0] for row in db.execute(query, (-1 if limit is None else limit,))))


def counted_ids(
    db: Database, statuses: Iterable[Status], site: str | None, offset: int, limit: int
) -> list[int]:
    """The pages that the reports count: no feed or sitemap, and no other port of the site."""
    wanted = f"role = 'page' AND status IN ({', '.join(repr(s.value) for s in statuses)})"
    if site is not None:
        wanted += " AND site_id = (SELECT id FROM sites WHERE host = :site)"
    query = f"SELECT id FROM pages WHERE {wanted} ORDER BY id LIMIT :limit OFFSET :offset"
    return [row[0] for row in db.execute(query, {"site": site, "limit": limit, "offset": offset})]


def rows(db: Database, page_ids: Sequence[int]) -> Iterator[UrlRow]:
    """No read stays open while the caller is busy."""
    for start in range(0, len(page_ids), _STEP):
        found = db.execute(
            "SELECT p.id, p.url, host, role, status, cause, p.reason, title, depth, p.version,"
            " duplicate_of, found_at, fetched_at, p.changed_at, due"
            " FROM pages p JOIN sites ON sites.id = site_id"
            " LEFT JOIN versions v ON page_id = p.id AND v.version = p.version"
            f" WHERE p.id IN ({', '.join(map(str, page_ids[start : start + _STEP]))}) ORDER BY p.id"
        )
        yield from starmap(UrlRow, found.fetchall())


def refusals(db: Database) -> Iterator[RefusalRow]:
    """Oldest first. No read stays open while the caller is busy."""
    query, last = f"{_REFUSALS} WHERE id > ? ORDER BY id LIMIT {_STEP}", 0
    while found := db.execute(query, (last,)).fetchall():
        last = found[-1][0]
        yield from map(RefusalRow._make, found)


def refusal(db: Database, url: str) -> RefusalRow | None:
    storable = url.encode(errors="replace").decode()
    row = db.execute(f"{_REFUSALS} WHERE url = ?", (storable,)).fetchone()
    return row and RefusalRow._make(row)
