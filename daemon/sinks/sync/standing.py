"""How each target stands, for `status`. The files are only a report: positions are in targets."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from ...config.settings import SinkSettings
from ...config.targets import parse_target
from ...store import meta
from ...store.connection import Database
from ...store.content import cursors, revisions
from ..progress import Progress, load, path_of


class SinkStanding(Struct, frozen=True):
    url: str  # without its user, password and options
    cursor: int
    behind: int  # changes after `cursor`
    last_error: str | None
    pages_behind: int  # changed or visited since they were written
    loading: bool  # a snapshot has yet to begin or end
    left_out: int  # pages and changes that are damaged here or were refused there, at least

    @property
    def summary(self) -> str:
        pages = f"pages behind: {self.pages_behind:,}" if self.pages_behind else None
        changes = f"changes behind: {self.behind:,}" if self.behind else None
        parts: list[str | None] = ["not fully loaded yet"] if self.loading else [pages, changes]
        parts.append(f"damaged or refused: {self.left_out:,}" if self.left_out else None)
        parts.append(self.last_error and f"last error: {self.last_error}")
        return "; ".join(filter(None, parts)) or "up to date"


def standing_path(store: str, sink: SinkSettings) -> Path:
    return path_of(Path(store, "sinks"), parse_target(sink.url).identity, None)


def sink_standings(db: Database, store: str, sinks: Sequence[SinkSettings]) -> list[SinkStanding]:
    """Of the configured targets, and of any other that a running process follows."""
    store_id = meta.store_id(db)
    named = {standing_path(store, sink): str(parse_target(sink.url)) for sink in sinks}
    found = []
    for path in (*named, *sorted(set(Path(store, "sinks").glob("*.json")) - set(named))):
        progress = load(path, store_id) or Progress(store_id, 0)
        if path in named or (progress.sync and _is_running(progress.sync.pid)):
            found.append(_standing(db, named.get(path), progress))
    return found


def _standing(db: Database, label: str | None, progress: Progress) -> SinkStanding:
    sync = progress.sync
    return SinkStanding(
        label or (sync.target if sync else ""),
        progress.cursor,
        cursors.between(db, progress.cursor, cursors.latest(db)),
        progress.last_error,
        revisions.count_since(db, sync.revision if sync else 0),
        sync is None or sync.loading,
        sync.left_out if sync else 0,
    )


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
