"""Where a store's dashboard is being served, for `refreshd open`.

Each server holds a lock on a file that has its URL, so the note of one that died is not believed.
"""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..store.private_files import create_private, own_folder

_FOLDER = "dashboards"


@contextmanager
def announcing(store: str, url: str) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # a store that is read-only to us
            folder = own_folder(store, _FOLDER)
            for stale in [each for each in folder.glob("*.url") if not _served_at(each)]:
                stale.unlink()
            draft = folder / f"{secrets.token_hex(8)}.new"
            file = stack.enter_context(create_private(draft))
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(url.encode())
            file.flush()
            stack.callback(draft.replace(draft.with_suffix(".url")).unlink, missing_ok=True)
        yield


def served_at(store: str) -> str | None:
    return next(filter(None, map(_served_at, sorted(Path(store, _FOLDER).glob("*.url")))), None)


def _served_at(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read().decode()
    return None
