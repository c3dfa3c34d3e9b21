"""A report as one HTML file, which loads nothing and runs nothing."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ....refresh.urls.display import display_host
from ....refresh.urls.parsing import site_of
from ...reading.damage import OnDamage
from ...sinks.watches.entry import Entry, describe
from ...sinks.watches.message import templates
from ...store.connection import Database
from ...store.content import cursors
from ...store.database import snapshot
from ...store.queries import watching
from .findings import Capture, Finding, Scope, captures, findings

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
# For each site and kind of change. A browser is slow with more, and no one prints so many.
MOST_LISTED, MOST_OF_BACKLOG = 500, 50
_MOST_PLACES = 50
_KINDS = ("changed", "gone", "added", "moved", "removed", "reindexed", "backlog")


class Item(NamedTuple):
    entry: Entry
    watches: list[str]
    captures: list[Capture]


@dataclass
class Section:
    counts: Counter[str] = field(default_factory=Counter)
    items: defaultdict[str, list[Item]] = field(default_factory=lambda: defaultdict(list))


def write_html(db: Database, scope: Scope, out: BinaryIO, on_damage: OnDamage) -> None:
    sites: defaultdict[str, Section] = defaultdict(Section)
    watches: dict[str, Counter[str]] = {watch.name: Counter() for watch in scope.watches}
    with snapshot(db):
        for finding in findings(db, scope, on_damage):
            kind = "backlog" if finding.backlog else finding.change.kind
            site = sites[display_host(site_of(finding.change.url))]
            for counts in (site.counts, *(watches[name] for name in finding.watches)):
                counts.update([kind, "silent"] if finding.change.silent else [kind])
            most = MOST_OF_BACKLOG if finding.backlog else MOST_LISTED
            # A live blog's updates must not crowd out what the report is most read for.
            if site.counts[kind] <= most or (
                finding.change.silent and site.counts["silent"] <= most
            ):
                site.items[kind].append(_item(db, scope, finding))
        kept_from = watching.oldest_change_time(db) if cursors.pruned(db) else None
    total = sum((site.counts for site in sites.values()), Counter[str]())
    values = {
        "scope": scope,
        "words": scope.words,
        "policy": POLICY,
        "kinds": [kind for kind in _KINDS if total[kind] or kind in _KINDS[:3]],
        "sites": dict(sorted(sites.items())),
        "watches": watches,
        "total": total,
        "most_places": _MOST_PLACES,
        "kept_from": kept_from if kept_from and kept_from > scope.period.since else None,
    }
    for part in templates(Path(__file__).parent).get_template("report.html").generate(values):
        out.write(part.encode())


def _item(db: Database, scope: Scope, finding: Finding) -> Item:
    entry = describe(finding.change, scope.words, whole=True)
    return Item(entry, finding.watches, captures(db, finding.change))
