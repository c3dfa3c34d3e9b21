"""The words of messages and reports, in a language and a time zone."""

import re
import tomllib
from datetime import datetime
from pathlib import Path

from ...config.cron import time_zone

# Controls, what XML cannot hold, and the bidi controls that could reach past their line.
_DISRUPTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


class Wording:
    def __init__(self, language: str, timezone: str | None) -> None:
        self.language, self.zone = language, time_zone(timezone)
        self.direction = "rtl" if language == "ar" else "ltr"
        self._words = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))

    def __call__(self, key: str, **values: object) -> str:
        return self._words[key].format(**values)

    def term(self, table: str, name: str) -> str:
        """For a value that the feed gives. One that has no translation is shown as it is."""
        return self._words[table].get(name, name)

    def time(self, seconds: float) -> str:
        moment = datetime.fromtimestamp(seconds, self.zone)
        offset = moment.isoformat()[-6:] if moment.utcoffset() else ""
        text = f"{moment:%Y-%m-%d %H:%M:%S} UTC{offset}"
        # Or the parts of the date would be laid out from right to left.
        return f"\N{LEFT-TO-RIGHT MARK}{text}" if self.direction == "rtl" else text


def one_line(crawled: str) -> str:
    return _DISRUPTIVE.sub(" ", crawled).strip()
