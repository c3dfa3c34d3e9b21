"""What the Arabic reduction saves in size, memory and time, and what it does to the schedule.

python -m benchmarks.reduction [--quick] [--part cost|news|noisy]

It reads the public corpus and traces in ../shared. Times are CPU times.
"""

import argparse
import gzip
import multiprocessing
import statistics
import sys
import time
from collections.abc import Iterable
from itertools import pairwise

from benchmarks.reduction_pages import DAY, HOUR, SHARED, arabic_pages, noisy_month
from refreshd.refresh.arabic.reduction import REDUCTIONS, Reduction, reduce, shingles
from refreshd.refresh.page.comparison import inspect
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import examine
from refreshd.refresh.page.findings import Capture, Content, Document, Rules
from refreshd.refresh.schedule.replay import replay
from refreshd.refresh.schedule.scheduler import STATE_BYTES, Observation, Scheduler
from refreshd.refresh.schedule.sketch import distance, sign
from refreshd.refresh.schedule.trace import Trace, TracedPage, read_trace

PROFILES, HASH_BYTES = 5, 8
# Thresholds, in seconds of staleness saved, and budgets in fetches a day.
NEWS_THRESHOLDS, NEWS_BUDGETS = (300, 1200, 4800), (3, 4, 6, 8, 12, 16)
NOISY_BUDGET_A_PAGE = 0.5


