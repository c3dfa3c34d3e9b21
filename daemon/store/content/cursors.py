"""The change feed's cursors. They count up by one, but for a gap wherever a backup was restored.

The store that a backup came from may have gone on to give out later cursors. The gap passes over
all of those, so no cursor stands for two changes, and a consumer that holds one can be told.
"""

import msgspec

from .. import meta
from ..connection import Database

# A store that is restored goes on from the time in these units, which no feed outruns.
_PER_SECOND = 1000


def latest(db: Database) -> int:
    return at_or_before(db, _counter(db))


def pruned(db: Database) -> int:
    """The last cursor that retention has dropped. A consumer behind it has missed events."""
    first = db.execute("SELECT min(cursor) FROM events").fetchone()[0]
    return latest(db) if first is None else at_or_before(db, first - 1)


def at_or_before(db: Database, cursor: int) -> int:
    """The cursor itself or, if it lies in a gap, the last one before that."""
    for start, end in reversed(_gaps(db)):
        if start < cursor <= end:
            cursor = start
    return cursor


def between(db: Database, after: int, last: int) -> int:
    """How many changes came after one cursor, up to another."""
    skipped = sum(max(min(end, last) - max(start, after), 0) for start, end in _gaps(db))
    return max(last - after - skipped, 0)


def mark_backup(db: Database) -> None:
    meta.put(db, "backup", True)


def resume(db: Database, now: float) -> None:
    """Leave a gap if this is a backup that is about to be written to for the first time."""
    if not meta.get(db, "backup"):
        return
    start = _counter(db)
    end = max(int(now * _PER_SECOND), start)
    db.execute("DELETE FROM sqlite_sequence WHERE name = 'events'")
    db.execute("INSERT INTO sqlite_sequence VALUES ('events', ?)", (end,))
    meta.put(db, "gaps", msgspec.json.encode([*_gaps(db), (start, end)]))
    meta.put(db, "backup", False)


def _counter(db: Database) -> int:
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchone()
    return 0 if row is None else row[0]


def _gaps(db: Database) -> list[tuple[int, int]]:
    """Oldest first. Each passes over the cursors after its start, up to its end."""
    return msgspec.json.decode(meta.get(db, "gaps", b"[]"), type=list[tuple[int, int]])
