"""Where an export or a report goes: standard output, a device or pipe, or a file made whole."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from ..atomic import replacing
from ..errors import RefreshdError, UsageError
from ..store.database import DATABASE, LOCK


@contextmanager
def destination(output: Path | None, store: Path) -> Iterator[BinaryIO]:
    """None is standard output. A reader at the other end can hold up one that is not seekable."""
    if output is not None:
        folder, name = os.path.split(os.path.realpath(output))
        if folder == os.path.realpath(store) and name.startswith((DATABASE, LOCK)):
            raise UsageError(f"{output} is a file of the store itself")
    try:
        with _opened(output) as out:
            yield out
    except BrokenPipeError:
        raise
    except OSError as error:
        where = output or "standard output"
        raise RefreshdError(f"cannot write to {where}: {error.strerror or error}") from error


def _opened(output: Path | None) -> AbstractContextManager[BinaryIO]:
    if output is None:
        # Its own buffer, so that what a full disk refused is not tried again at exit.
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return open(output, "ab") if is_stream(output) else replacing(output)


def is_stream(output: Path) -> bool:
    is_special = output.exists() and not output.is_file()
    return is_special or str(output).startswith(("/dev/std", "/dev/fd/"))
