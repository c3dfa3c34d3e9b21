"""A report's period, as users type it."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from ....refresh.arabic.fold import ascii_digits, without_direction_marks
from ...config.quantities import parse_duration
from ...errors import UsageError

_LAST = datetime.fromisoformat("9999-01-01T00:00Z").timestamp()


class Period(NamedTuple):
    since: float
    until: float  # not included


def parse_period(since: str, until: str | None, now: float, zone: tzinfo) -> Period:
    """A duration counts back from now. A date is a whole day in `zone`, at either end."""
    start = _moment(since, now, zone, days_on=0)
    end = _moment(until, now, zone, days_on=1) if until else now
    if start >= end:
        raise UsageError(f"no time is both since {since} and until {until or 'now'}")
    return Period(max(start, 0), max(end, 0))


def _moment(typed: str, now: float, zone: tzinfo, days_on: int) -> float:
    text = ascii_digits(without_direction_marks(typed)).strip()
    readings = (
        lambda: datetime.combine(date.fromisoformat(text) + timedelta(days_on), time(), zone),
        lambda: (at := datetime.fromisoformat(text.upper())).replace(tzinfo=at.tzinfo or zone),
        # A bare number may as well be a year or so many days.
        lambda: datetime.fromtimestamp(now - parse_duration("" if text.isdigit() else text), zone),
    )
    for read in readings:
        try:
            return min(read().timestamp(), _LAST)
        except (ValueError, OverflowError):
            continue
    raise UsageError(
        f"{typed!r} is not a date or a duration; write it as 2024-03-15, "
        "2024-03-15T08:00:00Z, 7d or 12h"
    )
