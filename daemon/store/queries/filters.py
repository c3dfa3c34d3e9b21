"""Which pages or changes a reader wants, and the SQL that picks them."""

from collections.abc import Iterable
from dataclasses import dataclass

from ....refresh.search.names import holds_name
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
    kinds: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()  # each as `name_key` gives it
    sections: tuple[str, ...] = ()  # likewise
    as_of: float | None = None  # the copy as it was then; only `copies` heeds it
    ids: tuple[int, ...] | None = None  # only these pages

    @property
    def reads_details(self) -> bool:
        return bool(self.kinds or self.authors or self.sections)

    @property
    def reads_versions(self) -> bool:
        return bool(self.languages or self.first_day or self.last_day or self.reads_details)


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
    if wanted.ids is not None:
        terms.append(f"p.id IN ({', '.join(f'{page_id:d}' for page_id in wanted.ids)})")
    for column, allowed in (("language", wanted.languages), ("kind", wanted.kinds)):
        if allowed:
            terms.append(f"v.{column} IN ({', '.join('?' * len(allowed))})")
            values += allowed
    for column, keys in (("author", wanted.authors), ("section", wanted.sections)):
        if keys:
            _define_holds_name(db)
            terms.append(f"({' OR '.join(f'holds_name(v.{column}, ?)' for _ in keys)})")
            values += keys
    for term, value in (
        (f"{_PAGE_DAY} >= ?", wanted.first_day),
        (f"{_PAGE_DAY} <= ?", wanted.last_day),
        ("p.changed_at >= ?", wanted.changed_since),
    ):
        if value is not None:
            terms.append(term)
            values.append(value)
    return terms, values


def _define_holds_name(db: Database) -> None:
    # SQLite refuses to define a function again while a statement is running.
    if not db.execute("SELECT 1 FROM pragma_function_list WHERE name = 'holds_name'").fetchone():
        db.connection.create_function("holds_name", 2, holds_name, deterministic=True)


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
