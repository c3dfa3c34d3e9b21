"""Running the real `refreshd` on one shape of farm, and taking its measures."""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from refreshd.daemon.store.crawl import counters, runtime
from refreshd.daemon.store.database import reading

from .corpus_pages import ELSEWHERE

CORES = len(os.sched_getaffinity(0))
MPIEXEC = str(Path(sys.executable).with_name("mpiexec"))
_REFRESHD = str(Path(sys.executable).with_name("refreshd"))
_PATIENCE = 300.0
_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}


@dataclass(frozen=True)
class Shape:
    name: str
    threads: int
    workers: int = 0
    ranks: int = 0


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float
    coordinator_cpu: float
    counts: Counter[str]  # what the store's counters gained

    @property
    def cpu_use(self) -> float:
        """As a share of all cores."""
        return self.cpu / self.wall / CORES

    @property
    def results(self) -> int:
        return sum(count for name, count in self.counts.items() if name.startswith("visits."))


class Crawler:
    """One store, and the commands that are run on it."""

    def __init__(self, folder: Path, shape: Shape, settings: Iterable[str]) -> None:
        self._shape, self._store = shape, folder / "refreshd-data"
        self._counts: Counter[str] = Counter()
        file = folder / "config.toml"
        # Links off the site are out of scope. Were one followed, it would resolve to loopback.
        file.write_text(
            'crawl.render = "never"\n'
            f'[fetch]\ndelay = 0\nresolve = {{ "{ELSEWHERE}" = "127.0.0.1" }}\n'
            f"[farm]\nworkers = {shape.workers}\nthreads = {shape.threads}\n"
        )
        self._launcher = [MPIEXEC, "-n", str(shape.ranks)] if shape.ranks else []
        self._program = [_REFRESHD, f"--config={file}", *(f"--set={each}" for each in settings)]
        self._log = folder / "log"

    def run(self, *arguments: str) -> Run:
        """A command from start to exit."""
        cpu, began = _children_cpu(), time.perf_counter()
        process = self._start(self._launcher, arguments)
        coordinator, coordinator_cpu = None if self._launcher else process, 0.0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if coordinator := coordinator or _rank_0(process):
                    coordinator_cpu = _own_cpu(coordinator)
            time.sleep(0.02)
        wall, cpu = time.perf_counter() - began, _children_cpu() - cpu
        self._check(process)
        return Run(wall, cpu, coordinator_cpu, self._new_counts())

    @contextlib.contextmanager
    def daemon(self) -> Iterator[psutil.Process]:
        """A daemon whose workers are all up."""
        job = self._start(self._launcher, ["run"])
        try:
            while "running on" not in self._log.read_text() or share_of_a_core(job, 1) > 0.15:
                if job.poll() is not None or time.time() > job.create_time() + _PATIENCE:
                    sys.exit(f"the daemon did not come to rest:\n{self._log.read_text()}")
                time.sleep(0.1)
            yield job
        finally:
            job.terminate()
        self._check(job)

    def hand_over(self, job: psutil.Process, *arguments: str) -> Run:
        """What a command costs the daemon, which has no start-up to pay for."""
        coordinator = _rank_0(job) or job
        cpu, own, began = _total_cpu(job), _own_cpu(coordinator), time.perf_counter()
        self._check(self._start([], arguments))
        spent = time.perf_counter() - began, _total_cpu(job) - cpu, _own_cpu(coordinator) - own
        ended = time.time()
        with reading(self._store) as db:
            # The bytes are counted when the daemon next reports on itself.
            while (said := runtime.read(db)) and said.time < ended:
                if time.time() > ended + _PATIENCE:
                    sys.exit("the daemon has stopped reporting")
                time.sleep(0.05)
        return Run(*spent, self._new_counts())

    def _start(self, launcher: list[str], arguments: Sequence[str]) -> psutil.Popen:
        print(f"{self._shape.name}: {arguments[0]}", file=sys.stderr)
        command = [*launcher, *self._program, *arguments]
        with self._log.open("ab") as log:
            return psutil.Popen(
                command, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _check(self, process: psutil.Popen) -> None:
        status, log = process.wait(), self._log.read_text(errors="replace")
        if status or "Traceback" in log:
            sys.exit(f"{self._shape.name} failed:\n{log[-3000:]}")

    def _new_counts(self) -> Counter[str]:
        with reading(self._store) as db:
            before, self._counts = self._counts, Counter(counters.read(db))
        return self._counts - before


@contextlib.contextmanager
def crawler(shape: Shape, *settings: str) -> Iterator[Crawler]:
    with tempfile.TemporaryDirectory() as folder:
        yield Crawler(Path(folder), shape, settings)


def share_of_a_core(job: psutil.Process, seconds: float) -> float:
    before = _total_cpu(job)
    time.sleep(seconds)
    return (_total_cpu(job) - before) / seconds


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [heads, ["---", *["--:"] * (len(heads) - 1)], *rows]
    print("", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)


def _rank_0(launcher: psutil.Process) -> psutil.Process | None:
    ranks = (rank for proxy in launcher.children() for rank in proxy.children())
    return next((rank for rank in ranks if rank.environ().get("PMI_RANK") == "0"), None)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _total_cpu(job: psutil.Process) -> float:
    total = 0.0
    for process in [job, *job.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            # With the children that it has reaped, so that one that ends is still counted.
            total += sum(process.cpu_times()[:4])
    return total


def _own_cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
