"""Logs on standard error, for a terminal or for the journal."""

import logging
import os
import sys

from ...mpi.environment import launched
from .terminal import printable

_SYSLOG = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


class _Formatter(logging.Formatter):
    def __init__(self, timed: bool) -> None:
        super().__init__(datefmt="%Y-%m-%d %H:%M:%S")
        self._timed, self._journal = timed, _is_journal()

    def format(self, record: logging.LogRecord) -> str:
        text = printable(super().format(record))
        if self._journal:
            # The journal has its own timestamps, and reads a line's priority from this prefix.
            return "\n".join(f"<{_SYSLOG.get(record.levelno, 2)}>{x}" for x in text.splitlines())
        if not self._timed:
            return f"refreshd: {text}"
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return f"{self.formatTime(record, self.datefmt)} {level}{text}"


def start_logging(verbose: bool, daemon: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(timed=daemon))
    # Libraries log what they make of each page, and may quote it.
    logging.basicConfig(handlers=[handler], level=logging.CRITICAL, force=True)
    usual = logging.INFO if daemon else logging.WARNING
    logging.getLogger("refreshd").setLevel(logging.DEBUG if verbose else usual)


def _is_journal() -> bool:
    # mpiexec stands between a rank and the journal, so the stream itself tells nothing.
    if launched() and "JOURNAL_STREAM" in os.environ and "NOTIFY_SOCKET" in os.environ:
        return True
    try:
        stream = os.fstat(sys.stderr.fileno())
    except (OSError, ValueError):
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
