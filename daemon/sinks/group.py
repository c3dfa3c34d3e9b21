"""Starting, reconfiguring and stopping the sinks of one kind."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..config.settings import Settings
from ..store import meta
from ..store.content import cursors
from ..store.database import StoreError, reading
from .progress import Progress, starting_points

if TYPE_CHECKING:
    from .delivery import Delivery

Target = TypeVar("Target")


class SinkGroup(ABC, Generic[Target]):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._running: dict[Path, tuple[Target, Delivery]] = {}

    @abstractmethod
    def _targets(self, settings: Settings) -> dict[Path, Target]:
        """The settings of each sink, by the file that holds its progress."""

    @abstractmethod
    def _delivery(self, target: Target, path: Path, start: Progress) -> "Delivery": ...

    def _starts(
        self, new: list[Path], configured: Collection[Path], store_id: str, latest: int
    ) -> dict[Path, Progress]:
        return starting_points(new, configured, store_id, latest)

    def start(self) -> None:
        """Call it before the first event is written: a new sink gets the events from now on."""
        self.configure(self._settings)

    def configure(self, settings: Settings) -> None:
        """Take up new settings. Sinks that are as before are not disturbed."""
        targets = self._targets(settings)
        for path, (target, delivery) in list(self._running.items()):
            if targets.get(path) != target:
                del self._running[path]
                delivery.halt()
        if not (new := [path for path in targets if path not in self._running]):
            return
        with reading(self._settings.store) as db:
            store_id, latest = meta.store_id(db), cursors.latest(db)
        try:
            starts = self._starts(new, targets, store_id, latest)
        except OSError as error:
            raise StoreError(f"cannot write to {new[0].parent}: {error.strerror}") from error
        for path, start in starts.items():
            delivery = self._delivery(targets[path], path, start)
            self._running[path] = targets[path], delivery
            delivery.start()

    def stop(self, patience: float = 2.0) -> None:
        stop_all([self], patience)

    def release(self) -> list["Delivery"]:
        running, self._running = self._running, {}
        return [delivery for _, delivery in running.values()]


def stop_all(groups: Iterable[SinkGroup[Any]], patience: float) -> None:
    stop_deliveries([delivery for group in groups for delivery in group.release()], patience)


def stop_deliveries(deliveries: Collection["Delivery"], patience: float) -> None:
    """Go on for up to `patience` seconds while endpoints accept. The rest waits for a start."""
    for delivery in deliveries:
        delivery.finish()
    end = time.monotonic() + patience
    try:
        while time.monotonic() < end and any(each.worth_waiting_for for each in deliveries):
            time.sleep(0.01)
    finally:
        for delivery in deliveries:
            delivery.halt()
