from functools import cache

import numpy as np
import pytest

from refreshd.refresh.schedule.explanation import Behaviour, Reason
from refreshd.refresh.schedule.history import unpack_history
from refreshd.refresh.schedule.policies import POLICIES, PolicyError
from refreshd.refresh.schedule.scheduler import STATE_BYTES, Observation, Scheduler
from refreshd.refresh.schedule.sketch import sign
from tests.refresh.schedule.sites import DAY, HOUR, START, at_random, every, page, trace_of

THRESHOLD = 0.02 * DAY
SCROLLING = page("scroll", at_random(HOUR, 20 * DAY, 1), 0.03, scrolls=True)


@cache
def scheduler(policy="curve"):
    return Scheduler(policy, 300, 30 * DAY)


class Watcher:
    def __init__(self, lines, policy="curve", rhythm=None, **observed):
        self.page = trace_of([lines], 40 * DAY).pages[0]
        self.policy, self.rhythm, self.observed = policy, rhythm, observed
        self.fit = self.copy = None

    def visit(self, time):
        live = self.page.version_at(START + time)
        signature = None if live.digest == self.copy else self.page.signature(live)
        seen = Observation(START + time, signature, **self.observed)
        self.fit = scheduler(self.policy).observe(self.fit and self.fit.history, seen, self.rhythm)
        self.copy = live.digest
        return self.fit


def watch(lines, times, *arguments, **options):
    """The fit after visits at these times."""
    watcher = Watcher(lines, *arguments, **options)
    return [watcher.visit(time) for time in [0, *times]][-1]


def follow(lines, length, threshold=THRESHOLD):
    """The times at which the scheduler chooses to visit, and its last fit."""
    watcher, times = Watcher(lines), [0.0]
    while times[-1] < length:
        times.append(times[-1] + wait_of(watcher.visit(times[-1]), threshold=threshold))
    return times, watcher.fit


def wait_of(fit, policy="curve", threshold=THRESHOLD, weight=1.0, page_id=1):
    due = scheduler(policy).next_visit(fit.outlook, threshold, weight, page_id)
    return due - unpack_history(fit.history).last_visit


def explained(fit, threshold=THRESHOLD):
    return scheduler().explain(fit.history, fit.outlook, threshold, 1.0, 1)


def test_a_scrolling_page_is_timed_as_its_true_curve_asks():
    # D(t) is about 0.06 an hour at first, and U(t) = t·D − ∫D reaches the threshold after 4.4 h.
    fit = watch(SCROLLING, every(5 * HOUR, 10 * DAY))
    assert wait_of(fit) == pytest.approx(4.4 * HOUR, rel=0.4)
    assert explained(fit).behaviour is Behaviour.SCROLL


@pytest.mark.parametrize("share", [0.02, 0.07, 0.13, 0.18, 0.33])
def test_a_part_that_differs_at_every_visit_is_not_chased(share):
    times, fit = follow(page("ad", every(HOUR / 2, 20 * DAY), share), 20 * DAY)
    assert len(times) < len(follow(SCROLLING, 20 * DAY)[0]) / 3
    assert explained(fit).behaviour is Behaviour.RESTLESS


def test_a_part_rewritten_hourly_is_followed_once_the_budget_allows():
    prices = page("prices", at_random(HOUR, 8 * DAY, 2), 0.2)
    # U levels off at D / rate, which is 0.33 hours.
    rich, poor = (follow(prices, 8 * DAY, worth * HOUR)[0] for worth in (0.1, 1))
    assert sum(time > 6 * DAY for time in rich) > 20
    assert len(poor) < 12


def test_a_restless_part_does_not_hide_that_the_rest_scrolls():
    ad = page("ad", every(HOUR / 4, 8 * DAY), 1.0, size=5)
    both = sorted(SCROLLING + [{**line, "url": "scroll"} for line in ad], key=lambda x: x["time"])
    assert wait_of(watch(both, every(5 * HOUR, 8 * DAY))) < 8 * HOUR


def test_quiet_visits_lengthen_the_wait_but_never_end_the_doubt():
    waits = [wait_of(watch(page("static"), every(DAY, days * DAY))) for days in (1, 5, 30)]
    assert waits == sorted(waits)
    assert waits[0] < 5 * DAY and waits[-1] < 20 * DAY


def test_a_page_that_wakes_up_is_soon_followed():
    woken = page("woken", every(HOUR, 36 * DAY, offset=30 * DAY), 0.03, scrolls=True)
    times = every(5 * DAY, 30 * DAY) + every(DAY / 2, 33 * DAY, offset=30 * DAY)
    assert wait_of(watch(woken, times)) < DAY


def test_the_early_edits_of_a_new_article_are_forgiven():
    article, times = page("article", [2 * HOUR], 0.3), [0.5 * DAY, DAY, 2 * DAY, 4 * DAY]
    new, undated = watch(article, times, published=START), watch(article, times)
    assert wait_of(new) > 1.2 * wait_of(undated)


def test_a_change_too_small_for_the_sketch_is_still_a_change():
    signature = sign(range(500))
    first = scheduler().observe(None, Observation(START, signature))
    changed = scheduler().observe(first.history, Observation(START + HOUR, signature))
    same = scheduler().observe(first.history, Observation(START + HOUR, None))
    assert same.divergence == 0 < changed.divergence < 0.01


