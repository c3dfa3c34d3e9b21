import math
from collections import Counter

import pytest

from refreshd.refresh.schedule.shares import Turns, fair_level


def serve(turns, weights, count):
    served = Counter()
    for _ in range(count):
        party = min(weights, key=turns.tag)
        turns.take(party, weights[party])
        served[party] += 1
    return served


def test_small_demands_are_met_and_the_rest_is_divided_by_weight():
    assert fair_level([(1, 1), (100, 1), (100, 2)], 10) == pytest.approx(3)
    assert fair_level([(1, 1), (2, 5)], 10) == fair_level([], 10) == math.inf


def test_turns_go_by_weight():
    assert serve(Turns(), {"a": 3, "b": 1}, 400) == pytest.approx({"a": 300, "b": 100}, abs=1)


def test_a_latecomer_has_saved_nothing_up():
    turns = Turns()
    serve(turns, {"a": 1}, 1000)
    assert serve(turns, {"a": 1, "b": 1}, 10) == pytest.approx({"a": 5, "b": 5}, abs=1)


def test_what_was_had_out_of_turn_counts_but_not_for_ever():
    turns = Turns()
    for _ in range(1000):
        turns.charge("a", 1)
    assert serve(turns, {"a": 1, "b": 1}, 30) == {"b": 30}
    assert serve(turns, {"a": 1, "b": 1}, 30)["a"] > 10
