"""The requests transport adapter for one exchange.

The stock adapter re-quotes the request target, connects by name, and keeps pools that no
deadline can reach. A Session on top would read the environment and ~/.netrc for every request.
"""

import http.client
import re
from collections.abc import Callable
from typing import Any

import requests
import requests.adapters

from .connection import Connection
from .errors import FetchError, StaleConnection
from .head import BoundedResponse
from .records import Cause
from .routes import split_url

_SENDABLE = re.compile(r"GET [!-~]+ HTTP/1\.1(?:\n[!-9;-~]+: [\t -~\x80-\xff]*)+")


class ConnectionAdapter(requests.adapters.BaseAdapter):
    """A response's `raw` is a BoundedResponse, which the caller must close."""

    def __init__(self, connection: Connection, reused: bool, sent: Callable[[], None]) -> None:
        self._connection = connection
        self._reused = reused
        self._sent = sent

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        route = self._connection.route
        forwarded = route.proxy is not None and not route.server.tls
        try:
            self._connection.write(self._head(request, forwarded))
            self._sent()
            raw = self._connection.read_head()
        except (OSError, http.client.BadStatusLine):
            if self._reused:
                raise StaleConnection from None
            raise
        if raw.status == 408 and self._reused:
            raw.close()
            raise StaleConnection
        if raw.status == 407 and forwarded:
            raw.close()
            raise FetchError(Cause.PROXY, "the proxy answered 407")
        return _response(request, raw)

    def close(self) -> None:
        self._connection.discard()

    def _head(self, request: requests.PreparedRequest, forwarded: bool) -> bytes:
        assert request.url
        lines = [f"GET {request.url if forwarded else split_url(request.url)[1]} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in request.headers.items()]
        if forwarded and (authorization := self._connection.route.proxy_authorization):
            lines.append(f"Proxy-Authorization: {authorization}")
        text = "\n".join(lines)
        if text.count("\n") >= len(lines) or not _SENDABLE.fullmatch(text):
            raise FetchError(Cause.BAD_URL, "the URL or a header cannot be sent")
        return "\r\n".join([*lines, "\r\n"]).encode("latin-1")


def _response(request: requests.PreparedRequest, raw: BoundedResponse) -> requests.Response:
    response = requests.Response()
    response.request, response.url = request, request.url or ""
    response.raw, response.status_code = raw, raw.status
    for name, values in raw.fields.items():
        response.headers[name] = ", ".join(values)
    return response
