"""PageRank over the stored links. A large graph is ranked in a process of its own."""

import os
import sys
from collections.abc import Iterator

import numpy as np

from ....refresh.importance import importances, pagerank
from ...store.connection import Database
from ...store.crawl import links, pages
from ...store.database import reading

CHANGE = np.dtype([("id", "<i8"), ("importance", "<f8")])
_STEP = 20_000
# A smaller change is not worth a write.
_NOTABLE = 0.1


def rank(db: Database, young_since: float) -> np.ndarray:
    """The pages whose importance should change. Reads are short, so the store may be in use."""
    last = pages.last_id(db)
    steps = [(start, min(start + _STEP, last)) for start in range(0, last, _STEP)]
    rows = [np.array(links.nodes(db, *step, young_since)).reshape(-1, 4) for step in steps]
    table = np.concatenate([np.empty((0, 4)), *rows])
    if not len(table):
        return np.empty(0, CHANGE)
    ids = table[:, 0].astype(np.int64)
    place = np.full(last + 1, -1, np.int32)
    place[ids] = np.arange(len(ids))
    edges = np.concatenate([np.empty((2, 0), np.int32), *_edges(db, place, steps)], axis=1)
    ranks = pagerank(len(ids), edges[0], edges[1], np.flatnonzero(table[:, 2]))
    weights = importances(ranks, table[:, 3] > 0)
    moved = np.abs(np.log(weights / table[:, 1])) > _NOTABLE
    changes = np.empty(np.count_nonzero(moved), CHANGE)
    changes["id"], changes["importance"] = ids[moved], weights[moved]
    return changes


def _edges(db: Database, place: np.ndarray, steps: list[tuple[int, int]]) -> Iterator[np.ndarray]:
    keys, owners = _addresses(db, len(place))
    for step in steps:
        rows = links.targets_between(db, *step)
        wanted = np.frombuffer(b"".join(packed for _, packed in rows), "<i8")
        linking = np.array([page_id for page_id, _ in rows], np.int64)
        sources = place[np.repeat(linking, np.array([len(p) // 8 for _, p in rows], np.int64))]
        at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        targets = np.where(keys[at] == wanted, place[owners[at]], -1)
        kept = (sources >= 0) & (targets >= 0) & (sources != targets)
        yield np.stack([sources[kept], targets[kept]]).astype(np.int32)


def _addresses(db: Database, end: int) -> tuple[np.ndarray, np.ndarray]:
    parts, reached = [], -(2**63)
    while rows := links.addresses(db, reached, end, _STEP):
        parts.append(np.array(rows, np.int64))
        reached = rows[-1][0]
    table = np.concatenate(parts)
    return table[:, 0].copy(), table[:, 1].copy()


if __name__ == "__main__":
    os.nice(10)
    with reading(sys.argv[1]) as store:
        sys.stdout.buffer.write(rank(store, float(sys.argv[2])).tobytes())
