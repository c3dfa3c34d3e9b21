"""A session in a process of its own.

Making chunks of a whole store on a thread would take the interpreter's lock from the coordinator,
and a process can be ended however its target hangs. The settings go through a pipe, since a
command line would show their password.
"""

import logging
import os
import subprocess
import sys
from contextlib import closing, suppress

import msgspec

from ....mpi.environment import without_launcher
from ...config.settings import SinkSettings
from ...errors import RefreshdError
from .session import Session, Step


class SessionProcess:
    def __init__(self, store: str, sink: SinkSettings) -> None:
        self._request = msgspec.json.encode((os.fsencode(store), sink)) + b"\n"
        self._child: subprocess.Popen[bytes] | None = None

    def step(self) -> Step:
        child = self._child = self._child or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=without_launcher(os.environ),
            start_new_session=True,
        )
        assert child.stdin and child.stdout
        try:
            child.stdin.write(self._request)
            child.stdin.flush()
            answer = msgspec.json.decode(child.stdout.readline(), type=Step | str)
        except (OSError, msgspec.DecodeError):
            self.close()
            raise RefreshdError("the process that writes to it has ended") from None
        if isinstance(answer, str):
            raise RefreshdError(answer)
        return answer

    def interrupt(self) -> None:
        """From any thread."""
        if child := self._child:
            child.kill()
            child.wait()

    def close(self) -> None:
        if child := self._child:
            with suppress(OSError):
                child.communicate()
            self._child = None


def main() -> None:
    """Take a step for each line, until the parent ends."""
    logging.disable()
    line = sys.stdin.buffer.readline()
    if not line:
        return
    store, sink = msgspec.json.decode(line, type=tuple[bytes, SinkSettings])
    with closing(Session(os.fsdecode(store), sink)) as session, suppress(BrokenPipeError):
        while line:
            try:
                answer = session.step()
            except RefreshdError as error:
                answer = str(error)
            except Exception as error:
                # Only its type: a library's message may quote the URL.
                answer = f"internal error, {type(error).__name__}"
            with open(sys.stdout.fileno(), "wb", closefd=False) as out:
                out.write(msgspec.json.encode(answer) + b"\n")
            line = sys.stdin.buffer.readline()


if __name__ == "__main__":
    main()
