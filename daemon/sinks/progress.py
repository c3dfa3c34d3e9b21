"""How far each sink has got: a small file each, as the database has only one writer."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from ..atomic import replacing


class SyncProgress(Struct, frozen=True):
    target: str  # as it may be shown
    pid: int  # of the process that last wrote to it
    revision: int = 0
    loading: bool = True
    left_out: int = 0


class Progress(Struct, frozen=True):
    store_id: str
    cursor: int  # every wanted change up to here was accepted
    missed: int = 0  # changes pruned before they could be sent, and not yet owned up to
    last_error: str | None = None
    answer_time: float = 0.0  # how long the endpoint took to accept, or had taken when we left
    waiting: int = 0  # a watch's matches after `cursor`, as far as they were counted
    digest_at: float | None = None  # when a watch's last digest went, or its first period began
    sync: SyncProgress | None = None


def path_of(folder: Path, identity: object, variant: object) -> Path:
    """Named by hashes, since a sink's URL is often a secret."""
    return folder / f"{_digest(identity)}-{_digest(variant)}.json"


def load(path: Path, store_id: str) -> Progress | None:
    try:
        progress = msgspec.json.decode(path.read_bytes(), type=Progress)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError):
        progress = None
    # With no cursor to trust, repeats are the lesser harm.
    return progress if progress and progress.store_id == store_id else Progress(store_id, 0)


def save(path: Path, progress: Progress) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as file:
        file.write(msgspec.json.encode(progress))


def starting_points(
    new: Iterable[Path], configured: Collection[Path], store_id: str, latest: int
) -> dict[Path, Progress]:
    """Where each sink starts. A new one starts now; a variant that replaces another goes on."""
    starts, superseded = {}, set()
    for path in new:
        earlier = set(path.parent.glob(f"{path.name.partition('-')[0]}-*.json")) - set(configured)
        superseded |= earlier
        inherited = filter(None, (load(each, store_id) for each in earlier))
        start = load(path, store_id) or min(
            inherited, key=lambda each: each.cursor, default=Progress(store_id, latest)
        )
        # The database may have been put back to an earlier state.
        starts[path] = msgspec.structs.replace(start, cursor=min(max(start.cursor, 0), latest))
        save(path, starts[path])
    for path in superseded:
        path.unlink(missing_ok=True)
    return starts


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]
