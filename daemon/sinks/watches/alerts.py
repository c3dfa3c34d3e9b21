"""The channels of all watches: running them, and how each stands."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from ...config.settings import Settings, WatchSettings
from ...reading.times import rfc3339
from ...store import meta
from ...store.connection import Database
from ...store.content import cursors
from ..group import SinkGroup
from ..progress import Progress, load, path_of
from .digests import next_digest

if TYPE_CHECKING:
    from ..delivery import Delivery


class Recipient(NamedTuple):
    watch: WatchSettings
    url: str
    label: str  # its place in `notify` and its scheme; even the host may be a token

    def path(self, store: str) -> Path:
        """A URL that replaces another, as when a password is mended, gets what that one missed."""
        return path_of(Path(store, "watches"), self.watch.name, self.url)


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

    def _targets(self, settings: Settings) -> dict[Path, Recipient]:
        everyone = (each for watch in settings.watches for each in recipients(watch))
        return {each.path(self._settings.store): each for each in everyone}

    def _delivery(self, target: Recipient, path: Path, start: Progress) -> "Delivery":
        from .alert_delivery import AlertDelivery  # Apprise is slow to import

        label = f"watch {target.watch.name}, {target.label}"
        return AlertDelivery(self._settings.store, target.watch, target.url, label, path, start)


def recipients(watch: WatchSettings) -> Iterator[Recipient]:
    for number, url in enumerate(watch.notify, 1):
        if url not in watch.notify[: number - 1]:
            yield Recipient(watch, url, f"notify[{number}] ({url.partition('://')[0].lower()})")


def standings(
    db: Database | None, store: str, watches: Sequence[WatchSettings], now: float
) -> list[WatchStanding]:
    """Whether or not a daemon runs. `db` is None before there is a store."""
    store_id, latest = (meta.store_id(db), cursors.latest(db)) if db else ("", 0)
    found = []
    for watch in watches:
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
