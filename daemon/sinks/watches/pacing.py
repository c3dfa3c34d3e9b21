"""When a watch without a digest sends, so that a burst becomes one summary."""

from collections import deque

QUIET = 5.0
LONGEST_HOLD = 40.0
MOST_SINGLY = 5
MOST_MESSAGES, PERIOD = 10, 300.0


class Pacing:
    """Matches are held until they stop coming, and a channel gets only so many messages."""

    def __init__(self) -> None:
        self._first: float | None = None
        self._last = 0.0
        self._burst_until = 0.0
        self._sent: deque[float] = deque(maxlen=MOST_MESSAGES)

    def matched(self, now: float) -> None:
        self._first, self._last = now if self._first is None else self._first, now

    def is_due(self, now: float) -> bool:
        if self._first is None or not self._room(now):
            return False
        return now - self._last >= QUIET or now >= max(
            self._first + LONGEST_HOLD, self._burst_until
        )

    def allows_singly(self, count: int, now: float) -> bool:
        return count <= min(MOST_SINGLY, self._room(now))

    def sent(self, now: float) -> None:
        self._sent.append(now)

    def emptied(self, now: float) -> None:
        """Nothing is held any more. If matches are still coming, the next wait is a long one."""
        self._first = None
        self._burst_until = now + PERIOD if now - self._last < QUIET else 0.0

    def _room(self, now: float) -> int:
        return MOST_MESSAGES - sum(now - time < PERIOD for time in self._sent)
