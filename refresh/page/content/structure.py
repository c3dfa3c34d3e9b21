"""The part that each block of the content plays: a heading, an item, a row and so on."""

from collections.abc import Iterable, Iterator

from ..findings import Block, BlockType
from ..html.outline import Box, TextBlock
from ..html.zones import HEADINGS

_PARAGRAPH = Block(BlockType.PARAGRAPH)
# An item with more blocks than this is a card or a post, whose list only lays out the page.
_LARGEST_ITEM = 3


def structure_of(blocks: Iterable[TextBlock], headline: TextBlock | None) -> tuple[Block, ...]:
    tables: dict[int, int] = {}
    found = []
    for block in blocks:
        box = block.box
        if box.tag == "tr":
            table = next((outer for outer in _outward(box) if outer.tag == "table"), box)
            number = tables.setdefault(id(table), len(tables) + 1)
            # Further down, a row of `<th>` divides the table, and names no columns.
            above = found[-1] if found and found[-1].table == number else None
            is_header = block.is_header and (above is None or above.header)
            found.append(Block(BlockType.TABLE_ROW, table=number, header=is_header))
        elif block is headline and not block.is_heading:
            found.append(Block(BlockType.HEADING, 1))
        else:
            found.append(_part(box))
    return tuple(found)


def _part(box: Box) -> Block:
    outer: Box | None = box
    while outer:
        tag = outer.tag
        if tag in HEADINGS:
            return Block(BlockType.HEADING, int(tag[1]))
        if tag == "pre":
            return Block(BlockType.CODE)
        if tag == "blockquote":
            return Block(BlockType.QUOTE)
        if outer.role.is_caption and outer.end - outer.start <= _LARGEST_ITEM:
            return Block(BlockType.CAPTION)
        if tag in ("li", "dt", "dd") and (outer is box or outer.end - outer.start <= _LARGEST_ITEM):
            return _item(outer)
        outer = outer.parent
    return _PARAGRAPH


def _item(item: Box) -> Block:
    depth = 0
    for outer in _outward(item):
        if outer.tag in ("ul", "ol", "dl"):
            depth += 1
        elif outer.tag not in ("li", "dt", "dd"):
            break
    ordered = item.parent is not None and item.parent.tag == "ol"
    return Block(BlockType.LIST_ITEM, depth or 1, ordered=ordered)


def _outward(box: Box | None) -> Iterator[Box]:
    while box:
        yield box
        box = box.parent
