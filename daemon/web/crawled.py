"""Crawled text and addresses, made fit to read without changing what they say."""

import re
from collections.abc import Iterable

from markupsafe import Markup

from ...refresh.urls.display import display_host, display_url

# Controls, and the bidi embeddings, overrides and isolates that could reach past their element.
_DISRUPTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _DISRUPTIVE.sub("", text)


def isolated(text: str | None) -> Markup:
    """Escaped, and laid out in its own direction whatever surrounds it."""
    return Markup("<bdi>{}</bdi>").format(plain(text or ""))


def quoted(message: str | None) -> Markup:
    """One of refreshd's own English messages, which may hold crawled text."""
    parts = plain(message or "").split("`")
    shown = (Markup("<code>{}</code>").format(p) if i % 2 else p for i, p in enumerate(parts))
    return Markup('<bdi lang="en" dir="ltr">{}</bdi>').format(Markup().join(shown))


def is_web_address(url: str) -> bool:
    """A refused link may have any scheme, and must not become a link of ours."""
    return url.startswith(("http://", "https://"))


def readable_host(host: str | None) -> Markup:
    return _left_to_right(display_host(host or ""), "host")


def readable_url(url: str) -> Markup:
    return _left_to_right(display_url(url), "url")


def _left_to_right(address: str, role: str) -> Markup:
    """Each segment in Arabic is isolated, so that the segments keep their order."""
    segments = re.split("([/?&=:])", address)
    shown = Markup().join(plain(part) if part.isascii() else isolated(part) for part in segments)
    return Markup('<bdi dir="ltr" class="{}">{}</bdi>').format(role, shown)


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    marked, end = Markup(), 0
    for start, stop in spans:
        marked += Markup("{}<mark>{}</mark>").format(
            plain(text[end:start]), plain(text[start:stop])
        )
        end = stop
    return marked + plain(text[end:])
