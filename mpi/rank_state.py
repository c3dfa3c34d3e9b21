"""The master's view of one rank: its peer, the worker on it, and when to give that worker up."""

import enum
import logging
import math
from collections.abc import Callable, Iterator

import msgspec

from .channel import Channel
from .farm import Event, FarmError, Joined, Lost, Message
from .frames import (
    Bye,
    Close,
    Frame,
    Hello,
    Packet,
    Ping,
    Pong,
    Quit,
    Release,
    Start,
    decode,
    encode,
)
from .hosts import Host
from .timing import AwakeClock, FarmTimeouts

log = logging.getLogger(__name__)

# A rank counts as unable to start after this many workers in a row that never joined, or that
# never sent anything. The second is higher, since a bad task can kill a sound worker.
_MAX_UNJOINED = 3
_MAX_BARREN = 8
_SAME_RELEASE = "install the same release on every machine"


class Phase(enum.Enum):
    VACANT = enum.auto()  # the host is to be started
    AWAITED = enum.auto()  # its Hello is due
    FREE = enum.auto()  # it is to be told to run a worker
    STARTING = enum.auto()
    WORKING = enum.auto()
    MISSING = enum.auto()  # a peer that cannot be replaced does not answer; it may come back
    LEFT = enum.auto()


class RankState:
    def __init__(
        self,
        host: Host,
        version: str,
        timing: FarmTimeouts,
        clock: AwakeClock,
        ids: Iterator[int],
        report: Callable[[Event], None],
    ) -> None:
        self.host = host
        self.state = Phase.VACANT if host.started_by_master else Phase.AWAITED
        self.due = 0.0 if host.started_by_master else timing.start
        """When the present state runs out."""
        self.trouble = ""
        self.sent = 0
        self.received = 0
        self._version = version
        self._timing = timing
        self._clock = clock
        self._ids = ids
        self._report = report
        self._machine = ""
        self._channel = Channel(0)
        self._unjoined = 0
        self._barren = 0
        self._retry_at = 0.0
        self._closing = False

    @property
    def hopeful(self) -> bool:
        """Whether a worker is here, or can be expected."""
        if self.state in (Phase.WORKING, Phase.MISSING):
            return self.state is Phase.WORKING
        return self._unjoined < _MAX_UNJOINED and self._barren < _MAX_BARREN

    def send(self, payload: bytes) -> None:
        self._channel.put(payload)
        self._flush()

    def mark_read(self) -> None:
        self._channel.mark_read()
        self._flush()

    def handle(self, data: bytes | None) -> None:
        if data is None:
            self._fail(self.host.cause_of_death(), responsive=False)
            return
        self.received += len(data)
        try:
            frame = decode(data)
        except msgspec.DecodeError:
            raise FarmError(
                f"rank {self.host.rank} sent a message that rank 0 cannot read: {_SAME_RELEASE}"
            ) from None
        if isinstance(frame, Ping):
            self._answer(frame)
        else:
            self.host.wire.hurry()
            self._act_on(frame)
        if self.state is Phase.WORKING:
            self.due = self._clock.now + self._timing.silence

    def supervise(self) -> None:
        """Look the peer over, and act on a state that has run out."""
        if self._closing:
            return
        if fault := self.host.fault():
            self._fail(fault, responsive=False)
        if self._clock.now < self.due:
            return
        match self.state:
            case Phase.VACANT:
                self._start_host()
            case Phase.FREE:
                self._channel = Channel(next(self._ids))
                self._transmit(Start(self._channel.worker, self._timing, self.host.own_limit))
                self._enter(Phase.STARTING, self._timing.start)
            case Phase.WORKING:
                silence = f"{self._timing.silence:g} s"
                self._fail(f"silent for {silence}: frozen, stuck or cut off", responsive=False)
            case Phase.AWAITED if self.trouble and not self.host.replaceable:
                self._enter(Phase.MISSING)
            case Phase.AWAITED | Phase.STARTING:
                self._fail(f"did not start within {self._timing.start:g} s", responsive=False)

    def close(self, deadline: float) -> None:
        self._closing = True
        self.due = math.inf
        if self.state is Phase.VACANT or (
            self.host.replaceable and self.state is not Phase.WORKING
        ):
            self._enter(Phase.LEFT)
        else:
            self._transmit(Close(deadline))

    def release(self) -> None:
        self._transmit(Release())

    def _start_host(self) -> None:
        self._enter(Phase.AWAITED, self._timing.start)
        try:
            self.host.start()
        except OSError as error:
            self._fail(f"could not be started: {error}", responsive=False)

    def _answer(self, ping: Ping) -> None:
        ours = ping.worker == self._channel.worker
        if ours and self.state is Phase.STARTING:
            self.state = Phase.WORKING
            self._unjoined = 0
            self._report(Joined(self._channel.worker, self.host.rank, self._machine))
        self._transmit(Pong(ping.worker, ping.stamp, ours and self.state is Phase.WORKING))

    def _act_on(self, frame: Frame) -> None:
        current = self._channel.worker if self.state in (Phase.STARTING, Phase.WORKING) else None
        match frame:
            case Bye():
                self._enter(Phase.LEFT)
            case _ if self._closing:
                pass
            case Packet() if frame.worker == current:
                for payload in self._channel.accept(frame):
                    self._barren = 0
                    self._report(Message(frame.worker, payload))
                self._flush()
            case Quit() if frame.worker == current:
                self._fail(frame.reason, responsive=True)
            case Hello():
                if frame.version != self._version:
                    raise FarmError(
                        f"rank {self.host.rank} on {frame.machine} runs version {frame.version}, "
                        f"but rank 0 runs {self._version}: {_SAME_RELEASE}"
                    )
                if self.state in (Phase.AWAITED, Phase.MISSING):
                    self._machine = frame.machine
                    self._enter(Phase.FREE, self._retry_at - self._clock.now)

    def _fail(self, reason: str, responsive: bool) -> None:
        if self.host.replaceable:
            self.host.stop()
        if self._closing:
            self._enter(Phase.LEFT)
            return
        if self.state is Phase.VACANT:
            return  # the rest of what a killed process had sent
        if self.state is Phase.WORKING:
            self._report(Lost(self._channel.worker, reason))
        else:
            self._unjoined += 1
            # A farm that cannot start at all raises, and that one line is enough.
            level = logging.WARNING if self._unjoined > _MAX_UNJOINED else logging.DEBUG
            log.log(level, "the worker of rank %d %s", self.host.rank, reason)
        self.trouble = reason
        self._channel = Channel(0)
        pause = min(self._timing.first_retry * 2 ** min(self._barren, 20), self._timing.last_retry)
        self._barren += 1
        self._retry_at = self._clock.now + pause
        if self.host.replaceable:
            self._enter(Phase.VACANT, pause)
        elif responsive:
            self._enter(Phase.AWAITED, self._timing.silence)
        else:
            self._enter(Phase.MISSING)

    def _enter(self, state: Phase, seconds: float = math.inf) -> None:
        self.state = state
        self.due = self._clock.now + seconds

    def _flush(self) -> None:
        if not self._closing:
            for packet in self._channel.packets():
                self._transmit(packet)

    def _transmit(self, frame: Frame) -> None:
        data = encode(frame)
        self.sent += len(data)
        self.host.wire.send(self.host.rank, data)
        if not isinstance(frame, Pong):
            self.host.wire.hurry()
