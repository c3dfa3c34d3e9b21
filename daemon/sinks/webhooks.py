"""Webhooks: the change feed, pushed. The crawl shares nothing with them but the store."""

from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from msgspec import Struct

from ..config.settings import Settings, WebhookSettings
from ..store import meta
from ..store.content import cursors
from ..store.database import reading
from .group import SinkGroup
from .progress import Progress, load, path_of

if TYPE_CHECKING:
    from .delivery import Delivery


class SinkBacklog(Struct, frozen=True):
    url: str  # without its path and credentials, which are often secret
    cursor: int
    behind: int  # changes after `cursor`, before any filter
    last_error: str | None


class Webhooks(SinkGroup[WebhookSettings]):
    def _targets(self, settings: Settings) -> dict[Path, WebhookSettings]:
        return {_path(self._settings.store, hook): hook for hook in settings.webhooks}

    def _delivery(self, target: WebhookSettings, path: Path, start: Progress) -> "Delivery":
        from .webhook_sink import WebhookDelivery  # its HTTP client is slow to import

        label = f"webhook {_label(target)}"
        return WebhookDelivery(self._settings.store, target, label, path, start)


def backlog(store: str, settings: Settings) -> list[SinkBacklog]:
    """How each configured webhook stands, whether or not a daemon runs."""
    found = []
    with reading(store) as db:
        store_id, latest = meta.store_id(db), cursors.latest(db)
        for hook in settings.webhooks:
            progress = load(_path(store, hook), store_id) or Progress(store_id, latest)
            behind = cursors.between(db, progress.cursor, latest)
            found.append(SinkBacklog(_label(hook), progress.cursor, behind, progress.last_error))
    return found


def _label(hook: WebhookSettings) -> str:
    """As much of its URL as is safe to show."""
    parts = urlsplit(hook.url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _path(store: str, hook: WebhookSettings) -> Path:
    """A known URL with new filters goes on from where it was."""
    filters = [sorted(each) for each in (hook.hosts, hook.keywords, hook.kinds)]
    return path_of(Path(store, "webhooks"), hook.url, filters)
