"""The link that one worker holds. The peer's thread feeds it, under the lock that they share."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator

from .channel import Channel
from .farm import LinkClosed
from .frames import Packet
from .timing import AwakeClock, FarmTimeouts, elapsed


class PeerLink:
    def __init__(
        self,
        worker: int,
        lock: threading.RLock,
        transmit: Callable[[Packet], None],
        clock: AwakeClock,
        timing: FarmTimeouts,
    ) -> None:
        self.channel = Channel(worker)
        self.closed: str | None = None
        self._transmit = transmit
        self._clock = clock
        self._timing = timing
        self._readable = threading.Condition(lock)
        self._writable = threading.Condition(lock)
        self._inbox: list[bytes] = []
        self._trusted_until = -math.inf
        self._blocks: dict[object, tuple[float, float]] = {}

    def receive(self, timeout: float) -> list[bytes]:
        with self._readable:
            self._readable.wait_for(
                lambda: self._inbox or self.closed, min(timeout, threading.TIMEOUT_MAX)
            )
            if self.closed:
                raise LinkClosed(self.closed)
            payloads, self._inbox = self._inbox, []
            self.channel.mark_read()
            self._flush()
            return payloads

    def send(self, payload: bytes) -> None:
        with self._writable:
            self._writable.wait_for(lambda: self.closed or not self.channel.full)
            if self.closed:
                raise LinkClosed(self.closed)
            # Sent by the caller's thread, so that it is out even if the worker crashes next.
            self.channel.put(payload)
            self._flush()

    def trusted(self) -> bool:
        return not self.closed and elapsed() < self._trusted_until

    @contextlib.contextmanager
    def working(self, limit: float) -> Iterator[None]:
        block = object()
        # The clock may be a tick behind, which must not come out of the worker's time.
        self._blocks[block] = (self._clock.now + self._timing.heartbeat + limit, limit)
        try:
            yield
        finally:
            del self._blocks[block]

    @property
    def occupied(self) -> bool:
        return bool(self._blocks)

    def outlasted(self) -> float | None:
        """The limit of a `working` block that has run past it, if there is one."""
        blocks = self._blocks.copy().values()
        return next((limit for end, limit in blocks if self._clock.now > end), None)

    def confirm(self, stamp: float) -> None:
        """The master heard the ping of this time, so it cannot give up for a while after it."""
        self._trusted_until = stamp + self._timing.trust

    def accept(self, packet: Packet) -> None:
        self._inbox += self.channel.accept(packet)
        self._flush()
        if self._inbox:
            self._readable.notify_all()
        self._writable.notify_all()

    def close(self, reason: str) -> None:
        self.closed = self.closed or reason
        self._readable.notify_all()
        self._writable.notify_all()

    def _flush(self) -> None:
        for packet in self.channel.packets():
            self._transmit(packet)
