"""Bringing an older store up to this release's format."""

import sqlite3
from collections.abc import Callable

# STEPS[n] takes a store from format n + 1 to n + 2. A step runs inside the caller's transaction,
# so it must not call `executescript`, which commits.
STEPS: list[Callable[[sqlite3.Connection], None]] = []
FORMAT = len(STEPS) + 1


def migrate(db: sqlite3.Connection) -> None:
    found = db.execute("PRAGMA user_version").fetchone()[0]
    for reached, step in enumerate(STEPS[found - 1 :], start=found + 1):
        step(db)
        db.execute(f"PRAGMA user_version = {reached}")
