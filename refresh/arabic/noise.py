"""What changes on a page while its content does not: counters, relative times, dates and clocks.

The same words can be content, so it is their place that decides. They are noise where they stand
alone, in a byline, or set off from the rest of a line. Inside a sentence they always count.
"""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property

from .dates import parse_date
from .noise_items import Item, ItemKind, find_items
from .noise_words import BARS, DASHES, TOKEN, WordRole, has_key_word, outer_roles, role

# These patterns and sets are of the letters of `Role`.
_SEPARATORS = frozenset("|-,")
_FILLERS = _SEPARATORS | frozenset(":.()*ljSTZWh")
_LEAD_IN = re.compile(r"\(?\*?(?:l{0,3}Sl{0,3}:?|(?<![^-|,.])l{1,2}:?)?$")
_BYLINE = re.compile(r"(?:^|[-|,])\*?(?:l?Sl?)?(?:A:?|[KB][-:]|Sfb)|^\*?(?P<verb>K|Sl(?=o))")
_NAME = re.compile(r"(?:[^-|,.]\.?){1,5}[-|,]?")
_FIELD = re.compile(r"l{1,2}:")
_PRICE_CELL = re.compile(r"(?:^|\|)(?:[dYn]\$o?|\$[dYn])(?:\||$)")
_PROSE_STARTS = frozenset((WordRole.WORD, WordRole.EVENT, WordRole.QUOTE))
_PROSE_ENDS = frozenset((WordRole.WORD, WordRole.STOP, WordRole.QUOTE, WordRole.COLON))

_DIGIT = re.compile(r"\d")
_BAR = re.compile(f"[{BARS}]")
_SETS_OFF = re.compile(f"[{re.escape(BARS + DASHES)}]")
_BYLINE_WORDS, _NAME_WORDS, _LABEL_WORDS = 10, 4, 6
_SENTENCE_WORDS, _MOST_WORDS = 20, 120


def mask_noise(passage: str, after: str = "") -> str:
    """The passage without its noise, and otherwise as spelt; empty if it is all noise.

    `after` is the passage before it, which may be the label that makes a lone date a deadline.
    """
    if not _may_hold_noise(passage):
        return passage
    roles = "".join(map(role, TOKEN.findall(passage)))
    # "This page was updated" says no more than "updated".
    if WordRole.STAMP in roles:
        roles = roles.replace(WordRole.PAGE, WordRole.LINKING)
    if not (items := find_items(roles)):
        return passage
    line = _Line(passage, roles, items)
    if _FILLERS.issuperset(line.rest):
        return passage if line.says_something(after) else ""
    noise = {index for start, end in line.noise() for index in range(start, end)}
    return line.without(noise) if noise else passage


def _may_hold_noise(passage: str) -> bool:
    """Noise starts or ends a passage, or is set off in it: most prose is ruled out unread."""
    spaces = passage.count(" ")
    if spaces > _MOST_WORDS or not passage or passage.isspace():
        return False
    last = outer_roles(passage.rsplit(None, 1)[-1])[1] if spaces else None
    if spaces > _SENTENCE_WORDS and last == WordRole.STOP:
        return bool(_BAR.search(passage))
    if last in _PROSE_ENDS and not _SETS_OFF.search(passage):
        first = TOKEN.search(passage)
        if first and role(first[0]) in _PROSE_STARTS:
            return False
    return bool(_DIGIT.search(passage)) or has_key_word(passage)


def _announces(label: str) -> bool:
    if label.count(" ") >= (_MOST_WORDS if label.endswith(":") else _LABEL_WORDS):
        return False
    roles = "".join(map(role, TOKEN.findall(label)))
    return WordRole.EVENT in roles or (roles.endswith(WordRole.COLON) and WordRole.WORD in roles)


def _is_stamp(roles: str) -> bool:
    """Whether it names itself as the time of an update, or as the time now."""
    return WordRole.STAMP in roles or (
        WordRole.NOW in roles and WordRole.CLOCK in roles and WordRole.LINKING in roles
    )


