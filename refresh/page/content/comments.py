"""Readers' comments: kept apart from an article, though the replies in a thread are its content."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ...arabic.fold import tidy
from ..html.html_page import HtmlPage
from ..html.metadata import declares_article
from ..html.outline import SENTENCE, TextBlock
from ..html.zones import Zone

_THREAD = rb"(?:DiscussionForumPosting|QAPage|SocialMediaPosting)"
_THREAD_TYPES = (re.compile(rb'"@type"\s*:\s*"' + _THREAD), re.compile(rb"schema\.org/" + _THREAD))
_THREAD_URL = re.compile(
    r"(?<![a-z-])(?:forums?|vb|(?:show|view)?(?:threads?|topic)|discuss(?:ions?)?|questions"
    r"|community|comments)[/.?]|/item\?id="
)
_MOST_COMMENTS = 500


def misnamed_comments(page: HtmlPage, opened: frozenset[int]) -> frozenset[int]:
    """The paths of boxes that are named as comments, but hold a thread or the article itself."""
    zoning = page.zoning_for(opened)
    marks = [mark for mark in zoning.marks if mark.zone is Zone.COMMENTS]
    if not marks:
        return frozenset()
    signs = [box for box in zoning.outline.boxes if box.is_content or box.tag in ("h1", "main")]
    wrappers = frozenset(
        box.path
        for start, end, _, box in marks
        if 2 * sum(start <= sign.start and sign.end <= end for sign in signs) > len(signs)
    )
    pairs = zip(zoning.blocks, zoning.zones(opened | wrappers), strict=True)
    has_text = any(not zone and b.unlinked >= SENTENCE and not b.is_heading for b, zone in pairs)
    is_post = "article:published_time" in page.markup.meta
    if (
        any(sign.search(page.markup.html) for sign in _THREAD_TYPES)
        or (not is_post and _THREAD_URL.search(page.url))
        or not (has_text or declares_article(page.markup))
    ):
        return frozenset(mark.box.path for mark in marks)
    return wrappers


def reader_comments(blocks: Sequence[TextBlock], zones: Sequence[Zone]) -> tuple[str, ...]:
    """What each comment says, without its author's name, its date and its buttons."""
    if Zone.COMMENTS not in zones:
        return ()
    held = [
        block
        for block, zone in zip(blocks, zones, strict=True)
        if zone is Zone.COMMENTS and not block.is_heading and not block.is_link
    ]
    # A reply lies deeper than what it answers, so like parts are known by their last two steps.
    sizes: Counter[tuple[bytes, bytes]] = Counter()
    for block in held:
        if not block.parts and not block.datetime and block.text.count(" ") > 1:
            sizes[_part(block)] += block.unlinked
    if not sizes:
        return ()
    said = max(sizes, key=sizes.__getitem__)
    comments = groupby((block for block in held if _part(block) == said), key=_comment)
    texts = ("\n".join(tidy(block.text) for block in lines) for _, lines in comments)
    return tuple(filter(None, texts))[:_MOST_COMMENTS]


def _part(block: TextBlock) -> tuple[bytes, bytes]:
    box = block.box
    return box.role.label, box.parent.role.label if box.parent and box.tag == "p" else b""


def _comment(block: TextBlock) -> int:
    return id(block.box.parent if block.box.tag == "p" else block.box)
