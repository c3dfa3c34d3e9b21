import numpy as np
import pytest

from refreshd.refresh.importance import importances, pagerank

NONE = np.empty(0, int)


def test_pagerank_solves_its_equation_with_a_dead_end_and_a_seed():
    sources, targets = np.array([0, 0, 1, 2]), np.array([1, 2, 2, 3])
    jump = np.array([5, 1, 1, 1]) / 8
    follow = np.array([[0, 0.5, 0.5, 0], [0, 0, 1, 0], [0, 0, 0, 1], jump])
    exact = np.linalg.solve(np.eye(4) - 0.85 * follow.T, 0.15 * jump)
    assert pagerank(4, sources, targets, np.array([0])) == pytest.approx(4 * exact, abs=1e-3)


def test_pages_without_links_rank_alike():
    assert pagerank(3, NONE, NONE, NONE) == pytest.approx([1, 1, 1])


def test_weights_are_bounded_and_a_young_page_is_at_least_average():
    rank = np.array([1e6, *[1e-3] * 99])
    weights = importances(rank, young=np.arange(100) == 1)
    assert list(weights[:3]) == [8, 1, 0.25]
