"""Posting one signed change to a receiver, within a wall-clock limit."""

import base64
import contextlib
import hmac
import threading
import time
from urllib.parse import unquote_to_bytes, urlsplit

import msgspec

from ...refresh.urls.parsing import InvalidUrl, resolve
from ..config.settings import WebhookSettings
from ..fetch.client import user_agent
from ..fetch.connection import Connection
from ..fetch.deadline import Deadline
from ..fetch.errors import NETWORK_ERRORS, FetchError, explain
from ..fetch.head import http_date
from ..fetch.resolver import DnsResolver
from ..fetch.routes import Router, split_url
from ..reading.records import Change

TIMEOUT = 30.0
_SMALL = 65_536


class Undelivered(Exception):
    """The message is logged, so it holds neither the URL nor anything that the receiver said."""

    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class WebhookSink:
    """Its address is the user's own choice, so it may be a private one."""

    def __init__(self, hook: WebhookSettings) -> None:
        self._hook = hook
        self._router, self._resolver = Router({}), DnsResolver()
        self._connection: Connection | None = None
        self._deadline = Deadline(0)

    def post(self, change: Change, missed: int) -> None:
        """Returns if the receiver answered 2xx, and else raises Undelivered."""
        deadline = self._deadline = Deadline(TIMEOUT)
        timer = threading.Timer(TIMEOUT, deadline.expire)
        timer.daemon = True
        timer.start()
        try:
            status, retry_after = self._exchange(change, missed, deadline)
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
            deadline.watch(None)
        if not 200 <= status < 300:
            self.hang_up()
            note = ", and redirects are not followed" if 300 <= status < 400 else ""
            raise Undelivered(f"it answered {status}{note}", _seconds(retry_after))

    def interrupt(self) -> None:
        """Cut the request in flight, from any thread."""
        self._deadline.expire()

    def hang_up(self) -> None:
        self._deadline.watch(None)
        if self._connection:
            self._connection.discard()
            self._connection = None

    def _exchange(self, change: Change, missed: int, deadline: Deadline) -> tuple[int, str]:
        url = resolve(self._hook.url)
        origin, target = split_url(url)
        body = msgspec.json.encode(change)
        headers = {"Host": urlsplit(origin).netloc, **self._headers(change, body, missed)}
        connection = self._connect(origin, deadline)
        route = connection.route
        if route.proxy and not route.server.tls:
            target = url
            if route.proxy_authorization:
                headers["Proxy-Authorization"] = route.proxy_authorization
        lines = [f"POST {target} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        connection.write("\r\n".join(lines).encode() + body)
        reusable = False
        # The status settles it. The rest is read only so that the connection can be kept.
        with connection.read_head() as answer, contextlib.suppress(*NETWORK_ERRORS):
            if not answer.will_close and answer.length is not None and answer.length < _SMALL:
                answer.read()
                reusable = True
        if not reusable:
            self.hang_up()
        return answer.status, answer.fields.get("retry-after", [""])[0]

    def _headers(self, change: Change, body: bytes, missed: int) -> dict[str, str]:
        key = self._hook.secret.encode(errors="surrogateescape")
        headers = {
            "User-Agent": user_agent(None),
            "Content-Type": "application/json; charset=utf-8",
            "Content-Length": str(len(body)),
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

    def _connect(self, origin: str, deadline: Deadline) -> Connection:
        if self._connection and self._connection.is_quiet():
            deadline.watch(self._connection.handle)
            return self._connection
        self.hang_up()
        route = self._router.route(origin, None, None)
        self._connection = Connection(route)
        addresses = self._resolver.addresses((route.proxy or route.server).host, deadline)
        self._connection.open(addresses, deadline)
        return self._connection


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    return (http_date(retry_after) or 0) - time.time()
