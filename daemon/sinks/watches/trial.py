"""Trying a watch: a sample to each channel, and what it would have caught lately."""

from msgspec import Struct

from ...config.settings import Settings
from ...reading.records import Change
from ...store.connection import Database
from ..delivery import Undelivered
from .message import Composer
from .recipients import recipients
from .watch import Watch

RECENT = 10


class Sent(Struct, frozen=True):
    channel: str
    error: str | None


class Trial(Struct, frozen=True):
    name: str
    channels: list[Sent]
    matches: list[Change]


def try_watch(db: Database | None, settings: Settings, watch: Watch, now: float) -> Trial:
    """It moves no cursor. `db` is None before there is a store."""
    matches = watch.recent(db, RECENT) if db else []
    sample = Composer(watch).sample(next(iter(matches), None), now)
    sent = []
    for recipient in recipients(watch.settings):
        try:
            recipient.channel(settings).send(sample)
            sent.append(Sent(recipient.label, None))
        except Undelivered as error:
            sent.append(Sent(recipient.label, str(error)))
    return Trial(watch.settings.name, sent, matches)
