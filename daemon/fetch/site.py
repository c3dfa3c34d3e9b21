"""What a worker knows of one site: its lease, pace, robots.txt, tdmrep.json and cookies."""

import contextlib
import math
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass

from ...refresh.urls.parsing import InvalidUrl, resolve
from ..config.settings import Settings
from ..config.sites import site_settings
from .cookies import Cookies
from .pace import Pace
from .records import HostReport, Lease, RobotsFile
from .robots import RobotsRules

ROBOTS_LIFETIME = 86400.0
# How long the last good rules serve before a robots.txt that failed is tried again.
ROBOTS_RETRY = 1800.0
TDMREP_PATH = "/.well-known/tdmrep.json"


@dataclass
class _Robots:
    body: bytes
    fetched: float
    expires: float
    rules: RobotsRules
    tdmrep: bytes | None = None
    tdmrep_due: float = -math.inf


class Site:
    """Hold `lock` to change anything. Times are monotonic."""

    def __init__(self, name: str, settings: Settings, chance: random.Random) -> None:
        self.name = name
        self.lock = threading.Lock()
        self.lease = Lease(name)
        # None until the site is leased.
        self.admits: Callable[[str], str | None] | None = None
        self.pace = Pace(chance)
        self.cookies = Cookies()
        self.address: str | None = None
        self._robots: dict[str, _Robots] = {}
        self._unreported: set[str] = set()
        self._reported_cookies = b""
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.settings = site_settings(settings, self.name)
        self.max_bytes = settings.fetch.max_bytes
        self._reads_tdmrep = settings.fetch.tdmrep
        delay = self.settings.delay
        self.pace.delay = settings.fetch.delay if delay is None else delay

    def renew(self, lease: Lease, now: float, busy: bool) -> None:
        self.pace.wait_until(now + lease.wait)
        # While reports are on their way, or if the lease only repeats itself, ours is the news.
        if not busy:
            if lease.pace != self.lease.pace:
                self.pace.slowness = lease.pace
            if lease.failures != self.lease.failures:
                self.pace.failures = lease.failures
            if lease.cookies not in (self.lease.cookies, self.cookies.saved):
                self._take_cookies(lease)
        if lease.cookie_epoch != self.lease.cookie_epoch:
            self._take_cookies(lease)
        for file in lease.robots:
            # A negative age means that the coordinator's clock has jumped.
            fetched = now - max(file.age, 0.0)
            known = self._robots.get(file.origin)
            if known is None or fetched > known.fetched + 1:
                self._keep(file.origin, file.body, fetched)
                if file.tdmrep is not None:
                    self._keep_tdmrep(file.origin, file.tdmrep)
        self.lease = lease

    def needs_robots(self, origin: str, now: float) -> bool:
        return origin not in self._robots or self._robots[origin].expires <= now

    def learn_robots(self, origin: str, body: bytes, now: float) -> None:
        self._keep(origin, body, now)
        self._unreported.add(origin)

    def needs_tdmrep(self, origin: str, now: float) -> bool:
        """It is read after each reading of robots.txt, if that allows it."""
        due = self._reads_tdmrep and self._robots[origin].tdmrep_due <= now
        return due and self.allows(origin, TDMREP_PATH)

    def learn_tdmrep(self, origin: str, body: bytes | None, now: float) -> None:
        """None if it could not be had; the last good one then stands."""
        if body is None:
            self._robots[origin].tdmrep_due = now + ROBOTS_RETRY
        else:
            self._keep_tdmrep(origin, body)
            self._unreported.add(origin)

    def fall_back(self, origin: str, now: float) -> bool:
        """Go on with the last good rules, if there are any."""
        if known := self._robots.get(origin):
            known.expires = now + ROBOTS_RETRY
        return known is not None

    def allows(self, origin: str, target: str) -> bool:
        return self._robots[origin].rules.allows(target)

    def report(self, now: float) -> HostReport:
        files, sitemaps = [], {}
        for origin in sorted(self._unreported):
            robots = self._robots[origin]
            files.append(RobotsFile(origin, robots.body, now - robots.fetched, robots.tdmrep))
            for named in robots.rules.sitemaps:
                with contextlib.suppress(InvalidUrl):
                    sitemaps[resolve(named, origin + "/")] = None
        self._unreported.clear()
        cookies = self.cookies.saved
        changed, self._reported_cookies = cookies != self._reported_cookies, cookies
        pace = self.pace
        return HostReport(
            wait=max(0.0, pace.ready_at - now),
            pace=pace.slowness,
            delay=pace.gap,
            failures=pace.failures,
            paused_reason=pace.paused_reason if pace.paused_until > now else None,
            address=self.address,
            robots=tuple(files),
            sitemaps=tuple(sitemaps),
            cookies=cookies if changed else None,
            asked=pace.asked_until > now,
        )

    def _take_cookies(self, lease: Lease) -> None:
        self.cookies = Cookies(lease.cookies)
        self._reported_cookies = self.cookies.saved

    def _keep_tdmrep(self, origin: str, body: bytes) -> None:
        self._robots[origin].tdmrep, self._robots[origin].tdmrep_due = body, math.inf

    def _keep(self, origin: str, body: bytes, fetched: float) -> None:
        known = self._robots.get(origin)
        if known is None or known.body != body:
            known = self._robots[origin] = _Robots(body, fetched, 0.0, RobotsRules(body))
        known.fetched, known.expires = fetched, fetched + ROBOTS_LIFETIME
        known.tdmrep_due = -math.inf
        self.pace.crawl_delay = max(each.rules.crawl_delay for each in self._robots.values())
