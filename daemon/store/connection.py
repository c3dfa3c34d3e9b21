"""The handle on an open store."""

import sqlite3

from .crawl.notes import DueNotes
from .deferred import Deferred


class Database:
    """What the rest of the daemon holds, and passes to the store's named functions.

    Only those functions run statements on it.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.execute = connection.execute
        self.executemany = connection.executemany
        self.deferred = Deferred(connection.execute)
        self.notes = DueNotes()
        # By id: until when each is remembered, and its frames. See content/dictionaries.py.
        self.dropped_dictionaries: dict[int, tuple[float, tuple[bytes, ...]]] = {}

    def close(self) -> None:
        self.connection.close()
