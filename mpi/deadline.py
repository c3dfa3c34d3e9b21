"""Deadlines on calls into MPI, which can wait for ever while they hold the GIL."""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

from .process import flush_output

# No thread of ours would get to run, so a process keeps the time. It ends when its input does.
_TIMEKEEPER = """
import os, select, sys
seconds, last_words = sys.argv[1:]
if not select.select([0], [], [], float(seconds))[0]:
    try:
        print(last_words, file=sys.stderr, flush=True)
    finally:
        os.kill(os.getppid(), 9)
"""


@contextlib.contextmanager
def killed_after(seconds: float, last_words: str) -> Iterator[None]:
    """Kill this process, and so end the job, if the block takes too long."""
    flush_output()
    command = [sys.executable, "-I", "-S", "-c", _TIMEKEEPER, str(seconds), last_words]
    # A session of its own keeps it from the signals that the launcher passes on.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as keeper:
        try:
            yield
        finally:
            keeper.kill()
