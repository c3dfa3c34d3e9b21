"""Filters as users type them, checked and turned into records."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime

from ...refresh.arabic.dates import parse_date
from ...refresh.arabic.fold import ascii_digits
from ...refresh.page.findings import Kind
from ...refresh.search.names import name_key
from ..config.sites import parse_host_pattern
from ..errors import UsageError
from ..store.queries.filters import PageFilter

Names = str | Iterable[str] | None
Day = str | date | None

LARGEST_INTEGER = 2**63 - 1
_PAGE_KINDS = [kind.value for kind in Kind if kind not in (Kind.FEED, Kind.SITEMAP)]


def page_filter(
    host: Names = None,
    language: Names = None,
    since: Day = None,
    until: Day = None,
    changed_since: str | datetime | None = None,
    kind: Names = None,
    author: Names = None,
    section: Names = None,
    as_of: str | datetime | None = None,
) -> PageFilter:
    first, last = _day(since, "01-01"), _day(until, "12-31")
    if first and last and first > last:
        raise UsageError(f"no day is both since {since} and until {until}")
    languages = tuple(map(_language, names(language)))
    return PageFilter(
        *(host_patterns(host), languages, first, last, _moment(changed_since)),
        kinds=tuple(map(_kind, names(kind))),
        authors=tuple(map(_name, names(author))),
        sections=tuple(map(_name, names(section))),
        as_of=_moment(as_of),
    )


def listed(given: Names) -> list[str]:
    return [text for text in ([given] if isinstance(given, str) else given or ()) if text]


def names(given: Names) -> list[str]:
    """One name, several, or several with commas between."""
    parts = (part.strip() for text in listed(given) for part in re.split("[,،]", text))
    return list(filter(None, parts))


def host_patterns(given: Names) -> tuple[str, ...]:
    patterns = []
    for typed in names(given):
        try:
            patterns.append(parse_host_pattern(typed))
        except ValueError as error:
            raise UsageError(f"{typed!r} is not a host: {error}") from None
    return tuple(patterns)


def count(name: str, value: int) -> int:
    if value < 0:
        raise UsageError(f"{name} must be 0 or more, not {value}")
    return min(value, LARGEST_INTEGER // 2)


def _language(typed: str) -> str:
    if code := re.fullmatch("([a-z]{2,3})(?:[-_][a-z0-9]+)*", typed.lower()):
        return code[1]
    raise UsageError(f"{typed!r} is not a language code; use one such as ar, fa or en")


def _kind(typed: str) -> str:
    if typed.lower() in _PAGE_KINDS:
        return typed.lower()
    raise UsageError(f"no page is of kind {typed!r}; use {', '.join(_PAGE_KINDS)}")


def _name(typed: str) -> str:
    if key := name_key(typed):
        return key
    raise UsageError(f"the name {typed!r} has no letter or digit")


def _day(typed: Day, rest_of_year: str) -> str | None:
    """A bound to compare days with, as text. A year or a month stands for all of its days."""
    if not typed:
        return None
    text = ascii_digits(str(typed).strip())
    if re.fullmatch(r"\d{4}", text):
        return f"{text}-{rest_of_year}"
    if re.fullmatch(r"\d{4}-(?:0[1-9]|1[0-2])", text):
        return text + rest_of_year[2:]
    try:
        return datetime.fromisoformat(text).date().isoformat()
    except ValueError:
        if spoken := text.isprintable() and parse_date(text):
            return spoken[:10]
    raise UsageError(f"{typed!r} is not a date; write it as 2024-03-15, 2024-03 or 2024")


def _moment(typed: str | datetime | None) -> float | None:
    if not typed:
        return None
    try:
        moment = datetime.fromisoformat(ascii_digits(str(typed).strip()).upper())
    except ValueError:
        raise UsageError(
            f"{typed!r} is not a time; write it as 2024-03-15T08:00:00Z or 2024-03-15"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
