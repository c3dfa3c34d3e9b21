"""Dates as pages and feeds write them. What cannot be read for certain stays unknown."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from email.utils import parsedate_to_datetime
from functools import cache

from hijridate import Hijri

from .fold import fold_broadly
from .lexicon import lexicon

_NAMES = lexicon("months")
_CALENDARS = ("gregorian", "hijri", "persian")
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
# A bare 1403 is 1983 to an Arab and 2024 to an Iranian. From here on it can only be Hijri.
_ONLY_HIJRI_FROM = 1415
_EPOCH = date(1970, 1, 1)
_LONGEST_TEXT = 2000


def _spellings(names: str) -> list[str]:
    return [fold_broadly(name) for name in names.split(", ")]


def _any_of(names: Iterable[str]) -> str:
    longest_first = sorted(names, key=len, reverse=True)
    return "(?:" + "|".join(name.replace(" ", "[ -]") for name in longest_first) + r")(?![^\W\d])"


def _listed(key: str) -> str:
    return _any_of(_spellings(_NAMES[key]))


MONTHS = {
    name: (calendar, number)
    for calendar in _CALENDARS
    for number, names in enumerate(_NAMES[calendar], 1)
    for name in _spellings(names)
}
# Those of other languages are read in dates only, and are not masked as noise.
_ALL_MONTHS = MONTHS | {
    name: ("gregorian", number)
    for number, names in enumerate(_NAMES["european"], 1)
    for name in _spellings(names)
}

_ISO = re.compile(
    r"(?<!\d)\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?(z\b|utc|gmt|[+-]\d\d:?\d\d))?"
)
_RFC_822 = re.compile(
    r"(?:[a-z]+,? )?\d\d?[ -][a-z]{3,9}[ -]\d{2,4} \d\d?:\d\d(?::\d\d)? "
    r"(?:[+-]\d\d:?\d\d|utc?|gmt|z|[ecmp][sd]t)"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?\d{4,6}z?)?")
_UNIX = re.compile(r"([12]\d{9})(?:\d{3})?")
_NUMERIC = re.compile(
    rf"(?<!\d)(?<!\d[./])(\d{{4}}|\d\d?) ?([-/.\\]) ?(\d\d?) ?\2 ?(\d{{4}}|\d\d?)(?![./:]?\d)"
    rf"( ?{_listed('hijri_era')})?"
)
_EAST_ASIAN = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?)")
_CLOCK = re.compile(
    rf"(?<![\d+-])(\d\d?):(\d\d)(?::(\d\d))? ?(?:({_listed('afternoon')})|({_listed('morning')}))?"
    r"(?: ?(?:gmt|utc)? ?([+-]\d\d):?(\d\d)(?!\d))?"
)


@cache
def _named() -> tuple[re.Pattern[str], ...]:
    gap = r"[\W_]{0,4}"
    # Levantine and pan-Arab sites give both names: "Nisan / April".
    names = _any_of(_ALL_MONTHS)
    month = rf"(?<![^\W\d])(?P<month>{names})(?:{gap}(?<![^\W\d]){names})?"
    day = rf"(?<![\d:])(?P<day>\d\d?|{_listed('first_day')})(?!\d)(?:st|nd|rd|th|er)?"
    year = r"(?<!\d)(?P<year>\d{4})(?!\d)"
    of_month, of_year = (f"(?:{_listed(key)} )?" for key in ("before_month", "before_year"))
    return (
        re.compile(f"{day}{gap}{of_month}{month}{gap}{of_year}{year}"),
        re.compile(f"{month}{gap}{day}{gap}(?:[\\d:]{{5,8}} (?:[-+\\w]+ )?)?{year}"),
        re.compile(f"{year}{gap}{month}{gap}{day}(?!:)"),
    )


def parse_date(text: str) -> str | None:
    """The first date in a text, as YYYY-MM-DD, and with its time where it names its zone.

    Hijri dates go by Umm al-Qura. Where a text gives both, the Gregorian one counts, since
    countries start Hijri months on different days.
    """
    text = fold_broadly(text[:_LONGEST_TEXT])
    moment = _machine_time(text)
    if moment is not None and moment.tzinfo is not None:
        return moment.isoformat(timespec="seconds").replace("+00:00", "Z")
    day = moment.date() if moment else _day(text)
    return day and day.isoformat()


def parse_time(text: str) -> float | None:
    """The Unix time of a date with or without a clock. An unnamed zone is taken for UTC."""
    text = fold_broadly(text[:_LONGEST_TEXT])
    moment = _machine_time(text)
    if moment is None and (day := _day(text)):
        moment = datetime.combine(day, _clock(text))
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _machine_time(text: str) -> datetime | None:
    moment = None
    with suppress(ValueError, OverflowError):
        if iso := _ISO.search(text):
            moment = datetime.fromisoformat(re.sub(" ?(?:utc|gmt|z)| (?=[+-])", _zone, iso[0]))
        elif _RFC_822.fullmatch(text):
            moment = parsedate_to_datetime(re.sub(r"([+-]\d\d):(\d\d)$", r"\1\2", text))
        elif unix := _UNIX.fullmatch(text):
            moment = datetime.fromtimestamp(int(unix[1]), UTC)
    return moment if moment and _is_plausible(moment.date()) else None


def _zone(name: re.Match[str]) -> str:
    return "Z" if name[0].strip() else ""


def _clock(text: str) -> time:
    if found := _CLOCK.search(text):
        hour, minute, second = (int(part or 0) for part in found.groups()[:3])
        if (found[4] or found[5]) and hour <= 12:
            hour = hour % 12 + (12 if found[4] else 0)
        with suppress(ValueError):
            hours, minutes = found[6] or "+0", found[7] or "0"
            zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + minutes)))
            return time(hour, minute, second, tzinfo=zone)
    return time()


def _day(text: str) -> date | None:
    if not re.search(r"\d{4}", text):
        return None
    found = sorted(_candidates(text), key=lambda each: (each[1] != "gregorian", each[0]))
    days = (_convert(calendar, *numbers) for _, calendar, numbers in found)
    return next(filter(None, days), None)


def _candidates(text: str) -> Iterator[tuple[int, str, tuple[int, int, int]]]:
    """Where each date starts, its calendar, and its year, month and day."""
    if ordered := _COMPACT.fullmatch(text) or _EAST_ASIAN.search(text):
        yield ordered.start(), "gregorian", (int(ordered[1]), int(ordered[2]), int(ordered[3]))
    for found in _NUMERIC.finditer(text):
        first, month, last = int(found[1]), int(found[3]), int(found[4])
        year, day = (first, last) if len(found[1]) == 4 else (last, first)
        if month > 12 and len(found[1]) < 4:
            month, day = day, month
        if year >= _FIRST_YEAR:
            yield found.start(), "gregorian", (year, month, day)
        elif found[5] or year >= _ONLY_HIJRI_FROM:
            yield found.start(), "hijri", (year, month, day)
    taken: set[int] = set()
    for pattern in _named():
        for found in pattern.finditer(text):
            if found.start("month") not in taken:
                taken.add(found.start("month"))
                calendar, month = _ALL_MONTHS[found["month"].replace("-", " ")]
                day = int(found["day"]) if found["day"].isdecimal() else 1
                yield found.start(), calendar, (int(found["year"]), month, day)


def _convert(calendar: str, year: int, month: int, day: int) -> date | None:
    try:
        if calendar == "hijri":
            found = _from_hijri(year, month, day)
        else:
            found = (_from_persian if calendar == "persian" else date)(year, month, day)
    except (ValueError, OverflowError):
        return None
    return found if _is_plausible(found) else None


def _from_hijri(year: int, month: int, day: int) -> date:
    # A country that sighted the moon later has a 30th where Umm al-Qura has none.
    if not 1 <= day <= 30:
        raise ValueError("no such day")
    return date.fromordinal(Hijri(year, month, 1).to_gregorian().toordinal() + day - 1)


def _from_persian(year: int, month: int, day: int) -> date:
    """By the 33-year cycle of leap years, which is exact for the years that pages give."""
    if not 1 <= day <= (31 if month <= 6 else 30):
        raise ValueError("no such day")
    years = year - 1400
    leaps = (8 * year + 21) // 33 - (8 * 1400 + 21) // 33
    days = 365 * years + leaps + 30 * (month - 1) + min(month - 1, 6) + day - 1
    return date(2021, 3, 21) + timedelta(days)


def _is_plausible(day: date) -> bool:
    """Templates fill a missing date with the year 1 or the Unix epoch."""
    return _FIRST_YEAR <= day.year <= _LAST_YEAR and day != _EPOCH
