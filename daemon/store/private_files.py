"""Files in the store's folder that only the store's own user may read."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def create_private(path: Path) -> BinaryIO:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    _give_to_owner(descriptor, path.parent)
    return open(descriptor, "wb")


def write_private(path: Path, content: bytes) -> None:
    """The file appears whole or not at all."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with create_private(draft) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def own_folder(store: str, name: str) -> Path:
    """A folder of the store, made if need be."""
    folder = Path(store, name)
    if not folder.is_dir():
        folder.mkdir(exist_ok=True)
        _give_to_owner(folder, folder.parent)
    return folder


def _give_to_owner(made: int | Path, folder: Path) -> None:
    """Or what is done under sudo would lock the daemon out."""
    if os.geteuid() == 0 and (owner := folder.stat().st_uid):
        with suppress(PermissionError):
            os.chown(made, owner, -1)
