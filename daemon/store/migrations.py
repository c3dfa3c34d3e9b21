"""Bringing an older store up to this release's format."""

from collections.abc import Callable

from . import format_2
from .connection import Database

# STEPS[n] takes a store from format n + 1 to n + 2. A step runs inside the caller's transaction,
# so it must not call `executescript`, which commits.
STEPS: list[Callable[[Database], None]] = [format_2.upgrade]
FORMAT = len(STEPS) + 1


def migrate(db: Database) -> None:
    found = db.execute("PRAGMA user_version").fetchone()[0]
    for reached, step in enumerate(STEPS[found - 1 :], start=found + 1):
        step(db)
        db.execute(f"PRAGMA user_version = {reached}")
