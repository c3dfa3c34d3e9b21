"""Who may write: a program with the token, or a browser that has signed in and sent our form."""

import hmac
import os
from functools import cached_property
from urllib.parse import urlsplit
from zlib import crc32

from flask import g, request

from ..config.settings import Settings
from .access import gives_token
from .problems import Problem
from .tokens import Keys, write_token


class Visitor:
    """The sender of this request."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Cookies do not keep to a port, and one machine may serve several stores.
        self.cookie_name = f"refreshd-{crc32(os.fsencode(settings.store)):08x}"

    @cached_property
    def keys(self) -> Keys | None:
        token = write_token(self._settings)
        return Keys(token, self._settings.store) if token else None

    @cached_property
    def has_session(self) -> bool:
        cookie = request.cookies.get(self.cookie_name)
        return bool(cookie and self.keys and self.keys.knows_session(cookie))

    @cached_property
    def may_write(self) -> bool:
        header = request.headers.get("Authorization")
        return self.has_session or bool(self.keys and gives_token(header, self.keys.token))

    @property
    def form_key(self) -> str | None:
        return self.keys.form_key if self.keys and self.may_write else None

    def require_sign_in(self) -> None:
        if not self.may_write:
            raise Problem("signed_out", status=403)

    def require_bearer(self) -> None:
        """A browser sends a cookie or a password by itself, for any site. It never does this."""
        header = request.headers.get("Authorization", "")
        is_bearer = header.lower().startswith("bearer ")
        if not (is_bearer and self.keys and gives_token(header, self.keys.token)):
            raise Problem("no_bearer", status=401)

    def admit_write(self) -> None:
        is_api = request.path.startswith("/api/")
        if _is_cross_site(is_api):
            raise Problem("cross_site", status=403)
        if is_api:
            self.require_bearer()
            return
        self.require_sign_in()
        given = request.form.get("form_key", "").encode(errors="replace")
        if not hmac.compare_digest(given, (self.form_key or "").encode()):
            raise Problem("stale_form", status=403)


def visitor() -> Visitor:
    return g.visitor


def _is_cross_site(is_api: bool) -> bool:
    """By what the browser says. Another port of this machine is "same-site", and not ours."""
    if said := request.headers.get("Sec-Fetch-Site"):
        return said not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    # Our own forms have the origin "null", since their pages send no referrer.
    if origin is None or (origin == "null" and not is_api):
        return False
    try:
        return urlsplit(origin).netloc.lower() != request.host.lower()
    except ValueError:
        return True
