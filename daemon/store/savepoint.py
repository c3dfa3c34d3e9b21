"""Undoing one step of a transaction."""

import sqlite3
from collections.abc import Callable
from typing import TypeVar

from .connection import Database

Done = TypeVar("Done")


def attempt(db: Database, step: Callable[[], Done], undone: Callable[[Exception], Done]) -> Done:
    """If the step raises, undo its writes and call `undone`. The disk's failures pass through."""
    db.execute("SAVEPOINT step")
    try:
        done = step()
    except sqlite3.OperationalError:
        raise
    except Exception as error:
        db.execute("ROLLBACK TO step")
        done = undone(error)
    db.execute("RELEASE step")
    return done
