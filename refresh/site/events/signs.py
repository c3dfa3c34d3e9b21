"""What a page's markup shows of a wall, which its text alone would not."""

import re
from enum import IntFlag

from selectolax.lexbor import LexborNode

from ...page.html.markup import Markup
from .wording import said


class Sign(IntFlag):
    PASSWORD = 1  # a password field, outside the menus and side boxes
    CHOICE = 2  # there, a form of nothing but buttons
    OFFER = 4  # part of the page is marked as paid for, or offered for a subscription


_CHROME_TAGS = frozenset(("header", "nav", "aside", "footer", "dialog", "template"))
_CHROME = re.compile(r"header|nav|menu|side|footer|widget|modal|popup|dropdown|comment", re.I)
_LANDMARKS = frozenset(("main", "article", "body"))
_PAID_NAMES = ("paywall", "regwall", "subscriber", "members-only", "premium-content", "locked-")
_PAID = ", ".join(f"body [{key}*={name} i]" for name in _PAID_NAMES for key in ("class", "id"))
# https://schema.org/isAccessibleForFree
_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.I)
_TYPED_IN = (
    "textarea, select, input:not([type=hidden], [type=submit], [type=button], [type=checkbox])"
)
_MOST_NODES, _MOST_ANCESTORS, _LONGEST_OFFER = 300, 30, 300


def wall_signs(markup: Markup) -> Sign:
    def found(selector: str) -> list[LexborNode]:
        return markup.tree.css(selector)[:_MOST_NODES]

    signs = Sign(0)
    if not all(map(_is_chrome, found("input[type=password i]"))):
        signs |= Sign.PASSWORD
    if any(_is_choice(form) and not _is_chrome(form) for form in found("form")):
        signs |= Sign.CHOICE
    if (
        any(map(_NOT_FREE.search, markup.linked_data))
        or not all(map(_is_chrome, found(_PAID)))
        or any(_is_offer(node) and not _is_chrome(node) for node in found("p, h2, h3, h4"))
    ):
        signs |= Sign.OFFER
    return signs


def _is_choice(form: LexborNode) -> bool:
    return bool(form.css_first("button, input[type=submit]")) and not form.css_first(_TYPED_IN)


def _is_offer(node: LexborNode) -> bool:
    text = node.text(separator=" ")
    return len(text) <= _LONGEST_OFFER and bool(said("offers", text))


def _is_chrome(node: LexborNode | None) -> bool:
    for _ in range(_MOST_ANCESTORS):
        if node is None or node.tag in _LANDMARKS:
            break
        names = f"{node.attrs.get('class')} {node.attrs.get('id')}"
        if node.tag in _CHROME_TAGS or _CHROME.search(names):
            return True
        node = node.parent
    return False
