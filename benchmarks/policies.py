"""How many fetches tuned rivals need to be as fresh as refreshd, and how true its forecast is.

python -m benchmarks.policies [--quick] [--policy NAME] [--traces FOLDER]

The folder holds the traces and score.py, which judges a schedule independently of refreshd.
"""

import argparse
import runpy
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from refreshd.daemon.config.settings import RefreshSettings
from refreshd.daemon.simulation.replays import Run, simulate
from refreshd.daemon.simulation.trace_files import load_trace

TRACES = Path(__file__).resolve().parents[2] / "shared" / "traces"
# Fetches per page a day. Each is twice the last, so that one run checks its neighbours' forecasts.
BUDGETS = (0.5, 1.0, 2.0)


def score(path: Path, scorer: dict[str, Any], policy: str, budgets: tuple[float, ...]) -> None:
    limits = RefreshSettings()
    trace, judge = load_trace(str(path), limits.reduction), scorer["Trace"](path)
    pages = trace.page_seconds / (trace.end - trace.start)
    rivals = list(scorer["RIVALS"])
    print(f"\n{path.name}, {policy}: how many times our fetches each rival needs")
    row("budget", "spent", "staleness", *rivals, "visits/s")
    runs, needs = [], []
    for run, visits in simulate(trace, limits, [(policy, pages * each) for each in budgets]):
        cost, staleness = judge.score(visits)
        runs.append(run)
        needs.append([judge.cost_of(rival, staleness) / cost for rival in rivals])
        spent = f"{run.fetches_per_day / run.budget:.1%}"
        ratios = (f"{need:.2f}" for need in needs[-1])
        row(f"{run.budget / pages:g}", spent, f"{staleness:.4f}", *ratios, run.visits_per_second)
    row("mean", "", "", *(f"{geometric_mean(each):.2f}" for each in zip(*needs, strict=True)))
    forecast_errors(runs, budgets)


def forecast_errors(runs: list[Run], budgets: tuple[float, ...]) -> None:
    print("the forecast's error, as a share of the true staleness")
    row("budget", "at half", "as it is", "at twice")
    for index, (budget, run) in enumerate(zip(budgets, runs, strict=True)):
        said = run.forecast
        foreseen = (said.staleness_at_half, said.staleness, said.staleness_at_double)
        errors = [
            f"{value / runs[other].staleness - 1:+.0%}" if 0 <= other < len(runs) else "-"
            for other, value in enumerate(foreseen, index - 1)
        ]
        row(f"{budget:g}", *errors)


def row(*cells: object) -> None:
    print("".join(f"{cell:>13}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the real trace at one budget")
    parser.add_argument("--policy", default="curve")
    parser.add_argument("--traces", type=Path, default=TRACES)
    options = parser.parse_args()
    if not (options.traces / "score.py").is_file():
        parser.error(f"{options.traces} has no score.py; name the traces' folder with --traces")
    scorer = runpy.run_path(str(options.traces / "score.py"))
    for name in ("real",) if options.quick else ("real", "site"):
        budgets = (1.0,) if options.quick else BUDGETS
        score(options.traces / f"{name}.jsonl.gz", scorer, options.policy, budgets)


if __name__ == "__main__":
    main()
