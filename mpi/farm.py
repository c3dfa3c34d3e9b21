"""The two ends of the farm: the master's `Farm` and each worker's `Link`. Payloads are opaque."""

from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct


class FarmError(Exception):
    """The farm cannot go on. The message is one line that names the cause."""


class LinkClosed(Exception):
    """The farm has closed, the master is gone, or it has given this worker up."""


class Joined(Struct, frozen=True, tag=True):
    """A worker is ready. Ids are never reused: a replacement has a new id and the same rank."""

    worker: int
    rank: int
    machine: str


class Message(Struct, frozen=True, tag=True):
    worker: int
    payload: bytes


class Lost(Struct, frozen=True, tag=True):
    """Nothing more comes from this worker. It is dead, or its link is untrusted for good."""

    worker: int
    reason: str


Event = Joined | Message | Lost


class Traffic(Struct, frozen=True):
    """Bytes that the master has sent and received, framing and heartbeats included."""

    sent: int
    received: int


class Farm(Protocol):
    size: int
    """How many workers are expected."""

    fragile: bool
    """Whether a worker's crash takes the master down too."""

    def send(self, worker: int, payload: bytes) -> None:
        """Queue a payload, without blocking. One for a lost worker is dropped."""
        ...

    def poll(self, timeout: float) -> list[Event]:
        """What has happened, in order. Raises FarmError once no worker is left or can start."""
        ...

    def wake(self) -> None:
        """End the current or next poll early. Safe in any thread and in a signal handler."""
        ...

    def traffic(self) -> Traffic: ...

    def close(self, status: int = 0, deadline: float = 10) -> None:
        """Close every link and wait for the workers; kill what is left after `deadline` seconds.

        Ranks that are left are aborted, with `status`, when this process exits.
        """
        ...


class WorkerLink(Protocol):
    def receive(self, timeout: float) -> list[bytes]:
        """The payloads that have arrived, in order. Raises LinkClosed."""
        ...

    def send(self, payload: bytes) -> None:
        """Send from any thread, blocking while the buffer is full. Raises LinkClosed."""
        ...

    def trusted(self) -> bool:
        """False while the master may have given this worker's tasks to another.

        After a pause that the master did not hold against the worker, it turns true again.
        """
        ...

    def working(self, limit: float) -> AbstractContextManager[None]:
        """The worker counts as hung if the block lasts more than `limit` seconds."""
        ...
