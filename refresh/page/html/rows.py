"""A table's row as one block."""

from .outline import Box, Outline, TextBlock
from .zones import Zone

_LONGEST_CELL = 600


def join_cells(found: Outline, row: Box) -> None:
    """Make a row of data one block. A row that lays out the page stays as it is."""
    blocks, boxes = found.blocks, found.boxes
    first = len(boxes)
    while first and boxes[first - 1].start >= row.start:
        first -= 1
    cells, inner = blocks[row.start :], boxes[first:]
    columns = [box for box in inner if box.parent is row]
    if (
        any(box.tag in ("table", "h1", "h2") or box.zone >= Zone.CHROME for box in inner)
        or any(box.end - box.start > 4 for box in columns)
        or (len(cells) > len(columns) and any(len(cell.text) > _LONGEST_CELL for cell in cells))
        or (len(columns) < 2 and len(cells) > 1)
        or (found.chosen and found.chosen[-1].start >= row.start)
    ):
        return
    text = " | ".join(" ".join(b.text for b in blocks[box.start : box.end]) for box in columns)
    linked = sum(cell.linked for cell in cells)
    parts = tuple(part for cell in cells for part in cell.parts or (cell.text,))
    blocks[row.start :] = [TextBlock(text, row, linked, len(text) - linked, parts)]
    del boxes[first:]
    for index in reversed(range(len(found.anchors))):
        href, block = found.anchors[index]
        if block <= row.start:
            break
        found.anchors[index] = (href, row.start)