def test_weight_and_new_links_bring_a_visit_forward():
    times = every(12 * HOUR, 5 * DAY)
    plain, hub = watch(SCROLLING, times), watch(SCROLLING, times, new_links=12)
    assert wait_of(plain, weight=9) < wait_of(plain) / 2
    assert wait_of(hub) < wait_of(plain) / 1.5


@pytest.mark.parametrize("policy", POLICIES)
def test_no_threshold_takes_a_wait_outside_its_bounds(policy):
    for lines in (SCROLLING, page("static")):
        fit = watch(lines, every(DAY, 4 * DAY), policy)
        waits = [wait_of(fit, policy, threshold) for threshold in np.geomspace(1e-20, 1e20, 60)]
        assert min(waits) == 300
        assert 25 * DAY < max(waits) <= 30 * DAY


@pytest.mark.parametrize("policy", sorted(set(POLICIES) - {"uniform"}))
def test_every_learning_policy_prefers_the_page_that_changes(policy):
    times = every(12 * HOUR, 5 * DAY)
    busy, quiet = (watch(lines, times, policy) for lines in (SCROLLING, page("static")))
    assert wait_of(busy, policy) < wait_of(quiet, policy) / 1.5


def test_pages_found_together_fall_due_apart():
    fit = watch(page("static"), [])
    waits = sorted(wait_of(fit, page_id=page_id) for page_id in range(100))
    assert max(np.diff(waits)) < waits[0] / 20 < (waits[-1] - waits[0]) / 10


def test_the_fullest_state_fits_in_a_kibibyte():
    fit = watch(SCROLLING, every(3 * HOUR, 20 * DAY))
    assert len(fit.history) + len(fit.outlook) == STATE_BYTES <= 1024


def test_a_new_recipe_is_not_taken_for_drift():
    fit = watch(SCROLLING, every(DAY, 3 * DAY))
    rebased = scheduler().rebase(fit.history, sign(range(100)))
    after = scheduler().observe(rebased, Observation(START + 4 * DAY, sign(range(2, 102))))
    assert after.divergence < 0.15


@pytest.mark.parametrize("damaged", [b"\xff" * 600, b"\x01", b"\x01\x03\x09" + bytes(40)])
def test_a_damaged_history_starts_afresh(damaged):
    seen = Observation(START, sign(range(100)))
    assert scheduler().observe(damaged, seen) == scheduler().observe(None, seen)


def test_a_clock_that_went_back_strands_no_page():
    fit = watch(SCROLLING, every(DAY, 3 * DAY))
    earlier = START - 100 * DAY
    assert scheduler().next_visit(fit.outlook, THRESHOLD, 1.0, 1, now=earlier) == earlier
    after = scheduler().observe(fit.history, Observation(earlier, sign(range(100))))
    assert wait_of(after) == pytest.approx(wait_of(fit), rel=0.5)


def test_visits_follow_a_page_that_publishes_at_one_hour():
    lines = page("daily", every(DAY, 40 * DAY, offset=6.5 * HOUR), 0.3, scrolls=True)
    times, fit = follow(lines, 38 * DAY, 0.05 * DAY)
    delays = [min(t for t in times if t >= at) - at for at in every(DAY, 37 * DAY, 6.5 * HOUR)]
    evenly = 38 * DAY / len(times) / 2
    assert np.mean(delays[-10:]) < 0.75 * evenly
    assert explained(fit).busiest_hour == pytest.approx(6, abs=2)


def test_a_new_page_takes_the_rhythm_of_its_site():
    office_hours = [time for time in every(HOUR / 2, 20 * DAY) if 8 <= time % DAY / HOUR < 16]
    fit = watch(page("desk", office_hours, 0.02, scrolls=True), every(5 * HOUR, 11.6 * DAY))
    rhythm = None
    for _ in range(200):
        rhythm = scheduler().learn_rhythm(rhythm, fit)
    alone, informed = (watch(page("new"), [], rhythm=each).outlook for each in (None, rhythm))
    night = START + 6 * HOUR
    assert scheduler().staleness(informed, night) < scheduler().staleness(alone, night) / 1.2


def test_the_explanation_gives_the_time_and_its_reason():
    fit = watch(SCROLLING, every(5 * HOUR, 5 * DAY))
    facts = explained(fit)
    assert facts.next_visit - facts.last_visit == pytest.approx(wait_of(fit))
    assert facts.reason is Reason.WORTH
    assert "It had changed at" in facts.summary and "of it is replaced" in facts.summary
    assert "refresh.min_interval" in explained(fit, 1e-9).summary
    assert "refresh.max_interval" in explained(fit, 1e12).summary
    assert explained(watch(page("new"), [])).reason is Reason.FIRST_REVISIT


class Short:
    def worth(self, history, curve):
        return [1.0]


class Raising:
    def worth(self, history, curve):
        return 1 / 0


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("curves", "unknown policy"),
        ("no_such_module:Policy", "No module named"),
        ("builtins:object", "no method worth"),
        (f"{__name__}:Short", "one number for each"),
        (f"{__name__}:Raising", "ZeroDivisionError"),
    ],
)
def test_a_faulty_policy_is_named_with_its_fault(name, cause):
    with pytest.raises(PolicyError, match=cause):
        Scheduler(name, 1, 10).observe(None, Observation(START, sign([1])))


def test_uniform_pays_no_heed_to_changes_or_links():
    hub = watch(SCROLLING, every(DAY, 3 * DAY), "uniform", new_links=12)
    static = watch(page("static"), every(DAY, 3 * DAY), "uniform")
    assert wait_of(hub, "uniform") == wait_of(static, "uniform")
