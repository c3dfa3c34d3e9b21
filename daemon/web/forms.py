"""Which fields of a form are wrong. Each is read alone, so that its message can stand beside it."""

from collections.abc import Callable
from datetime import date
from typing import Any

from ...refresh.page.findings import Kind
from ...refresh.urls.display import display_host
from ..config.sites import host_matches
from ..errors import UsageError
from ..reading.matching import query_matcher
from ..reading.search import Order
from ..reading.selection import host_patterns, names, page_filter
from ..reports.listing import statuses_named
from ..store.queries import health
from .reader import edit_kinds, reader, several, text

UNKNOWN_HOST = "problem.unknown_host"
PAGE_KINDS = [kind.value for kind in Kind if kind not in (Kind.FEED, Kind.SITEMAP)]

# How each field is read, and the message for when it cannot be.
_FIELDS: dict[str, tuple[Callable[[str], Any], str]] = {
    "q": (query_matcher, "query"),
    "host": (host_patterns, "host"),
    "language": (lambda typed: page_filter(language=typed), "language"),
    "since": (lambda typed: page_filter(since=typed), "date"),
    "until": (lambda typed: page_filter(until=typed), "date"),
    "author": (lambda typed: page_filter(author=typed), "name"),
    "section": (lambda typed: page_filter(section=typed), "name"),
    "kind": (lambda typed: page_filter(kind=typed), "choice"),
    "page_kind": (lambda typed: page_filter(kind=typed), "choice"),
    "edit": (lambda typed: edit_kinds(tuple(names(typed))), "choice"),
    "status": (lambda typed: statuses_named(names(typed)), "choice"),
    "sort": (Order.parse, "choice"),
}


def problems(*fields: str) -> dict[str, str]:
    """By field, the key of a message."""
    found = {}
    for field in fields:
        read, message = _FIELDS[field]
        try:
            if typed := text(field):
                read(typed)
        except UsageError:
            found[field] = f"problem.{message}"
    if "until" in fields and not found.keys() & {"since", "until"} and _ends_before_it_starts():
        found["until"] = "problem.range"
    if "host" in fields and "host" not in found and _names_no_site():
        found["host"] = UNKNOWN_HOST
    return found


def hosts() -> dict[str, str]:
    """The sites to pick from, each with its name as people read it."""
    return {host: display_host(host) for host in health.hosts(reader().db)}


def fits_date_field(typed: str) -> bool:
    try:
        return not typed or date.fromisoformat(typed).isoformat() == typed
    except ValueError:
        return False


def _ends_before_it_starts() -> bool:
    first = page_filter(since=text("since")).first_day
    last = page_filter(until=text("until")).last_day
    return bool(first and last and first > last)


def _names_no_site() -> bool:
    patterns = host_patterns(several("host"))
    return bool(patterns) and not any(
        host_matches(pattern, host) for host in health.hosts(reader().db) for pattern in patterns
    )
