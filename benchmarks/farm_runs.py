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

from refreshd.daemon.store import counters
from refreshd.daemon.store.database import reading

from .corpus_pages import ELSEWHERE

CORES = len(os.sched_getaffinity(0))
MPIEXEC = str(Path(sys.executable).with_name("mpiexec"))
_REFRESHD = str(Path(sys.executable).with_name("refreshd"))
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
            f'[fetch]\ndelay = 0\nresolve = {{ "{ELSEWHERE}" = "127.0.0.1" }}\n'
            f"[farm]\nworkers = {shape.workers}\nthreads = {shape.threads}\n"
        )
        launcher = [MPIEXEC, "-n", str(shape.ranks)] if shape.ranks else []
        self._program = [*launcher, _REFRESHD, f"--config={file}"]
        self._program += [f"--set={setting}" for setting in settings]
        self._log = folder / "log"

    def start(self, *arguments: str) -> psutil.Popen:
        with self._log.open("wb") as log:
            command = [*self._program, *arguments]
            return psutil.Popen(
                command, env=_ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def run(self, *arguments: str) -> Run:
        print(f"{self._shape.name}: {arguments[0]}", file=sys.stderr)
        cpu, began = _children_cpu(), time.perf_counter()
        process = self.start(*arguments)
        coordinator, coordinator_cpu = None if self._shape.ranks else process, 0.0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if coordinator := coordinator or _rank_0(process):
                    coordinator_cpu = sum(coordinator.cpu_times()[:2])
            time.sleep(0.02)
        wall, cpu = time.perf_counter() - began, _children_cpu() - cpu
        log = self._log.read_text(errors="replace")
        if process.returncode or "Traceback" in log:
            sys.exit(f"{self._shape.name} failed:\n{log[-3000:]}")
        with reading(self._store) as db:
            before, self._counts = self._counts, Counter(counters.read(db))
        return Run(wall, cpu, coordinator_cpu, self._counts - before)


@contextlib.contextmanager
def crawler(shape: Shape, *settings: str) -> Iterator[Crawler]:
    with tempfile.TemporaryDirectory() as folder:
        yield Crawler(Path(folder), shape, settings)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [heads, ["---", *["--:"] * (len(heads) - 1)], *rows]
    print("", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)


def _rank_0(launcher: psutil.Process) -> psutil.Process | None:
    ranks = (rank for proxy in launcher.children() for rank in proxy.children())
    return next((rank for rank in ranks if rank.environ().get("PMI_RANK") == "0"), None)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
