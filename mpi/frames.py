"""What the master and a peer (a rank, process or thread that hosts workers) say to each other.

Frames are MessagePack, checked against these types. Nothing from a peer is ever unpickled.
"""

import msgspec

from .timing import FarmTimeouts


class _Frame(msgspec.Struct, frozen=True, tag=True, array_like=True):
    pass


class Hello(_Frame, frozen=True):
    """The peer is free to run a worker. Every release must be able to read this frame."""

    version: str
    machine: str


class Start(_Frame, frozen=True):
    """Run a worker under this id. `max_bytes` is set where the peer must watch its own size."""

    worker: int
    timing: FarmTimeouts
    max_bytes: int | None


class Ping(_Frame, frozen=True):
    """The peer's heartbeat, stamped by its own clock. The first that names a worker joins it."""

    worker: int | None
    stamp: float


class Pong(_Frame, frozen=True):
    """The master only ever answers, so nothing piles up in front of a frozen peer."""

    worker: int | None
    stamp: float
    accepted: bool


class Packet(_Frame, frozen=True):
    """Payloads, the last of which may go on in the next packet, and how far the other may send."""

    worker: int
    pieces: list[bytes]
    unfinished: bool
    credit: int


class Quit(_Frame, frozen=True):
    """The worker has failed, and its link is already untrusted."""

    worker: int
    reason: str


class Close(_Frame, frozen=True):
    """Stop working; the master waits this many seconds for a Bye."""

    deadline: float


class Bye(_Frame, frozen=True):
    """The peer's last frame."""


class Release(_Frame, frozen=True):
    """The master's last frame: every rank said Bye, so shutting MPI down will not block."""


Frame = Hello | Start | Ping | Pong | Packet | Quit | Close | Bye | Release

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Frame).decode
