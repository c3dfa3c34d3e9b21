"""Periodic jobs. APScheduler says when; the loop does them, in slices between its other work."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC
from typing import TYPE_CHECKING

# APScheduler is slow to import, and a one-shot command has no timetable.
if TYPE_CHECKING:
    from apscheduler.schedulers.base import BaseScheduler
    from apscheduler.triggers.base import BaseTrigger

# Each step is short. It may yield the seconds for which it has nothing to do.
Steps = Iterator[float | None]
Routine = Callable[[], Steps | None]

_SLICE = 0.02


class PeriodicRunner:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._called: deque[tuple[str, Routine]] = deque()
        self._running: dict[str, tuple[Steps, float]] = {}
        self._scheduler: BaseScheduler | None = None

    def every(self, name: str, seconds: float, routine: Routine) -> None:
        from apscheduler.triggers.interval import IntervalTrigger

        self.at(name, IntervalTrigger(seconds=seconds, timezone=UTC), routine)  # type: ignore[arg-type]

    def at(self, name: str, trigger: "BaseTrigger", routine: Routine) -> None:
        self._scheduler = self._scheduler or _start_scheduler()
        self._scheduler.add_job(self.call, trigger, (name, routine), id=name, replace_existing=True)

    def clear(self) -> None:
        """Drop the timetable. What has begun goes on."""
        if self._scheduler:
            self._scheduler.remove_all_jobs()

    def call(self, name: str, routine: Routine) -> None:
        """Do a routine soon, unless it is under way. Safe in any thread."""
        self._called.append((name, routine))
        self._wake()

    def work(self) -> float:
        """Do one slice, and return the seconds until there is more."""
        while self._called:
            name, routine = self._called.popleft()
            if name not in self._running and (steps := routine()) is not None:
                self._running[name] = (steps, 0.0)
        end = time.monotonic() + _SLICE
        while self._running:
            name = min(self._running, key=lambda name: self._running[name][1])
            steps, ready = self._running[name]
            if (now := time.monotonic()) < ready or now > end:
                return max(ready - now, 0.0)
            rest = next(steps, math.inf)
            if rest == math.inf:
                del self._running[name]
            else:
                self._running[name] = (steps, time.monotonic() + (rest or 0))
        return math.inf

    def close(self) -> None:
        if self._scheduler and self._scheduler.running:
            self._scheduler.shutdown(wait=False)
        self._called.clear()
        self._running.clear()


def _start_scheduler() -> "BaseScheduler":
    from apscheduler.executors.debug import DebugExecutor
    from apscheduler.schedulers.background import BackgroundScheduler

    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    # A job only leaves a note for the loop, so it can run on the scheduler's own thread. The
    # default grace of one second would drop jobs whenever the machine is busy.
    scheduler = BackgroundScheduler(
        executors={"default": DebugExecutor()},
        job_defaults={"misfire_grace_time": None, "coalesce": True},
        timezone=UTC,
    )
    scheduler.start()
    return scheduler
