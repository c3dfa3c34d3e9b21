"""Every way in which a page's row changes. Each returns the new row, and leaves a due note."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec.structs import replace

from ....refresh.lifecycle import Standing
from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ..connection import Database
from ..records import Found, PageRow, Role, Why
from ..rows import json_array
from . import job_queue, pages

_NO_FAILURES = {"failures": 0, "sightings": 0, "missing_since": None}


def enqueue(db: Database, page: PageRow) -> PageRow:
    """Put a page without a copy in the frontier."""
    db.notes.add(page.site_id)
    return _update(db, page, status=Status.QUEUED, cause=None, reason=None, due=None, finder=None)


def skip(db: Database, page: PageRow, cause: Why, reason: str) -> PageRow:
    never = {"due": None, "missing_since": None}
    return _update(db, page, status=Status.SKIPPED, cause=cause, reason=reason, **never)


def leave_to_finder(db: Database, page: PageRow, rank: int | None) -> PageRow:
    return _update(db, page, finder=rank)


def set_origin(db: Database, page: PageRow, found: Found) -> PageRow:
    return _update(db, page, found=found)


def set_link_text(db: Database, page: PageRow, text: str) -> PageRow:
    return _update(db, page, link_text=text)


def set_distance(db: Database, page: PageRow, depth: int, detour: int) -> PageRow:
    return _update(db, page, depth=depth, detour=detour)


def set_role(db: Database, page: PageRow, role: Role) -> PageRow:
    return _update(db, page, role=role)


def reprioritize(db: Database, page: PageRow, priority: float, importance: float) -> PageRow:
    if page.status is Status.QUEUED:
        job_queue.reorder(db, page.id, priority)
    return _update(db, page, priority=priority, importance=importance)


def reweigh(db: Database, importances: Sequence[tuple[int, float]]) -> None:
    """Give pages, by their ids, new importances. Their priorities move in proportion."""
    db.executemany(
        "UPDATE OR FAIL pages SET priority = priority * ?2 / importance, importance = ?2"
        " WHERE id = ?1",
        importances,
    )
    db.execute(
        "UPDATE errands SET rank = (SELECT iif(status = 'queued', -priority, rank) FROM pages"
        " WHERE id = page_id) WHERE page_id IN (SELECT value FROM json_each(?))",
        (json_array([page_id for page_id, _ in importances]),),
    )


def schedule(db: Database, page: PageRow, due: float) -> PageRow:
    return _update(db, page, due=due)


def force_due(db: Database, page: PageRow, due: float) -> PageRow:
    """Set a time that the policy will not move."""
    return _update(db, page, due=due, fixed=1)


def hint(db: Database, page: PageRow, now: float, due: float | None, by: int) -> PageRow:
    """A feed or sitemap claims that the page has changed."""
    db.notes.pages.append(page := _update(db, page, hinted_at=now, hinted_by=by, due=due))
    return page


def set_untold(db: Database, page: PageRow, untold: bool) -> PageRow:
    """Whether the page changes without its site's signals telling of it."""
    return _update(db, page, untold=int(untold))


def give_up(db: Database, page: PageRow, since: float | None) -> PageRow:
    """Plan no visit. With `since`, the page is tried again at ever longer intervals from then."""
    return _update(db, page, due=None, missing_since=since)


def record_fetch(
    db: Database, page: PageRow, time: float, outlook: bytes, due: float, problems: str | None
) -> PageRow:
    timed = {"fetched_at": time, "outlook": outlook, "due": due, "fixed": 0, "hinted_at": None}
    good = {"status": Status.STORED, "cause": None, "reason": problems}
    db.notes.pages.append(page := _update(db, page, **good, **timed, **_NO_FAILURES))
    return page


def record_accepted(db: Database, page: PageRow, now: float) -> PageRow:
    """An answer that was held back has become the copy."""
    good = {"status": Status.STORED, "cause": None, "reason": None}
    return _update(db, page, **good, fetched_at=now, due=now, fixed=1, **_NO_FAILURES)


def record_unkept(db: Database, page: PageRow, time: float) -> PageRow:
    """The page was read, and had nothing to keep."""
    return _update(db, page, fetched_at=time)


def record_version(db: Database, page: PageRow, time: float) -> PageRow:
    """The page has new content. Feeds and sitemaps keep no versions of it."""
    return _update(db, page, version=page.version + (page.role is Role.PAGE), changed_at=time)


def record_failure(
    db: Database, page: PageRow, after: Standing, cause: str, reason: str
) -> PageRow:
    standing = {name: getattr(after, name) for name in Standing.__struct_fields__}
    return _update(db, page, **standing, fixed=1, cause=cause, reason=reason)


def record_crashes(db: Database, page: PageRow, count: int) -> PageRow:
    """So many workers in a row were lost while they had the page."""
    return _update(db, page, strikes=count)


def move(db: Database, page: PageRow, url: str, site_id: int) -> PageRow:
    pages.point(db, address_key(url), page.id)
    return _update(db, page, url=url, site_id=site_id)


def retire(db: Database, page: PageRow, status: Status, cause: Why, reason: str) -> PageRow:
    never = {"due": None, "finder": None}
    return _update(db, page, status=status, cause=cause, reason=reason, **never, **_NO_FAILURES)


def erase(db: Database, page: PageRow) -> PageRow:
    """Delete all that was stored of a retired page, but its row and its events."""
    for table in ("versions", "bodies", "states", "links", "held"):
        db.execute(f"DELETE FROM {table} WHERE page_id = ?", (page.id,))
    return _update(db, page, version=0, outlook=None, fetched_at=None, changed_at=None)


def enqueue_removed(db: Database, site_id: int) -> None:
    db.execute(
        "UPDATE pages SET status = 'queued', cause = NULL, reason = NULL"
        " WHERE site_id = ? AND status = 'removed' AND cause = ?",
        (site_id, Why.REMOVED),
    )
    db.notes.add(site_id)


def retry_given_up(db: Database, site_id: int, since: float, due: float) -> None:
    db.execute(
        "UPDATE pages INDEXED BY pages_site SET due = ? WHERE site_id = ?"
        " AND status = 'failed' AND due IS NULL AND missing_since >= ?",
        (due, site_id, since),
    )
    db.notes.add(site_id, due)


def _update(db: Database, page: PageRow, **values: Any) -> PageRow:
    """Write the columns that differ from `page`, so that other indexes are left alone."""
    changes = {name: value for name, value in values.items() if getattr(page, name) != value}
    if not changes:
        return page
    db.execute(_statement(tuple(changes)), (*changes.values(), page.id))
    page = replace(page, **changes)
    if "due" in changes or "status" in changes or "site_id" in changes:
        db.notes.add(page.site_id, page.due or 0.0)
    return page


@cache
def _statement(names: tuple[str, ...]) -> str:
    # OR FAIL spares SQLite a journal for the statement. Any error undoes more than that anyway.
    return f"UPDATE OR FAIL pages SET {', '.join(f'{name} = ?' for name in names)} WHERE id = ?"
