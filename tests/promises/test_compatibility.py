"""The comparisons let additions through, and nothing else."""

import pytest

from tests.promises.compatibility import lost_fields, lost_parameters, lost_values, shape

PAGE = {"id": 1, "at": "2024-03-15T08:00:00.000Z", "added": [{"text": "a"}]}


def test_added_fields_are_no_loss():
    grown = PAGE | {"author": None, "added": [{"text": "a", "kind": "heading"}]}
    assert lost_values(PAGE, grown) == lost_fields(shape([PAGE]), shape([grown])) == []


@pytest.mark.parametrize(
    "change",
    [{"id": "1"}, {"id": True}, {"id": None}, {"at": "today"}, {"added": []}, {"added": [{}]}],
)
def test_a_removal_or_another_type_is_a_loss(change):
    assert lost_values(PAGE, PAGE | change)
    assert lost_fields(shape([PAGE]), shape([PAGE | change]))


def test_parameters_may_only_be_added_at_the_end_and_with_a_default():
    a, b, c = ({"name": name, "positional": True, "keyword": True} for name in "abc")
    b |= {"default": "1"}
    optional = c | {"default": "None"}
    assert lost_parameters([a, b], [a, b, optional]) == []
    for now in ([a], [b, a], [a, b, c], [a, optional, b], [a, b | {"default": "2"}]):
        assert lost_parameters([a, b], now)
