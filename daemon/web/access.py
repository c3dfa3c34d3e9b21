"""Who may read the dashboard: the Host header, and the token."""

import hmac
import re
import socket
from base64 import b64decode

from ...refresh.urls.parsing import is_address
from ..config.meaning import is_loopback, split_listen
from ..config.settings import WebSettings

DEFAULT_LISTEN = "127.0.0.1:8640"

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::\d{1,5})?")


class Access:
    def __init__(self, web: WebSettings) -> None:
        self._token = web.token
        listening = split_listen(web.listen or DEFAULT_LISTEN)[0]
        self._public = not is_loopback(listening)
        own = [socket.gethostname()] if self._public else []
        self._names = {_name(host) for host in (listening, *own, *web.allow_hosts)}

    def knows_host(self, header: str) -> bool:
        """Refusing strange names keeps out a web page that points its own name at this machine.

        An IP address cannot be pointed elsewhere. Ports are not compared: tunnels change them.
        """
        name = _name(header)
        if name is None:
            return False
        return is_loopback(name) or name in self._names or (self._public and is_address(name))

    def admits(self, header: str | None) -> bool:
        return not self._token or gives_token(header, self._token)


def gives_token(header: str | None, token: str) -> bool:
    """Programs send the token as a bearer; a browser asks for it as a password."""
    scheme, _, rest = (header or "").strip().partition(" ")
    # WSGI hands over a header's bytes as Latin-1.
    given = rest.strip().encode("latin-1", "replace")
    if scheme.lower() == "basic":
        try:
            given = b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given, token.encode())


def _name(header: str) -> str | None:
    found = _HOST.fullmatch(header.lower())
    return found and (found[1] or found[2])
