"""Webhooks: the change feed, pushed. The crawl shares nothing with them but the store."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ..config.settings import Settings
from ..store import meta
from ..store.content import cursors
from ..store.database import StoreError, reading
from .progress import FOLDER, Progress, label, load, path_of, starting_points

if TYPE_CHECKING:
    from .delivery import Delivery


class SinkBacklog(Struct, frozen=True):
    url: str  # without its path and credentials, which are often secret
    cursor: int
    behind: int  # changes after `cursor`, before any filter
    last_error: str | None


class Webhooks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._deliveries: dict[Path, Delivery] = {}

    def start(self) -> None:
        """Call it before the first event is written: a new webhook gets the events from now on."""
        self.configure(self._settings)

    def configure(self, settings: Settings) -> None:
        """Take up new settings. Webhooks that are as before are not disturbed."""
        store = self._settings.store
        hooks = {path_of(store, hook): hook for hook in settings.webhooks}
        for path, delivery in list(self._deliveries.items()):
            if hooks.get(path) != delivery.hook:
                self._deliveries.pop(path).halt()
        if not (new := [path for path in hooks if path not in self._deliveries]):
            return
        from .delivery import Delivery  # its HTTP client is slow to import

        with reading(store) as db:
            store_id, latest = meta.store_id(db), cursors.latest(db)
        try:
            starts = starting_points(new, hooks, store_id, latest)
        except OSError as error:
            raise StoreError(f"cannot write to {Path(store, FOLDER)}: {error.strerror}") from error
        for path, start in starts.items():
            self._deliveries[path] = Delivery(store, hooks[path], path, start)

    def stop(self, patience: float = 2.0) -> None:
        """Go on for up to `patience` seconds while endpoints accept. The rest waits for a start."""
        deliveries = list(self._deliveries.values())
        self._deliveries.clear()
        for delivery in deliveries:
            delivery.finish()
        end = time.monotonic() + patience
        try:
            while time.monotonic() < end and any(each.worth_waiting_for for each in deliveries):
                time.sleep(0.01)
        finally:
            for delivery in deliveries:
                delivery.halt()


def backlog(store: str, settings: Settings) -> list[SinkBacklog]:
    """How each configured webhook stands, whether or not a daemon runs."""
    found = []
    with reading(store) as db:
        store_id, latest = meta.store_id(db), cursors.latest(db)
        for hook in settings.webhooks:
            progress = load(path_of(store, hook), store_id) or Progress(store_id, latest)
            behind = cursors.between(db, progress.cursor, latest)
            found.append(SinkBacklog(label(hook), progress.cursor, behind, progress.last_error))
    return found
