"""The changes that a report covers, and the captures that prove each."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from ...config.settings import WatchSettings
from ...reading.damage import OnDamage
from ...reading.feed import Interest, read_batch
from ...reading.records import Change
from ...sinks.watches.watch import Backlog, Watch, named, seconds
from ...sinks.watches.wording import Wording
from ...store.connection import Database
from ...store.content import cursors, versions
from ...store.packing import UNREADABLE
from ...store.queries import watching
from ...store.records import EventKind
from .period import Period, parse_period

# The other kinds are refreshd's own doing, and are reported only for a watch that asks for them.
_BY_THE_SITE = WatchSettings("").kinds


@dataclass(frozen=True)
class Scope:
    period: Period
    watches: Sequence[WatchSettings]
    only: WatchSettings | None
    words: Wording

    @classmethod
    def parse(
        cls,
        watches: Sequence[WatchSettings],
        since: str,
        until: str | None,
        watch: str | None,
        language: str | None,
        now: float,
        timezone: str | None = None,
    ) -> Self:
        """The report of one watch is in its language and, if it has one, its time zone."""
        only = named(watches, watch) if watch else None
        like = only or WatchSettings("")
        words = Wording(language or like.language, like.timezone or timezone)
        period = parse_period(since, until, now, words.zone)
        return cls(period, [only] if only else watches, only, words)


class Finding(NamedTuple):
    change: Change
    backlog: bool
    watches: list[str]


class Capture(NamedTuple):
    """What retention has dropped, or cannot be read, is None."""

    version: int
    time: float | None = None
    text_sha256: str | None = None
    body_sha256: str | None = None


def findings(db: Database, scope: Scope, on_damage: OnDamage) -> Iterator[Finding]:
    """Oldest first. Call it within a snapshot."""
    if (span := watching.cursors_during(db, *scope.period)) is None:
        return
    watches, backlog = [Watch(each) for each in scope.watches], Backlog()
    interest = Interest.parse(kind=scope.only.kinds if scope.only else _BY_THE_SITE)
    cursor, last = cursors.at_or_before(db, span[0] - 1), span[1]
    while cursor < last:
        batch = read_batch(db, cursor, interest, on_damage=on_damage)
        cursor = batch.reached
        for change in batch.changes:
            # The feed's times are cut to milliseconds.
            if change.cursor <= last and seconds(change.time) > scope.period.since - 0.001:
                names = [each.settings.name for each in watches if each.matches(db, change)]
                if names or not scope.only:
                    yield Finding(change, backlog.holds(db, change), names)


def captures(db: Database, change: Change) -> list[Capture]:
    """The version that a change is about, after the one that an edit replaced."""
    numbers = [change.version - 1] * (change.kind == EventKind.CHANGED) + [change.version]
    return [_capture(db, change.page_id, number) for number in numbers]


def _capture(db: Database, page_id: int, number: int) -> Capture:
    capture = Capture(number)
    with suppress(*UNREADABLE):
        if version := versions.get(db, page_id, number):
            text = "\n".join(version.passages).encode()
            capture = Capture(number, version.time, hashlib.sha256(text).hexdigest())
        if body := versions.body(db, page_id, number):
            digest = hashlib.sha256(versions.content_of(db, body)).hexdigest()
            capture = capture._replace(body_sha256=digest)
    return capture
