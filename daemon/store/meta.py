"""Single values kept with the store."""

from typing import Any

from .connection import Database


def get(db: Database, key: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return default if row is None else row[0]


def put(db: Database, key: str, value: str | bytes | float) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def store_id(db: Database) -> str:
    return get(db, "store_id")
