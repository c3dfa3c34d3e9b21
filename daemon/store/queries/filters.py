"""Which pages or changes a reader wants, and the SQL that picks them."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...config.sites import host_matches
from ..connection import Database
from ..records import EventKind

_PAGE_DAY = "coalesce(substr(v.published, 1, 10), date(p.changed_at, 'unixepoch'))"


@dataclass(frozen=True)
class PageFilter:
    hosts: tuple[str, ...] = ()  # patterns
    languages: tuple[str, ...] = ()
    first_day: str | None = None
    last_day: str | None = None
    changed_since: float | None = None

    @property
    def reads_versions(self) -> bool:
        return bool(self.languages or self.first_day or self.last_day)


@dataclass(frozen=True)
class EventFilter:
    hosts: tuple[str, ...] = ()  # patterns
    kinds: tuple[EventKind, ...] = ()


def page_conditions(db: Database, wanted: PageFilter) -> tuple[list[str], list[str | float]]:
    """Terms of a WHERE clause over `pages p` and its current `versions v`, and their values."""
    terms: list[str] = []
    values: list[str | float] = []
    if wanted.hosts:
        terms.append(f"+p.site_id IN ({site_ids(db, wanted.hosts)})")
    if wanted.languages:
        terms.append(f"v.language IN ({', '.join('?' * len(wanted.languages))})")
        values += wanted.languages
    for term, value in (
        (f"{_PAGE_DAY} >= ?", wanted.first_day),
        (f"{_PAGE_DAY} <= ?", wanted.last_day),
        ("p.changed_at >= ?", wanted.changed_since),
    ):
        if value is not None:
            terms.append(term)
            values.append(value)
    return terms, values


def event_condition(db: Database, wanted: EventFilter) -> str:
    terms = ["1"]
    if wanted.hosts:
        terms.append(f"site_id IN ({site_ids(db, wanted.hosts)})")
    if wanted.kinds:
        terms.append(f"kind IN ({', '.join(repr(kind.value) for kind in wanted.kinds)})")
    return " AND ".join(terms)


def site_ids(db: Database, patterns: Iterable[str]) -> str:
    """The sites that any of the patterns covers, as a list for SQL."""
    return ", ".join(
        str(site_id)
        for site_id, host in db.execute("SELECT id, host FROM sites")
        if any(host_matches(pattern, host) for pattern in patterns)
    )
