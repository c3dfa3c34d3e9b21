"""The coordinator's CPU for a real page, and how many busy workers it feeds.

A real worker crawls and re-crawls saved pages once. Stand-ins then replay its results to the real
coordinator, over the real farm, each sleeping for as long as the worker computed. So two cores
can show what a large farm would do.
"""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from . import corpus_pages
from .corpus_pages import ELSEWHERE, Source
from .corpus_site import CorpusSite
from .farm_runs import print_table

_ROOT = Path(__file__).resolve().parent.parent
_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
_ANCHOR = re.compile(r"""(<a\b[^>]*?\shref\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
_RELINKED = corpus_pages._relinked


def _with_own_paths(source: Source, pages_on_host: int) -> str:
    """As `corpus_pages` relinks a page, but links within its site keep their path and query."""

    def restore(found: re.Match[str]) -> str:
        reference = html.unescape(next(originals)[2].strip("\"' "))
        if not found[2].startswith('"/page/'):
            return found[0]
        path = re.sub(r"(?i)^(?:https?:)?//[^/]*", "", reference).lstrip("/\\")
        return f'{found[1]}"/{html.escape(path)}"'

    originals = _ANCHOR.finditer(source.markup)
    return _ANCHOR.sub(restore, _RELINKED(source, pages_on_host))


def _start(python: str, folder: Path, *arguments: str) -> subprocess.Popen[str]:
    command = [python, "-P", "-m", "benchmarks.coordinator_replay", str(folder), *arguments]
    environment = _ENVIRONMENT | {"PYTHONPATH": str(_ROOT), "OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)


def _finish(process: subprocess.Popen[str]) -> str:
    output, _ = process.communicate()
    if process.returncode:
        sys.exit("a run failed")
    return output


def _record(pythons: dict[Path, str], hosts: int, pages: int, new_links: bool) -> None:
    with patch.object(corpus_pages, "_relinked", _with_own_paths if new_links else _RELINKED):
        site = CorpusSite(hosts, pages)
    with site:
        for folder in pythons:
            folder.mkdir(parents=True, exist_ok=True)
            plan = {"seeds": site.seeds, "resolve": {ELSEWHERE: "127.0.0.1"}}
            (folder / "plan.json").write_text(json.dumps(plan))
        running = [_start(python, folder) for folder, python in pythons.items()]
        for process in running:
            assert process.stdout
            process.stdout.readline()
        site.publish(second_edition=True)
        for process in running:
            print(file=process.stdin, flush=True)
        for process in running:
            _finish(process)


def _report(title: str, laps: dict[str, list[dict[str, Any]]]) -> None:
    rows, base = [], next(iter(laps.values()))
    for name, runs in laps.items():
        pages, worker = sum(runs[0]["counts"].values()), runs[0]["worker"]
        cpus = [run["cpu"] / pages * 1000 for run in runs]
        share = median(run["cpu"] / other["cpu"] for run, other in zip(runs, base, strict=True))
        rate = median(run["rate"] for run in runs)
        own = f"{median(cpus):.2f} ms ({min(cpus):.2f} to {max(cpus):.2f})", f"{share:.2f}"
        fed = f"{worker * 1000:.1f} ms", f"{rate:.0f}", f"{rate * worker:.1f}"
        rows.append([name, pages, runs[0]["known"], *own, *fed])
    heads = "Pages", "URLs known", "Coordinator's CPU a page", "Ratio", "Worker's"
    print_table([title, *heads, "Pages a second", "Workers kept busy"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON", help="one that has another refreshd")
    parser.add_argument("--new-links", action="store_true", help="links keep their real paths")
    parser.add_argument("--hosts", type=int, default=24)
    parser.add_argument("--pages", type=int, default=50, help="on each host")
    parser.add_argument("--stand-ins", type=int, default=24)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep and reuse recordings")
    options = parser.parse_args()
    pythons = ({"Other": options.against} if options.against else {}) | {"This": sys.executable}
    with tempfile.TemporaryDirectory() as scratch:
        site = f"{options.hosts}x{options.pages}{'-new' * options.new_links}"
        folders = {name: (options.keep or Path(scratch)) / site / name for name in pythons}
        lacking = {
            f: pythons[name] for name, f in folders.items() if not (f / "recording").exists()
        }
        if lacking:
            _record(lacking, options.hosts, options.pages, options.new_links)
        runs: dict[str, list[Any]] = {name: [] for name in pythons}
        for _ in range(options.rounds):
            for name, python in pythons.items():
                replay = _start(python, folders[name], f"--stand-ins={options.stand_ins}")
                runs[name].append(json.loads(_finish(replay)))
    for lap, title in enumerate(("First crawl", "Re-crawl")):
        _report(title, {name: [run[lap] for run in each] for name, each in runs.items()})


if __name__ == "__main__":
    main()
