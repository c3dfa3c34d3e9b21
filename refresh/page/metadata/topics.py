"""What a page says it is about: its section, its tags and its description."""

import re
from collections.abc import Iterable
from html import unescape

from ...arabic.fold import tidy
from ..html.markup import Markup
from ..text.phrases import plain
from .layout import Layout
from .linked_data import LinkedData, type_of

_LONGEST_DESCRIPTION = 1000
_LONGEST_TAG = 80
_MOST_TAGS = 50
_TAG_SEPARATOR = re.compile(r"[,،;؛|\n]")
_TOPIC_LINKS = 'a[rel~="tag"], a[rel~="category"], #catlinks li a'
_TAG = re.compile(r"</?[a-z][^<>]*>")


def description_of(markup: Markup, data: LinkedData) -> str | None:
    names = ("og:description", "description", "twitter:description")
    given = [*(markup.meta.get(name, "") for name in names), *data.texts("description")]
    texts = (tidy(_TAG.sub(" ", unescape(text[: 4 * _LONGEST_DESCRIPTION]))) for text in given)
    return next(filter(None, texts), "")[:_LONGEST_DESCRIPTION] or None


def topics_of(
    markup: Markup, data: LinkedData, layout: Layout | None, title: str | None
) -> tuple[str | None, tuple[str, ...]]:
    """The section and the tags. A hub has no `layout`, as its links are about other pages."""
    categories, tags = [], []
    if layout and layout.blocks:
        anchors = {anchor.mem_id: anchor for anchor in markup.tree.css(_TOPIC_LINKS)[:_MOST_TAGS]}
        for anchor in anchors.values():
            place = layout.place(anchor)
            is_near = layout.distance(place.index) is not None
            if not place.is_foreign and (is_near or layout.is_in_article(place.index)):
                is_category = (anchor.attrs.get("rel") or "").split() != ["tag"]
                (categories if is_category else tags).append(anchor.text())
    meta = markup.meta
    sections = _labels(
        [meta.get("article:section", ""), *data.texts("articleSection"), *categories]
    )
    if layout and not sections:
        sections = _labels(_trail(markup, data, title)[-1:])
    keywords = meta.get("news_keywords") or meta.get("keywords", "")
    for source in ([meta.get("article:tag", "")], tags, data.texts("keywords"), [keywords]):
        if found := _labels(tag for text in source for tag in _TAG_SEPARATOR.split(text[:5000])):
            return next(iter(sections), None), found
    return next(iter(sections), None), ()


def _trail(markup: Markup, data: LinkedData, title: str | None) -> list[str]:
    """The breadcrumbs between the home page and this one."""
    names = []
    trail = next((each for each in data.entities if "BreadcrumbList" in type_of(each)), {})
    steps = trail.get("itemListElement")
    for step in steps[:_MOST_TAGS] if isinstance(steps, list) else ():
        if isinstance(step, dict):
            item = step.get("item")
            names.append(step.get("name") or (isinstance(item, dict) and item.get("name")))
    if names:
        names.pop()
    elif box := markup.tree.css_first('[class*="readcrumb"]:not(body)'):
        names = [anchor.text() for anchor in box.css("a")[:8]]
    own = plain(title or "")
    return [unescape(n) for n in names[1:] if isinstance(n, str) and plain(n[:500]) != own]


def _labels(texts: Iterable[str]) -> tuple[str, ...]:
    labels = (tidy(text[: 4 * _LONGEST_TAG]).lstrip("# ") for text in texts if text)
    return tuple(dict.fromkeys(t for t in labels if 0 < len(t) <= _LONGEST_TAG))[:_MOST_TAGS]
