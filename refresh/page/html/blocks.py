"""One walk over a parsed page, which cuts it into blocks of text and notes where each one sits.

This is the hottest loop of a crawl, hence the long methods: a call costs as much as a node.
"""

import re
from collections.abc import Set
from zlib import crc32

from selectolax.lexbor import LexborNode

from ..text.phrases import phrases, plain
from .outline import CONTROL, ICON, MEDIA, Box, Outline, TextBlock, size_of
from .rows import Row, align_columns, read_row
from .zones import ZONE_OF_ARIA_ROLE, ElementRole, Zone, role_of

_TEXT, _INLINE, _BREAK, _SILENT = range(4)
_INLINE_TAGS = (
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q ruby "
    "s samp small span strike strong sub sup time tt u var wbr picture math mi mn mo mrow"
)
_SILENT_TAGS = (
    "-comment img input meta link source title button textarea iframe video audio canvas object "
    "template datalist rt rp annotation script style svg select noembed noframes"
)
_KINDS: dict[str | None, int] = {
    "-text": _TEXT,
    "br": _BREAK,
    None: _SILENT,
    **dict.fromkeys(_INLINE_TAGS.split(), _INLINE),
    **dict.fromkeys(_SILENT_TAGS.split(), _SILENT),
}

_PASSED: dict[str | None, int] = {
    **dict.fromkeys(("img", "video", "iframe", "audio"), MEDIA),
    **dict.fromkeys(("input", "button", "select", "textarea"), CONTROL),
    "svg": ICON,
}

_TARGETS = ("target", "controls", "href", "commandfor", "-open", "-modal")

# Marks the edge of an inline element among a block's pieces. The parser never yields it.
_SEAM = "\0"
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_COUNT = re.compile(r"\s*\d[\d,.٬٫]*\s*[kKmM]?\s*")
_SENTENCE_ENDS = (".", "!", "?", "\N{ARABIC QUESTION MARK}", "\N{ARABIC FULL STOP}")
# Deeper elements are read flat, much as browsers show them, and Python's stack stays shallow.
_DEEPEST = 200
_MOST_PEEKED = 5_000_000
_LONGEST_COUNTER = 60
_LONGEST_BYLINE = 300
_FEWEST_HIDDEN_WORDS = 14
_FEWEST_MENU_LINKS = 4
_MOST_WORDS_A_MENU_LINK = 12


def outline(
    body: LexborNode, chosen: Set[int], ignored: Set[int], vital: Set[int] | None
) -> Outline:
    """Walk the body. The sets hold `mem_id`s; the first two are what the user's selectors match.

    Menus are half of a page's elements, so those that are not `vital` are skimmed. With None
    for that, nothing is.
    """
    walk = _Walk(chosen, ignored, vital)
    root = Box("body", body, role_of("body", {}), 0, None, 0)
    walk.children(body, root, 0, False)
    walk.flush(root)
    found = walk.found
    root.end = len(found.blocks)
    found.boxes.append(root)
    if body.mem_id in chosen:
        found.chosen.append(root)
    return found


