"""Replays of a trace under several policies and budgets, and what each came to."""

import time
from collections.abc import Iterator, Sequence

from msgspec import Struct
from tqdm import tqdm

from ...refresh.schedule.policies import Policy, PolicyError, load_policy
from ...refresh.schedule.replay import replay
from ...refresh.schedule.scheduler import Scheduler
from ...refresh.schedule.trace import Trace
from ..config.settings import DAY, RefreshSettings
from ..errors import RefreshdError, UsageError
from ..reports.budget import Freshness

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


class Run(Struct, frozen=True):
    policy: str
    budget: float
    """Fetches allowed a day."""
    pages: int
    days: float
    fetches: int
    fetches_per_day: float
    fetches_per_page_day: float
    staleness: float
    forecast: Freshness
    state_bytes: int
    visits_per_second: int
    """How fast the replay ran, in CPU time."""


def policy_named(name: str) -> Policy:
    try:
        return load_policy(name)
    except PolicyError as error:
        raise UsageError(str(error)) from None


def simulate(
    trace: Trace,
    limits: RefreshSettings,
    pairs: Sequence[tuple[str, float]],
    crawl_first: bool = True,
) -> Iterator[tuple[Run, dict[str, list[float]]]]:
    """For each (policy, budget): the result, and the times at which each URL was fetched."""
    with tqdm(total=len(pairs), bar_format=_BAR, disable=None, leave=False) as bar:
        for done, (policy, budget) in enumerate(pairs):
            bar.set_description_str(f"{policy}, {budget:g} a day")
            scheduler = Scheduler(policy_named(policy), limits.min_interval, limits.max_interval)
            began = time.process_time()
            try:
                outcome = replay(
                    trace,
                    scheduler,
                    budget,
                    crawl_first,
                    lambda share, done=done: bar.update(done + share - bar.n),
                )
            except PolicyError as error:
                raise RefreshdError(str(error)) from None
            foreseen = outcome.forecast
            run = Run(
                policy,
                budget,
                len(trace.pages),
                (trace.end - trace.start) / DAY,
                outcome.fetches,
                outcome.fetches_per_day,
                outcome.fetches_per_page_day,
                outcome.staleness,
                Freshness(
                    foreseen.staleness, foreseen.staleness_at_half, foreseen.staleness_at_double
                ),
                outcome.state_bytes,
                round(outcome.fetches / max(time.process_time() - began, 1e-3)),
            )
            yield run, outcome.visits
