"""Sending a message to one Apprise URL."""

import logging
import re

from apprise import Apprise, AppriseAsset, NotifyFormat, OverflowMode

from ..delivery import Undelivered
from .message import Message

# Apprise gives the cause of a failure only in its debug lines. They quote URLs and answers, so
# they reach no handler, and only what this table recognises in them is told.
_apprise_log = logging.getLogger("apprise")
_apprise_log.setLevel(logging.DEBUG)
_apprise_log.propagate = False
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
    """Its address is the user's own choice, so it may be a private one."""

    def __init__(self, url: str) -> None:
        # Either option would send from a thread pool, which Python waits for as it exits.
        asset = AppriseAsset(
            async_mode=False, service_timeout=0, app_id="refreshd", app_desc="refreshd"
        )
        if (service := Apprise.instantiate(url, asset=asset)) is None:
            raise Undelivered("Apprise does not accept its URL")
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.SPLIT
        self._service, self._apprise = service, Apprise(service, asset=asset)

    def send(self, message: Message) -> None:
        """Returns if the service took it, and else raises Undelivered."""
        html = self._service.resolve_format() == NotifyFormat.HTML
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


def _cause(logged: str) -> str:
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, logged):
            return found.expand(cause)
    return "the service did not take the message"
