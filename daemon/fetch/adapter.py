"""The requests transport adapter for one exchange.

The stock adapter re-quotes the request target, connects by name, and keeps pools that no
deadline can reach. A Session on top would read the environment and ~/.netrc for every request.
"""

import http.client
from collections.abc import Callable
from typing import Any

import requests
import requests.adapters

from .connection import Connection
from .errors import FetchError, StaleConnection
from .records import Cause
from .routes import split_url


class ConnectionAdapter(requests.adapters.BaseAdapter):
    def __init__(self, connection: Connection, reused: bool, sent: Callable[[], None]) -> None:
        self._connection = connection
        self._reused = reused
        self._sent = sent

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        assert request.url
        route = self._connection.route
        headers: dict[str, Any] = dict(request.headers.items())
        forwarded = route.proxy is not None and not route.server.tls
        if forwarded and route.proxy_authorization:
            headers["Proxy-Authorization"] = route.proxy_authorization
        target = request.url if forwarded else split_url(request.url)[1]
        try:
            self._write(target, headers)
            self._sent()
            raw = self._connection.getresponse()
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
        response = requests.Response()
        response.request, response.url = request, request.url
        response.raw, response.status_code = raw, raw.status
        response.headers.update(raw.headers.itermerged())
        return response

    def close(self) -> None:
        self._connection.discard()

    def _write(self, target: str, headers: dict[str, str]) -> None:
        try:
            self._connection.request(
                "GET", target, headers=headers, preload_content=False, decode_content=False
            )
        except (ValueError, http.client.InvalidURL) as error:
            if isinstance(error, OSError):
                raise
            # The library's message would quote the header's value.
            raise FetchError(Cause.BAD_URL, "the URL or a header cannot be sent") from None
