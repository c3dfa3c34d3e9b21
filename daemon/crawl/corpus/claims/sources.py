"""Each site's front pages, feeds and sitemaps: when they are polled, and what they stand in for."""

import math

from .....refresh.schedule.budget import NEAR_DEADLINE, RISE
from .....refresh.schedule.shares import fair_level
from .....refresh.site.signals import Mode, Signals
from ....config.settings import DAY
from ....store.connection import Database
from ....store.crawl import signals
from ....store.records import PageRow
from ...context import Context
from ..site_states import SiteState, SiteStates

# What polls may take of the budget: at most; at least, though max_interval needs nearly all of it;
# and where max_interval cannot be kept anyway.
_MOST_SHARE, _LEAST_SHARE, _SHORT_SHARE = 0.5, 0.1, 0.3
# And of the requests that a site's delay allows.
_SITE_SHARE = 0.5
_BELIEVED = 0.5


class Sources:
    def __init__(self, db: Database, context: Context, sites: SiteStates) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._models = {site_id: signals.get(db, site_id) for site_id in signals.site_ids(db)}
        self._relied: dict[int, float] = {}  # the most since pages were last timed, by source
        self._population = 0
        self._level, self._polled = math.inf, 0
        self._divide()

    def __getitem__(self, site_id: int) -> Signals:
        return self._models.get(site_id) or Signals()

    def save(self, site_id: int, model: Signals) -> None:
        self._models[site_id] = model
        signals.put(self._db, site_id, model, self._context.now)
        if len(self._models) > 1.1 * self._polled:
            self._divide()

    def mode(self, site_id: int) -> Mode:
        return self._sites[site_id].rules.signals or self._context.settings.refresh.signals

    def weight(self, site_id: int, dated_by: int | None) -> float:
        """What is left of an article's weight, where signals tell of its changes."""
        model = self._models.get(site_id)
        return model.weight(dated_by, self.mode(site_id)) if model else 1.0

    def credence(self, site_id: int, source_id: int | None) -> float:
        mode = self.mode(site_id)
        if source := self[site_id].sources.get(source_id or 0):
            return source.credence(mode)
        return self._sites[site_id].trust.credence if mode == "auto" else float(mode == "trust")

    def is_pressing(self, page: PageRow) -> bool:
        """Whether a page is due for a poll, or on a claim that is believed."""
        if page.hinted_at is not None and self.credence(page.site_id, page.hinted_by) >= _BELIEVED:
            return True
        return self.poll_at(page) <= self._context.now

    def polled(self, site_id: int) -> list[int]:
        return list(self[site_id].sources) if self._polls else []

    def poll_at(self, page: PageRow) -> float:
        model, site = self._models.get(page.site_id), self._sites[page.site_id]
        if not (model and self._polls):
            return math.inf
        least = self._context.settings.refresh.min_interval
        if page.id not in model.sources:
            return model.recheck_at(page.id, least)
        rate = min(self._level * site.rules.weight, self._rate(), _reach(site))
        waits = model.waits(least, self.mode(site.id), rate)
        return model.sources[page.id].polled_at + waits.get(page.id, math.inf)

    def steer(self, population: int) -> bool:
        """Divide the polls' share again, and say whether pages have lost a signal's cover."""
        self._population, lost = population, False
        for site_id, model in self._models.items():
            good, mode = signals.due_times(self._db, model.sources), self.mode(site_id)
            if failed := [s for key, s in model.sources.items() if s.answering and key not in good]:
                for source in failed:
                    source.answering = False
                signals.put(self._db, site_id, model, self._context.now)
            for key, source in model.sources.items():
                relied, most = source.reliance(mode), self._relied.get(key, 0.0)
                fallen = 1 - relied > RISE * (1 - most)
                self._relied[key] = relied if fallen else max(relied, most)
                lost |= fallen
        self._divide()
        return lost

    @property
    def _polls(self) -> bool:
        """The other policies stay as published."""
        return self._context.settings.refresh.policy == "curve"

    def _rate(self) -> float:
        refresh = self._context.settings.refresh
        rate = refresh.fetches_per_day / DAY
        needed = self._population / refresh.max_interval / rate
        spare = min(max(NEAR_DEADLINE - needed, _LEAST_SHARE), _MOST_SHARE)
        return rate * (_SHORT_SHARE if needed > 1 else spare)

    def _divide(self) -> None:
        least, claims = self._context.settings.refresh.min_interval, []
        for site_id, model in self._models.items():
            site = self._sites[site_id]
            if not site.row.paused:
                demand = min(model.demand(least, self.mode(site_id)), _reach(site))
                claims.append((demand, site.rules.weight))
        self._level, self._polled = fair_level(claims, self._rate()), len(self._models)


def _reach(site: SiteState) -> float:
    return _SITE_SHARE / max(site.delay, 0.001)