class _Walk:
    def __init__(self, chosen: Set[int], ignored: Set[int], vital: Set[int] | None) -> None:
        self.found = Outline([], [], [], [], set(), [], [])
        self._chosen, self._ignored, self._vital = chosen, ignored, vital
        self._selected = chosen | ignored
        self._in_link = self._in_pre = self._in_figure = False
        self._after_counter_icon = False
        self._peeked = 0
        self._rows: list[Row] = []
        # The block in the making.
        self._pieces: list[str] = []
        self._linked = 0
        self._has_bare_words = self._has_stamp = self._opens_with_stamp = self._is_figure = False
        self._datetime: str | None = None
        self._style: ElementRole | None = None
        self._passed = 0

    def flush(self, box: Box) -> None:
        written = "".join(self._pieces)
        self._pieces.clear()
        parts: tuple[str, ...] = ()
        if _SEAM in written:
            joined = written.replace(_SEAM, "")
            if self._is_compound(joined.strip()):
                pieces = (" ".join(part.split()) for part in written.split(_SEAM))
                parts = tuple(filter(None, pieces))
                joined = written.replace(_SEAM * 2, " ").replace(_SEAM, "")
            written = joined
        if text := " ".join(written.split()):
            size = size_of(text)
            linked = min(self._linked, size)
            block = TextBlock(text, box, linked, size - linked, parts, self._datetime)
            block.is_figure = self._is_figure or self._in_figure
            block.styled = None if self._has_bare_words else self._style
            block.after = self._passed
            self._passed = 0
            self.found.blocks.append(block)
        self._linked, self._datetime, self._style = 0, None, None
        self._has_bare_words = self._has_stamp = self._opens_with_stamp = self._is_figure = False

    def _is_compound(self, text: str) -> bool:
        """Whether inline elements are things side by side, and not some words of a sentence."""
        size = size_of(text)
        if (text.endswith(_SENTENCE_ENDS) and not self._linked) or size > _LONGEST_BYLINE:
            return self._opens_with_stamp
        return self._has_stamp or not self._has_bare_words or 2 * self._linked > size

    def children(self, parent: LexborNode, box: Box, depth: int, is_inline: bool) -> None:
        pieces = self._pieces
        if depth > _DEEPEST:
            parent.strip_tags(["script", "style"])
            pieces.append(f" {parent.text(separator=' ')} ")
            self._note_anchors(parent.css("a"))
            return
        node = parent.first_child
        while node is not None:
            tag = node.tag
            kind = _KINDS.get(tag)
            if kind == _TEXT:
                if not node.is_empty_text_node or (pieces and self._in_pre):
                    self._text(node.text_content or "", box, is_inline)
                elif pieces:
                    pieces.append(" ")
            elif kind is None:
                self._block(node, tag or "", box, depth + 1)
            elif kind == _INLINE:
                self._inline(node, tag or "", box, depth + 1)
            elif kind == _BREAK and pieces:
                self.flush(box)
            elif kind == _SILENT:
                self._passed |= _PASSED.get(tag, 0)
                if tag == "button":
                    self._note_control(node.attributes, box)
            node = node.next

    def _text(self, text: str, box: Box, is_inline: bool) -> None:
        if self._after_counter_icon:
            self._after_counter_icon = False
            if _COUNT.fullmatch(text):
                self.found.counters.append(text.strip())
                return
        if self._in_pre:
            *lines, text = text.split("\n")
            for line in lines:
                self._pieces.append(line)
                self.flush(box)
        self._pieces.append(text)
        if self._in_link:
            self._linked += size_of(" ".join(text.split())) + 1
        elif not is_inline and len(text.strip()) > 1:
            self._has_bare_words = True

    def _inline(self, node: LexborNode, tag: str, box: Box, depth: int) -> None:
        attributes = node.attributes
        if not attributes and tag not in ("time", "span", "small") and not self._selected:
            if not self._pieces:
                self._style = self._style or role_of(tag, attributes)
            self.children(node, box, depth, True)
            return
        was_in_link = self._in_link
        if tag == "a" and (href := attributes.get("href")) and href[0] != "#":
            self.found.anchors.append((href, len(self.found.blocks)))
            self._in_link = not href.startswith(("javascript:", "mailto:", "tel:"))
        elif tag == "a":
            self._note_control(attributes, box)
        role = role_of(tag, attributes)
        if self._selected and node.mem_id in self._selected:
            if node.mem_id not in self._ignored:
                self._block(node, tag, box, depth)
        elif "hidden" in attributes or _HIDDEN.search(attributes.get("style") or ""):
            self._note_anchors(node.css("a"))
        elif role.zone >= Zone.TEASERS and not self._in_pre and _stands_alone(node):
            self._block(node, tag, box, depth)
        elif not (role.is_counter and _stands_alone(node) and self._is_count(node)):
            self._styled(node, role, attributes, box, depth)
        self._in_link = was_in_link

    def _styled(
        self,
        node: LexborNode,
        role: ElementRole,
        attributes: dict[str, str | None],
        box: Box,
        depth: int,
    ) -> None:
        pieces = self._pieces
        self._style = self._style or role
        if role.is_stamp:
            self._has_stamp = True
            self._opens_with_stamp |= len(pieces) < 4 and not "".join(pieces).strip(" \0")
            self._datetime = self._datetime or attributes.get("datetime")
        self._is_figure |= role.is_figure
        self._after_counter_icon |= role.is_counter_icon
        if pieces:
            pieces.append(_SEAM)
        self.children(node, box, depth, True)
        # Two seams make a space, which editors' nameless spans must not put into a word.
        if pieces and (role.is_stamp or "class" in attributes or "href" in attributes):
            pieces.append(_SEAM)

    def _block(self, node: LexborNode, tag: str, parent: Box, depth: int) -> None:
        if self._pieces:
            self.flush(parent)
        if node.first_child is None:
            return
        attributes = node.attributes
        role = role_of(tag, attributes)
        if role.is_counter and self._is_count(node):
            return
        found, blocks = self.found, self.found.blocks
        box = Box(
            tag, node, role, crc32(role.label, parent.path), parent, len(blocks), 0, role.zone
        )
        box.is_panel = role.is_panel
        if attributes:
            box.is_content = role.is_content or attributes.get("itemprop") == "articleBody"
            box.is_panel |= attributes.get("role") == "tabpanel"
            if role.needs_links and node.css_first("a, button") is None:
                box.zone = Zone.BODY
            if aria_role := attributes.get("role"):
                box.zone = ZONE_OF_ARIA_ROLE.get(aria_role, box.zone)
            style = attributes.get("style")
            if not box.zone and ("hidden" in attributes or (style and _HIDDEN.search(style))):
                box.zone = _zone_of_hidden(node, len(self._peek(node)))

        self._after_counter_icon = False
        first_row = len(self._rows)
        if box.zone is not Zone.CHROME or not self._skim(node, box):
            state = self._in_pre, self._in_figure
            self._in_pre |= tag == "pre"
            self._in_figure |= role.is_figure
            self.children(node, box, depth, False)
            if self._pieces:
                self.flush(box)
            self._in_pre, self._in_figure = state
            self._after_counter_icon = False
        if tag == "tr":
            self._rows.append(read_row(found, box))
        elif tag == "table":
            align_columns(self._rows[first_row:])
            del self._rows[first_row:]
        if len(blocks) == box.start:
            return
        box.end = len(blocks)
        found.boxes.append(box)
        if self._selected:
            if node.mem_id in self._ignored:
                box.zone = Zone.IGNORED
            elif node.mem_id in self._chosen:
                found.chosen.append(box)

    def _skim(self, node: LexborNode, box: Box) -> bool:
        """Take a box as one block, if it is no more than a menu."""
        if self._vital is None or node.mem_id in self._vital:
            return False
        words = self._peek(node)
        anchors = node.css("a") if words else []
        if len(anchors) < _FEWEST_MENU_LINKS or len(words) > _MOST_WORDS_A_MENU_LINK * len(anchors):
            return False
        if box.role.is_side and phrases("fact_labels").search(plain(" ".join(words[:60]))):
            return False
        self._note_anchors(anchors)
        self.found.skimmed.add(box.path)
        if text := " ".join(words):
            self.found.blocks.append(TextBlock(text, box, size_of(text), 0))
        return True

    def _peek(self, node: LexborNode) -> list[str]:
        """An element's words, ahead of the walk; none once nested peeks have cost too much."""
        text = node.text(separator=" ") if self._peeked < _MOST_PEEKED else ""
        self._peeked += len(text)
        return text.split()

    def _note_anchors(self, anchors: list[LexborNode]) -> None:
        index = len(self.found.blocks)
        references = (anchor.attrs.get("href") for anchor in anchors)
        self.found.anchors.extend((href, index) for href in references if href and href[0] != "#")

    def _note_control(self, attributes: dict[str, str | None], box: Box) -> None:
        for name, value in attributes.items():
            if name.endswith(_TARGETS) and (target := (value or "").removeprefix("#")):
                self.found.controls.append((target, box, len(self.found.blocks)))

    def _is_count(self, node: LexborNode) -> bool:
        text = " ".join(self._peek(node))
        is_count = size_of(text) <= _LONGEST_COUNTER and bool(_DIGIT.search(text))
        if is_count:
            self.found.counters.append(text)
        return is_count


def _zone_of_hidden(node: LexborNode, words: int) -> Zone:
    """Hidden paragraphs are a tab or an answer that a click shows. A hidden word is a token."""
    if words >= _FEWEST_HIDDEN_WORDS and node.css_first("input") is None:
        return Zone.BODY
    return Zone.DOUBTFUL if words != 1 else Zone.CHROME


def _stands_alone(node: LexborNode) -> bool:
    """Whether an inline element is a part of its own, and not some words of a sentence."""
    return all(
        side is None or not side.is_text_node or len((side.text_content or "").strip()) < 2
        for side in (node.prev, node.next)
    )
