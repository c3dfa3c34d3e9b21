"""A page's title: its headline where the head bears that out, and else what the head calls it."""

from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from ...arabic.fold import tidy
from ..html.markup import Markup
from ..html.metadata import LONGEST_TITLE, declared_title
from ..html.outline import SENTENCE
from ..text.phrases import plain
from .layout import Layout


def title_of(markup: Markup, url: str, layout: Layout, site_names: Sequence[str]) -> str | None:
    declared = declared_title(markup)
    headline = layout.headline
    written = tidy(headline.text) if headline and len(headline.text) <= LONGEST_TITLE else ""
    if _says_nothing(declared, url, site_names):
        if written and not _says_nothing(written, url, site_names):
            return written
        return _first_heading(layout, site_names) or declared or written or None
    if written and plain(written) not in site_names:
        words, titles = plain(written).split(), set(plain(f"{declared} {markup.title}").split())
        shared = sum(word in titles for word in words)
        if shared > 0.6 * len(words) or len(words) > 2 * len(declared.split()):
            return written
        if headline and headline.box.tag == "h1":
            return written
    return declared


def _says_nothing(title: str, url: str, site_names: Sequence[str]) -> bool:
    """Whether a title is only the site's name, or the page's address."""
    address = urlsplit(url)
    path = unquote(address.path).strip("/")
    is_path = " " not in title and ("/" in title or "." in title or "_" in title or "-" in title)
    if is_path and unquote(title).strip("/") in f"{address.netloc}/{path}":
        return True
    return not title or plain(title) in site_names


def _first_heading(layout: Layout, site_names: Sequence[str]) -> str | None:
    """That which opens the text."""
    for index in layout.content[:8]:
        block = layout.blocks[index]
        if block.is_heading and not block.is_link and plain(block.text) not in site_names:
            return tidy(block.text[:LONGEST_TITLE])
        if block.unlinked >= SENTENCE:
            break
    return None
