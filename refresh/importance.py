"""How much a page matters: by PageRank once it is linked, and by how it was found before that."""

import numpy as np

_DAMPING = 0.85
_SEED_SHARE = 0.5
_TOLERANCE, _MOST_ROUNDS = 1e-4, 50
# PageRank spans orders of magnitude, but no page's freshness is worthless: its square root is
# used, within these bounds.
_LEAST, _MOST = 0.25, 8.0


def pagerank(count: int, sources: np.ndarray, targets: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The rank of each of `count` pages, with a mean of 1. Half of all jumps land on `seeds`."""
    jump = np.full(count, 1 / count)
    if len(seeds):
        jump *= 1 - _SEED_SHARE
        jump[seeds] += _SEED_SHARE / len(seeds)
    degree = np.maximum(np.bincount(sources, minlength=count), 1)
    rank = jump
    for _ in range(_MOST_ROUNDS):
        followed = _DAMPING * np.bincount(targets, (rank / degree)[sources], minlength=count)
        rank, before = followed + (1 - followed.sum()) * jump, rank
        if np.abs(rank - before).sum() < _TOLERANCE:
            break
    return rank * count


def importances(rank: np.ndarray, young: np.ndarray) -> np.ndarray:
    """Weights around 1. A young page has had no time to be linked, and is at least average."""
    weights = np.sqrt(rank)
    weights = np.clip(weights / weights.mean(), _LEAST, _MOST)
    return np.where(young, np.maximum(weights, 1), weights)
