"""A job's progress on standard error: a bar on a terminal, and elsewhere a line now and then."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..control.commands import CommandReply
from .terminal import warn

_LINE_EVERY = 15.0


@contextmanager
def progress(bar: bool) -> Iterator[Callable[[CommandReply], None]]:
    if not bar or not sys.stderr.isatty():
        yield _lines()
        return
    from tqdm import tqdm

    # tqdm draws nothing on a terminal that does not tell its size.
    columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    with tqdm(unit=" pages", leave=False, ncols=columns - 1, nrows=24, miniters=0) as meter:

        def show(answer: CommandReply) -> None:
            done = sum(answer.counts.values())
            meter.total = done + answer.left
            meter.update(done - meter.n)

        yield show


def _lines() -> Callable[[CommandReply], None]:
    said = time.monotonic()

    def show(answer: CommandReply) -> None:
        nonlocal said
        if time.monotonic() - said >= _LINE_EVERY and answer.left:
            said = time.monotonic()
            warn(f"{sum(answer.counts.values()):,} pages done, {answer.left:,} to go")

    return show
