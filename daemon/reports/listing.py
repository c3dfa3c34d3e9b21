"""Every known URL with its status, and the reason for each failed or skipped one."""

from collections.abc import Collection, Iterator
from itertools import islice

from msgspec import Struct

from ...refresh.status import Status
from ...refresh.urls.parsing import InvalidUrl, parse_host
from ..config.sites import host_matches
from ..errors import UsageError
from ..reading.times import rfc3339
from ..store.connection import Database
from ..store.crawl import pages
from ..store.queries import urls
from ..store.records import Role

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
    ids = urls.ids(db, statuses, host, end)
    yield from (listed_url(row) for row in urls.rows(db, ids[offset:]) if row.status in statuses)
    if Status.SKIPPED in statuses:
        left = None if end is None else end - len(ids)
        yield from islice(_refusals(db, host), max(0, offset - len(ids)), left)


def listed_url(row: urls.UrlRow) -> ListedUrl:
    return ListedUrl(
        id=row.id,
        url=row.url,
        host=row.host,
        role=Role(row.role),
        status=Status(row.status),
        cause=row.cause,
        reason=row.reason,
        title=row.title,
        depth=row.depth,
        version=row.version or None,
        found_at=rfc3339(row.found_at),
        fetched_at=rfc3339(row.fetched_at),
        changed_at=rfc3339(row.changed_at),
        next_visit=rfc3339(row.due),
        duplicate_of=row.duplicate_of,
    )


def _refusals(db: Database, pattern: str | None) -> Iterator[ListedUrl]:
    for _, url, host, cause, reason, time in urls.refusals(db):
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
