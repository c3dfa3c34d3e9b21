"""Crontab lines as APScheduler triggers."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from ...refresh.arabic.fold import ascii_digits
from .settings import RecrawlSettings
from .spelling import nearest

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def cron_trigger(entry: RecrawlSettings) -> BaseTrigger:
    """The trigger that fires when cron would. Raises ValueError.

    APScheduler's own `from_crontab` counts weekdays from Monday, and wants both the day of the
    month and the weekday to match where cron takes either.
    """
    line = ascii_digits(entry.cron).strip().lower().replace("\N{ARABIC COMMA}", ",")
    fields = _SHORTHANDS.get(line, line).split()
    if len(fields) != 5:
        raise ValueError(
            f'cron "{entry.cron}" needs five fields, minute hour day month weekday, as "0 6 * * *"'
        )
    common = {
        "minute": _joined(_values(fields[0], "minute", 0, 59)),
        "hour": _joined(_values(fields[1], "hour", 0, 23)),
        "month": _joined(_values(fields[3], "month", 1, 12, _MONTHS)),
        "timezone": _zone(entry.timezone),
    }
    days = _joined(_values(fields[2], "day", 1, 31))
    numbers = _values(fields[4], "weekday", 0, 7, _WEEKDAYS)
    weekdays = _joined({(number - 1) % 7 for number in numbers})
    if not fields[2].startswith("*") and not fields[4].startswith("*"):
        either = [CronTrigger(day=days, **common), CronTrigger(day_of_week=weekdays, **common)]
        return OrTrigger(either)
    trigger = CronTrigger(day=days, day_of_week=weekdays, **common)
    if trigger.get_next_fire_time(None, datetime.now(UTC)) is None:
        raise ValueError(f'cron "{entry.cron}" names a date that never comes')
    return trigger


def _values(field: str, what: str, low: int, high: int, names: tuple[str, ...] = ()) -> set[int]:
    wrong = ValueError(f'the cron {what} "{field}" must be *, or numbers from {low} to {high}')

    def number(word: str) -> int:
        if word[:3] in names:
            return low + names.index(word[:3])
        if not word.isdecimal() or not low <= int(word) <= high:
            raise wrong
        return int(word)

    values: set[int] = set()
    for part in field.split(","):
        if not (found := re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/0*([1-9]\d*))?", part)):
            raise wrong
        start, stop, step = found.groups()
        if step and int(step) > high - low + 1:
            raise ValueError(f'the cron {what} "{field}" has a step longer than its whole range')
        first = number(start) if start else low
        last = number(stop) if stop else high if step or not start else first
        # A range may wrap round, as the working week sat-wed does.
        top = low + len(names) - 1 if names else high
        wrapped = [*range(first, top + 1), *range(low, last + 1)]
        values.update((range(first, last + 1) if first <= last else wrapped)[:: int(step or 1)])
    return values


def _joined(values: set[int]) -> str:
    return ",".join(map(str, sorted(values)))


def _zone(name: str | None) -> tzinfo | None:
    """None stands for the machine's own zone."""
    if name is None:
        return None
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in zones:
        return ZoneInfo(zones[name.lower()])
    cities = {key.rpartition("/")[2]: zone for key, zone in zones.items()}
    city = nearest(name.rpartition("/")[2], cities, 0.75)
    hint = f'did you mean "{cities[city]}"?' if city else 'give a name such as "Africa/Cairo"'
    raise ValueError(f'timezone "{name}" is not known; {hint}')
