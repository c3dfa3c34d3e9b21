"""Single values kept with the store."""

import sqlite3
from typing import Any


def get(db: sqlite3.Connection, key: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return default if row is None else row[0]


def put(db: sqlite3.Connection, key: str, value: str | bytes | float) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def store_id(db: sqlite3.Connection) -> str:
    return get(db, "store_id")
