"""Scheduler and budget together, on made-up sites and on real histories."""

import gzip
import runpy
from functools import cache

import numpy as np
import pytest

from refreshd.refresh.schedule.replay import replay
from refreshd.refresh.schedule.scheduler import Scheduler
from refreshd.refresh.schedule.trace import read_trace
from tests.refresh.schedule.sites import (
    DAY,
    HOUR,
    START,
    at_random,
    every,
    fast_site,
    fullest_window,
    mean_visits,
    page,
    trace_of,
)
from tests.shared import SHARED, needs_shared

fast_site = cache(fast_site)


def all_times(outcome):
    return sorted(time for times in outcome.visits.values() for time in times)


def cold_start(per_second, shortest, longest, seconds=30):
    scheduler = Scheduler("curve", shortest, longest)
    return replay(fast_site(seconds), scheduler, per_second * DAY, crawl_first=False)


@pytest.mark.parametrize(
    ("per_second", "shortest", "longest"),
    [(8, 0.5, 10), (20, 0.5, 10), (6, 1, 20), (10, 0.5, 60), (6, 1, 30 * DAY), (1e4, 1, 60)],
)
def test_a_cold_start_learns_in_half_a_minute(per_second, shortest, longest):
    outcome = cold_start(per_second, shortest, longest)
    assert mean_visits(outcome, "scroll") >= 3 * mean_visits(outcome, "static")
    assert mean_visits(outcome, "scroll") >= 2 * mean_visits(outcome, "restless")


@pytest.mark.parametrize("seconds", [20, 60])
@pytest.mark.parametrize(
    ("per_second", "longest"), [(0.58, 60), (4, 10), (5, 60), (12, 20), (8, 30 * DAY)]
)
def test_short_runs_keep_to_the_budget(per_second, longest, seconds):
    outcome = cold_start(per_second, 0.5, longest, seconds)
    assert outcome.fetches == pytest.approx(per_second * seconds, rel=0.05, abs=2)
    assert fullest_window(all_times(outcome), longest) <= 1.05 * per_second * longest


@pytest.mark.parametrize("per_second", [3.6, 6])
def test_every_wait_is_within_the_bounds(per_second):
    for times in cold_start(per_second, 1, 10, 60).visits.values():
        assert min(np.diff(times)) >= 1 - 1e-6
        assert max(np.diff([*times, START + 60])) <= 10


def test_a_budget_too_small_for_max_interval_wins_and_starves_no_page():
    outcome = cold_start(2, 1, 5, 60)
    assert outcome.fetches == pytest.approx(120, rel=0.05)
    assert min(map(len, outcome.visits.values())) >= 2
    assert mean_visits(outcome, "scroll") > 1.5 * mean_visits(outcome, "static")


def test_with_an_ample_budget_pages_that_are_alike_are_visited_at_min_interval():
    trace = trace_of([page(f"static/{n}") for n in range(5)], 30)
    outcome = replay(trace, Scheduler("curve", 1, 30 * DAY), 1e9)
    assert mean_visits(outcome, "static") >= 27


def test_the_scheduler_sees_only_what_its_visits_saw():
    plain = page("a", every(3, 30), 0.2, scrolls=True)
    seen = replay(trace_of([plain], 30), Scheduler("curve", 1, 20), DAY / 4)
    unseen = [
        {"url": "a", "time": time + delay, "add": add, "drop": drop}
        for time in seen.visits["a"][:-1]
        for delay, add, drop in ((0.1, [1, 2, 3], []), (0.2, [], [1, 2, 3]))
    ]
    other = replay(trace_of([plain, unseen], 30), Scheduler("curve", 1, 20), DAY / 4)
    assert other.visits == seen.visits
    assert other.staleness > seen.staleness


@cache
def news_site(policy, budget):
    length = 20 * DAY
    pages = [
        *(page(f"s/{n}", at_random(HOUR * 2**n, length, n), 0.03, True) for n in range(6)),
        *(page(f"s/ad{n}", every(HOUR, length), 0.05) for n in range(4)),
        *(page(f"s/static{n}") for n in range(14)),
        *(page(f"s/new{n}", [(n + 0.1) * DAY], 0.1, born=n * DAY) for n in range(2, 18, 3)),
    ]
    return replay(trace_of(pages, length), Scheduler(policy, 300, 30 * DAY), budget)


def test_curve_is_fresher_than_uniform_on_half_its_fetches():
    assert news_site("curve", 40).staleness < news_site("uniform", 80).staleness


def test_every_day_keeps_to_the_budget_and_new_pages_are_fetched_at_once():
    outcome = news_site("curve", 40)
    assert outcome.fetches_per_day == pytest.approx(40, rel=0.05)
    assert fullest_window(all_times(outcome), DAY) <= 42
    assert all(outcome.visits[f"s/new{n}"][0] < START + n * DAY + 3 * HOUR for n in (5, 11, 17))


def test_the_forecast_is_near_the_truth():
    tight, loose = news_site("curve", 40), news_site("curve", 80)
    assert tight.forecast.staleness == pytest.approx(tight.staleness, rel=0.25)
    assert tight.forecast.staleness_at_double == pytest.approx(loose.staleness, rel=0.25)
    assert loose.forecast.staleness_at_half == pytest.approx(tight.staleness, rel=0.25)


@needs_shared
def test_real_histories_are_kept_fresh_by_the_measure_of_an_independent_judge():
    path = SHARED / "traces" / "real.jsonl.gz"
    with gzip.open(path) as lines:
        outcome = replay(read_trace(lines), Scheduler("curve", 300, 30 * DAY), 42.5)
    scorer = runpy.run_path(str(SHARED / "traces" / "score.py"))
    judge = scorer["Trace"](path)
    cost, staleness = judge.score(outcome.visits)
    assert cost == pytest.approx(0.5, rel=0.05)
    assert outcome.staleness == pytest.approx(staleness, rel=0.05)
    assert staleness < judge.score(judge.follow(scorer["uniform"], DAY))[1]


def test_pages_crawled_together_use_the_budget_at_once_and_keep_to_max_interval():
    length = 40 * DAY
    pages = [page(f"s/{n}", at_random(length, length, n), 0.05, size=20) for n in range(300)]
    outcome = replay(trace_of(pages, length), Scheduler("curve", 300, 30 * DAY), 12)
    assert sum(START + DAY <= time < START + 11 * DAY for time in all_times(outcome)) >= 114
    assert (
        max(max(np.diff([*each, START + length])) for each in outcome.visits.values()) <= 30 * DAY
    )


def test_a_short_trace_pays_for_its_first_crawl():
    length = 20 * DAY
    pages = [page(f"s/{n}", at_random(DAY, length, n), 0.05, size=20) for n in range(60)]
    outcome = replay(trace_of(pages, length), Scheduler("curve", 300, 30 * DAY), 15)
    assert outcome.fetches_per_day == pytest.approx(15, rel=0.05)