def table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    names = list(header)
    print(f"\n{title}\n")
    for row in (names, ["---"] * len(names), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def scheduler() -> Scheduler:
    return Scheduler("curve", 300, 30 * DAY)


def read(capture: Capture) -> Document | None:
    found = examine(capture, Rules(), SiteModel(), None)
    return found.document if isinstance(found, Content) else None


def size(passages: Iterable[str]) -> int:
    return len("\n".join(filter(None, passages)).encode())


def sizes(pages: list[tuple[Capture, Document]]) -> None:
    count = len(pages)
    visible = [inspect(capture, Rules()).visible for capture, _ in pages]
    html, seen = sum(len(capture.body) for capture, _ in pages), size(visible)
    baseline = sum(len(shingles(text.splitlines(), "none")) for text in visible)
    forms = {"Visible text": (seen, baseline)}
    for step in REDUCTIONS:
        forms[f"`{step}`"] = (
            sum(size(reduce(page.compared, step, page.language)) for _, page in pages),
            sum(len(shingles(page.compared, step, page.language)) for _, page in pages),
        )
    exact = PROFILES * HASH_BYTES
    table(
        f"Means of {count} Arabic pages of {html / count:,.0f} bytes of HTML",
        ("Text", "Bytes", "Of HTML", "Of visible", "Five exact sets, bytes", "Saved"),
        (
            (
                *(name, f"{left / count:,.0f}", f"{left / html:.1%}", f"{left / seen:.0%}"),
                *(f"{exact * found / count:,.0f}", f"{1 - found / baseline:.0%}"),
            )
            for name, (left, found) in forms.items()
        ),
    )
    saved = 1 - STATE_BYTES * count / (exact * baseline)
    print(f"\nKept, at most and under any setting: {STATE_BYTES:,} bytes a page; saved {saved:.1%}")


def visit_times(captures: list[Capture], step: Reduction) -> list[tuple[float, ...]]:
    """Seconds a page to read, to shingle, and to sketch and fit: for `none`, and for `step`.

    The two take turns on each page, so that a busy machine slows them alike.
    """
    fitter, history = scheduler(), None
    for visit in range(40):
        seen = Observation(visit * HOUR, sign(range(visit * 5, visit * 5 + 200)))
        history = fitter.observe(history, seen).history
    for capture in captures:
        read(capture)  # or the first use of a library would count as reading
    spent = [[0.0] * 3 for _ in range(2)]
    for number, capture in enumerate(captures):
        start = time.process_time()
        page = read(capture)
        reading = time.process_time() - start
        assert page is not None
        for turn in (number % 2, 1 - number % 2):
            start = time.process_time()
            found = shingles(page.compared, step if turn else "none", page.language)
            shingled = time.process_time()
            fitter.observe(history, Observation(40 * HOUR, sign(found)))
            stages = (reading, shingled - start, time.process_time() - shingled)
            spent[turn] = [total + stage for total, stage in zip(spent[turn], stages, strict=True)]
    return [tuple(total / len(captures) for total in stages) for stages in spent]


def times(captures: list[Capture], repeats: int) -> None:
    rows = []
    # A process for each pass, so that no cache of stems has seen the pages before.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for step in REDUCTIONS:
            passes = [pool.apply(visit_times, (captures, step)) for _ in range(repeats)]
            none, own = min(passes, key=lambda both: sum(map(sum, both)))
            rate, after, total = (sum(own[first:]) / sum(none[first:]) for first in (2, 1, 0))
            stages = (f"{1000 * seconds:.2f}" for seconds in (*own, sum(own)))
            rows.append((f"`{step}`", *stages, *(f"{each:.2f}" for each in (rate, after, total))))
    header = ("Setting", "Read", "Reduce, shingle", "Sketch, fit", "Total")
    ratios = ("Sketch, fit / `none`", "All but read / `none`", "Total / `none`")
    table(f"Milliseconds a page, the best of {repeats} passes", (*header, *ratios), rows)


def jaccard_distance(one: set[int], other: set[int]) -> float:
    return 1 - len(one & other) / len(one | other)


def divergence_errors(page: TracedPage) -> tuple[float, float, float]:
    """Against the exact, unreduced distance: the reduction's bias and error, and the sketch's."""
    exact, sketched = [], []
    for start in range(int(page.times[0]), int(page.times[-1]) - DAY, 2 * HOUR):
        for hours in (1, 3, 6, 12, 24):
            old, new = page.version_at(start + 1), page.version_at(start + hours * HOUR)
            truth = jaccard_distance(set(old.shingles.tolist()), set(new.shingles.tolist()))
            reduced = jaccard_distance(set(old.reduced.tolist()), set(new.reduced.tolist()))
            exact.append(reduced - truth)
            sketched.append(distance(page.signature(old), page.signature(new)) - truth)
    mean = statistics.fmean
    return mean(exact), mean(map(abs, exact)), mean(map(abs, sketched))


def visits_at(page: TracedPage, threshold: float, page_id: int) -> list[float]:
    """With a fixed threshold and no budget, the period is what the page's own curve asks for."""
    fitter, history, copy = scheduler(), None, None
    visits, now = [], page.times[0]
    while now <= page.times[-1]:
        live = page.version_at(now)
        changed = copy is None or live.digest != copy.digest
        fit = fitter.observe(history, Observation(now, page.signature(live) if changed else None))
        visits.append(now)
        history, copy = fit.history, live
        now = fitter.next_visit(fit.outlook, threshold, 1.0, page_id)
    return visits


def news(seeds: int) -> None:
    lines = gzip.decompress((SHARED / "traces" / "arabic-news.jsonl.gz").read_bytes()).splitlines()
    rows = []
    for step in REDUCTIONS:
        trace = read_trace(lines, step)
        page = trace.pages[0]
        bias, error, sketch_error = divergence_errors(page)
        periods = (
            statistics.fmean(
                (later - earlier) / HOUR
                for page_id in range(seeds)
                for earlier, later in pairwise(visits_at(page, threshold, page_id))
            )
            for threshold in NEWS_THRESHOLDS
        )
        stale = [replay(trace, scheduler(), budget).staleness for budget in NEWS_BUDGETS]
        errors = (f"{bias:+.4f}", f"{error:.4f}", f"{sketch_error:.4f}")
        period = " / ".join(f"{hours:.2f}" for hours in periods)
        rows.append((f"`{step}`", *errors, period, f"{statistics.geometric_mean(stale):.4f}"))
    period = f"Hours between visits at T = {' / '.join(map(str, NEWS_THRESHOLDS))} s"
    header = ("Setting", "Bias", "Error", "Error of the sketch", period, "Staleness")
    table(f"A news feed; staleness at {NEWS_BUDGETS} fetches a day", header, rows)


def scored(served: Trace, clean: Trace) -> tuple[float, ...]:
    """The false divergence, the intervals of still and of busy pages, and the true staleness."""
    visits = replay(served, scheduler(), NOISY_BUDGET_A_PAGE * len(served.pages)).visits
    false, still, busy = [], [], []
    for seen, page in zip(served.pages, clean.pages, strict=True):
        edits = 0
        for (old, new), sent in zip(pairwise(page.versions), pairwise(seen.versions), strict=True):
            if old.digest == new.digest:
                false.append(jaccard_distance(*(set(each.reduced.tolist()) for each in sent)))
            edits += old.digest != new.digest
        days = (clean.end - page.times[0]) / DAY
        if edits == 0 or edits > days:
            (busy if edits else still).append(24 * days / len(visits[page.url]))
    stale = sum(page.stale_seconds(visits[page.url], clean.end) for page in clean.pages)
    return (*map(statistics.fmean, (false, still, busy)), stale / clean.page_seconds)


def noisy(pages: list[Document], days: int, seeds: int) -> None:
    texts = [page.passages for page in pages if len(page.passages) >= 10]
    results: dict[tuple[str, Reduction], list[tuple[float, ...]]] = {}
    for seed in range(seeds):
        masked, unmasked = (noisy_month(texts, days, seed, each) for each in (False, True))
        clean = read_trace(masked.clean, "none")
        for step in REDUCTIONS:
            for name, month in (("Maskable", masked), ("Also unmaskable", unmasked)):
                served = read_trace(month.noisy, step)
                results.setdefault((name, step), []).append(scored(served, clean))
    rows = []
    for (name, step), runs in sorted(results.items(), key=lambda row: row[0][0], reverse=True):
        false, still, busy, stale = map(statistics.fmean, zip(*runs, strict=True))
        spread = f"{min(run[-1] for run in runs):.4f} to {max(run[-1] for run in runs):.4f}"
        hours = (f"{still:.0f}", f"{busy:.1f}")
        rows.append((name, f"`{step}`", f"{false:.4f}", *hours, f"{stale:.4f} ({spread})"))
    table(
        f"{len(texts)} real pages with edits and noise, for {days} days; means of {seeds} seeds",
        ("Noise", "Setting", "False divergence", "Still, hours", "Busy, hours", "Staleness"),
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a fifth of the pages, and one pass")
    parser.add_argument("--part", choices=("cost", "news", "noisy"), help="only this part")
    options = parser.parse_args()
    if not SHARED.is_dir():
        sys.exit("the public corpus and traces (../shared) are absent")
    repeats = 1 if options.quick else 3
    captures = arabic_pages()[:: 5 if options.quick else 1]
    pages = [(capture, page) for capture in captures if (page := read(capture))]
    if options.part in (None, "cost"):
        sizes(pages)
        times([capture for capture, _ in pages], repeats)
    if options.part in (None, "news"):
        news(repeats)
    if options.part in (None, "noisy"):
        noisy([page for _, page in pages], 7 if options.quick else 28, repeats)


if __name__ == "__main__":
    main()
