"""The allowance and the steering, under a caller that spends whatever it is allowed."""

import math

import pytest

from refreshd.refresh.schedule.budget import Budget
from refreshd.refresh.schedule.scheduler import Observation, Scheduler
from refreshd.refresh.schedule.sketch import sign
from tests.refresh.schedule.sites import DAY, START, fullest_window

RATE, WINDOW = 5.0, 60.0
SCHEDULER = Scheduler("uniform", 1, WINDOW)


def budget_at(now, state=None, rate=RATE):
    return Budget(Scheduler("uniform", 1, WINDOW), rate * DAY, now, state)


def spend_all(budget, start, seconds):
    times, now = [], start
    while (now := now + budget.wait(now)) < start + seconds:
        if budget.available(now):
            budget.spend(now, 1, 1)
            times.append(now)
    return times


def sample(count):
    return [(SCHEDULER.observe(None, Observation(START, sign([1]))).outlook, 1.0)] * count


@pytest.mark.parametrize("seconds", [20, 60, 300])
def test_a_greedy_caller_gets_the_budget_and_no_more(seconds):
    times = spend_all(budget_at(START), START, seconds)
    assert len(times) == pytest.approx(RATE * seconds, rel=0.05)
    assert fullest_window(times, WINDOW) <= 1.05 * RATE * WINDOW


def test_savings_never_overfill_a_window():
    budget = budget_at(START)
    for second in range(200):
        budget.available(START + second)
    times = spend_all(budget, START + 200, 200)
    assert fullest_window(times, 1) > 4 * RATE
    assert fullest_window(times, WINDOW) <= 1.05 * RATE * WINDOW


def test_restarts_earn_nothing():
    times, state = [], None
    for start in range(0, 120, 2):
        budget = budget_at(START + start, state)
        times += spend_all(budget, START + start, 2)
        state = budget.dump()
    assert len(times) == pytest.approx(RATE * 120, rel=0.05)
    assert fullest_window(times, WINDOW) <= 1.05 * RATE * WINDOW


@pytest.mark.parametrize("jump", [10 * DAY, -10 * DAY])
@pytest.mark.parametrize("restart", [True, False])
def test_downtime_and_clock_jumps_bring_neither_stampede_nor_stall(jump, restart):
    budget = budget_at(START)
    spend_all(budget, START, 30)
    later = START + 30 + jump
    times = spend_all(budget_at(later, budget.dump()) if restart else budget, later, 20)
    assert fullest_window(times, 1) <= 2 * RATE
    assert len(times) == pytest.approx(RATE * 20, rel=0.06)


def test_a_one_shot_crawl_holds_the_daemon_back_for_one_window_only():
    budget = budget_at(START)
    budget.spend(START, 100_000, 0)
    times = spend_all(budget, START, 2 * WINDOW)
    assert START + WINDOW <= times[0] < START + 1.05 * WINDOW


def test_a_request_that_was_never_made_is_refunded():
    budget = budget_at(START)
    before = budget.available(START)
    budget.spend(START, before, before)
    assert budget.available(START) == 0
    budget.spend(START, -before, -before)
    assert budget.available(START) == before > 0


def test_less_than_one_request_a_window_still_gets_through():
    times = spend_all(budget_at(START, rate=1 / 200), START, 4000)
    assert len(times) == pytest.approx(20, abs=1)


def test_the_threshold_and_the_longest_interval_survive_a_restart():
    budget = Budget(before := Scheduler("uniform", 1, WINDOW), RATE * DAY, START)
    budget.steer(START, sample(50), 1000)
    restored = Budget(after := Scheduler("uniform", 1, WINDOW), RATE * DAY, START, budget.dump())
    assert restored.threshold == budget.threshold != budget_at(START).threshold
    assert after.stretch == before.stretch > 1


def test_a_damaged_state_starts_afresh():
    assert budget_at(START, b"\xc1 not a state").dump() == budget_at(START).dump()


def test_the_forecast_says_what_the_intervals_need():
    forecast = budget_at(START).forecast(sample(50), 100)
    assert forecast.least_fetches_per_day == 100 * DAY / WINDOW
    assert forecast.most_fetches_per_day == 100 * DAY
    assert forecast.staleness_at_half > forecast.staleness > forecast.staleness_at_double > 0


def test_neither_discovery_nor_revisits_can_take_the_whole_budget():
    budget = budget_at(START)
    budget.steer(START, sample(50), 100)
    budget.spend(START, 4, 4)
    assert budget.discovery_gain(100) == math.inf
    budget.spend(START, 1, 0)
    assert budget.threshold < budget.discovery_gain(100) < math.inf
    budget.spend(START, 40, 0)
    assert budget.discovery_gain(100) == 0


def test_a_budget_that_the_sites_cannot_take_does_not_make_more_due_than_they_can():
    scheduler, reach = Scheduler("uniform", 1, WINDOW), RATE / 5
    budget, pages = Budget(scheduler, RATE * DAY, START), sample(20)
    for second in range(120):
        budget.spend(START + second, 1, 1)
        budget.steer(START + second, pages, len(pages), reach)
    dues = [scheduler.next_visit(page, budget.threshold, 1, i) for i, (page, _) in enumerate(pages)]
    assert reach / 2 < sum(1 / (due - START) for due in dues) < 1.2 * reach
