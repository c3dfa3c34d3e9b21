"""Reducing and sketching one very large page in pieces, on the real farm and the real worker."""

import itertools
import json
import random
import statistics
import subprocess
import sys
import time

from refreshd.daemon.config.settings import Settings
from refreshd.daemon.store.packing import pack
from refreshd.daemon.worker.messages import Configure, Sketch, Sketched
from refreshd.daemon.worker.reports import unpack_report
from refreshd.mpi.farm import Farm, Joined, Lost, Message
from refreshd.mpi.launch import launched, meet_ranks, open_farm, release_ranks, serve_rank
from refreshd.refresh.arabic.reduction import shingles
from refreshd.refresh.schedule.sketch import merge, sign

from .farm_runs import MPIEXEC, print_table
from .farm_web import running_text

_ENTRY = "refreshd.daemon.worker.loop:serve"
_ROUNDS = 3
# Long enough for the ranks to be taking their longest naps, as idle ranks do.
_REST = 0.2


def report_split(quick: bool) -> None:
    sizes = [20_000, 200_000] if quick else [50_000, 200_000, 500_000, 2_000_000]
    worlds = [2] if quick else [2, 3, 4, 10]
    columns = []
    for ranks in worlds:
        print(f"{ranks} ranks: split", file=sys.stderr)
        command = [MPIEXEC, "-n", str(ranks), sys.executable, "-m", __name__, *map(str, sizes)]
        columns.append(json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL)))
    rows = []
    for size, timings in zip(sizes, zip(*columns, strict=True), strict=True):
        serial = statistics.median(whole for whole, _ in timings)
        times = [serial, *(split for _, split in timings)]
        rows.append([f"{size:,}", *(f"{seconds * 1000:.0f} ms" for seconds in times)])
    print_table(["Characters of text", "Unsplit", *(f"{n} ranks" for n in worlds)], rows)


def _page(size: int, number: int) -> tuple[str, ...]:
    """Passages of real words in a new order, so that a larger page does not repeat itself."""
    chance, passages = random.Random(f"{size} {number}"), []
    while size > 0:
        words = chance.choice(running_text()).split()
        chance.shuffle(words)
        passages.append(" ".join(words))
        size -= len(passages[-1])
    return tuple(passages)


def _sketch_in_pieces(farm: Farm, workers: list[int], passages: tuple[str, ...]) -> bytes:
    cuts = [len(passages) * number // len(workers) for number in range(len(workers) + 1)]
    for worker, (start, end) in zip(workers, itertools.pairwise(cuts), strict=True):
        farm.send(worker, pack([Sketch(worker, passages[start:end], "ar")]))
    signatures: list[bytes] = []
    while len(signatures) < len(workers):
        for event in farm.poll(60):
            if not isinstance(event, Message):
                sys.exit(f"the farm changed under the benchmark: {event}")
            for result in unpack_report(event.payload).results:
                assert isinstance(result.outcome, Sketched), result
                signatures.append(result.outcome.signature)
    return merge(signatures)


def _measure(sizes: list[int]) -> list[tuple[float, float]]:
    """For each size, the median seconds in one process and across the farm."""
    settings, workers = Settings(), []
    farm = open_farm(_ENTRY, 0, settings.farm.max_worker_bytes, "")
    while len(workers) < farm.size:
        for event in farm.poll(60):
            if isinstance(event, Lost):
                sys.exit(f"a worker {event.reason}")
            if isinstance(event, Joined):
                workers.append(event.worker)
                farm.send(event.worker, pack([Configure(settings)]))

    def race(passages: tuple[str, ...]) -> tuple[float, float]:
        began = time.perf_counter()
        whole = sign(shingles(passages, settings.refresh.reduction, "ar"))
        serial = time.perf_counter() - began
        time.sleep(max(_REST - serial, 0))
        began = time.perf_counter()
        if _sketch_in_pieces(farm, workers, passages) != whole:
            sys.exit("the merged sketch differs from the serial one")
        return serial, time.perf_counter() - began

    race(_page(100_000, 0))  # so that every process has done its imports
    timings = []
    for size in sizes:
        wholes, splits = zip(*(race(_page(size, n)) for n in range(_ROUNDS)), strict=True)
        timings.append((statistics.median(wholes), statistics.median(splits)))
    farm.close()
    return timings


def _run_rank(sizes: list[int]) -> None:
    if (launch := launched()) and launch.rank > 0:
        sys.exit(serve_rank(_ENTRY, ""))
    meet_ranks()
    print(json.dumps(_measure(sizes)))
    release_ranks(0)


if __name__ == "__main__":
    _run_rank([int(size) for size in sys.argv[1:]])
