"""Handing work to the store's writer through files, so that folder permissions decide who may.

A command writes NAME.request, and holds a lock on it for as long as it waits. The writer keeps
NAME.answer up to date.
"""

import fcntl
import math
import os
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from ..errors import RefreshdError
from ..store.database import writer_pid
from ..store.private_files import create_private
from .commands import CommandReply, Request, SaveWatch

FOLDER = "inbox"
_POLL = 0.03


class Unanswered(RefreshdError):
    """The writer took longer than the caller would wait."""

    def __init__(self, so_far: CommandReply | None) -> None:
        super().__init__("the running refreshd is not answering; see `refreshd status`")
        self.so_far = so_far  # None if it had not taken the request up


class Inbox:
    """The writer's end."""

    def __init__(self, store: str) -> None:
        self._folder = Path(store, FOLDER)
        self._folder.mkdir(exist_ok=True)
        self._open: dict[Path, tuple[CommandReply, bytes]] = {}

    def arrivals(self) -> Iterator[tuple[Request, CommandReply]]:
        for path in sorted(self._folder.glob("*.request")):
            if path in self._open:
                continue
            if not _is_awaited(path):
                _discard(path)
                continue
            answer = CommandReply()
            self._open[path] = (answer, b"")
            try:
                yield msgspec.json.decode(path.read_bytes(), type=Request), answer
            except (msgspec.DecodeError, OSError):
                answer.done = True
                answer.error = "the running refreshd cannot read this request; restart it"

    def departures(self) -> Iterator[CommandReply]:
        """The answers that nobody waits for any more."""
        for path in [path for path in self._open if not _is_awaited(path)]:
            _discard(path)
            yield self._open.pop(path)[0]

    def reply(self) -> None:
        """Call after a commit, so that a command never reports what is not stored."""
        for path, (answer, written) in self._open.items():
            if (text := msgspec.json.encode(answer)) != written:
                draft = path.with_suffix(".draft")
                draft.write_bytes(text)
                draft.replace(path.with_suffix(".answer"))
                self._open[path] = (answer, text)


def hand_over(
    store: str,
    request: Request,
    progress: Callable[[CommandReply], None],
    patience: float = math.inf,
) -> CommandReply | None:
    """Have the writer do the work. None if it went away first."""
    path = Path(store, FOLDER, f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.request")
    draft = path.with_suffix(".new")
    is_secret = isinstance(request, SaveWatch)
    try:
        with create_private(draft) if is_secret else draft.open("wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            os.fchmod(file.fileno(), 0o600 if is_secret else 0o644)
            file.write(msgspec.json.encode(request))
            file.flush()
            draft.replace(path)
            try:
                return _await(store, path.with_suffix(".answer"), progress, patience)
            finally:
                _discard(path)
    except FileNotFoundError:
        return None  # the writer has not opened its inbox yet
    except OSError as error:
        raise RefreshdError(f"cannot write to the store {store}: {error.strerror}") from error


def _await(
    store: str, path: Path, progress: Callable[[CommandReply], None], patience: float
) -> CommandReply | None:
    answer, deadline = None, time.monotonic() + patience
    while True:
        served = writer_pid(store) is not None
        if path.exists():
            answer = msgspec.json.decode(path.read_bytes(), type=CommandReply)
            if answer.done:
                return answer
            progress(answer)
        if not served:
            return None
        if time.monotonic() > deadline:
            raise Unanswered(answer)
        time.sleep(_POLL)


def _is_awaited(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False


def _discard(path: Path) -> None:
    for suffix in (".request", ".answer"):
        path.with_suffix(suffix).unlink(missing_ok=True)
