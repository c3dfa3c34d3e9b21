"""The farm's timeouts, and the clocks that they are measured on."""

import math
import os
import time

from msgspec import Struct, structs

from .farm import FarmError

SCALE_VARIABLE = "REFRESHD_TIMEOUT_SCALE"


class FarmTimeouts(Struct, frozen=True):
    """Seconds. `trust` must end well before `silence`, or two workers could share a task."""

    heartbeat: float = 1.0
    trust: float = 10.0  # a worker acts for this long after sending a ping that was answered
    silence: float = 15.0  # the master gives up a worker that it has not heard from
    orphan: float = 25.0  # a rank exits if it has not heard from the master
    start: float = 120.0  # for a process to start and import its code
    leave: float = 20.0  # for MPI to shut down, once every rank has agreed to
    first_retry: float = 0.1
    last_retry: float = 30.0

    def scaled(self, factor: float) -> "FarmTimeouts":
        """All timeouts times `factor`, but starting and leaving get no faster for being hurried."""
        scaled = FarmTimeouts(*(seconds * factor for seconds in structs.astuple(self)))
        return structs.replace(
            scaled, start=max(self.start, scaled.start), leave=max(self.leave, scaled.leave)
        )

    @classmethod
    def from_environment(cls) -> "FarmTimeouts":
        text = os.environ.get(SCALE_VARIABLE) or "1"
        try:
            factor = float(text)
        except ValueError:
            factor = math.nan
        if not 0.01 <= factor <= 1000:
            raise FarmError(f"{SCALE_VARIABLE} must be a number from 0.01 to 1000, not {text!r}")
        return cls().scaled(factor)


class AwakeClock:
    """Counts only the time in which its thread was running, and so could have heard a peer.

    A long gap between ticks means that this process was suspended or starved. That says nothing
    against the peer, which was probably in the same state.
    """

    def __init__(self) -> None:
        self.now = 0.0
        self._ticked = time.monotonic()

    def tick(self, timing: FarmTimeouts) -> None:
        ticked = time.monotonic()
        self.now += min(ticked - self._ticked, 2 * timing.heartbeat)
        self._ticked = ticked


_SINCE_BOOT = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def elapsed() -> float:
    """A clock that runs on through a suspend, as the master's may have on another machine."""
    return time.clock_gettime(_SINCE_BOOT)
