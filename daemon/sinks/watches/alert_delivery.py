"""Taking one channel of a watch through the change feed."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ...config.settings import Settings
from ...store.content import cursors
from ..delivery import Delivery
from ..progress import Progress
from .digests import next_digest
from .message import Composer, Message, Tally
from .pacing import Pacing
from .recipients import Recipient
from .watch import Watch

# A mail takes many round trips, and one that is left in mid-flight may arrive twice.
_GRACE = 20.0


class AlertDelivery(Delivery):
    """Matches are only counted as they come. They wait in the feed until a message is due."""

    def __init__(
        self, in_force: Callable[[], Settings], recipient: Recipient, path: Path, start: Progress
    ) -> None:
        watch = self._settings = recipient.watch
        super().__init__(in_force().store, f"watch {watch.name}, {recipient.label}", path, start)
        self._in_force, self._recipient = in_force, recipient
        self._pacing = Pacing()
        self._counted = start.cursor
        began = min(start.digest_at or time.time(), time.time()) if watch.digest else None
        self._progress = replace(start, waiting=0, digest_at=began)
        self._digest_due = next_digest(watch, began)

    @cached_property
    def _watch(self) -> Watch:
        return Watch(self._settings)

    @cached_property
    def _composer(self) -> Composer:
        return Composer(self._watch)

    def _least_grace(self) -> float:
        return _GRACE

    def _step(self, finishing: bool) -> bool:
        if not self._count():
            return False
        if self._digest_due is None:
            if self._progress.waiting and (finishing or self._pacing.is_due(time.monotonic())):
                self._send()
        elif (now := time.time()) >= self._digest_due:
            if self._progress.waiting:
                self._send()
            self._progress = replace(self._progress, digest_at=now)
            self._digest_due = next_digest(self._settings, now)
        return True

    def _count(self) -> bool:
        """Say whether it has caught up."""
        with self._reading() as db:
            since = max(cursors.at_or_before(db, self._counted), self._progress.cursor)
            batch = self._watch.read(db, since, self._progress.store_id)
        self._counted = batch.reached
        if batch.changes:
            self._pacing.matched(time.monotonic())
        if waiting := self._progress.waiting + len(batch.changes):
            self._progress = replace(self._progress, waiting=waiting)
        else:
            self._advance(replace(self._progress, cursor=batch.reached, last_error=None))
        return batch.caught_up

    def _send(self) -> None:
        with self._reading() as db:
            tally = Tally(self._watch.between(db, self._progress.cursor, self._counted))
        self._progress = replace(self._progress, waiting=tally.count)
        singly = not self._settings.digest and self._pacing.allows_singly(
            tally.count, time.monotonic()
        )
        if singly:
            for change in sorted(tally.listed, key=lambda each: each.cursor):
                self._post(self._composer.single(change, self._progress.missed), change.cursor)
        elif tally.count:
            self._post(self._composer.summary(tally, self._progress.missed), self._counted)
        self._pacing.emptied(time.monotonic())
        if not self._halted.is_set():
            cursor = max(self._counted, self._progress.cursor)
            self._progress = replace(self._progress, cursor=cursor)

    def _post(self, message: Message, cursor: int) -> None:
        if self._halted.is_set():
            return
        with self._sending(cursor):
            self._recipient.channel(self._in_force()).send(message)
            self._progress = replace(self._progress, waiting=self._progress.waiting - message.count)
        self._pacing.sent(time.monotonic())
        self._save()
