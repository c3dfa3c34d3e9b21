"""When each stored page is due, under the threshold that keeps spending on budget."""

import math
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from ....refresh.schedule.budget import FALL, NEAR_DEADLINE, RISE, SAMPLE, Budget
from ....refresh.schedule.scheduler import Scheduler
from ....refresh.status import Status
from ...store import meta
from ...store.connection import Database
from ...store.crawl import scans, transitions
from ...store.crawl.runtime import ForecastSummary
from ...store.crawl.signals import is_coverable
from ...store.records import PageRow
from ..context import Context
from .claims.sources import Sources
from .site_states import SiteStates

# A stored due time may be off by this share of its interval: it is worked out again when it comes.
TOLERANCE = 0.03
# In thresholds: the least gain of a visit that was asked for.
_ASKED = 16


class Timing:
    def __init__(self, db: Database, context: Context, sites: SiteStates) -> None:
        self._db, self._context, self._sites = db, context, sites
        self.population = self._jumps = 0
        self.forecast: ForecastSummary | None = None
        self.sources = Sources(db, context, sites)
        self._build(meta.get(db, "budget"))

    def configure(self) -> None:
        self._build(self.budget.dump())

    def save(self) -> None:
        meta.put(self._db, "budget", self.budget.dump())

    def weight(self, page: PageRow) -> float:
        return page.importance * self._sites[page.site_id].rules.weight * self.untold(page)

    def untold(self, page: PageRow) -> float:
        """The share of the page's changes that no signal is expected to tell of."""
        return self.sources.weight(page.site_id, page.dated_by) if is_coverable(page) else 1.0

    def due(self, page: PageRow, outlook: bytes, hinted_at: float | None) -> float:
        due = min(self._planned(page, outlook), self.sources.poll_at(page))
        if hinted_at is None or hinted_at >= due:
            return due
        pulled = due - (due - hinted_at) * self.sources.credence(page.site_id, page.hinted_by)
        return min(due, max(pulled, (page.fetched_at or 0) + self.scheduler.min_interval))

    def is_extra(self, page: PageRow) -> bool:
        """Whether a visit now is a poll, which steering cannot foresee from the outlook."""
        now = self._context.now
        if page.outlook is None or self.sources.poll_at(page) > now:
            return False
        return self._planned(page, page.outlook) > now

    def _planned(self, page: PageRow, outlook: bytes) -> float:
        threshold, now = self.budget.threshold, self._context.now
        return self.scheduler.next_visit(outlook, threshold, self.weight(page), page.id, now)

    def retime(self, page: PageRow, tolerance: float = 0.0) -> PageRow:
        """Bring a stored due time in line with today's threshold, weight and hints."""
        now = self._context.now
        if page.due is None:
            return page
        if page.fixed or page.outlook is None:
            # Only a clock that went back leaves a retry further off than this.
            due = now if page.due > now + self.scheduler.max_interval else page.due
        else:
            due = self.due(page, page.outlook, page.hinted_at)
        if abs(due - page.due) <= tolerance * abs(due - (page.fetched_at or now)):
            return page
        return transitions.schedule(self._db, page, due)

    def hint(self, page: PageRow, source_id: int) -> None:
        """A feed or sitemap claims that the page has changed."""
        now, due = self._context.now, page.due
        if page.outlook and not page.fixed:
            due = self.due(replace(page, hinted_by=source_id), page.outlook, now)
        transitions.hint(self._db, page, now, due, source_id)

    def gain(self, page: PageRow) -> float:
        """The worth of visiting a due page. It grows with lateness, so each has its turn."""
        now, scheduler = self._context.now, self.scheduler
        assert page.due is not None
        last = page.fetched_at or page.found_at
        late = (now - page.due) / max(page.due - last, scheduler.min_interval)
        least = self.budget.threshold * (1 + late)
        if page.outlook is None or page.status is not Status.STORED:
            return least
        if scheduler.stretch <= 1 and now - last > NEAR_DEADLINE * scheduler.max_interval:
            return math.inf
        gain = max(scheduler.gain(page.outlook, now, self.weight(page)), least)
        # What the user's timetable or a trusted date asks for goes before the routine.
        asked = page.fixed or page.hinted_at is not None
        return max(gain, _ASKED * self.budget.threshold) if asked else gain

    def steer(self) -> bool:
        """Set the threshold, and say whether it has moved enough to call for a sweep."""
        self.population = scans.count_revisited(self._db)
        if self.sources.steer(self.population):
            self.distrust()
        sample = self._sample()
        self.budget.steer(self._context.now, sample, self.population, self._reach())
        forecast = self.budget.forecast(sample, self.population)
        self.forecast = ForecastSummary(*msgspec.structs.astuple(forecast)) if sample else None
        threshold, stretch, basis = self._swept()
        moved = self.budget.threshold / threshold, self.scheduler.stretch / stretch
        return basis != self._basis() or not all(FALL < ratio < RISE for ratio in moved)

    def sweep(self) -> Iterator[None]:
        db, jumps = self._db, self._jumps
        began = (self.budget.threshold, self.scheduler.stretch, self._basis())
        for batch in scans.scheduled(db):
            for page in batch:
                self.retime(page, TOLERANCE)
            yield
        if jumps == self._jumps:
            meta.put(db, "swept", msgspec.msgpack.encode(began))

    def distrust(self) -> None:
        """Have the next steer call for a sweep, since the stored due times may be too late."""
        self._jumps += 1
        meta.put(self._db, "swept", b"")

    def _reach(self) -> float:
        """How many requests a second the sites can take, by their delays and answers."""
        per_host = self._context.settings.fetch.per_host
        # A site counts as quick until it is asked: a slow guess would put off the visits that tell.
        gaps = [
            site.delay + (site.latency / per_host if site.contacted else 0)
            for site in self._sites
            if not site.row.paused
        ]
        return sum(1 / max(gap, 0.001) for gap in gaps) or math.inf

    def _swept(self) -> tuple[float, float, str]:
        saved = meta.get(self._db, "swept")
        return msgspec.msgpack.decode(saved) if saved else (1.0, 1.0, "")

    def _basis(self) -> str:
        settings = self._context.settings
        weights = [(site.host, site.weight) for site in settings.sites]
        refresh = settings.refresh
        modes = [refresh.signals, *(site.signals for site in settings.sites)]
        return repr((refresh.min_interval, refresh.max_interval, weights, modes))

    def _build(self, state: bytes | None) -> None:
        refresh = self._context.settings.refresh
        self.scheduler = Scheduler(refresh.policy, refresh.min_interval, refresh.max_interval)
        self.budget = Budget(self.scheduler, refresh.fetches_per_day, self._context.now, state)

    def _sample(self) -> list[tuple[bytes, float]]:
        sample: list[tuple[bytes, float]] = []
        for rows in scans.outlooks(self._db, SAMPLE // 2 if self.population > 2 * SAMPLE else None):
            for outlook, importance, site_id, dated_by, coverable in rows:
                site = self._sites[site_id]
                if outlook and not site.row.paused:
                    untold = self.sources.weight(site_id, dated_by) if coverable else 1.0
                    sample.append((outlook, importance * site.rules.weight * untold))
            if len(sample) >= SAMPLE:
                break
        return sample
