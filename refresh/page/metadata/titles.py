"""A page's title: its headline where the head bears that out, and else what the head calls it."""

from urllib.parse import unquote, urlsplit

from ...arabic.fold import tidy
from ..html.markup import Markup
from ..html.metadata import LONGEST_TITLE, TITLE_SEPARATOR, declared_title
from ..html.outline import SENTENCE, TextBlock
from ..text.phrases import plain
from .layout import Layout
from .linked_data import LinkedData
from .site_names import SiteNames

# What documentation puts after a heading, as a link to it.
_ANCHOR_SIGNS = " ¶#§"
# In words: a part of a title that is longer than this is no site's name.
_LONGEST_SITE_NAME = 3


def title_of(
    markup: Markup, data: LinkedData, url: str, layout: Layout, site: SiteNames
) -> str | None:
    declared, headline = _declared(markup, site), layout.headline
    if headline and (len(headline.text) > LONGEST_TITLE or not plain(headline.text)):
        headline = None
    if not declared or declared in site or _is_address(declared, url):
        if headline and headline.text not in site and not _is_address(headline.text, url):
            return _written(headline.text)
        return (not layout.is_hub and _first_heading(layout, site)) or declared or None
    if headline is None:
        return declared
    given = [markup.meta.get("og:title", ""), markup.title, *data.texts("headline")[:1]]
    titles = [plain(text[:LONGEST_TITLE]) for text in (declared, *given)]
    written = _without_kicker(headline, titles)
    words = plain(written)
    if written in site and len(declared) > len(written) and not layout.is_hub:
        return declared
    if any(f" {words} " in f" {title} " for title in titles):
        return written
    known = set(" ".join(titles).split())
    share = sum(word in known for word in words.split()) / len(words.split())
    if headline.box.tag == "h1" and (share > 0.6 or not layout.is_hub):
        return written
    # Older sites give every page their own name for a title.
    return (
        written
        if len(words.split()) > 2 * len(declared.split()) and not layout.is_hub
        else declared
    )


def _written(text: str) -> str:
    text = tidy(text)
    return text if text.endswith("C#") else text.rstrip(_ANCHOR_SIGNS)


def _declared(markup: Markup, site: SiteNames) -> str:
    """What the head calls the page, less the site's name, but with any subtitle."""
    shared = tidy(markup.meta.get("og:title", "")[:LONGEST_TITLE])
    tab = tidy(markup.title[:LONGEST_TITLE])
    title = tab if not shared or (shared in site and tab) else shared
    cuts = list(TITLE_SEPARATOR.finditer(title))
    if not cuts:
        return title
    first, last = title[: cuts[0].start()], title[cuts[-1].end() :]
    if last in site and first not in site:
        title = title[: cuts[-1].start()]
    elif first in site:
        title = title[cuts[0].end() :]
    elif title == tab or not tab.startswith(title):
        if len(last.split()) <= _LONGEST_SITE_NAME or len(first.split()) <= _LONGEST_SITE_NAME:
            return declared_title(markup)
        title = title[: cuts[-1].start()]
    return max(title.split("|"), key=len).strip()


def _without_kicker(headline: TextBlock, titles: list[str]) -> str:
    """A heading may hold a topic, a date or a subtitle too, in an element of its own."""
    node = headline.box.node
    if node and headline.is_heading and plain(headline.text) not in titles[:1]:
        for child in list(node.traverse(include_text=True))[1:20]:
            text = tidy(child.text()[:LONGEST_TITLE])
            if 3 * len(text) > len(headline.text) and plain(text) and plain(text) in titles:
                return _written(text)
    return _written(headline.text)


def _is_address(title: str, url: str) -> bool:
    """Whether a title is only a part of the page's address, with any site's name in brackets."""
    address, title = urlsplit(url), title.partition(" [")[0]
    is_like_one = " " not in title and (title.islower() or any(s in title for s in "/._-:"))
    steps = unquote(title).strip("/").replace(":", "/")
    whole = unquote(f"{address.scheme}://{address.netloc}{address.path}?{address.query}")
    return is_like_one and steps in whole.replace(":", "/")


def _first_heading(layout: Layout, site: SiteNames) -> str | None:
    """That which opens the text."""
    for index in layout.content[:8]:
        block = layout.blocks[index]
        if block.is_heading and block.text not in site:
            return _written(block.text[:LONGEST_TITLE])
        if block.unlinked >= SENTENCE:
            break
    return None
