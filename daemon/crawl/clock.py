"""Noticing that the wall clock has been set."""

import time

_JUMP = 30.0


class Clock:
    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def read(self) -> tuple[float, float]:
        """The time, and how far the clock has jumped since the last reading, if it has."""
        now = time.time()
        offset = now - time.monotonic()
        jump, self._offset = offset - self._offset, offset
        return now, jump if abs(jump) > _JUMP else 0.0
