"""Posting one signed change to an endpoint, within a wall-clock limit."""

import base64
import hmac
import threading
import time
from functools import partial
from urllib.parse import unquote_to_bytes, urlsplit

import msgspec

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
from ..reading.records import Change

TIMEOUT = 30.0
_SMALL = 65_536


class Undelivered(Exception):
    """The message is logged, so it holds neither the URL nor anything that the endpoint said."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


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
        headers = {
            "User-Agent": user_agent(None),
            "Content-Type": "application/json; charset=utf-8",
            "X-Refreshd-Event": change.kind,
            "X-Refreshd-Delivery": f"{change.store_id}:{change.cursor}",
            "X-Refreshd-Signature": f"sha256={hmac.digest(key, body, 'sha256').hex()}",
        }
        if missed:
            headers["X-Refreshd-Missed"] = str(missed)
        if (parts := urlsplit(self._hook.url)).username is not None:
            credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            headers["Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"
        return headers
