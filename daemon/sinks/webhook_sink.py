"""Posting signed changes to an endpoint, each within a wall-clock limit."""

import base64
import hmac
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import msgspec
from msgspec.structs import replace

from ...refresh.urls.parsing import InvalidUrl, resolve
from ..config.settings import WebhookSettings
from ..fetch.adapter import GuardedRequest, GuardedSession
from ..fetch.client import user_agent
from ..fetch.connection import Transfer
from ..fetch.deadline import Deadline
from ..fetch.errors import NETWORK_ERRORS, FetchError, explain
from ..fetch.pace import retry_after
from ..fetch.resolver import DnsResolver
from ..fetch.routes import Router, split_url
from ..reading.feed import Interest, read_batch
from ..reading.records import Change
from .delivery import Delivery, Undelivered
from .progress import Progress

TIMEOUT = 30.0
_SMALL = 65_536


class WebhookSink:
    """Its address is the user's own choice, so it may be a private one."""

    def __init__(self, hook: WebhookSettings) -> None:
        self._hook = hook
        self._router, self._resolver = Router({}), DnsResolver()
        self._session = GuardedSession()
        self._deadline = Deadline(0)

    def post(self, change: Change, missed: int) -> None:
        """Returns if the endpoint answered 2xx, and else raises Undelivered."""
        deadline = self._deadline = Deadline(TIMEOUT)
        timer = threading.Timer(TIMEOUT, deadline.expire)
        timer.daemon = True
        timer.start()
        try:
            status, wait = self._exchange(change, missed, deadline)
        except (*NETWORK_ERRORS, FetchError, InvalidUrl) as error:
            self.hang_up()
            if not deadline.remaining():
                raise Undelivered(f"no answer within {TIMEOUT:g} s") from None
            if isinstance(error, InvalidUrl):
                raise Undelivered("its URL is not valid") from None
            reason = str(error if isinstance(error, FetchError) else explain(error))
            # What follows is advice about [[sites]].
            raise Undelivered(reason.partition(";")[0]) from None
        finally:
            timer.cancel()
        if not 200 <= status < 300:
            self.hang_up()
            note = ", and redirects are not followed" if 300 <= status < 400 else ""
            raise Undelivered(f"it answered {status}{note}", wait)

    def interrupt(self) -> None:
        """Cut the request in flight, from any thread."""
        self._deadline.expire()

    def hang_up(self) -> None:
        self._session.idle.drop_older_than(0)

    def _exchange(self, change: Change, missed: int, deadline: Deadline) -> tuple[int, float]:
        """The status, and how long the endpoint asks us to wait."""
        url = resolve(self._hook.url)
        route = self._router.route(split_url(url)[0], None, None)
        addresses = partial(self._resolver.addresses, (route.proxy or route.server).host, deadline)
        body = msgspec.json.encode(change)
        transfer = Transfer(url, route, deadline, addresses)
        request = GuardedRequest(transfer, "POST", self._headers(change, body, missed), body)
        with self._session.open(request) as answer:
            # The status settles it. The rest is read only so that the connection can be kept.
            if answer.length_remaining and answer.length_remaining < _SMALL:
                answer.drain_conn()
        return answer.status, retry_after(answer.headers, time.time()) or 0.0

    def _headers(self, change: Change, body: bytes, missed: int) -> dict[str, str]:
        key = self._hook.secret.encode(errors="surrogateescape")
        identity = f"{change.store_id}:{change.cursor}"
        headers = {
            "User-Agent": user_agent(None),
            "Content-Type": "application/json; charset=utf-8",
            "X-Refreshd-Event": change.kind,
            "X-Refreshd-Delivery": identity,
            "X-Refreshd-Signature": f"sha256={hmac.digest(key, body, 'sha256').hex()}",
            **_standard_headers(key, identity, body),
        }
        if missed:
            headers["X-Refreshd-Missed"] = str(missed)
        if (parts := urlsplit(self._hook.url)).username is not None:
            credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
        return headers


class WebhookDelivery(Delivery):
    def __init__(
        self, store: str, hook: WebhookSettings, label: str, path: Path, start: Progress
    ) -> None:
        super().__init__(store, label, path, start)
        self._hook, self._sink = hook, WebhookSink(hook)

    def halt(self) -> None:
        super().halt()
        self._sink.interrupt()

    def _rest(self) -> None:
        self._sink.hang_up()

    def _step(self, finishing: bool) -> bool:
        interest = Interest.parse(self._hook.hosts, self._hook.kinds, self._hook.keywords)
        with self._reading() as db:
            batch = read_batch(db, self._progress.cursor, interest, self._progress.store_id)
        for change in batch.changes:
            if self._halted.is_set():
                return True
            self._progress = replace(self._progress, cursor=change.cursor - 1)
            with self._sending(change.cursor):
                self._sink.post(change, self._progress.missed)
        self._advance(replace(self._progress, cursor=batch.reached, last_error=None))
        return batch.caught_up


def _standard_headers(key: bytes, identity: str, body: bytes) -> dict[str, str]:
    """Those of Standard Webhooks, which writes a key as "whsec_" and its base64."""
    if key.startswith(b"whsec_"):
        with suppress(ValueError):
            key = base64.b64decode(key.removeprefix(b"whsec_") + b"==")
    now = str(int(time.time()))
    signature = hmac.digest(key, f"{identity}.{now}.".encode() + body, "sha256")
    return {
        "webhook-id": identity,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
