"""Every known URL with its status, and the reason for each failed or skipped one."""

from array import array
from collections.abc import Collection, Iterator
from itertools import islice

from msgspec import Struct

from ...refresh.status import Status
from ...refresh.urls.parsing import InvalidUrl, parse_host
from ..config.sites import host_matches
from ..errors import UsageError
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import pages, sites
from ..store.records import Role

_BATCH = 500
_ALIASES = {"ok": (Status.STORED,), "failed": (Status.FAILED, Status.FAILING)}
STATUS_NAMES = ("ok", *(status.value for status in Status))


class ListedUrl(Struct, frozen=True, kw_only=True):
    id: int | None = None  # None for a link that was never admitted
    url: str
    host: str
    role: Role = Role.PAGE
    status: Status
    cause: str | None
    reason: str | None
    title: str | None = None
    depth: int | None = None
    version: int | None = None
    found_at: str | None
    fetched_at: str | None = None
    changed_at: str | None = None
    next_visit: str | None = None
    duplicate_of: int | None = None


def statuses_named(names: Collection[str]) -> set[Status]:
    """The statuses that a user means. Naming none means all."""
    if unknown := [name for name in names if name not in STATUS_NAMES]:
        raise UsageError(f'no status is called "{unknown[0]}"; use {", ".join(STATUS_NAMES)}')
    return {s for name in names for s in _ALIASES.get(name) or [Status(name)]} or set(Status)


def host_named(typed: str) -> str:
    try:
        return parse_host(typed)
    except InvalidUrl as error:
        raise UsageError(f'"{typed}" is not a host: {error}') from None


def listing(
    db: Database,
    statuses: Collection[Status] = tuple(Status),
    host: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> Iterator[ListedUrl]:
    """Pages in the order found, then refused links. A `host` without a port covers every port.

    Rows are read in batches, so no transaction stays open while the caller is busy.
    """
    end = None if limit is None else offset + limit
    wanted = f"status IN ({', '.join(repr(status.value) for status in statuses)})"
    if host is not None:
        matching = (str(site.id) for site in sites.every(db) if host_matches(host, site.host))
        wanted += f" AND site_id IN ({', '.join(matching)})"
    # No index gives a site's pages in the order of their ids, so they are sorted just once.
    query = f"SELECT id FROM pages WHERE {wanted} ORDER BY id LIMIT ?"
    ids = array("q", (row[0] for row in db.execute(query, (-1 if end is None else end,))))
    for start in range(offset, len(ids), _BATCH):
        yield from _pages(db, ids[start : start + _BATCH], statuses)
    if Status.SKIPPED in statuses:
        left = None if end is None else end - len(ids)
        yield from islice(_refusals(db, host), max(0, offset - len(ids)), left)


def _pages(db: Database, ids: Collection[int], statuses: Collection[Status]) -> list[ListedUrl]:
    rows = db.execute(
        "SELECT p.id, p.url, host, role, status, cause, p.reason, title, depth, p.version,"
        " duplicate_of, found_at, fetched_at, p.changed_at, due"
        " FROM pages p JOIN sites ON sites.id = site_id"
        " LEFT JOIN versions v ON page_id = p.id AND v.version = p.version"
        f" WHERE p.id IN ({', '.join(map(str, ids))}) ORDER BY p.id"
    )
    return [
        ListedUrl(
            id=page_id,
            url=url,
            host=host,
            role=Role(role),
            status=Status(status),
            cause=cause,
            reason=reason,
            title=title,
            depth=depth,
            version=version or None,
            found_at=rfc3339(found),
            fetched_at=rfc3339(fetched),
            changed_at=rfc3339(changed),
            next_visit=rfc3339(due),
            duplicate_of=original,
        )
        for (
            page_id, url, host, role, status, cause, reason, title, depth, version,
            original, found, fetched, changed, due,
        ) in rows
        if status in statuses
    ]  # fmt: skip


def _refusals(db: Database, pattern: str | None) -> Iterator[ListedUrl]:
    query = (
        "SELECT id, url, host, cause, reason, time FROM refusals WHERE id > ? ORDER BY id LIMIT ?"
    )
    last = 0
    while rows := db.execute(query, (last, _BATCH)).fetchall():
        last = rows[-1][0]
        for _, url, host, cause, reason, time in rows:
            if (pattern is None or host_matches(pattern, host)) and not _admitted_since(db, url):
                yield ListedUrl(
                    url=url,
                    host=host,
                    status=Status.SKIPPED,
                    cause=cause,
                    reason=reason,
                    found_at=rfc3339(time),
                )


def _admitted_since(db: Database, url: str) -> bool:
    try:
        return pages.find(db, url) is not None
    except InvalidUrl:
        return False
