"""The dashboard's words, numbers and times, in English and Arabic."""

import tomllib
from datetime import UTC, datetime, tzinfo
from functools import cache
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

LANGUAGES = ("en", "ar")
UNKNOWN = "\N{EN DASH}"

_TIME_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
_SIZE_UNITS = (("tb", 1e12), ("gb", 1e9), ("mb", 1e6), ("kb", 1e3))


@cache
def catalogue(language: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))


class Wording:
    def __init__(self, language: str, now: float, zone: tzinfo = UTC) -> None:
        self.language = language
        self.direction = "rtl" if language == "ar" else "ltr"
        self._now, self._zone = now, zone

    def __call__(self, key: str, **values: object) -> Markup:
        """The message `section.name`. Values are escaped; `n` also picks the plural form."""
        section, _, name = key.partition(".")
        message = catalogue(self.language)[section][name]
        if isinstance(count := values.get("n"), int | float):
            if isinstance(message, dict):
                message = message.get(self._plural(count), message["other"])
            values["n"] = self.number(count)
        return Markup(message).format(**values)

    def has(self, key: str) -> bool:
        section, _, name = key.partition(".")
        return name in catalogue(self.language).get(section, ())

    def number(self, value: float) -> str:
        return f"{value:,.0f}" if value >= 10 or value == int(value) else f"{value:.2g}"

    def percent(self, share: float | None) -> str:
        if share is None:
            return UNKNOWN
        # Rounding must not turn a small difference into none.
        if 0 < share < 1:
            share = min(max(share, 0.0001), 0.9999)
        digits = 2 if 0 < min(share, abs(1 - share)) < 0.001 else 1
        return f"{share * 100:,.{digits}f}".removesuffix(".0") + "%"

    def size(self, count: float) -> Markup:
        unit, factor = next((u for u in _SIZE_UNITS if count >= u[1]), _SIZE_UNITS[-1])
        return self(f"unit.{unit}", n=count / factor)

    def span(self, seconds: float) -> Markup:
        """A length of time. The Arabic is in the form that follows a preposition."""
        unit, factor = next((u for u in _TIME_UNITS if seconds >= 1.75 * u[1]), _TIME_UNITS[-1])
        amount = seconds / factor
        return self(f"unit.{unit}", n=round(amount, 2 if amount < 1 else 0))

    def short_span(self, seconds: float) -> Markup:
        """A round length of time, for an axis."""
        whole = (unit for unit in _TIME_UNITS if seconds % unit[1] == 0)
        unit, factor = next(whole, _TIME_UNITS[-1])
        return self(f"unit.{unit}_short", n=seconds / factor) if seconds else Markup("0")

    def when(self, time: str | None) -> Markup:
        """An RFC 3339 time, as its distance from now."""
        if time is None:
            return Markup(UNKNOWN)
        ahead = datetime.fromisoformat(time).timestamp() - self._now
        if abs(ahead) < 1:
            words = self("time.now")
        else:
            words = self("time.ahead" if ahead > 0 else "time.ago", span=self.span(abs(ahead)))
        return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(time, words)

    def moment(self, time: str | None) -> Markup:
        """An RFC 3339 time, as a date and a time of day in the dashboard's zone."""
        if time is None:
            return Markup(UNKNOWN)
        local = datetime.fromisoformat(time).astimezone(self._zone)
        offset = local.isoformat()[-6:] if local.utcoffset() else ""
        shown = Markup('<time datetime="{0}" title="{0}" dir="ltr">{1} UTC{2}</time>')
        return shown.format(time, f"{local:%Y-%m-%d %H:%M}", offset)

    def name(self, section: str, name: str) -> Markup:
        """The word for a value of the store's, or the value itself if it has none."""
        key = f"{section}.{name}"
        return self(key) if self.has(key) else escape(name)

    def _plural(self, count: float) -> str:
        """The plural category, by the rules of Unicode CLDR."""
        if count == 1:
            return "one"
        if self.language != "ar" or count != int(count):
            return "other"
        if count == 2:
            return "two"
        return "few" if 3 <= count % 100 <= 10 else "many" if count % 100 > 10 else "other"
