"""Keeping the budget's threshold and the ranking in step with the collection."""

from collections.abc import Iterator

from ..corpus.copies import Copies
from ..corpus.discovery import Discovery
from ..corpus.timing import Timing
from .periodic import PeriodicRunner
from .ranker import Ranker

_GROWTH = 1.25
_GROWTH_CHECK = 1.0


class Steering:
    def __init__(
        self,
        runner: PeriodicRunner,
        timing: Timing,
        copies: Copies,
        discovery: Discovery,
        ranker: Ranker,
    ) -> None:
        self._runner, self._timing, self._copies = runner, timing, copies
        self._discovery, self._ranker = discovery, ranker
        self._steering_every = 0.0
        self._steered_for = 0

    def plan(self, rank_every: float) -> None:
        self._steering_every = 0.0
        self._runner.call("steer", self._steer)
        self._runner.call("rank", self._ranker.run)
        self._runner.every("rank", rank_every, self._ranker.run)

    def wind_up(self) -> Iterator[float | None]:
        if self._ranker.is_small:
            yield from self._ranker.run()
        if self._timing.steer():
            yield from self._timing.sweep()

    def _steer(self) -> None:
        timing, self._steered_for = self._timing, self._copies.count
        if timing.steer():
            self._runner.call("sweep", timing.sweep)
        every = timing.budget.steer_every(timing.population)
        if not 0.8 * every < self._steering_every < 1.25 * every:
            self._steering_every = every
            self._runner.every("steer", every, self._steer)

    def watch_growth(self, daemon: bool) -> Iterator[float]:
        """A young crawl changes faster than the timetable allows for."""
        while True:
            yield _GROWTH_CHECK
            self._discovery.recount()
            if self._ranker.has_grown():
                self._runner.call("rank", self._ranker.run)
            if daemon and self._copies.count > _GROWTH * self._steered_for:
                self._steer()
