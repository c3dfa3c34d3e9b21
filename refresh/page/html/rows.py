"""A table's row as one block, with each cell in its column."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.cells import join_cells
from .outline import Box, Outline, TextBlock, size_of
from .zones import Zone

_LONGEST_CELL = 600
# A longer cell that spans rows or columns stands in the first of them only.
_LONGEST_REPEATED = 100
_MOST_COLUMNS = 100


class Cell(NamedTuple):
    text: str
    columns: int
    rows: int


class Row(NamedTuple):
    block: TextBlock | None
    """None for a row that is empty, or that lays out the page."""
    cells: list[Cell]


def read_row(found: Outline, row: Box) -> Row:
    """Make a row of data one block. A row that lays out the page stays as it is."""
    blocks, boxes = found.blocks, found.boxes
    first = len(boxes)
    while first and boxes[first - 1].start >= row.start:
        first -= 1
    held, inner = blocks[row.start :], boxes[first:]
    columns = [box for box in inner if box.parent is row]
    if (
        not columns
        or any(box.tag in ("table", "h1", "h2") or box.zone >= Zone.CHROME for box in inner)
        or any(box.end - box.start > 4 for box in columns)
        or (len(held) > len(columns) and any(cell.size > _LONGEST_CELL for cell in held))
        or (len(columns) < 2 and len(held) > 1)
        or (found.chosen and found.chosen[-1].start >= row.start)
    ):
        return Row(None, [])
    texts = {
        box.node.mem_id: " ".join(block.text for block in blocks[box.start : box.end])
        for box in columns
    }
    cells = [
        Cell(texts.get(node.mem_id, ""), _span(given.get("colspan")), _span(given.get("rowspan")))
        for node in row.node.iter()
        if node.tag in ("td", "th")
        for given in [node.attributes]
    ]
    text = join_cells(texts.values())
    linked = sum(cell.linked for cell in held)
    parts = tuple(part for cell in held for part in cell.parts or (cell.text,))
    block = TextBlock(text, row, linked, size_of(text) - linked, parts)
    in_head = row.parent is not None and row.parent.tag == "thead"
    block.is_header = in_head or all(box.tag == "th" for box in columns)
    blocks[row.start :] = [block]
    del boxes[first:]
    for index in reversed(range(len(found.anchors))):
        href, holder = found.anchors[index]
        if holder <= row.start:
            break
        found.anchors[index] = (href, row.start)
    return Row(block, cells)


def align_columns(rows: Sequence[Row]) -> None:
    """Write empty and spanned cells into a table's rows. A column with no text at all is space."""
    grid = list(_grid(rows))
    # A cell that is the only one of its row is a title across the table.
    lines = [
        (row.block, line)
        for row, line in zip(rows, grid, strict=True)
        if row.block and (len(row.cells) > 1 or len(set(line)) > 1)
    ]
    used = sorted({n for _, line in lines for n, cell in enumerate(line) if cell and cell.text})
    used = [
        n
        for n in used
        if not n or any(line[n] is not line[n - 1] for _, line in lines if n < len(line))
    ]
    written: set[int] = set()
    for block, line in lines:
        texts = []
        for cell in (line[n] for n in used if n < len(line)):
            is_said = cell and id(cell) in written and size_of(cell.text) > _LONGEST_REPEATED
            texts.append("" if cell is None or is_said else cell.text)
            written.add(id(cell))
        block.rewrite(join_cells(texts))


def _grid(rows: Sequence[Row]) -> Iterator[list[Cell | None]]:
    """Each row's cells by column, as the HTML standard places them."""
    hanging: dict[int, tuple[Cell, int]] = {}
    for number, row in enumerate(rows):
        placed = {column: cell for column, (cell, end) in hanging.items() if number < end}
        column = 0
        for cell in row.cells:
            while column in placed:
                column += 1
            for _ in range(cell.columns if column < _MOST_COLUMNS else 1):
                placed[column] = cell
                if cell.rows > 1 and column < _MOST_COLUMNS:
                    hanging[column] = (cell, number + cell.rows)
                column += 1
        yield [placed.get(column) for column in range(max(placed, default=-1) + 1)]


def _span(written: str | None) -> int:
    digits = (written or "").strip()
    return min(int(digits[:4]), _MOST_COLUMNS) or 1 if digits.isdecimal() else 1
