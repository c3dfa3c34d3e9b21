"""One site's cookies. Each site has a jar of its own, so none can reach another host."""

import contextlib
import re
import string
import threading
from collections.abc import Mapping
from email.utils import formatdate
from http.client import HTTPMessage
from http.cookiejar import Cookie, CookieJar
from typing import Any
from urllib.parse import quote

import msgspec
import requests
from requests.cookies import MockRequest, MockResponse, create_cookie, get_cookie_header

from .head import http_date

MAX_COOKIES = 50
MAX_COOKIE_BYTES = 4096
# Servers commonly refuse a longer header.
MAX_JAR_BYTES = 8000

_SECONDS = re.compile(r'[\s"]*(-?[0-9]{1,10})')
# An opaque value stands for a session, not for a choice.
_TOKEN = re.compile(r"[^=;]*=[^;]*?(?:[A-Za-z0-9]{16}|[0-9a-f-]{36})")
_FAR_FUTURE = 2**33


class _Saved(msgspec.Struct, frozen=True, array_like=True):
    name: str
    value: str | None
    domain: str
    path: str
    secure: bool
    expires: int | None


def _size(cookie: Cookie) -> int:
    return len(cookie.name) + len(cookie.value or "") + len(cookie.path) + len(cookie.domain)


def _attribute(name: str, value: str) -> str | None:
    """As the jar must see it to do what RFC 6265, section 5.2, says. None if it is ignored."""
    match name:
        case "expires" if (date := http_date(value.strip('"'))) is not None:
            return f"Expires={formatdate(min(max(date, 0), _FAR_FUTURE), usegmt=True)}"
        case "max-age" if seconds := _SECONDS.match(value):
            return f"Max-Age={seconds[1]}"
        case "domain" if value.lstrip("."):
            return f"Domain={value}"
        case "path":
            # The jar takes an empty path for the default one: the folder of the request.
            path = quote(value, string.punctuation, "latin-1") if value.startswith("/") else ""
            return f"Path={path}"
        case "secure":
            return "Secure"
    return None


def _normalized(set_cookie: str) -> str:
    """The jar follows older rules, and at a date it cannot read drops the answer's every cookie."""
    pair, *attributes = set_cookie.split(";")
    last = {}
    for attribute in attributes:
        name, _, value = attribute.partition("=")
        name = name.strip().lower()
        if written := _attribute(name, value.strip(" ")):
            last[name] = written
    return "; ".join([pair, *last.values()])


class Cookies:
    def __init__(self, saved: bytes = b"") -> None:
        self._lock = threading.Lock()
        self._jar = CookieJar()
        self.saved = b""
        # Cookies that can't be read are only cookies to be given again.
        with contextlib.suppress(msgspec.DecodeError):
            for each in msgspec.msgpack.decode(saved, type=list[_Saved]):
                self._jar.set_cookie(create_cookie(**msgspec.structs.asdict(each)))
            self.saved = saved

    def header(self, request: requests.PreparedRequest, configured: Mapping[str, str]) -> str:
        """The Cookie header for a request. The site's own value wins over a configured one."""
        learned = None
        if self.saved:
            with self._lock:
                learned = get_cookie_header(self._jar, request)
        pairs = learned.split("; ") if learned else []
        names = {pair.partition("=")[0] for pair in pairs}
        pairs += [f"{name}={value}" for name, value in configured.items() if name not in names]
        return "; ".join(pairs)

    def learn(self, request: requests.PreparedRequest, set_cookies: list[str]) -> None:
        headers = HTTPMessage()
        for line in set_cookies:
            headers["Set-Cookie"] = _normalized(line)
        exchange: tuple[Any, Any] = MockResponse(headers), MockRequest(request)
        with self._lock:
            before = {id(cookie): cookie for cookie in self._jar}
            self._jar.extract_cookies(*exchange)
            self._jar.clear_expired_cookies()
            kept, room = [], MAX_JAR_BYTES
            for cookie in sorted(self._jar, key=lambda cookie: id(cookie) in before):
                if len(kept) < MAX_COOKIES and _size(cookie) <= min(room, MAX_COOKIE_BYTES):
                    kept.append(cookie)
                    room -= _size(cookie)
            # A new jar, since the old one would keep an empty folder for each path it ever saw.
            self._jar = CookieJar()
            for cookie in kept:
                self._jar.set_cookie(cookie)
            kept.sort(key=lambda cookie: (cookie.domain, cookie.path, cookie.name))
            saved = [_Saved(c.name, c.value, c.domain, c.path, c.secure, c.expires) for c in kept]
            self.saved = msgspec.msgpack.encode(saved) if saved else b""


class TrialCookies(Cookies):
    """One visit's copy of a site's jar.

    A link such as "English" or "mobile site" makes a choice by a cookie, which must not change what
    the site's other pages are served.
    """

    def __init__(self, jar: Cookies) -> None:
        super().__init__(jar.saved)
        self._site_jar = jar
        self._learned: list[tuple[requests.PreparedRequest, list[str]]] = []

    def learn(self, request: requests.PreparedRequest, set_cookies: list[str]) -> None:
        super().learn(request, set_cookies)
        self._learned.append((request, set_cookies))
        if sessions := [line for line in set_cookies if _TOKEN.match(line)]:
            self._site_jar.learn(request, sessions)

    def keep(self) -> None:
        """They were needed to reach the page, so the site keeps them all."""
        for request, set_cookies in self._learned:
            self._site_jar.learn(request, set_cookies)
