"""One end of a worker's stream of payloads, with flow control. No I/O and no locking.

Payloads travel in packets of bounded size, and only as far as the receiver has given credit. So a
heartbeat never waits behind more than one window, and a reader that falls behind holds at most
its buffer, one window and one payload.
"""

from collections import deque
from collections.abc import Iterator

from .frames import Packet

PACKET_BYTES = 128 * 1024
WINDOW_BYTES = 512 * 1024
BUFFER_BYTES = 2 * 1024 * 1024
# Charged for every piece, so that a flood of tiny payloads is bounded too.
_OVERHEAD = 64


class Channel:
    def __init__(self, worker: int) -> None:
        self.worker = worker
        self._outbox: deque[memoryview] = deque()
        self._queued = 0
        self._sent = 0
        self._credit = WINDOW_BYTES
        self._partial: list[bytes] = []
        self._received = 0
        self._unread = 0
        self._granted = WINDOW_BYTES

    @property
    def full(self) -> bool:
        return self._queued >= BUFFER_BYTES

    @property
    def drained(self) -> bool:
        return not self._outbox

    def put(self, payload: bytes) -> None:
        self._outbox.append(memoryview(payload))
        self._queued += len(payload) + _OVERHEAD

    def packets(self) -> Iterator[Packet]:
        """What can be sent now: payloads as far as credit goes, and credit for the other end."""
        while self._outbox and self._sent < self._credit:
            yield self._fill_packet()
        if self._grant() - self._granted >= WINDOW_BYTES // 2:
            yield self._packet([], unfinished=False)

    def accept(self, packet: Packet) -> list[bytes]:
        """The payloads that this packet completes. They fill the buffer until `mark_read`."""
        self._credit = packet.credit
        payloads: list[bytes] = []
        for number, piece in enumerate(packet.pieces, 1):
            self._received += len(piece) + _OVERHEAD
            self._partial.append(piece)
            if number < len(packet.pieces) or not packet.unfinished:
                payloads.append(b"".join(self._partial))
                self._partial.clear()
                self._unread += len(payloads[-1]) + _OVERHEAD
        return payloads

    def mark_read(self) -> None:
        self._unread = 0

    def _fill_packet(self) -> Packet:
        pieces: list[bytes] = []
        room = PACKET_BYTES
        while self._outbox and room > 0:
            payload = self._outbox.popleft()
            piece, rest = payload[:room], payload[room:]
            pieces.append(bytes(piece))
            cost = len(piece) + _OVERHEAD
            self._sent += cost
            room -= cost
            if rest:
                self._outbox.appendleft(rest)
                self._queued -= len(piece)
                return self._packet(pieces, unfinished=True)
            self._queued -= cost
        return self._packet(pieces, unfinished=False)

    def _packet(self, pieces: list[bytes], unfinished: bool) -> Packet:
        self._granted = self._grant()
        return Packet(self.worker, pieces, unfinished, self._granted)

    def _grant(self) -> int:
        return self._received + WINDOW_BYTES if self._unread < BUFFER_BYTES else self._granted
