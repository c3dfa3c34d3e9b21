"""Watches that were made in the dashboard.

A channel's URL is a secret, so it is in a private file. The watch holds only a reference to it.
"""

import secrets
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...config.settings import WatchSettings
from .. import meta
from ..connection import Database
from ..private_files import own_folder, write_private

KEY = _FOLDER = "watches"


class SavedWatch(WatchSettings, frozen=True):
    """Each item of `notify` is a reference, "SCHEME://saved-ID"."""

    id: str = ""


def every(db: Database) -> list[SavedWatch]:
    return msgspec.json.decode(meta.get(db, KEY, b"[]"), type=list[SavedWatch])


def put_all(db: Database, watches: Sequence[SavedWatch]) -> None:
    meta.put(db, KEY, msgspec.json.encode(watches))


def with_saved(db: Database | None, configured: Sequence[WatchSettings]) -> list[WatchSettings]:
    """All watches. If the settings have taken a saved one's name, that goes on as "NAME (2)"."""
    saved = every(db) if db else []
    theirs = {watch.name for watch in configured}
    taken = theirs | {watch.name for watch in saved}

    def free_name(name: str) -> str:
        return next(each for n in count(2) if (each := f"{name} ({n})") not in taken)

    renamed = (replace(w, name=free_name(w.name)) if w.name in theirs else w for w in saved)
    return [*configured, *renamed]


def keep_channel(store: str, scheme: str, url: str) -> str:
    """Returns the reference. Raises OSError."""
    reference = f"{scheme}://saved-{secrets.token_hex(8)}"
    own_folder(store, _FOLDER)
    write_private(_path(store, reference), msgspec.json.encode(url))
    return reference


def is_reference(text: str) -> bool:
    return text.partition("://")[2].startswith("saved-")


def channel_url(store: str, reference: str) -> str:
    """Raises OSError or ValueError."""
    return msgspec.json.decode(_path(store, reference).read_bytes(), type=str)


def erase_other_channels(store: str, watches: Iterable[SavedWatch]) -> None:
    """For the store's writer, once these watches are committed."""
    used = {_path(store, reference) for watch in watches for reference in watch.notify}
    for path in set(Path(store, _FOLDER).glob("channel-*.json")) - used:
        path.unlink(missing_ok=True)


def _path(store: str, reference: str) -> Path:
    return Path(store, _FOLDER, f"channel-{reference.rpartition('-')[2]}.json")
