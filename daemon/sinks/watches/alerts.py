"""The channels of all watches: running them, and how each stands."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ...config.settings import Settings, WatchSettings
from ...reading.times import rfc3339
from ...store import meta
from ...store.connection import Database
from ...store.content import cursors
from ...store.database import reading
from ...store.saved import watches as saved_watches
from ...store.saved.watches import SavedWatch, with_saved
from ..group import SinkGroup
from ..progress import Progress, load
from .digests import next_digest
from .recipients import Recipient, recipients

if TYPE_CHECKING:
    from ..delivery import Delivery


class ChannelStanding(Struct, frozen=True):
    channel: str
    cursor: int
    behind: int  # changes after `cursor`, before any filter
    waiting: int  # matches among them, as last counted
    last_error: str | None


class WatchStanding(Struct, frozen=True):
    name: str
    next_digest: str | None
    channels: list[ChannelStanding]


class Alerts(SinkGroup[Recipient]):
    """Each channel has its own cursor, so a dead one neither delays the others nor repeats them."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._in_force = settings
        self._saved: list[SavedWatch] = []

    def configure(self, settings: Settings) -> None:
        """Take up these settings, and the watches that the store now holds."""
        before = self._saved_paths()
        with reading(settings.store) as db:
            self._in_force, self._saved = settings, saved_watches.every(db)
        super().configure(settings)
        with suppress(OSError):
            for path in before - self._saved_paths():
                path.unlink(missing_ok=True)
            saved_watches.erase_other_channels(settings.store, self._saved)

    def _targets(self, settings: Settings) -> dict[Path, Recipient]:
        watches = (*settings.watches, *self._saved)
        return {each.path(settings.store): each for w in watches for each in recipients(w)}

    def _delivery(self, target: Recipient, path: Path, start: Progress) -> "Delivery":
        from .alert_delivery import AlertDelivery  # slow to import

        return AlertDelivery(lambda: self._in_force, target, path, start)

    def _saved_paths(self) -> set[Path]:
        return {each.path(self._in_force.store) for w in self._saved for each in recipients(w)}


def standings(
    db: Database | None, store: str, configured: Sequence[WatchSettings], now: float
) -> list[WatchStanding]:
    """Of saved watches too, whether or not a daemon runs. `db` is None before there is a store."""
    store_id, latest = (meta.store_id(db), cursors.latest(db)) if db else ("", 0)
    found = []
    for watch in with_saved(db, configured):
        channels, digested = [], now
        for each in recipients(watch):
            at = load(each.path(store), store_id) or Progress(store_id, latest)
            behind = cursors.between(db, at.cursor, latest) if db else 0
            channels.append(
                ChannelStanding(each.label, at.cursor, behind, at.waiting, at.last_error)
            )
            digested = min(digested, at.digest_at or now)
        found.append(WatchStanding(watch.name, rfc3339(next_digest(watch, digested)), channels))
    return found


def standing_lines(watch: WatchStanding) -> Iterator[str]:
    digest = f"; next digest {watch.next_digest}" if watch.next_digest else ""
    for each in watch.channels:
        state = f"{each.behind:,} events behind" if each.behind else "up to date"
        state = f"{each.waiting:,} waiting" if each.waiting else state
        error = f"; last error: {each.last_error}" if each.last_error else ""
        yield f"{watch.name}: {each.channel}: {state}{digest}{error}"
    if not watch.channels:
        yield f"{watch.name}: notifies no one; it has its feed and reports"
