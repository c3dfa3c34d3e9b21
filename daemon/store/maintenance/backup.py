"""Copying a store, also while it is being written."""

import os
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

from ...config.shards import SHARD_FILE
from .. import meta
from ..connection import Database
from ..content import cursors
from ..database import DATABASE, StoreError, explained, reading

_SINK_FOLDERS = ("webhooks", "watches")
_CHANNEL = "channel-"  # a watch's address, which lies among the cursors


def back_up(folder: str, destination: Path, new_id: bool = False) -> None:
    """Make `destination` a store of its own. It appears whole or not at all.

    With `new_id` it is another store to every consumer, and may be used beside this one.
    """
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise StoreError(f"{destination} exists already; name a new or empty folder")
    with reading(folder) as db:
        try:
            destination.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=destination, prefix=".backup-") as draft:
                _copy(db, Path(folder), Path(draft), destination, new_id)
                for name in sorted(os.listdir(draft), key=DATABASE.__eq__):
                    os.rename(Path(draft, name), destination / name)
        except OSError as error:
            raise StoreError(f"cannot write {destination}: {error.strerror or error}") from error


def _copy(db: Database, folder: Path, draft: Path, shown: Path, new_id: bool) -> None:
    # The sinks' cursors go first: one that is behind the copy only repeats a delivery.
    for name in _SINK_FOLDERS:
        for cursor in (folder / name).glob("*.json"):
            if new_id and not cursor.name.startswith(_CHANNEL):
                continue
            (draft / name).mkdir(exist_ok=True)
            shutil.copy(cursor, draft / name)
    if (folder / SHARD_FILE).exists() and not new_id:
        shutil.copy(folder / SHARD_FILE, draft)
    with explained(shown), closing(sqlite3.connect(draft / DATABASE)) as copy:
        db.connection.backup(copy)
        cursors.mark_backup(Database(copy))
        if new_id:
            meta.put(Database(copy), "store_id", str(uuid.uuid4()))
        copy.commit()
