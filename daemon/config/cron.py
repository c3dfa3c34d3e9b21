"""Crontab lines as APScheduler triggers."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from apscheduler.triggers.base import BaseTrigger
from croniter import CroniterBadDateError, CroniterError, croniter
from dateutil.tz import tzlocal

from ...refresh.arabic.fold import ascii_digits
from .settings import RecrawlSettings
from .spelling import nearest

_FIELDS = (("minute", 0, 59), ("hour", 0, 23), ("day", 1, 31), ("month", 1, 12), ("weekday", 0, 7))
_WHOLE_WEEK = (("0", "7"), ("sun", "7"))


class CrontabTrigger(BaseTrigger):
    """Fires when cron would. APScheduler's own takes 0 for Monday, and refuses 7 and sat-wed."""

    def __init__(self, line: str, zone: tzinfo) -> None:
        self._line, self._zone = line, zone

    def get_next_fire_time(  # type: ignore[override]
        self, previous_fire_time: datetime | None, now: datetime
    ) -> datetime:
        after = previous_fire_time or now.astimezone(UTC) - timedelta(microseconds=1)
        times = croniter(self._line, after.astimezone(self._zone), implement_cron_bug=True)
        # In UTC, since Python compares times of one zone by the clock, which may be set back.
        return times.get_next(datetime).astimezone(UTC)


def cron_trigger(entry: RecrawlSettings) -> CrontabTrigger:
    return crontab(entry.cron, entry.timezone)


def crontab(typed: str, timezone: str | None) -> CrontabTrigger:
    """Raises ValueError for a line or a time zone that is wrong."""
    line = ascii_digits(typed).strip().lower().replace("\N{ARABIC COMMA}", ",")
    if not (line.startswith("@") and croniter.is_valid(line)):
        if len(fields := line.split()) != len(_FIELDS):
            example = 'minute hour day month weekday, as "0 6 * * *"'
            raise ValueError(f'cron "{typed}" needs five fields, {example}')
        line = " ".join(_field(text, place) for place, text in enumerate(fields))
    trigger = CrontabTrigger(line, time_zone(timezone))
    try:
        trigger.get_next_fire_time(None, datetime.now(UTC))
    except CroniterBadDateError:
        raise ValueError(f'cron "{typed}" names a date that never comes') from None
    return trigger


def _field(typed: str, place: int) -> str:
    """The field, spelt so that croniter reads it as cron does.

    It knows only short names, ends the weekdays 5/2 before Sunday, and takes 6-6 for every value.
    """
    what, low, high = _FIELDS[place]

    def values(text: str) -> object:
        line = " ".join(text if n == place else "*" for n in range(len(_FIELDS)))
        return croniter.expand(line)[0][place]

    def single(span: re.Match[str]) -> str:
        same = values(span[1]) == values(span[2]) and span.group(1, 2) not in _WHOLE_WEEK
        return span[1] if same else span[0]

    text = re.sub(r"([a-z]{3})[a-z]+", r"\1", typed).replace(",*", f",{low}-{high}")
    text = re.sub(r"(?<![^,])(\w+)/", rf"\1-{high}/", text)
    try:
        values(text := re.sub(r"(\w+)-(\w+)(?:/\d+)?", single, text))
    except CroniterError:
        raise ValueError(
            f'the cron {what} "{typed}" must be *, or numbers from {low} to {high}'
        ) from None
    if any(int(step) > high - low + 1 for step in re.findall(r"/(\d+)", text)):
        raise ValueError(f'the cron {what} "{typed}" has a step longer than its whole range')
    return text


def time_zone(name: str | None) -> tzinfo:
    if name is None:
        return tzlocal()  # the C library's, so TZ may be a POSIX rule such as UTC0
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
