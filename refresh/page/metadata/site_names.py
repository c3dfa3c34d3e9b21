"""The names by which a site goes, which are no page's title and no story's byline."""

import re
from urllib.parse import urlsplit

from ..html.markup import Markup
from ..text.phrases import plain
from .layout import Layout, names_of
from .linked_data import LinkedData

_LOGO = re.compile(r"logo|brand|site-?(?:name|title)|blog-?(?:name|title)")
_BRACKETED = re.compile(r" \[([^][]+)\]\s*$")
_LONGEST_NAME = 100
_TOP = 8


class SiteNames:
    """Those that the page declares, the text of its logo, and whatever spells its host."""

    def __init__(self, markup: Markup, data: LinkedData, url: str, layout: Layout) -> None:
        names = [markup.meta.get("og:site_name"), markup.meta.get("application-name")]
        names += data.site_names() + _BRACKETED.findall(markup.title[-_LONGEST_NAME:])
        for block in layout.blocks[:_TOP]:
            if block.box.node and block.box.parent and _LOGO.search(names_of(block.box.node)):
                names.append(block.text)
        for href, index in layout.outline.anchors[:3]:
            leads_home = href.rstrip("/") in ("", "/".join(url.split("/")[:3]))
            if leads_home and index < len(layout.blocks):
                block = layout.blocks[index]
                names += (block.parts or [block.text])[:1] if block.linked else []
        labels = (urlsplit(url).hostname or "").removeprefix("www.").split(".")
        names += ["".join(labels), "www" + "".join(labels), *labels[:-1]]
        self._keys = {_key(name) for name in names if name} - {""}

    def __contains__(self, text: str) -> bool:
        return _key(text) in self._keys


def _key(name: str) -> str:
    return plain(name[:_LONGEST_NAME]).replace(" ", "")
