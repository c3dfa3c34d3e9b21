"""Which zone each block of a page is in, from its elements' names and its boxes' headings."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from .blocks import SEAM, Block, Box, Outline
from .phrases import phrases, plain
from .zones import Zone

_LANDMARKS = frozenset(("nav", "aside", "footer", "marquee", "menu", "dialog", "noscript"))
_LONGEST_LABEL = 40
_LABEL_END = re.compile(r"\s*[:|»–—]| - ")
# In characters: longer than this, a block is a paragraph and no teaser's date or summary.
_PARAGRAPH = 200


class Mark(NamedTuple):
    """A range of blocks that looks like something other than content."""

    start: int
    end: int
    zone: Zone
    box: Box


class Survey:
    def __init__(self, outline: Outline) -> None:
        self.blocks = outline.blocks
        self.outline = outline
        self.marks = [Mark(box.start, box.end, box.zone, box) for box in outline.boxes if box.zone]
        self.marks += self._page_headers()
        self.marks += self._labelled_boxes()

    def zones(self, opened: Set[int]) -> list[Zone]:
        """Each block's zone, with the marks on the `opened` paths set aside."""
        zones = [Zone.BODY] * len(self.blocks)
        for start, end, zone, box in sorted(self.marks, key=lambda mark: mark.zone):
            if box.path not in opened or zone is Zone.IGNORED:
                zones[start:end] = [zone] * (end - start)
        return zones

    def misnamed(self) -> frozenset[int]:
        """The paths of marked boxes that hold the content after all, as a `sidebar-left` may."""
        blocks = self.blocks
        text = [0, *accumulate(len(block.text) for block in blocks)]
        prose = [0, *accumulate(b.unlinked if b.unlinked > 50 else 0 for b in blocks)]
        signs = [
            box
            for box in self.outline.boxes
            if box.is_content or box.tag in ("h1", "main") or box in self.outline.chosen
        ]
        opened: set[int] = set()
        for start, end, zone, box in self.marks:
            share = (text[end] - text[start]) / text[-1]
            prose_share = (prose[end] - prose[start]) / (prose[-1] or 1)
            if max(share, prose_share) < 0.4 or (start, end) != (box.start, box.end):
                continue
            inside = [sign for sign in signs if start <= sign.start < end]
            if box.tag in _LANDMARKS or box.tag == "header":
                wraps = len(inside) == len(signs) > 0 and prose_share > 0.7
            elif zone is Zone.DOUBTFUL:
                wraps = bool(inside) or share > 0.7 or prose_share > 0.7
            else:
                wraps = (bool(inside) and len(inside) * 2 > len(signs)) or (
                    not signs and share > 0.85 and prose[-1] - prose[end] + prose[start] == 0
                )
            if wraps:
                opened.add(box.path)
        return frozenset(opened)

    def _page_headers(self) -> Iterator[Mark]:
        """The page's own header, as against that of an article or a teaser."""
        for box in self.outline.boxes:
            if box.tag != "header" or box.zone:
                continue
            outer = box.parent
            while outer and outer.tag not in ("article", "main", "section", "li"):
                outer = outer.parent
            if outer is None and not any(
                other.tag == "header" and other.start < box.start for other in self.outline.boxes
            ):
                yield Mark(box.start, box.end, Zone.CHROME, box)
                return

    def _labelled_boxes(self) -> Iterator[Mark]:
        blocks = self.blocks
        marked = self.zones(frozenset())
        for index, block in enumerate(blocks):
            if block.box.tag == "h1" or (marked[index] >= Zone.CHROME and block.linked):
                continue
            if len(block.text) <= _LONGEST_LABEL and (label := _label(block.text)):
                zone, needs_links = label
                if (mark := self._box_under(index, zone, needs_links)) is not None:
                    yield mark
                    continue
            if block.linked and 0 < block.unlinked <= _LONGEST_LABEL:
                end = _LABEL_END.search(block.text, 0, _LONGEST_LABEL)
                head = block.text[: end.start()] if end else block.text.partition(SEAM)[0]
                if len(head) <= _LONGEST_LABEL and (label := _label(head)):
                    yield Mark(index, index + 1, label[0], block.box)

    def _box_under(self, index: int, zone: Zone, needs_links: bool) -> Mark | None:
        """What the label at `index` heads: its own box, or else the links that follow it."""
        label = self.blocks[index]
        box = label.box
        while box.parent and box.end <= index + 1:
            box = box.parent
        rest = self.blocks[index + 1 : min(box.end, index + 200)]
        if box.start == index and box.parent and not label.is_link and _are_teasers(rest):
            if any(block.linked for block in rest) or not needs_links:
                return Mark(index, box.end, zone, box)
            return None
        if label.is_link or not rest:
            return None
        # Among other content, the box is the one element after the label, or a run of links.
        after = rest[0].box
        while after.parent and after.parent is not box and after is not box:
            after = after.parent
        if after.tag in ("ul", "ol") and after is not box:
            items = self.blocks[after.start : after.end]
            if _are_teasers(items) and (items[0].linked or zone is Zone.CHROME):
                return Mark(index, after.end, zone, label.box)
        count = next((n for n, block in enumerate(rest) if not block.is_link), len(rest))
        if count and needs_links:
            count = 1
        return Mark(index, index + 1 + count, zone, label.box) if count else None


def _are_teasers(blocks: list[Block]) -> bool:
    paragraphs = sum(block.unlinked > _PARAGRAPH for block in blocks)
    links = sum(block.is_link for block in blocks)
    return paragraphs <= links and not any(block.box.tag == "h1" for block in blocks)


@lru_cache(maxsize=8192)
def _label(text: str) -> tuple[Zone, bool] | None:
    """The zone that a short text announces, and whether it does so only before links."""
    words = plain(text.replace(SEAM, " "))
    for name, zone in (("chrome", Zone.CHROME), ("teasers", Zone.TEASERS)):
        found = phrases(name).search(words)
        if found and words.count(" ") - found[0].count(" ") <= 2:
            return zone, zone is Zone.TEASERS or found[0] != words
    return (Zone.TEASERS, True) if phrases("link_labels").fullmatch(words) else None
