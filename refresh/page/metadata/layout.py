"""Where an element stands in relation to a page's own text."""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from selectolax.lexbor import LexborNode

from ..html.outline import Box, Outline, TextBlock
from ..html.zones import Zone, role_of

# Boxes whose authors and dates are those of other texts.
_OTHERS = re.compile(
    r"comment(?!ary|s?-?(?:open|closed|count|link))|kommentar|related|recommend|popular|trending"
    r"|(?:recent|latest|more|next|prev|previous|similar)[-_]?(?:post|news|article|stor)|teaser"
)
_MOST_STEPS = 60
_MOST_SIBLINGS = 20
# In blocks: how far from the headline, and from the text's end, a byline may stand.
_ABOVE, _BELOW, _AFTER = 6, 14, 8


class Place(Struct, frozen=True):
    index: int
    """The block that holds the element or comes next."""
    zone: Zone
    is_foreign: bool
    """Whether it is part of a comment or of another page's teaser."""


class Layout:
    def __init__(
        self,
        outline: Outline,
        zones: Sequence[Zone],
        content: Sequence[int],
        headline: int | None,
        is_hub: bool,
    ) -> None:
        self.outline, self.blocks, self.zones = outline, outline.blocks, zones
        self.content, self.is_hub = content, is_hub
        self.headline = None if headline is None else self.blocks[headline]
        self.start = headline if headline is not None else content[0] if content else 0
        self.end = max(content[-1] if content else 0, self.start)

    @cached_property
    def _boxes(self) -> dict[int, Box]:
        return {box.node.mem_id: box for box in self.outline.boxes if box.node}

    def place(self, element: LexborNode) -> Place:
        index, zone, node = None, Zone.BODY, element
        for _ in range(_MOST_STEPS):
            if box := self._boxes.get(node.mem_id):
                zone = max(zone, min(self.zones[box.start : box.end], default=Zone.BODY))
                index = box.start if index is None else index
                return Place(min(index, len(self.blocks) - 1), zone, self.is_foreign(box))
            zone = max(zone, role_of(node.tag or "", node.attributes).zone)
            index = self._after_siblings(node) if index is None else index
            if (node := node.parent) is None:
                break
        return Place(0, Zone.CHROME, True)

    def _after_siblings(self, node: LexborNode | None) -> int | None:
        for _ in range(_MOST_SIBLINGS):
            if node is None or (node := node.prev) is None:
                break
            if box := self._boxes.get(node.mem_id):
                return box.end
        return None

    def is_foreign(self, box: Box | None) -> bool:
        while box and box.node and not box.start <= self.start < box.end:
            holds_the_text = 2 * (min(box.end, self.end) - max(box.start, self.start)) > (
                self.end - self.start
            )
            if not holds_the_text and (_OTHERS.search(names_of(box.node)) or self._is_teaser(box)):
                return True
            box = box.parent
        return False

    def _is_teaser(self, box: Box) -> bool:
        held = self.blocks[box.start : box.end] if box.end - box.start <= 6 else []
        return any(b.is_heading and b.is_link and b.text.count(" ") > 3 for b in held)

    def distance(self, index: int) -> int | None:
        """How unlikely a place is for a byline; None if it is away from the text's two ends."""
        if self.is_hub:
            # Further down, a date or a name is that of the first teaser.
            is_titled = self.headline and self.headline.box.tag == "h1" and not self.headline.linked
            before_link = any(block.is_link for block in self.blocks[index + 1 : index + 2])
            return 1 if is_titled and index == self.start + 1 and not before_link else None
        if 0 <= index - self.start <= _BELOW:
            return index - self.start
        if 0 < self.start - index <= _ABOVE:
            return 2 * (self.start - index) + 1
        if self.content and 0 <= self.content[0] - index <= _ABOVE:
            return _BELOW
        if -_AFTER // 2 <= index - self.end <= _AFTER:
            return _BELOW + _AFTER + abs(index - self.end)
        return None

    @cached_property
    def margins(self) -> list[tuple[int, TextBlock]]:
        """The blocks in which a byline may be, by their indexes, the likeliest first."""
        around = {
            *range(self.start - _ABOVE, self.start + _BELOW + 1),
            *range(self.end - _AFTER, self.end + _AFTER + 1),
            *(range(self.content[0] - _ABOVE, self.content[0] + 1) if self.content else ()),
        }
        ranked = sorted(
            (distance, index)
            for index in around
            if 0 <= index < len(self.blocks) and (distance := self.distance(index)) is not None
        )
        blocks = ((index, self.blocks[index]) for _, index in ranked)
        return [
            (index, block)
            for index, block in blocks
            if block is not self.headline and self.zones[index] is not Zone.IGNORED
        ]

    def is_in_article(self, index: int) -> bool:
        """Whether a block is in the element that holds the headline and the text, if one does."""
        box = None if self.is_hub else self.article
        return box is not None and box.start <= index < box.end

    @cached_property
    def article(self) -> Box | None:
        box = self.blocks[self.start].box if self.blocks else None
        while box and box.end <= self.end and box.tag != "article":
            box = box.parent
        return box if box and box.parent else None

    def is_own(self, index: int) -> bool:
        """Whether a block by the text belongs to it, and not to the template or another text."""
        is_inside = self.start <= index <= self.end or self.is_in_article(index)
        zone = self.zones[index]
        if index < self.start and zone is Zone.CHROME:
            # The page's header, with today's date, may share a box with the text too.
            is_inside = is_inside and self.article is not None and self.article.tag == "article"
        if not is_inside and Zone.CHROME in self.zones[index : self.start]:
            return False
        if zone > Zone.DOUBTFUL and (zone is Zone.IGNORED or not is_inside):
            return False
        is_under_headline = self.headline is not None and index == self.start + 1
        return is_under_headline or not self.is_foreign(self.blocks[index].box)


def names_of(node: LexborNode) -> str:
    attributes = node.attrs
    return f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
