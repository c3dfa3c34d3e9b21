"""Crawled text and addresses, made fit to read without changing what they say."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from markupsafe import Markup

# Controls, and the bidi embeddings, overrides and isolates that could reach past their element.
_DISRUPTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPED_TEXT = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")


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


def readable_url(url: str) -> Markup:
    """With its Arabic unescaped. Each such run is isolated, so the segments keep their order."""
    parts, end = [], 0
    for run in _ESCAPED_TEXT.finditer(url):
        text = unquote(run[0])
        if text.isprintable() and "\N{REPLACEMENT CHARACTER}" not in text:
            parts += [url[end : run.start()], text]
            end = run.end()
    segments = re.split("([/?&=])", "".join(parts) + url[end:])
    shown = Markup().join(plain(part) if part.isascii() else isolated(part) for part in segments)
    return Markup('<bdi dir="ltr" class="url">{}</bdi>').format(shown)


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    marked, end = Markup(), 0
    for start, stop in spans:
        marked += Markup("{}<mark>{}</mark>").format(
            plain(text[end:start]), plain(text[start:stop])
        )
        end = stop
    return marked + plain(text[end:])
