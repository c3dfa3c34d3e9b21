"""Each channel of a watch, whether it is in the settings or was saved in the store."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...config.settings import Settings, WatchSettings
from ...errors import UsageError
from ...store.saved.watches import SavedWatch, channel_url
from ..progress import path_of

if TYPE_CHECKING:
    from .channel import Channel


class Recipient(NamedTuple):
    watch: WatchSettings
    url: str  # of a saved watch, only a reference
    label: str  # its place in `notify` and its scheme; even the host may be a token

    def path(self, store: str) -> Path:
        """A URL that replaces another, as when a password is mended, gets what that one missed."""
        watch = self.watch
        identity = ["saved", watch.id] if isinstance(watch, SavedWatch) else watch.name
        return path_of(Path(store, "watches"), identity, self.url)

    def channel(self, settings: Settings) -> "Channel":
        """Raises Undelivered."""
        from ...fetch.addresses import AddressGuard
        from ..delivery import Undelivered
        from .channel import Channel  # Apprise is slow to import

        if not isinstance(self.watch, SavedWatch):
            return Channel(self.url)
        try:
            url = channel_url(settings.store, self.url)
        except PermissionError:
            raise Undelivered("only the store's own user may read its URL") from None
        except (OSError, ValueError):
            raise Undelivered("its URL is lost; enter it again in the dashboard") from None
        return Channel(url, AddressGuard(settings.fetch.allow_networks))


def recipients(watch: WatchSettings) -> Iterator[Recipient]:
    for number, url in enumerate(watch.notify, 1):
        if url not in watch.notify[: number - 1]:
            yield Recipient(watch, url, f"notify[{number}] ({url.partition('://')[0].lower()})")


def check_channels(settings: Settings) -> None:
    """Ask Apprise about the URLs of the settings, which is too slow for every command to do."""
    for place, watch in enumerate(settings.watches, 1):
        for number, url in enumerate(watch.notify, 1):
            from .channel import is_accepted

            if not is_accepted(url):
                raise UsageError(
                    f"watches[{place}].notify[{number}]: must be a whole Apprise URL, as "
                    '"mailtos://USER:PASSWORD@mail.example?to=ADDRESS" or "tgram://BOT_TOKEN/CHAT_ID"'
                )
