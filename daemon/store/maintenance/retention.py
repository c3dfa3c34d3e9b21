"""Keeping the disk bounded. Pruning works in short steps, and yields between them."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from ...config.settings import DAY, RetentionSettings
from .. import meta
from ..connection import Database
from ..content import versions
from ..crawl import scans
from ..database import DATABASE

_STEP = 500
_ACTIVITY_MINUTES = 60 * 24 * 60
# To cut off a page, SQLite may search the whole list of free ones. This bounds their product.
_VACUUM_WORK = 1_000_000_000
_LARGE_LOG = 64_000_000


class Limits(msgspec.Struct, frozen=True):
    versions: int = 50
    bodies: int = 3
    visits: int = 50
    events: float = 90 * DAY


def settle_limits(db: Database, wanted: RetentionSettings) -> Limits:
    """A raised limit stays until a lower one is named, as a run may lack the user's settings."""
    last = msgspec.json.decode(meta.get(db, "retention", b"{}"), type=Limits)
    columns = zip(astuple(wanted), astuple(last), astuple(Limits()), strict=True)
    limits = Limits(*(named or max(earlier, default) for named, earlier, default in columns))
    meta.put(db, "retention", msgspec.json.encode(limits))
    return limits


def prune_events(db: Database, before: float) -> Iterator[None]:
    """Drop old events from the front only, so that the feed never has a hole."""
    while True:
        last = None
        query = "SELECT cursor, time FROM events ORDER BY cursor LIMIT ?"
        for cursor, time in db.execute(query, (_STEP,)).fetchall():
            if time >= before:
                break
            last = cursor
        if last is None:
            return
        db.execute("DELETE FROM events WHERE cursor <= ?", (last,))
        yield


def prune_activity(db: Database, now: float) -> None:
    db.execute("DELETE FROM activity WHERE minute < ?", (now // 60 - _ACTIVITY_MINUTES,))


def trim_versions(db: Database, texts: int, bodies: int) -> Iterator[None]:
    """Apply limits that have been lowered. A new version trims its own page."""
    for batch in scans.with_versions_over(db, min(texts, bodies)):
        for page in batch:
            versions.trim(db, page.id, page.version, texts, bodies)
        yield


def give_back_space(db: Database) -> Iterator[None]:
    """Cut free pages off the file. One that release 0.1.0 made must be rewritten first."""
    if not db.execute("PRAGMA auto_vacuum").fetchone()[0]:
        return
    (free,) = db.execute("PRAGMA freelist_count").fetchone()
    for _ in range(min(free, _VACUUM_WORK // (free or 1))):
        db.execute("PRAGMA incremental_vacuum(1)").close()  # Python would take but one step of more
        yield


def rewrite_file(db: Database, folder: str, stopped: Callable[[], bool]) -> None:
    """Write the file anew without its free space, if the disk has room. Not in a transaction.

    That is all or nothing. Where it is not done, new pages take the free space.
    """
    pages, free, page_bytes = (
        db.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    # SQLite makes a temporary copy, and then writes that to the log.
    if shutil.disk_usage(folder).free < 3 * (pages - free) * page_bytes:
        return
    db.execute("PRAGMA temp_store = FILE")
    db.execute("PRAGMA auto_vacuum = INCREMENTAL")
    db.connection.set_progress_handler(stopped, 10_000)
    with suppress(sqlite3.OperationalError):
        db.execute("VACUUM")
    db.connection.set_progress_handler(None, 0)


def checkpoint(db: Database, folder: str, force: bool = False) -> int:
    """Empty a large write-ahead log if readers allow, and return its size. Not in a transaction."""
    log = Path(folder, f"{DATABASE}-wal")
    if force or _size(log) > _LARGE_LOG:
        (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
        db.execute("PRAGMA busy_timeout = 250")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        db.execute(f"PRAGMA busy_timeout = {patience}")
    return _size(log)


def _size(path: Path) -> int:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return 0
