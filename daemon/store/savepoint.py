"""Undoing one step of a transaction."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

from .connection import Database

Done = TypeVar("Done")


def attempt(db: Database, step: Callable[[], Done], undone: Callable[[Exception], Done]) -> Done:
    """If the step raises, undo its writes and call `undone`. The disk's failures pass through."""
    db.execute("SAVEPOINT step")
    deferred = len(db.deferred)
    try:
        done = step()
    except sqlite3.OperationalError:
        raise
    except Exception as error:
        db.execute("ROLLBACK TO step")
        db.deferred.undo(deferred)
        done = undone(error)
    db.execute("RELEASE step")
    return done


def journal_in_memory(db: Database) -> None:
    """Keep the pages that a savepoint may restore off the disk, where they would go past 64 KB.

    So do large sorts and VACUUM, which makes this unfit for a migration.
    """
    db.execute("PRAGMA temp_store = MEMORY")
