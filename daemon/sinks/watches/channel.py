"""Sending a message to one Apprise URL."""

import logging
import re
from contextlib import nullcontext
from functools import partial

from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode

from ...fetch.addresses import AddressGuard
from ..delivery import Undelivered
from .guard import guarded, listed_scheme
from .message import Message

# Apprise gives the cause of a failure only in its debug lines. They quote URLs and answers, so
# only what this table recognises in them is told.
logging.getLogger("apprise").setLevel(logging.DEBUG)
_CAUSES = {
    r"error=([1-5]\d\d)\b": r"it answered \1",
    r"\((53[045]), b['\"]": r"the mail server refused the user name or password (\1)",
    r"\(([45]\d\d), b['\"]": r"the mail server answered \1",
    r"Connection refused": "connection refused",
    r"Name or service not known|name resolution|nodename nor servname": "its host was not found",
    r"CERTIFICATE_VERIFY_FAILED": "its TLS certificate is not trusted",
    r"STARTTLS|SSL:|SSLError": "TLS could not be set up",
    r"timed out": "no answer in time",
    r"Connection error": "the connection failed",
}


class Channel:
    """Without a guard its address is the operator's own choice, so it may be a private one."""

    def __init__(self, url: str, guard: AddressGuard | None = None) -> None:
        scheme = listed_scheme(url) if guard else ""
        # Either of the first two options would send from a thread pool, which Python waits for as
        # it exits, and which the guard does not see.
        asset = AppriseAsset(
            async_mode=False,
            service_timeout=0,
            http_redirects=guard is None,
            app_id="refreshd",
            app_desc="refreshd",
        )
        if (service := Apprise.instantiate(url, asset=asset)) is None:
            raise Undelivered("Apprise does not accept its URL")
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.SPLIT
        self._service, self._apprise = service, Apprise(service, asset=asset)
        self._guarded = partial(guarded, scheme, service, guard) if guard else nullcontext

    def send(self, message: Message) -> None:
        """Returns if the service took it, and else raises Undelivered."""
        html = self._service.resolve_format() == NotifyFormat.HTML
        with self._guarded():
            result = self._apprise.notify(
                message.body(html, self._service.body_maxlen - len(message.title)),
                message.title,
                body_format=NotifyFormat.HTML if html else NotifyFormat.TEXT,
                log_level=logging.DEBUG,
            )
        if not result:
            # The payload is logged too, and an article may speak of anything.
            said = (line.message for line in result.logs() if "Payload" not in line.message)
            raise Undelivered(_cause("\n".join(said)))


def is_accepted(url: str) -> bool:
    return Apprise.instantiate(url) is not None


def _cause(logged: str) -> str:
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, logged):
            return found.expand(cause)
    return "the service did not take the message"
