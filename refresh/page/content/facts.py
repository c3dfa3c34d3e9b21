"""Facts that stand apart from a page's text: too short to weigh, but often its point."""

import re
from collections.abc import Iterator, Sequence

from ..html.outline import SENTENCE, Box, TextBlock
from ..html.zones import Zone
from ..html.zoning import Zoning
from ..text.phrases import phrases, plain

# In characters of prose.
BRIEF = 600
# How many blocks away from the text a price, a table or a tab still belongs to it.
_NEARBY = 12
_LONGEST_FACT = 80
_LARGEST_CARD = 40
_DIGIT = re.compile(r"\d")


def facts_near(zoning: Zoning, zones: Sequence[Zone], text: range) -> set[int]:
    """Prices, tables of figures and the panels of tabs, in or near the `text`'s blocks."""
    blocks = zoning.blocks
    near = range(max(text.start - 2, 0), min(text.stop + _NEARBY, len(blocks)))
    is_brief = sum(b.unlinked for b in blocks if b.unlinked >= SENTENCE) < BRIEF
    found = set[int]()
    for index in near:
        block, zone = blocks[index], zones[index]
        is_row = block.box.tag == "tr" and len(block.parts) > 1
        # A price stands in its order form, and a page of rates has little but its widget.
        wanted = block.is_figure or (is_row and (is_brief or not zone))
        if zone <= Zone.DOUBTFUL and wanted and not block.linked and _DIGIT.search(block.text):
            found.add(index)
    panels = [box for box in zoning.outline.boxes if box.is_panel]
    holders = {id(box.parent) for box in panels if box.start in near}
    for box in panels:
        if id(box.parent) in holders and _is_plain(blocks[box.start : box.end]):
            found.update(i for i in range(box.start, box.end) if zones[i] <= Zone.DOUBTFUL)
    return found


def boxes_of_facts(zoning: Zoning, zones: Sequence[Zone], text: range) -> Iterator[Box]:
    """Dialogs that the text opens, and cards beside it that state its fees or terms."""
    outline, blocks = zoning.outline, zoning.blocks
    opened = {
        target
        for target, box, index in outline.controls
        if text.start <= index <= text.stop + _NEARBY and _is_in_body(box, zones)
    }
    for box in outline.boxes:
        held = blocks[box.start : box.end] if box.zone and box.zone is not Zone.IGNORED else None
        if not held or not any(_DIGIT.search(block.text) for block in held[:_LARGEST_CARD]):
            continue
        if opened and box.node.id in opened:
            if _is_plain(held) and box.node.css_first("input, textarea") is None:
                yield box
        elif box.role.is_side and _is_beside(box, text):
            yield from _cards(held[:_LARGEST_CARD], box)


def _cards(held: Sequence[TextBlock], side: Box) -> Iterator[Box]:
    for block in held:
        if block.linked or block.size > _LONGEST_FACT:
            continue
        if phrases("fact_labels").match(plain(block.text)):
            card = block.box
            while card is not side and card.parent and card.end - card.start < 3:
                card = card.parent
            inside = held[card.start - side.start : card.end - side.start]
            if _is_plain(inside) and any(_DIGIT.search(block.text) for block in inside):
                yield card


def _is_plain(blocks: Sequence[TextBlock]) -> bool:
    return 2 * sum(block.linked for block in blocks) < sum(block.unlinked for block in blocks)


def _is_in_body(box: Box | None, zones: Sequence[Zone]) -> bool:
    # A box with no text, such as a bar of buttons, has no range of blocks.
    while box and not box.end:
        if box.zone:
            return False
        box = box.parent
    return box is not None and Zone.BODY in zones[box.start : box.end]


def _is_beside(box: Box, text: range) -> bool:
    return text.start - _NEARBY <= box.end and box.start <= text.stop + _NEARBY
