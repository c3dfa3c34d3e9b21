"""Numbers and durations, as written in settings."""

import math
import re

from ...refresh.arabic.fold import ascii_digits, without_direction_marks

_UNITS = {
    name: seconds
    for seconds, names in (
        (0.001, "ms msec millisecond milliseconds"),
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86400, "d day days"),
        (604800, "w week weeks"),
        (1, "ث ثانية ثوان ثواني"),
        (60, "د دقيقة دقائق"),
        (3600, "س ساعة ساعات"),
        (86400, "ي يوم أيام ايام"),
    )
    for name in names.split()
}
_DECIMAL = r"(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)"
_NUMBER = re.compile(rf"[+-]?{_DECIMAL}(?:[eE][+-]?\d+)?")
_TERM = re.compile(rf"({_DECIMAL})\s*([^\W\d_]+)\s*")
# Beyond these a value overflows a date, a timer or an SQLite integer.
_LONGEST = 100 * 365 * 86400
_LARGEST = 2**62


def parse_number(value: object) -> float:
    """A finite number, also from text in any script's digits. Raises ValueError."""
    if isinstance(value, str) and _NUMBER.fullmatch(text := _plain(value)):
        value = float(text)
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("must be a number, without commas or a unit")
    if abs(value) > _LARGEST or math.isnan(value):
        raise ValueError("must be a finite number, below 10^18")
    return value


def may_be_grouped(value: object) -> bool:
    """Whether a number reads as "50.000" does: fifty to some, and fifty thousand in the Maghreb."""
    return isinstance(value, str) and bool(re.fullmatch(r"[1-9]\d{0,2}\.\d\d0", _plain(value)))


def parse_duration(value: object) -> float:
    """Seconds, from a number or from text such as "250ms" or "1h30m". Raises ValueError."""
    expected = 'must be a duration: seconds, or text such as "250ms", "90s", "5m", "6h" or "30d"'
    if isinstance(value, str) and not _NUMBER.fullmatch(text := _plain(value)):
        terms = _TERM.findall(text)
        if any(unit == "M" for _, unit in terms):
            raise ValueError('"M" may mean months or minutes; write "30d" or "5m"')
        if not terms or _TERM.sub("", text) or any(u.lower() not in _UNITS for _, u in terms):
            raise ValueError(expected)
        seconds = sum(float(amount) * _UNITS[unit.lower()] for amount, unit in terms)
    else:
        try:
            seconds = parse_number(value)
        except ValueError:
            raise ValueError(expected) from None
    if seconds > _LONGEST:
        raise ValueError("must be under 100 years")
    return float(seconds)


def _plain(text: str) -> str:
    return ascii_digits(without_direction_marks(text)).strip()
