"""Whether a page shows a photo or a video of its own without the help of scripts."""

import re

from .markup import Markup

_DECORATION = re.compile(r"logo|icon|load(?:er|ing)|spin|splash|pixel|display: ?none", re.I)
_AROUND_CONTENT = frozenset(("noscript", "nav", "header", "footer", "aside", "template"))
_MOST_LOOKED_AT = 200


def shows_media(markup: Markup) -> bool:
    for node in markup.tree.css("img[src], video, audio, iframe[src]")[:_MOST_LOOKED_AT]:
        given = node.attributes
        width = given.get("width") or ""
        if (width.isdecimal() and len(width) < 3) or _DECORATION.search(str([*given.values()])):
            continue
        if node.tag == "iframe" and "allowfullscreen" not in given and not _is_player(given["src"]):
            continue
        while node and node.tag not in _AROUND_CONTENT:
            node = node.parent
        if node is None:
            return True
    return False


def _is_player(address: str | None) -> bool:
    return any(word in (address or "") for word in ("embed", "player", "video"))
