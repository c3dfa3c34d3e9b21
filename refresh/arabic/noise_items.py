"""Finding the counters, relative times, dates and clocks of a passage, wherever they stand.

The patterns match the letters of `noise_words.Role`, one for each token.
"""

import re
from enum import StrEnum
from typing import NamedTuple

from .noise_words import WordRole


class ItemKind(StrEnum):
    RELATIVE = "relative"
    DATE = "date"
    COUNTER = "counter"
    CLOCK = "clock"
    NOW = "now"


class Item(NamedTuple):
    kind: ItemKind
    start: int
    end: int
    roles: str

    @property
    def ticks(self) -> bool:
        """Whether it is of a sort that moves by itself and is seldom what a page has to say."""
        if self.kind is ItemKind.COUNTER:
            return WordRole.TALLY not in self.roles or WordRole.NOW in self.roles
        return self.kind is ItemKind.RELATIVE and WordRole.LONG_UNIT not in self.roles


_NUMBER = "[dYn]"
_UNITS = "[dYna]{0,3}[uU]a?"
_SPAN = f"(?:rr?f?)?{_UNITS}(?:,?j?{_UNITS}){{0,3}}r?"
_RELATIVE = "|".join(
    (
        f"[sb]{_SPAN}g?",  # since 5 minutes
        f"{_SPAN}[gs]",  # an hour and 2 minutes ago
        f"FFa{_SPAN}",  # il y a 5 minutes
    )
)
_FIGURE = rf"(?:\({_NUMBER}k?\)|\*?{_NUMBER}k?)"
_COUNTER = "|".join(
    (
        # Number of views: 120. This story was read 120 times. You are visitor number 120.
        f"l?q{{0,2}}f?(?:x?[vte]|xR)[vtq]?[lP]{{0,2}}[wy]?:?{_FIGURE}(?:[xp]|[vt](?![:(]|{_NUMBER}))?",
        f"(?:{_FIGURE}|{_NUMBER}u)[vt]t?w?",  # 120 views, 1.2M views
        "(?:q?v:)?(?:va|av|V|zi?vw?)",  # one comment, two comments, there are no comments
        "[ve]P{0,2}:?a?xa?",  # seen twice
    )
)
_MONTH = r"M[Ml]{0,2}(?:-MM?|\(MM?\))?"
_DAY = f"D|dh?[-,f]?{_MONTH}[-,]?U?Y|{_MONTH},?dh?,?Y|Y[-,]?{_MONTH}[-,]?d"
_WEEKDAY = "[uy]?W[-,:]?-?"
_DATE = f"(?:{_WEEKDAY})?(?:{_DAY})h?|{_WEEKDAY}(?:dh?{_MONTH}|{_MONTH}dh?)|d{_MONTH}(?=[-,]?l?C)"
_CLOCK = r"h?C(?::?h)?(?:\*C)?(?:\([TZ]{1,4}(?:[-*][nYdC])?\)|[TZ]{1,4}(?:[-*][nYdC])?)?"
_ITEM = re.compile(
    # Most tokens are ordinary words, which start no item.
    f"(?!o)(?:(?P<relative>{_RELATIVE})|(?P<date>{_DATE})|(?P<counter>{_COUNTER})"
    f"|(?P<clock>{_CLOCK})|(?P<now>ww?|y))"
)


def find_items(roles: str) -> list[Item]:
    return [
        Item(ItemKind(found.lastgroup), *found.span(), found[0]) for found in _ITEM.finditer(roles)
    ]
