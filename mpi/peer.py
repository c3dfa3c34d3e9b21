"""The far end of the farm: a rank, process or thread that runs workers when the master says so."""

import pkgutil
import socket
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

import psutil

from .farm import LinkClosed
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
from .link import PeerLink
from .timing import AwakeClock, FarmTimeouts, elapsed
from .wire import Wire

MASTER = 0


class Peer:
    """`serve` runs the workers, one after another. A thread keeps in touch with the master."""

    def __init__(self, wire: Wire, entry: str, version: str, timing: FarmTimeouts) -> None:
        self._wire = wire
        self._entry = entry
        self._version = version
        self._timing = timing
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._clock = AwakeClock()
        self._order: Start | None = None
        self._max_bytes: int | None = None
        self._link: PeerLink | None = None
        self._quit: Quit | None = None
        self._next_ping = 0.0
        self._heard: float | None = None
        self._close: Close | None = None
        self._said_bye = False
        self._ended = False

    def serve(self) -> None:
        """Return once the master has let this peer go, or has hung up."""
        thread = threading.Thread(target=self._keep_in_touch, name="farm-peer", daemon=True)
        thread.start()
        while order := self._await_order():
            self._before_worker()
            self._run_worker(order)
        with self._lock:
            self._send(Bye())
            self._said_bye = True
        thread.join()

    def _before_worker(self) -> None:
        """The last worker, if there was one, has returned, and another is about to run."""

    def _on_hang(self) -> None:
        """The worker has outlasted a limit, and has been reported."""

    def _on_silence(self, seconds: float) -> None:
        """The master is overdue. On a socket that proves nothing, since its death would show."""

    def _on_end(self, trouble: str | None) -> None:
        """Nothing more will be heard from the master."""

    def _await_order(self) -> Start | None:
        with self._changed:
            self._changed.wait_for(lambda: not self._quit or self._close or self._ended)
            self._link = None
            self._send(Hello(self._version, socket.gethostname()))
            self._changed.wait_for(lambda: self._order or self._close or self._ended)
            order, self._order = self._order, None
            return None if self._close or self._ended else order

    def _run_worker(self, order: Start) -> None:
        try:
            function: Callable[[PeerLink], object] = pkgutil.resolve_name(self._entry)
            function(self._join(order))
            reason = "stopped by itself"
        except BaseException as error:
            reason = _describe(error)
        with self._lock:
            if self._link:
                self._give_up(self._link, reason)
            else:
                self._send(Quit(order.worker, reason))

    def _join(self, order: Start) -> PeerLink:
        with self._lock:
            if self._close or self._ended:
                raise LinkClosed("the farm has closed")
            self._link = PeerLink(order.worker, self._lock, self._send, self._clock, self._timing)
            self._ping()
            return self._link

    def _give_up(self, link: PeerLink, reason: str) -> None:
        if not link.closed:
            link.close(reason)
            self._quit = Quit(link.channel.worker, reason)
            self._report_quit()

    def _report_quit(self) -> None:
        """What the worker sent before it failed is still good, and goes first."""
        if self._quit and self._link and self._link.channel.drained:
            self._send(self._quit)
            self._quit = None
            self._changed.notify_all()

    def _send(self, frame: Frame) -> None:
        if not self._said_bye and not self._ended:
            self._wire.send(MASTER, encode(frame))
            if not isinstance(frame, Ping):
                self._wire.hurry()

    def _ping(self) -> None:
        self._send(Ping(self._link.channel.worker if self._link else None, elapsed()))

    def _keep_in_touch(self) -> None:
        try:
            while True:
                with self._lock:
                    self._turn()
                    if self._ended:
                        return
                    watch = self._wire.watch(self._link is not None and self._link.occupied)
                self._wire.bell.wait(self._next_ping - self._clock.now, [watch])
        except Exception as error:
            with self._lock:
                self._end(f"lost touch with the master: {_describe(error)}")

    def _turn(self) -> None:
        self._clock.tick(self._timing)
        for _, data in self._wire.exchange():
            if data is None:
                self._end("the master is gone")
                return
            self._heard = self._clock.now
            self._handle(decode(data))
        if self._clock.now >= self._next_ping:
            self._next_ping = self._clock.now + self._timing.heartbeat
            # Until the master first speaks it is not listening, and may have no use for a farm.
            if self._heard is not None:
                self._check_health(self._clock.now - self._heard)
                self._ping()

    def _handle(self, frame: Frame) -> None:
        link = self._link
        if not isinstance(frame, Pong):
            self._wire.hurry()
        match frame:
            case Packet() if link and frame.worker == link.channel.worker:
                link.accept(frame)
                self._report_quit()
            case Pong() if link and frame.worker == link.channel.worker:
                if frame.accepted:
                    link.confirm(frame.stamp)
                else:
                    link.close("the master has given this worker up")
                    self._quit = None
                    self._changed.notify_all()
            case Start():
                self._order, self._timing, self._max_bytes = frame, frame.timing, frame.max_bytes
                self._next_ping = self._clock.now
                self._changed.notify_all()
            case Close():
                self._close = frame
                if link:
                    link.close("the farm has closed")
                self._changed.notify_all()
            case Release():
                self._end(None)

    def _check_health(self, silent: float) -> None:
        if silent > self._timing.orphan + (self._close.deadline if self._close else 0):
            self._on_silence(silent)
        link = self._link
        if not link or link.closed:
            return
        if (limit := link.outlasted()) is not None:
            self._give_up(link, f"hung: one piece of work took more than {limit:g} s")
            self._on_hang()
        elif reason := outgrown(psutil.Process(), self._max_bytes):
            self._give_up(link, reason)

    def _end(self, trouble: str | None) -> None:
        self._ended = True
        if self._link:
            self._link.close(trouble or "the farm has closed")
        self._changed.notify_all()
        self._on_end(trouble)


def outgrown(process: psutil.Process, max_bytes: int | None) -> str | None:
    """The reason to give a worker up for its size, if there is one."""
    if max_bytes is None or (size := process.memory_info().rss) <= max_bytes:
        return None
    return f"grew to {size / 1e6:,.0f} MB, over its limit of {max_bytes / 1e6:,.0f} MB"


def _describe(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = " ".join(f"{type(error).__name__}: {error}".split())[:300].removesuffix(":")
    # A lone surrogate, as from a file name, could not be encoded in a frame.
    line = f"raised {text} ({Path(place.filename).name}, line {place.lineno})"
    return line.encode(errors="backslashreplace").decode()
