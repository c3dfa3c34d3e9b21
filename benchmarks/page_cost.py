"""A worker's CPU time for one page of the race, by kind of visit, without network or store."""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator

from refreshd.daemon.config.settings import Settings
from refreshd.daemon.fetch.records import Response
from refreshd.daemon.memory import tune_memory
from refreshd.daemon.worker.analysis import Analyst
from refreshd.daemon.worker.messages import Examine, Seen, SiteUpdate, Unexamined, Visit

from .corpus_pages import Change, Mould, page_path, sources

_START, _DAY = 1_700_000_000.0, 86_400.0


def visit_twice(
    analyst: Analyst, site: str, number: int, mould: Mould, change: Change
) -> Iterator[float]:
    """The seconds that the first visit takes, and then those of the second."""
    url, label = f"http://{site}{page_path(number)}", f"text/html; charset={mould.encoding}"
    first, second = (
        Response(url, 200, label, body=b"".join(pieces)) for pieces in mould.editions(url, change)
    )
    began = time.thread_time()
    stored = analyst.response(Visit(number, site, url, _START, 1), first)
    yield time.thread_time() - began
    if not (isinstance(stored, Seen) and stored.fit):
        raise SystemExit(f"{url} was not taken as content")

    visit = Visit(
        *(number, site, url, _START + _DAY, 1),
        conditions={"If-None-Match": '"1"'},
        digests=stored.digests,
        history=stored.fit.history,
        seen_links=stored.links.seen if stored.links else b"",
    )
    began = time.thread_time()
    seen = analyst.response(visit, Response(url, 304) if change is Change.NOT_MODIFIED else second)
    if isinstance(seen, Unexamined):
        seen = analyst.examine(Examine(visit, (seen.reply, seen.download), stored.download)).outcome
    yield time.thread_time() - began
    if not isinstance(seen, Seen) or (seen.text is not None) != (change is Change.TEXT):
        print(f"misjudged: {url}, which {change.value[1]}")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    saved = sources()
    moulds = [Mould(source, len(saved)) for source in saved]
    tune_memory()
    analyst, seconds = Analyst(Settings()), defaultdict[str, list[float]](list)
    for host, change in enumerate(Change):
        site = f"127.0.1.{host + 1}"
        analyst.update_site(SiteUpdate(site, None, None))
        for number, mould in enumerate(moulds):
            if mould.has_text or change is not Change.TEXT:
                first, second = visit_twice(analyst, site, number, mould, change)
                seconds[f"First visit, {'later' if host else 'in a new process'}"].append(first)
                seconds[f"Re-visit: {change.value[1]}"].append(second)
    print("| Visit | Mean CPU | Median |\n|---|--:|--:|")
    for kind, times in sorted(seconds.items(), key=lambda each: each[0].startswith("Re")):
        mean, median = (1000 * of(times) for of in (statistics.mean, statistics.median))
        print(f"| {kind} | {mean:.1f} ms | {median:.1f} ms |")


if __name__ == "__main__":
    main()
