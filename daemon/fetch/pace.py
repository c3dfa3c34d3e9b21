"""When a host may next be asked. Times are monotonic, and are passed in."""

import random
from collections import deque
from collections.abc import Mapping

from .head import http_date

MAX_RETRY_AFTER = 86400.0
MAX_PACE = 30.0
MAX_BACKOFF = 3600.0
FAILURES_TO_PAUSE = 5
NEVER = float("-inf")

# A host has slowed when this many answers in a row each took over twice its usual worst
# (the 90th percentile), plus a margin that a busy worker's own delays stay within.
_SLOW_RUN = 4
_SLOW_MARGIN = 0.2
# After this many, slow is how the host is.
_NEW_NORMAL = 50
_RECOVERY = 0.7


def retry_after(headers: Mapping[str, str], unix_time: float) -> float | None:
    value = headers.get("retry-after", "")
    seconds = value.partition(",")[0]
    if seconds.isascii() and seconds.replace(".", "", 1).isdigit():
        return min(float(seconds), MAX_RETRY_AFTER)
    if (until := http_date(value)) is None:
        return None
    # The server's clock may differ from ours.
    now = http_date(headers.get("date", "")) or unix_time
    return min(max(until - now, 0.0), MAX_RETRY_AFTER)


class Pace:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self.delay = 0.0
        self.crawl_delay = 0.0
        self.slowness = 0.0
        self.failures = 0
        self.paused_until = 0.0
        self.paused_reason: str | None = None
        # The end of the pause that the host itself asked for.
        self.asked_until = NEVER
        # When the latest request that is still unanswered will have reached the server.
        self.presumed_contact = NEVER
        # The last page that was served. Asking for it again tells a broken section, which must
        # not keep the rest of a site paused, from a broken host.
        self.probe_url: str | None = None
        self._not_before = 0.0
        self._last_contact = NEVER
        self._usual: deque[float] = deque(maxlen=40)
        self._slow_run: list[float] = []
        self._bad_pages: deque[int] = deque(maxlen=64)

    @property
    def gap(self) -> float:
        return max(self.delay, self.crawl_delay, self.slowness)

    @property
    def ready_at(self) -> float:
        contact = max(self._last_contact, self.presumed_contact)
        return max(contact + self.gap, self._not_before, self.paused_until)

    @property
    def failing(self) -> bool:
        return self.failures >= FAILURES_TO_PAUSE

    def wait_until(self, time: float) -> None:
        self._not_before = max(self._not_before, time)

    def pause(self, until: float, reason: str) -> None:
        if until > self.paused_until:
            self.paused_until, self.paused_reason = until, reason

    def contacted(self, now: float) -> None:
        self._last_contact = max(self._last_contact, now)

    def answered(self, now: float, url: str, latency: float) -> None:
        self.failures = 0
        if now >= self.paused_until:
            self.paused_reason = None
        if hash(url) in self._bad_pages:
            self._bad_pages.remove(hash(url))
        if self._is_slow(latency):
            self._slow_run.append(latency)
        else:
            # A short run of slow answers is jitter, and so part of what is usual.
            self._usual.extend(self._slow_run if len(self._slow_run) < _SLOW_RUN else ())
            self._usual.append(latency)
            self._slow_run.clear()
        if len(self._slow_run) >= _NEW_NORMAL:
            self._usual.extend(self._slow_run)
            self._slow_run.clear()
        self.slowness = self.slowness * _RECOVERY if self.slowness > 0.02 else 0.0
        if len(self._slow_run) >= _SLOW_RUN:
            self.slowness = min(max(self.slowness, latency), MAX_PACE)

    def page_failed(self, now: float, url: str, reason: str) -> None:
        """A failure that may be the page's own, and so counts once for each page."""
        known = hash(url) in self._bad_pages
        if not known:
            self._bad_pages.append(hash(url))
        if not known or self.failing:
            self._count_failure(now, reason, at_once=False)

    def host_failed(self, now: float, reason: str, at_once: bool = False) -> None:
        self.probe_url = None
        self._count_failure(now, reason, at_once)

    def _count_failure(self, now: float, reason: str, at_once: bool) -> None:
        if now < self.paused_until:
            # It was already in flight when the pause began.
            return
        self.failures = max(self.failures + 1, FAILURES_TO_PAUSE if at_once else 0)
        if self.failing:
            doublings = min(self.failures - FAILURES_TO_PAUSE, 20)
            backoff = min(max(1.0, self.gap) * 2**doublings, MAX_BACKOFF)
            self.pause(now + backoff * self._chance.uniform(0.75, 1.25), reason)

    def told_to_wait(self, now: float, status: int, seconds: float | None) -> None:
        if status == 429:
            self.slowness = min(max(2 * self.slowness, 2 * self.delay, 0.25), MAX_PACE)
        if seconds:
            self.asked_until = max(self.asked_until, now + seconds)
            self.pause(now + seconds, f"HTTP {status}, with Retry-After of {seconds:.0f} s")
        else:
            self.host_failed(now, f"HTTP {status}", at_once=True)

    def _is_slow(self, latency: float) -> bool:
        if latency < _SLOW_MARGIN or len(self._usual) < _SLOW_RUN:
            return False
        return latency > 2 * sorted(self._usual)[len(self._usual) * 9 // 10] + _SLOW_MARGIN
