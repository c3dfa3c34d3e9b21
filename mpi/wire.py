"""Carrying frames between ranks without ever blocking: the interface, and its form on sockets."""

import contextlib
import select
import socket
import struct
from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct

_LENGTH = struct.Struct("!I")
_READ_BYTES = 256 * 1024
# poll() takes milliseconds in a C int.
_LONGEST_WAIT = 86400.0


class Watch(Struct, frozen=True):
    """When a wire next needs attention: on these (descriptor, poll mask) pairs, or in time."""

    descriptors: list[tuple[int, int]]
    within: float = _LONGEST_WAIT


class Doorbell:
    """Ends another thread's wait. It takes no lock, so a signal handler may ring it."""

    def __init__(self) -> None:
        self._button, self._bell = socket.socketpair()
        self._button.setblocking(False)
        self._bell.setblocking(False)

    def ring(self) -> None:
        # If the socket is full it has been rung already; if closed, nobody is waiting.
        with contextlib.suppress(OSError):
            self._button.send(b"\0")

    def wait(self, timeout: float, watches: Iterable[Watch] = ()) -> None:
        poller = select.poll()
        poller.register(self._bell, select.POLLIN)
        for watch in watches:
            timeout = min(timeout, watch.within)
            for descriptor, mask in watch.descriptors:
                poller.register(descriptor, mask)
        ready = poller.poll(1000 * min(max(timeout, 0), _LONGEST_WAIT))
        if (self._bell.fileno(), select.POLLIN) in ready:
            self._bell.recv(4096)

    def close(self) -> None:
        self._button.close()
        self._bell.close()


class Wire(Protocol):
    """Frames to and from peers, in order for each. Its owner calls it under one lock."""

    bell: Doorbell
    """Rung when `watch` has changed."""

    def send(self, rank: int, frame: bytes) -> None: ...

    def exchange(self) -> list[tuple[int, bytes | None]]:
        """Move what can be moved, and return (rank, frame) arrivals. None: that peer hung up."""
        ...

    def watch(self, occupied: bool = False) -> Watch:
        """`occupied`: the reader has work in hand, so what arrives may wait a little."""
        ...

    def hurry(self) -> None:
        """Work is flowing, so more is likely soon."""
        ...


class _Connection:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.unsent = bytearray()
        self._unparsed = bytearray()

    @property
    def mask(self) -> int:
        return select.POLLIN | (select.POLLOUT if self.unsent else 0)

    def write(self) -> None:
        try:
            del self.unsent[: self.socket.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            # Reading reports the hang-up, after the peer's last frames.
            self.unsent.clear()

    def read(self) -> list[bytes | None]:
        try:
            data = self.socket.recv(_READ_BYTES)
        except BlockingIOError:
            return []
        except OSError:
            return [None]
        if not data:
            return [None]
        self._unparsed += data
        frames: list[bytes | None] = []
        while len(self._unparsed) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(self._unparsed)[0]
            if len(self._unparsed) < end:
                break
            frames.append(bytes(self._unparsed[_LENGTH.size : end]))
            del self._unparsed[:end]
        return frames


class SocketWire:
    """Length-prefixed frames over socket pairs, which have no address that others could reach."""

    def __init__(self, bell: Doorbell) -> None:
        self.bell = bell
        self._connections: dict[int, _Connection] = {}

    def attach(self, rank: int, connection: socket.socket) -> None:
        self._connections[rank] = _Connection(connection)

    def detach(self, rank: int) -> None:
        if connection := self._connections.pop(rank, None):
            connection.socket.close()

    def send(self, rank: int, frame: bytes) -> None:
        if connection := self._connections.get(rank):
            was_idle = not connection.unsent
            connection.unsent += _LENGTH.pack(len(frame)) + frame
            connection.write()
            if was_idle and connection.unsent:
                self.bell.ring()

    def exchange(self) -> list[tuple[int, bytes | None]]:
        if not self._connections:
            return []
        poller = select.poll()
        for connection in self._connections.values():
            poller.register(connection.socket, connection.mask)
        ready = dict(poller.poll(0))
        arrivals: list[tuple[int, bytes | None]] = []
        for rank, connection in list(self._connections.items()):
            if connection.socket.fileno() in ready:
                if connection.unsent:
                    connection.write()
                frames = connection.read()
                arrivals += [(rank, frame) for frame in frames]
                if None in frames:
                    self.detach(rank)
        return arrivals

    def watch(self, occupied: bool = False) -> Watch:
        return Watch([(each.socket.fileno(), each.mask) for each in self._connections.values()])

    def hurry(self) -> None:
        """A socket wakes its reader by itself."""
