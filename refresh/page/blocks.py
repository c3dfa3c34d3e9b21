"""One walk over a parsed page, which cuts it into blocks of text and notes where each one sits."""

import re
from collections.abc import Set
from zlib import crc32

from msgspec import Struct
from selectolax.lexbor import LexborNode

from .zones import Zone, role_of

SEAM = "\0"
"""Marks the edge of a styled inline element in a block's text. The parser never yields it."""

_INLINE = frozenset(
    ["a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd", "label", "mark", "nobr", "q", "ruby", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr", "picture", "math", "mi", "mn", "mo", "mrow"]
)
_SILENT = frozenset(
    ["-comment", "img", "input", "meta", "link", "source", "title", "button", "textarea", "iframe", "video", "audio", "canvas", "object", "template", "datalist", "rt", "rp", "annotation"]
)
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_ZONE_OF_ARIA_ROLE = dict.fromkeys(
    (
        "navigation",
        "complementary",
        "contentinfo",
        "banner",
        "dialog",
        "search",
        "marquee",
        "timer",
    ),
    Zone.CHROME,
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_LEADING_COUNT = re.compile(r"^\s*\d[\d,.٬٫]*\s*[kKmM]?\s*$")
# Deeper elements are read flat, much as browsers show them, and Python's stack stays shallow.
_DEEPEST = 250
_LONGEST_COUNTER = 60
_LONGEST_CELL = 600


class Box(Struct, gc=False):
    """A block-level element, and the range of blocks in it."""

    tag: str
    path: int
    """A hash of the labels from the body down to here: alike for a template's like parts."""
    parent: "Box | None"
    start: int
    end: int = 0
    zone: Zone = Zone.BODY
    is_content: bool = False


class Block(Struct, gc=False):
    """What will be one passage: a paragraph, a heading, a list item or a table's row."""

    text: str
    box: Box
    linked: int
    """How many of the text's characters are in links."""
    datetime: str | None = None
    """The machine-readable value of a `<time>` in it."""

    @property
    def plain(self) -> str:
        return self.text.replace(SEAM, "")

    @property
    def slot(self) -> int:
        return self.box.path

    @property
    def unlinked(self) -> int:
        return max(0, len(self.text) - self.linked)

    @property
    def is_link(self) -> bool:
        return self.linked > 0.7 * len(self.text)

    @property
    def is_heading(self) -> bool:
        return self.box.tag in _HEADINGS


class Anchor(Struct, gc=False):
    href: str
    node: LexborNode
    block: int
    """The index of the block that holds it or, for a link without text, comes next."""


class Outline(Struct, frozen=True):
    blocks: list[Block]
    boxes: list[Box]
    """Those that hold text, inner ones first; the last is the body."""
    anchors: list[Anchor]
    chosen: list[Box]
    """Those that the user's content selector names."""


def outline(body: LexborNode, chosen: Set[int], ignored: Set[int]) -> Outline:
    """Walk the body. `chosen` and `ignored` are the `mem_id`s that the user's selectors match."""
    walk = _Walk(chosen, ignored)
    root = Box("body", 0, None, 0)
    walk.children(body, root, 0)
    walk.flush(root)
    root.end = len(walk.blocks)
    if body.mem_id in chosen:
        walk.chosen_boxes.append(root)
    return Outline(walk.blocks, [*walk.boxes, root], walk.anchors, walk.chosen_boxes)


class _Walk:
    def __init__(self, chosen: Set[int], ignored: Set[int]) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []
        self.anchors: list[Anchor] = []
        self.chosen_boxes: list[Box] = []
        self._chosen = chosen
        self._ignored = ignored
        self._selected = chosen | ignored
        self._pieces: list[str] = []
        self._linked = 0
        self._in_link = False
        self._in_pre = False
        self._after_counter_icon = False

    def flush(self, box: Box) -> None:
        text = " ".join("".join(self._pieces).split()).strip(" \0")
        if text:
            self.blocks.append(Block(text, box, self._linked))
        self._pieces.clear()
        self._linked = 0

    def children(self, parent: LexborNode, box: Box, depth: int) -> None:
        pieces = self._pieces
        if depth > _DEEPEST:
            self._flatten(parent)
            return
        for node in parent.iter(include_text=True):
            tag = node.tag
            if tag == "-text":
                if pieces or not node.is_empty_text_node:
                    self._text(node.text_content or "", box)
            elif tag in _INLINE:
                self._inline(node, tag, box, depth)
            elif tag == "br":
                self.flush(box)
            elif tag and tag not in _SILENT:
                self._block(node, tag, box, depth)

    def _text(self, text: str, box: Box) -> None:
        if self._after_counter_icon and not text.isspace():
            self._after_counter_icon = False
            if _LEADING_COUNT.match(text):
                return
        if self._in_pre:
            *lines, text = text.split("\n")
            for line in lines:
                self._pieces.append(line)
                self.flush(box)
        self._pieces.append(text)
        if self._in_link:
            self._linked += len(text.strip()) + 1

    def _inline(self, node: LexborNode, tag: str, box: Box, depth: int) -> None:
        attributes = node.attrs
        was_in_link = self._in_link
        if tag == "a" and (href := attributes.get("href")) and href[0] != "#":
            self.anchors.append(Anchor(href, node, len(self.blocks)))
            self._in_link = not href.startswith(("javascript:", "mailto:", "tel:"))
        classes, element_id = attributes.get("class"), node.id
        if self._selected and node.mem_id in self._selected:
            if node.mem_id in self._chosen:
                self._block(node, tag, box, depth)
        elif classes or element_id or tag == "time":
            role = role_of(tag, classes, element_id)
            if role.zone >= Zone.TEASERS and self._stands_alone(node):
                self._block(node, tag, box, depth)
            elif not (role.is_counter and _is_count(node)):
                self._after_counter_icon |= role.is_counter_icon
                self._seam()
                self.children(node, box, depth + 1)
                self._seam()
        else:
            self.children(node, box, depth + 1)
        self._in_link = was_in_link

    def _seam(self) -> None:
        if self._pieces:
            self._pieces.append(SEAM)

    def _stands_alone(self, node: LexborNode) -> bool:
        """Whether an inline element is a part of its own, and not some words of a sentence."""
        return all(
            side is None or not side.is_text_node or side.is_empty_text_node
            for side in (node.prev, node.next)
        )

    def _block(self, node: LexborNode, tag: str, parent: Box, depth: int) -> None:
        if self._pieces:
            self.flush(parent)
        if node.first_child is None:
            return
        self._after_counter_icon = False
        attributes = node.attrs
        role = role_of(tag, attributes.get("class"), node.id)
        if role.is_counter and _is_count(node):
            return
        blocks = self.blocks
        box = Box(tag, crc32(role.label, parent.path), parent, len(blocks), 0, role.zone)
        if tag == "pre" and not self._in_pre:
            self._in_pre = True
            self.children(node, box, depth + 1)
            self._in_pre = False
        else:
            self.children(node, box, depth + 1)
        if self._pieces:
            self.flush(box)
        self._after_counter_icon = False
        if len(blocks) == box.start:
            return
        if tag == "tr":
            self._join_cells(box)
        box.end = len(blocks)
        self.boxes.append(box)
        box.is_content = role.is_content or attributes.get("itemprop") == "articleBody"
        if aria_role := attributes.get("role"):
            box.zone = _ZONE_OF_ARIA_ROLE.get(aria_role, box.zone)
        if not box.zone and ("hidden" in attributes or _HIDDEN.search(attributes.sget("style"))):
            box.zone = Zone.DOUBTFUL
        if self._selected:
            if node.mem_id in self._ignored:
                box.zone = Zone.IGNORED
            elif node.mem_id in self._chosen:
                self.chosen_boxes.append(box)

    def _join_cells(self, row: Box) -> None:
        """Make a row of data one block. A row that lays out the page stays as it is."""
        cells = self.blocks[row.start :]
        first = len(self.boxes)
        while first and self.boxes[first - 1].start >= row.start:
            first -= 1
        inner = self.boxes[first:]
        columns = [box for box in inner if box.parent is row]
        if (
            any(box.tag in ("table", "h1", "h2") or box.zone >= Zone.CHROME for box in inner)
            or any(box.end - box.start > 4 for box in columns)
            or (len(cells) > len(columns) and any(len(c.text) > _LONGEST_CELL for c in cells))
            or (len(columns) < 2 and len(cells) > 1)
            or (self.chosen_boxes and self.chosen_boxes[-1].start >= row.start)
        ):
            return
        text = " | ".join(
            " ".join(block.text for block in self.blocks[box.start : box.end]) for box in columns
        )
        self.blocks[row.start :] = [Block(text, row, sum(cell.linked for cell in cells))]
        del self.boxes[first:]
        for anchor in reversed(self.anchors):
            if anchor.block <= row.start:
                break
            anchor.block = row.start

    def _flatten(self, node: LexborNode) -> None:
        self._pieces.append(f" {node.text(separator=' ')} ")
        for anchor in node.css("a[href]"):
            self.anchors.append(Anchor(anchor.attrs.sget("href"), anchor, len(self.blocks)))


def _is_count(node: LexborNode) -> bool:
    text = " ".join(node.text().split())
    return len(text) <= _LONGEST_COUNTER and (" " in text or bool(_DIGIT.search(text)))
