"""A page's main image, and the documents that its text hands out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from ..edits.identity import image_key
from ..findings import Attachment
from ..html.html_page import HtmlPage
from ..html.links import document_links
from ..html.zones import Zone
from .layout import Layout, names_of
from .linked_data import LinkedData

_IMAGE_META = (
    "og:image",
    "og:image:url",
    "og:image:secure_url",
    "twitter:image",
    "twitter:image:src",
)
_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset")
_DECORATION = re.compile(
    r"(?<![a-z])(?:logo|icons?|avatars?|gravatar|emoji|smil(?:ey|ies)|banners?|ads?|advert\w*|spacer"
    r"|pixel|blank|placeholder|loading|author|badge|button|captcha|random|rotat\w+)(?![a-z])"
    r"|\.(?:svg|gif)\b|^data:"
)
_CHANGING_BOX = re.compile(r"slid|carousel|swiper|rotat|random|author|avatar|sponsor|promo")
_SMALLEST_SIDE = 150
_MOST_IMAGES = 150
# In blocks from the headline: how far off the picture that leads a story may be.
_LEAD_ABOVE, _LEAD_BELOW = 2, 8
_MOST_ATTACHMENTS = 500


class MainImage(NamedTuple):
    url: str | None
    is_shown: bool = False
    """Whether readers see it in the story. One that is only declared may be picked at random."""


def main_image(page: HtmlPage, data: LinkedData, layout: Layout | None) -> MainImage:
    given = [*(page.markup.meta.get(name) for name in _IMAGE_META), *data.texts("image", "url")]
    reference = next(filter(None, given), "").strip()
    declared = page.resolver(reference) if reference else None
    lead = None
    if layout and layout.blocks:
        key = declared and image_key(declared)
        for url, is_leading in _pictures(page, layout):
            if image_key(url) == key:
                return MainImage(declared, True)
            lead = lead or (url if is_leading else None)
    return MainImage(lead, True) if lead else MainImage(declared)


def _pictures(page: HtmlPage, layout: Layout) -> Iterator[tuple[str, bool]]:
    """The story's first pictures, and whether each could be the one that leads it."""
    box = layout.article
    for node in (box.node if box and box.node else page.markup.tree).css("img")[:_MOST_IMAGES]:
        attributes = node.attributes
        source = next(filter(None, map(attributes.get, _SOURCES)), "").strip()
        sides = (attributes.get(side) or "" for side in ("width", "height"))
        if not source or any(
            s.isdecimal() and len(s) < 4 and int(s) < _SMALLEST_SIDE for s in sides
        ):
            continue
        if _DECORATION.search(f"{'/'.join(source.split('/')[-2:])} {names_of(node)}".lower()):
            continue
        place = layout.place(node)
        if place.index > min(layout.end + 1, layout.start + 4 * _LEAD_BELOW):
            return
        if place.is_foreign or place.zone > Zone.BODY or place.index < layout.start - _LEAD_ABOVE:
            continue
        is_set = not (attributes.get("src") or attributes.get("data-src"))
        if url := page.resolver(source.split()[0] if is_set else source):
            is_near = place.index <= layout.start + _LEAD_BELOW
            is_inside = place.index > layout.start or box is not None
            yield url, is_near and is_inside and _stands_still(node, url, page)


def _stands_still(image: LexborNode, url: str, page: HtmlPage) -> bool:
    """As against a slide, or an advert, which links to something other than a larger self."""
    node = image
    for _ in range(4):
        if (node := node.parent) is None or node.tag in ("article", "main", "body"):
            break
        if _CHANGING_BOX.search(names_of(node)):
            return False
        if node.tag == "a" and (target := page.resolver(node.attrs.get("href") or "")):
            return target == page.url or image_key(target) == image_key(url)
    return True


def attachments_of(page: HtmlPage, layout: Layout) -> tuple[Attachment, ...]:
    """Those in the text or beside it, since a line that is only a link is seldom kept as text."""
    last = len(layout.blocks) - 1
    beside = {*range(layout.start, layout.end + 4)}
    if box := None if layout.is_hub else layout.article:
        beside.update(range(box.start, box.end))
    zones, doubtful = layout.zones, Zone.DOUBTFUL
    held = {index for index in beside if last >= 0 and zones[min(index, last)] <= doubtful}
    held.update(layout.content)
    references = [href for href, index in layout.outline.anchors if index in held]
    found = document_links(page.markup, page.resolver, references) if references else {}
    return tuple(Attachment(url, text) for url, text in found.items())[:_MOST_ATTACHMENTS]
