"""Which block is a page's headline, and what the head calls the page."""

import re
from collections import Counter
from collections.abc import Sequence

from ...arabic.fold import tidy
from ..text.phrases import plain
from .markup import Markup
from .outline import TextBlock
from .zones import Zone

TITLE_SEPARATOR = re.compile(r"\s+(?:[-–—»«·•/>]|::)\s+|\s*\|+\s*")

LONGEST_TITLE = 500
_ARTICLE_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"\w*(?:Article|Posting|Product|Recipe)"')


def declares_article(markup: Markup) -> bool:
    return (
        "article:published_time" in markup.meta
        or markup.meta.get("og:type", "").lower() in ("article", "product")
        or any(_ARTICLE_TYPE.search(data) for data in markup.linked_data)
    )


def headline_index(
    markup: Markup, blocks: Sequence[TextBlock], zones: Sequence[Zone]
) -> int | None:
    """The block that heads the page's own text: the one that the title repeats, or the `<h1>`."""
    declared = declared_title(markup)
    titles = set(plain(declared).split())
    # One of a row of teasers may resemble the title of the listing.
    linked_headings = Counter(b.slot for b in blocks if b.linked and b.is_heading)
    best, best_score = None, 0.0
    for index, block in enumerate(blocks):
        is_first_rank = block.box.tag == "h1"
        if zones[index] > (Zone.CHROME if is_first_rank else Zone.DOUBTFUL):
            continue
        if not block.is_heading and block.text != declared:
            continue
        length = block.text.count(" ") + 1
        if not is_first_rank and not len(titles) / 2 <= length <= 2 * len(titles):
            continue
        if block.is_link and linked_headings[block.slot] > 2:
            continue
        words = plain(block.text[:LONGEST_TITLE]).split()
        shared = sum(word in titles for word in words)
        repeats = shared > 0.6 * len(words) and shared >= 0.5 * len(titles)
        apart = zones[index] is Zone.CHROME or block.is_link
        if (repeats and not (apart and shared < 3)) or (is_first_rank and not apart):
            score = 3 * repeats + 1.5 * is_first_rank + 0.2 * block.is_heading - 2 * apart
            if score > best_score:
                best, best_score = index, score
    return best


def declared_title(markup: Markup) -> str:
    """What the head calls the page, without the site's name."""
    title = tidy((markup.meta.get("og:title") or markup.title)[:LONGEST_TITLE])
    parts = [part for part in TITLE_SEPARATOR.split(title) if part]
    site = tidy(markup.meta.get("og:site_name", ""))
    if len(parts) < 2:
        return title
    if site in parts:
        return max((part for part in parts if part != site), key=_size, default=site)
    return parts[0] if len(parts[0].split()) > 3 else max(parts, key=_size)


def _size(text: str) -> int:
    return len(plain(text))
