"""Getting a command to the store's writer, or making the edit where there is none."""

import time
from collections.abc import Callable
from contextlib import suppress

from flask import current_app

from ...config.settings import Settings
from ...control.commands import CommandReply, Edit, Request
from ...control.inbox import Unanswered, hand_over
from ...errors import RefreshdError, UsageError
from ...store.database import StoreBusy, writer_pid
from ..problems import Problem
from ..reader import reader

# Raises StoreBusy if a writer has started meanwhile.
EditAlone = Callable[[Settings, Edit], CommandReply]

PATIENCE = 15.0


def submit(edit: Edit) -> CommandReply:
    """The reply is not `done` if the edit is a long one. It then goes on by itself."""
    settings, deadline = reader().settings, time.monotonic() + PATIENCE
    alone: EditAlone | None = current_app.config["EDIT_ALONE"]
    while time.monotonic() < deadline:
        if reply := ask_writer(edit):
            return reply
        if writer_pid(settings.store) is None:
            if alone is None:
                raise Problem("not_running", status=503)
            with suppress(StoreBusy):
                return _checked(alone(settings, edit))
        time.sleep(0.05)
    raise Problem("unanswered", status=503)


def ask_writer(request: Request) -> CommandReply | None:
    """None if no process is writing to the store."""
    store = reader().settings.store
    if writer_pid(store) is None:
        return None
    try:
        reply = hand_over(store, request, lambda _: None, PATIENCE)
    except Unanswered as late:
        if late.so_far is None:
            raise Problem("unanswered", status=503) from None
        reply = late.so_far
    return reply and _checked(reply)


def _checked(reply: CommandReply) -> CommandReply:
    if reply.error:
        raise (UsageError if reply.misuse else RefreshdError)(reply.error)
    return reply
