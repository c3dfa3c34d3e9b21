"""`refreshd simulate`: replay a change trace through the scheduler and the budget."""

from typing import TYPE_CHECKING

import click

from ...errors import UsageError
from ..invocation import Invocation, common_options
from ..terminal import say, say_json, warn

if TYPE_CHECKING:
    from ...simulation.replays import Run

# Fetches per page a day.
_COMPARED_BUDGETS = (0.25, 0.5, 1.0, 2.0, 4.0)


@click.command("simulate")
@click.argument("path", metavar="TRACE")
@click.option(
    "--policy",
    "policies",
    metavar="NAME",
    multiple=True,
    help="curve, bound, poisson, adaptive, uniform or module:Class; repeatable. "
    "Default: refresh.policy.",
)
@click.option(
    "--fetches-per-day",
    "budgets",
    metavar="N",
    multiple=True,
    help="The budget of all pages together; repeatable. Default: refresh.fetches_per_day.",
)
@click.option(
    "--compare",
    is_flag=True,
    help="Unless told which, try every policy, at 0.25 to 4 fetches per page a day.",
)
@click.option(
    "--from-empty",
    is_flag=True,
    help="Make the first crawl wait for the budget, as the daemon's does in an empty store.",
)
@click.option("--visits", metavar="FILE", help="Write the URL and time of each fetch here.")
@click.option("--plot", metavar="FILE", help="Plot staleness against fetches: SVG, PNG or PDF.")
@common_options
def command(
    invocation: Invocation,
    path: str,
    policies: tuple[str, ...],
    budgets: tuple[str, ...],
    compare: bool,
    from_empty: bool,
    visits: str | None,
    plot: str | None,
) -> None:
    """Replay a change trace through the scheduler.

    TRACE is JSON Lines in time order, gzipped or not, or - for standard input. A line is {"url",
    "time", "text"}, or {"url", "time", "add", "drop"} with the ids of shingles that came and went.
    """
    from ....refresh.schedule.explanation import duration_in_words
    from ....refresh.schedule.policies import POLICIES
    from ...simulation import policy_plot, replays, trace_files

    limits = invocation.settings.refresh
    names = list(dict.fromkeys(policies or (POLICIES if compare else [limits.policy])))
    rates = sorted(set(map(_budget, budgets)))
    for name in names:
        replays.policy_named(name)
    if visits and (len(names) > 1 or len(rates) > 1 or (compare and not rates)):
        raise UsageError("--visits needs one policy and one budget")
    if plot:
        policy_plot.check(plot)
    for output in filter(None, (visits, plot)):
        trace_files.check_writable(output, path)

    trace = trace_files.load_trace(path, limits.reduction)
    for problem in trace.problems:
        warn(f"{path}: {problem}")
    if not rates:
        pages = trace.page_seconds / (trace.end - trace.start)
        rates = [pages * each for each in _COMPARED_BUDGETS] if compare else []
    pairs = [(name, rate) for name in names for rate in rates or [limits.fetches_per_day]]
    runs = []
    for run, fetched in replays.simulate(trace, limits, pairs, not from_empty):
        runs.append(run)
        if visits:
            trace_files.write_visits(visits, fetched)
    if invocation.json:
        for run in runs:
            say_json(run)
    else:
        count, length = len(trace.pages), duration_in_words(trace.end - trace.start)
        say(f"{count:,} page{'' if count == 1 else 's'} over {length}")
        _table(runs)
    if plot:
        policy_plot.draw(plot, {trace_files.title_of(path): runs})


def _budget(text: str) -> float:
    from ...config.quantities import parse_number

    try:
        budget = parse_number(text)
    except ValueError as error:
        raise UsageError(f"--fetches-per-day {error}, not {text!r}") from None
    if budget <= 0:
        raise UsageError(f"--fetches-per-day must be above 0, not {text}")
    return budget


def _table(runs: "list[Run]") -> None:
    width = max(len("POLICY"), *(len(run.policy) for run in runs))
    row = f"{{:<{width}}} {{:>10}} {{:>10}} {{:>6}} {{:>9}} {{:>10}} {{:>9}} {{:>7}}".format
    say(row("POLICY", "BUDGET", "FETCHES", "SPENT", "PAGE/DAY", "STALENESS", "FORECAST", "STATE"))
    for run in runs:
        say(
            row(
                run.policy,
                f"{run.budget:,.{0 if run.budget >= 100 else 1}f}",
                f"{run.fetches:,}",
                f"{run.fetches_per_day / run.budget:.0%}",
                f"{run.fetches_per_page_day:.2f}",
                f"{run.staleness:.4f}",
                f"{run.forecast.staleness:.4f}",
                f"{run.state_bytes} B",
            )
        )