class _Line:
    """A passage's tokens and items, and `rest`: the roles of the tokens that are in no item."""

    def __init__(self, passage: str, roles: str, items: list[Item]) -> None:
        self._passage, self._roles, self.items = passage, roles, items
        ends, starts = [0, *(item.end for item in items)], [*(item.start for item in items), None]
        self.rest = "".join(roles[end:start] for end, start in zip(ends, starts, strict=True))
        self._words = len(self.rest) - sum(map(self.rest.count, _FILLERS))
        self._is_sentence = roles.rstrip(')"').endswith(WordRole.STOP) and not roles.endswith("h.")

    @cached_property
    def _tokens(self) -> list[re.Match[str]]:
        return list(TOKEN.finditer(self._passage))

    def says_something(self, after: str) -> bool:
        """Whether a passage of nothing but times and counts is content all the same."""
        if WordRole.STAMP in self.rest:
            return False
        if any(item.ticks and WordRole.BEFORE not in item.roles for item in self.items):
            return False
        if self._is_sentence or _announces(after):
            return True
        dates, clocks, nows = (
            [item for item in self.items if item.kind is kind]
            for kind in (ItemKind.DATE, ItemKind.CLOCK, ItemKind.NOW)
        )
        # Opening hours have two ends. The time now is given twice only in two zones.
        if len(clocks) > 1 and not all(WordRole.ZONE in clock.roles for clock in clocks):
            return True
        if len(dates) > 1 and not self._are_one_day(dates):
            return True
        # "Date:" and "Time:" are how an event's details are listed.
        if _FIELD.match(self._roles) and len(self.items) == 1 and not nows:
            return True
        # A city or a weekday with an hour is a line of a timetable.
        names_place = WordRole.ZONE in self.rest and WordRole.TIME_OF not in self.rest
        if dates:
            return names_place and WordRole.BAR in self.rest and not nows and not clocks
        return (names_place or WordRole.WEEKDAY in self.rest) and not nows

    def _are_one_day(self, dates: list[Item]) -> bool:
        """Give or take the two days by which Hijri calendars differ."""
        days = [parse_date(self._text(item.start, item.end)) for item in dates]
        known = [date.fromisoformat(day[:10]).toordinal() for day in days if day]
        calendars = {self._year(item) > 1900 for item in dates}
        return len(calendars) > 1 and max(known, default=0) - min(known, default=0) <= 2

    def _year(self, item: Item) -> int:
        return max(map(int, re.findall(r"\d{1,4}", self._text(item.start, item.end))))

    def _text(self, start: int, end: int) -> str:
        return self._passage[self._tokens[start].start() : self._tokens[end - 1].end()]

    def noise(self) -> Iterator[tuple[int, int]]:
        """The spans of tokens that are noise, in a passage that also has other words."""
        roles = self._roles
        is_brief = self._words <= _BYLINE_WORDS and WordRole.EVENT not in self.rest
        byline = _BYLINE.search(roles) if is_brief else None
        for run in self._runs():
            lead_in = _LEAD_IN.search(roles, max(0, run[0].start - 12), run[0].start)
            start, end = lead_in.start() if lead_in else run[0].start, run[-1].end
            if roles[end : end + 1] == WordRole.CLOSE and WordRole.OPEN in roles[start:end]:
                end += 1
            if is_brief and self._is_in_byline(run, start, end, byline):
                yield start, end
            elif self._is_set_off(run, start, end):
                moving = [item for item in run if self._moves(item, run)]
                if byline or _is_stamp(roles[start:end]) or moving == run:
                    yield start, end
                else:
                    yield from ((item.start, item.end) for item in moving)

    def _is_in_byline(
        self, run: list[Item], start: int, end: int, byline: re.Match[str] | None
    ) -> bool:
        """Whether it follows "by" and a name, or opens the line as "posted 5 minutes ago" does."""
        before, right = self._roles[:start], self._roles[end : end + 1]
        ticks = any(item.ticks for item in run)
        if not before:
            is_stamp = ticks and WordRole.STAMP in self._roles[:end] and self._words <= _NAME_WORDS
            return not self._is_sentence and (is_stamp or right == WordRole.AUTHOR)
        if byline is None or not _NAME.fullmatch(before, byline.end()):
            return False
        # "Wrote" starts sentences too, so it takes more to make a byline of it.
        if byline["verb"]:
            return ticks and not right
        return (ticks or not self._is_sentence) and right in ("", WordRole.STOP, *_SEPARATORS)

    def _runs(self) -> list[list[Item]]:
        """Items with nothing but punctuation and linking words between them."""
        runs = [[self.items[0]]]
        for item in self.items[1:]:
            between = self._roles[runs[-1][-1].end : item.start]
            if _FILLERS.issuperset(between) and WordRole.STOP not in between:
                runs[-1].append(item)
            else:
                runs.append([item])
        return runs

    def _is_set_off(self, run: list[Item], start: int, end: int) -> bool:
        roles = self._roles
        left, span, right = roles[start - 1 : start], roles[start:end], roles[end : end + 1]
        if left in ("", WordRole.BAR) and right in ("", WordRole.BAR):
            return True
        if self._is_sentence:
            return False
        is_name = self._words <= _NAME_WORDS
        is_plain = _is_stamp(span) or any(item.ticks for item in run)
        if left in ("", WordRole.BAR, WordRole.DASH) and right in ("", WordRole.BAR, WordRole.DASH):
            return is_plain or (is_name and bool(left))
        # No sentence has a time and a counter running, or a colon between a counter and its figure.
        several = len({item.kind for item in run if item.ticks}) > 1
        if right:
            return several and not left
        return several or (
            is_plain
            and (
                left == WordRole.STOP
                or (left == WordRole.COMMA and is_name)
                or span.startswith(WordRole.OPEN)
                or WordRole.COLON in span
            )
        )

    def _moves(self, item: Item, run: list[Item]) -> bool:
        """Whether an item that is set off from other words is noise. A date or a clock is not."""
        if item.kind is ItemKind.COUNTER:
            return any(each.ticks for each in run) and not _PRICE_CELL.search(self._roles)
        is_notice = WordRole.BEFORE in item.roles and WordRole.EVENT in self.rest
        return item.kind is ItemKind.RELATIVE and not is_notice

    def without(self, noise: set[int]) -> str:
        """The text less these tokens, and less the separators that they leave idle."""
        kept: list[int] = []
        for index, each in enumerate(self._roles):
            if each == WordRole.STOP and kept and self._roles[kept[-1]] in _SEPARATORS:
                kept.pop()
            idle = each in _SEPARATORS and (not kept or self._roles[kept[-1]] in _SEPARATORS)
            if index not in noise and not idle:
                kept.append(index)
        while kept and self._roles[kept[-1]] in _SEPARATORS:
            kept.pop()
        inside = set(kept)
        starts = [index for index in kept if index - 1 not in inside]
        ends = [index + 1 for index in kept if index + 1 not in inside]
        return " ".join(map(self._text, starts, ends))
