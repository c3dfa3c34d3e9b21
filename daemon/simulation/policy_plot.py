"""Staleness against fetches, a line for each policy."""

import importlib.util
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import RefreshdError, UsageError
from .replays import Run

# Without a date, the same results give the same file.
_METADATA = {".svg": {"Date": None}, ".png": {}, ".pdf": {"CreationDate": None}}
_MARKERS = "os^vD"


def check(path: str) -> None:
    if Path(path).suffix.lower() not in _METADATA:
        raise UsageError(f"cannot plot to {path}: the name must end in {', '.join(_METADATA)}")
    if importlib.util.find_spec("matplotlib") is None:
        raise RefreshdError("plotting needs matplotlib: install refreshd[plot]")


def draw(path: str, panels: Mapping[str, Sequence[Run]]) -> None:
    """One panel for each trace, under its title."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    figure = Figure(figsize=(5.2 * len(panels), 4), layout="constrained")
    for index, (title, runs) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), index)
        for number, policy in enumerate(dict.fromkeys(run.policy for run in runs)):
            own = sorted((r.fetches_per_page_day, r.staleness) for r in runs if r.policy == policy)
            marker = _MARKERS[number % len(_MARKERS)]
            axes.plot(*zip(*own, strict=True), marker=marker, markersize=4, label=policy)
        axes.set_xscale("log")
        axes.set_ylim(bottom=0)
        axes.set_title(title, parse_math=False)
        axes.set(xlabel="fetches per page a day", ylabel="staleness (lower is fresher)")
        axes.xaxis.set_major_locator(LogLocator(base=2))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    try:
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "refreshd"}):
            figure.savefig(path, dpi=150, metadata=_METADATA[Path(path).suffix.lower()])
    except OSError as error:
        raise RefreshdError(f"cannot write {path}: {error.strerror}") from None
