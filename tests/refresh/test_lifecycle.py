import pytest
from msgspec.structs import replace

from refreshd.refresh.lifecycle import (
    Circumstances,
    Failure,
    Standing,
    after_failure,
    is_outage,
    next_retry,
)
from refreshd.refresh.status import Status

CALM = Circumstances(now=0.0, min_interval=300, max_interval=30 * 86400, chance=0.5)


def story(status, failure, given=CALM, visits=60):
    """The standings after each visit, made when it falls due, until the page is given up."""
    standings = [after_failure(Standing(status), failure, given)]
    while standings[-1].due is not None and len(standings) < visits:
        now = standings[-1].due
        standings.append(after_failure(standings[-1], failure, replace(given, now=now)))
        assert given.min_interval <= (standings[-1].due or now + 300) - now <= given.max_interval
    return standings


@pytest.mark.parametrize("failure", [Failure.PASSING, Failure.LASTING, Failure.UNWANTED])
def test_errors_never_cost_a_copy_or_its_next_visit(failure):
    standings = story(Status.STORED, failure)
    assert len(standings) == 60 and {each.status for each in standings} == {Status.FAILING}


@pytest.mark.parametrize(("alone", "kept"), [(False, 1), (True, 2)])
def test_a_missing_page_is_confirmed_then_rechecked_then_given_up(alone, kept):
    standings = story(Status.STORED, Failure.MISSING, replace(CALM, alone=alone))
    assert [each.status for each in standings] == [Status.FAILING] * kept + [Status.GONE] * 5


def test_in_an_outage_a_copy_is_kept_for_half_the_longest_interval():
    standings = story(Status.STORED, Failure.MISSING, replace(CALM, outage=True))
    last = [each for each in standings if each.status.has_copy][-1]
    assert last.due >= CALM.max_interval / 2 and standings[-1].status is Status.GONE


def test_a_withdrawn_page_is_skipped_and_not_called_gone():
    assert story(Status.STORED, Failure.WITHDRAWN)[1].status is Status.SKIPPED


@pytest.mark.parametrize(
    ("failure", "given", "tries"),
    [
        (Failure.PASSING, CALM, 8),
        (Failure.MISSING, CALM, 1),
        (Failure.MISSING, replace(CALM, news=True), 3),
        (Failure.UNWANTED, replace(CALM, news=True), 1),
        (Failure.MISSING, replace(CALM, seed=True), 60),
    ],
)
def test_a_page_without_a_copy_gets_so_many_tries(failure, given, tries):
    assert len(story(Status.QUEUED, failure, given)) == tries


def test_a_dead_link_is_tried_again_at_doubling_intervals():
    days = [0]
    while days[-1] < 365:
        days.append(next_retry(days[-1], wanting_since=0, max_interval=30))
    assert days == [0, 15, 30, 60, 120, 240, 480]


def test_an_outage_is_a_run_of_missing_pages_or_most_of_a_site():
    assert is_outage(3, 1000, missing_run=3) and is_outage(2, 3, missing_run=0)
    assert not is_outage(50, 1000, missing_run=2) and not is_outage(1, 1, missing_run=1)
