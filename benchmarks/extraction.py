"""How well and how cheaply pages are read: `python -m benchmarks.extraction [--pages N]`.

trafilatura's default output is the reference for which words are content, and for where an edit
is a real one. Times are the least CPU time of several rounds, on one core.
"""

import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mean, median

import click
import trafilatura

from refreshd.refresh.arabic.fold import fold_broadly
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import examine, reexamine
from refreshd.refresh.page.findings import Capture, Content, Finding, Kind, NeedsBaseline, Rules

from .corpus_pages import sources
from .page_edits import NOISE, edited, runs_of_text

_RULES = Rules(obey_noindex=False)
_ROUNDS = 3
# In words. trafilatura also returns menus and buttons, whose edits are no change.
_SENTENCE = 8


@dataclass(frozen=True)
class Page:
    site: str
    markup: str
    reference: str
    first: Content


def _capture(markup: str) -> Capture:
    return Capture("http://site.example/page/1", markup.encode(errors="replace"), "text/html")


def _revisit(old: Capture, digests: bytes, new: Capture) -> Finding:
    found = examine(new, _RULES, SiteModel(), digests)
    if isinstance(found, NeedsBaseline):
        return reexamine(old, new, _RULES, SiteModel(), digests)[1]
    return found


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", fold_broadly(text)))


def _read(count: int | None) -> Iterator[Page]:
    for source in sources()[:count]:
        markup = source.markup.encode(errors="replace").decode()
        first = examine(_capture(markup), _RULES, SiteModel(), None)
        if not isinstance(first, Content):
            raise click.ClickException(f"a page of {source.site} was not read: {first}")
        yield Page(source.site, markup, trafilatura.extract(markup) or "", first)


def _agreement(pages: Sequence[Page]) -> None:
    print("words of trafilatura's output  pages    held  mean  median   ours/its  median")
    groups = {kind.value: [p for p in pages if p.first.document.kind is kind] for kind in Kind}
    for name, group in {"all": pages, **groups}.items():
        counts = []
        for page in group:
            its, ours = _words(page.reference), _words("\n".join(page.first.document.passages))
            if its:
                counts.append((its.total(), (its & ours).total(), ours.total()))
        if counts:
            total, held, kept = map(sum, zip(*counts, strict=True))
            shares = [shared / size for size, shared, _ in counts]
            print(
                f"  {name:<28} {len(counts):>5} {held / total:>7.1%} {mean(shares):>5.0%}"
                f" {median(shares):>7.0%} {kept / total:>10.2f}"
                f" {median(own / size for size, _, own in counts):>7.2f}"
            )


def _edits(pages: Sequence[Page], per_page: int, verbose: bool) -> None:
    chance = random.Random(0)
    tried, missed = Counter[str](), Counter[str]()
    for page in pages:
        kept = " ".join(page.reference.split())
        runs = [run for run in runs_of_text(page.markup, _SENTENCE) if run.text in kept]
        for run in chance.sample(runs, min(per_page, len(runs))):
            kind, markup = edited(page.markup, run, chance)
            tried[kind] += 1
            found = _revisit(_capture(page.markup), page.first.digests, _capture(markup))
            if not isinstance(found, Content):
                missed[kind] += 1
                if verbose:
                    print(f"    missed: {page.site}, {kind}: {run.text[:60]}")
    print(f"edits missed: {missed.total()} of {tried.total()}")
    for kind in sorted(tried):
        print(f"  {kind:<28} {missed[kind]:>5} of {tried[kind]}")


def _noise(pages: Sequence[Page], verbose: bool) -> None:
    false: defaultdict[str, list[str]] = defaultdict(list)
    for page in pages:
        for kind, make in NOISE.items():
            old, new = (_capture(make(page.markup, edition)) for edition in (0, 1))
            first = examine(old, _RULES, SiteModel(), None)
            if not isinstance(first, Content) or isinstance(
                _revisit(old, first.digests, new), Content
            ):
                false[kind].append(page.site)
    print(f"false changes: {sum(map(len, false.values()))} of {len(pages) * len(NOISE)}")
    for kind in NOISE:
        sites = f"  {' '.join(false[kind])}" if verbose else ""
        print(f"  {kind:<28} {len(false[kind]):>5} of {len(pages)}{sites}")


def _milliseconds(jobs: Sequence[Callable[[], object]]) -> float:
    def least(job: Callable[[], object]) -> float:
        times = []
        for _ in range(_ROUNDS):
            start = time.process_time()
            job()
            times.append(time.process_time() - start)
        return min(times)

    return 1000 * mean(map(least, jobs))


def _checks(pages: Sequence[Page]) -> None:
    def revisits(change: Callable[[str], str]) -> Iterator[Callable[[], object]]:
        for page in pages:
            visit = _capture(page.markup), page.first.digests, _capture(change(page.markup))
            yield lambda visit=visit: _revisit(*visit)

    def edit(markup: str) -> str:
        longest = max(runs_of_text(markup, 1), key=lambda run: len(run.text), default=None)
        return edited(markup, longest, random.Random(0))[1] if longest else markup

    captures = [_capture(page.markup) for page in pages]
    checks = {
        "the same bytes": revisits(lambda markup: markup),
        "a new token": revisits(lambda markup: NOISE["token"](markup, 1)),
        "a new side box": revisits(lambda markup: NOISE["most read"](markup, 1)),
        "an edit": revisits(edit),
        "a first visit": (lambda c=c: examine(c, _RULES, SiteModel(), None) for c in captures),
        "trafilatura alone": (lambda c=c: trafilatura.extract(c.body) for c in captures),
    }
    print(f"CPU a page, of {mean(len(c.body) for c in captures) / 1000:.0f} KB on average")
    for name, jobs in checks.items():
        print(f"  {name:<28} {_milliseconds(list(jobs)):>8.2f} ms")


@click.command()
@click.option("--pages", "count", type=click.IntRange(1), help="Only this many pages.")
@click.option("--edits", type=click.IntRange(1), default=8, help="Edits to try on each page.")
@click.option("--times/--no-times", default=True, help="Also measure CPU time.")
@click.option("--verbose", is_flag=True, help="Name each miss and false change.")
def main(count: int | None, edits: int, times: bool, verbose: bool) -> None:
    """Measure agreement with trafilatura, edits missed, false changes and CPU time."""
    pages = list(_read(count))
    _agreement(pages)
    _edits(pages, edits, verbose)
    _noise(pages, verbose)
    if times:
        _checks(pages)


if __name__ == "__main__":
    main()
