"""A store's position in OpenSearch, and the lease by which one sync at a time writes its rows."""

import os
import socket
import time
from contextlib import suppress
from typing import Any

import msgspec
import psutil
from msgspec import Struct

from ..sync.target import LOCK_TIMEOUT, Position, TargetBusy, read_position
from .client import Client, Refusal

_LENGTH, _RENEWED_AFTER = 300.0, 60.0


class Holder(Struct, frozen=True):
    machine: str
    pid: int
    started: float
    until: float

    @property
    def has_gone(self) -> bool:
        """A process of this machine that was killed need not be waited for."""
        if time.time() > self.until:
            return True
        if self.machine != socket.gethostname():
            return False
        try:
            process = psutil.Process(self.pid)
            same = abs(process.create_time() - self.started) < 2
            return self.pid == os.getpid() or not same or process.status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return True


class Lease:
    """Each write names the one before it, so it fails if another sync has taken over."""

    def __init__(self, client: Client, index: str, store_id: str) -> None:
        self._client, self._path = client, f"/{index}/_doc/{store_id}"
        end = time.monotonic() + LOCK_TIMEOUT
        while True:
            with suppress(TargetBusy):
                self._take()
                return
            if time.monotonic() > end:
                raise TargetBusy
            time.sleep(0.2)

    def renew(self) -> None:
        if time.monotonic() - self._saved_at > _RENEWED_AFTER:
            self.save(self.position)

    def save(self, position: Position | None, held: bool = True) -> None:
        me = (socket.gethostname(), os.getpid(), psutil.Process().create_time())
        document = {
            "position": position and msgspec.json.encode(position).decode(),
            "holder": Holder(*me, time.time() + _LENGTH) if held else None,
        }
        try:
            self._note(self._client.ask("PUT", self._path, document, **self._condition))
        except Refusal as refusal:
            if refusal.status == 409:
                raise TargetBusy from None
            raise
        self.position, self._saved_at = position, time.monotonic()

    def _take(self) -> None:
        self._condition: dict[str, Any] = {"op_type": "create"}
        source = {}
        try:
            found = self._client.ask("GET", self._path)
        except Refusal as refusal:
            if refusal.status != 404:
                raise
        else:
            self._note(found)
            source = found["_source"]
        if source.get("holder") and not msgspec.convert(source["holder"], Holder).has_gone:
            raise TargetBusy
        self.save(read_position(source.get("position") or ""))

    def _note(self, answer: dict[str, Any]) -> None:
        self._condition = {f"if{key}": answer[key] for key in ("_seq_no", "_primary_term")}
