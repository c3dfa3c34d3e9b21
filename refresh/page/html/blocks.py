"""One walk over a parsed page, which cuts it into blocks of text and notes where each one sits.

This is the hottest loop of a crawl, hence the long methods: a call costs as much as a node.
"""

import re
from collections.abc import Set
from zlib import crc32

from selectolax.lexbor import LexborNode

from ...arabic.fold import single_spaced
from ..text.phrases import phrases, plain
from .outline import CONTROL, ICON, MEDIA, Box, Outline, TextBlock, size_of
from .rows import Row, align_columns, read_row
from .zones import ZONE_OF_ARIA_ROLE, ElementRole, Zone, role_of

_INLINE, _BREAK, _SILENT = range(3)
# An enum's member takes longer to look up than a node does.
_TEASERS, _CHROME = Zone.TEASERS, Zone.CHROME
_INLINE_TAGS = (
    "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q ruby "
    "s samp small span strike strong sub sup time tt u var wbr picture math mi mn mo mrow"
)
_SILENT_TAGS = (
    "-text -comment img input meta link source title button textarea iframe video audio canvas "
    "object template datalist rt rp annotation script style svg select noembed noframes"
)
_KINDS: dict[str | None, int] = {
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

_TELLING = frozenset(("itemprop", "role", "style", "hidden"))
_TARGETS = ("target", "controls", "href", "commandfor", "-open", "-modal")

# Marks the edge of an inline element among a block's pieces. The parser never yields it.
_SEAM = "\0"
_EDGES = _SEAM + " \t\r\n"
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
        self._links: list[str] = []
        self._has_unlinked = False
        self._has_bare_words = self._has_stamp = self._opens_with_stamp = self._is_figure = False
        self._datetime: str | None = None
        self._style: ElementRole | None = None
        self._passed = 0

    def flush(self, box: Box) -> None:
        pieces = self._pieces
        written = "".join(pieces)
        pieces.clear()
        parts: tuple[str, ...] = ()
        if _SEAM not in written:
            text = single_spaced(written)
        elif not self._is_compound(joined := written.replace(_SEAM, "")):
            text = single_spaced(joined)
        elif _SEAM in (inner := written.strip(_EDGES)):
            parts = tuple(filter(None, map(single_spaced, inner.split(_SEAM))))
            text = single_spaced(inner.replace(_SEAM * 2, " ").replace(_SEAM, ""))
        else:
            text = single_spaced(inner)
            parts = (text,)
        if text:
            size = size_of(text)
            if not self._has_unlinked and self._links:
                linked = size
            else:
                linked = min(self._linked(), size) if self._links else 0
            is_figure = self._is_figure or self._in_figure
            styled = None if self._has_bare_words else self._style
            self.found.blocks.append(
                TextBlock(
                    text,
                    box,
                    linked,
                    size - linked,
                    parts,
                    self._datetime,
                    is_figure,
                    False,
                    styled,
                    self._passed,
                )
            )
            self._passed = 0
        self._links.clear()
        self._datetime = self._style = None
        self._has_unlinked = self._has_bare_words = False
        self._has_stamp = self._opens_with_stamp = self._is_figure = False

    def _linked(self) -> int:
        return sum(map(size_of, map(single_spaced, self._links))) + len(self._links)

    def _is_compound(self, text: str) -> bool:
        """Whether inline elements are things side by side, and not some words of a sentence."""
        text = text.strip()
        is_long = len(text) > _LONGEST_BYLINE and size_of(text) > _LONGEST_BYLINE
        if is_long or (not self._links and text.endswith(_SENTENCE_ENDS)):
            return self._opens_with_stamp
        return self._has_stamp or not self._has_bare_words or 2 * self._linked() > size_of(text)

    def children(self, parent: LexborNode, box: Box, depth: int, is_inline: bool) -> None:
        pieces = self._pieces
        if depth > _DEEPEST:
            parent.strip_tags(["script", "style"])
            pieces.append(f" {parent.text(separator=' ')} ")
            self._has_unlinked = True
            self._note_anchors(parent.css("a"))
            return
        node = parent.first_child
        while node is not None:
            text = node.text_content
            if text is None:
                tag = node.tag
                if tag not in _KINDS:
                    self._block(node, tag or "", box, depth + 1)
                elif (kind := _KINDS[tag]) == _INLINE:
                    self._inline(node, tag or "", box, depth + 1)
                elif kind == _BREAK:
                    if pieces:
                        self.flush(box)
                elif tag in _PASSED:
                    self._passed |= _PASSED[tag]
                    if tag == "button":
                        self._note_control(node.attributes, box)
            elif node.is_empty_text_node and not (pieces and self._in_pre):
                if pieces:
                    pieces.append(" ")
            elif not (self._after_counter_icon and self._follows_icon(text)):
                if self._in_pre:
                    text = self._last_line(text, box)
                pieces.append(text)
                if self._in_link:
                    self._links.append(text)
                else:
                    self._has_unlinked = True
                    if not is_inline and len(text.strip()) > 1:
                        self._has_bare_words = True
            node = node.next

    def _follows_icon(self, text: str) -> bool:
        """Take the text after a counter's icon, if it is a count."""
        self._after_counter_icon = False
        if is_count := bool(_COUNT.fullmatch(text)):
            self.found.counters.append(text.strip())
        return is_count

    def _last_line(self, text: str, box: Box) -> str:
        """Of preformatted text. Each line before it ends a block."""
        *lines, last = text.split("\n")
        for line in lines:
            self._pieces.append(line)
            self._has_unlinked = True
            self.flush(box)
        return last

    def _inline(self, node: LexborNode, tag: str, box: Box, depth: int) -> None:
        attributes, pieces = node.attributes, self._pieces
        if not attributes and tag not in ("time", "span", "small") and not self._selected:
            if not pieces:
                self._style = self._style or role_of(tag, attributes)
            self.children(node, box, depth, True)
            return
        was_in_link = self._in_link
        if tag == "a":
            if (href := attributes.get("href")) and href[0] != "#":
                self.found.anchors.append((href, len(self.found.blocks)))
                self._in_link = not href.startswith(("javascript:", "mailto:", "tel:"))
            else:
                self._note_control(attributes, box)
        role = role_of(tag, attributes)
        if self._selected and node.mem_id in self._selected:
            if node.mem_id not in self._ignored:
                self._block(node, tag, box, depth)
        elif "hidden" in attributes or (
            "style" in attributes and _HIDDEN.search(attributes["style"] or "")
        ):
            self._note_anchors(node.css("a"))
        elif role.zone >= _TEASERS and not self._in_pre and _stands_alone(node):
            self._block(node, tag, box, depth)
        elif not (role.is_counter and _stands_alone(node) and self._is_count(node)):
            if self._style is None:
                self._style = role
            if is_stamp := role.is_stamp:
                self._has_stamp = True
                self._opens_with_stamp |= len(pieces) < 4 and not "".join(pieces).strip(" \0")
                self._datetime = self._datetime or attributes.get("datetime")
            if role.is_figure:
                self._is_figure = True
            if role.is_counter_icon:
                self._after_counter_icon = True
            if pieces:
                pieces.append(_SEAM)
            self.children(node, box, depth, True)
            # Two seams make a space, which editors' nameless spans must not put into a word.
            if pieces and (is_stamp or "class" in attributes or "href" in attributes):
                pieces.append(_SEAM)
        self._in_link = was_in_link

    def _block(self, node: LexborNode, tag: str, parent: Box, depth: int) -> None:
        if self._pieces:
            self.flush(parent)
        if node.first_child is None:
            return
        attributes = node.attributes
        role = role_of(tag, attributes)
        if role.is_counter and self._is_count(node):
            return
        found = self.found
        blocks = found.blocks
        start, path = len(blocks), crc32(role.label, parent.path)
        box = Box(
            tag, node, role, path, parent, start, 0, role.zone, role.is_content, role.is_panel
        )
        if role.needs_links and node.css_first("a, button") is None:
            box.zone = Zone.BODY
        if not _TELLING.isdisjoint(attributes):
            self._heed(attributes, box)

        self._after_counter_icon = False
        first_row = len(self._rows) if tag == "table" else 0
        if box.zone is not _CHROME or not self._skim(node, box):
            in_pre, in_figure = self._in_pre, self._in_figure
            self._in_pre, self._in_figure = in_pre or tag == "pre", in_figure or role.is_figure
            self.children(node, box, depth, False)
            if self._pieces:
                self.flush(box)
            self._in_pre, self._in_figure = in_pre, in_figure
            self._after_counter_icon = False
        if tag == "tr":
            self._rows.append(read_row(found, box))
        elif tag == "table":
            align_columns(self._rows[first_row:])
            del self._rows[first_row:]
        if (end := len(blocks)) == start:
            return
        box.end = end
        found.boxes.append(box)
        if self._selected:
            if node.mem_id in self._ignored:
                box.zone = Zone.IGNORED
            elif node.mem_id in self._chosen:
                found.chosen.append(box)

    def _heed(self, attributes: dict[str, str | None], box: Box) -> None:
        """Let the `_TELLING` attributes overrule what an element's names say."""
        box.is_content |= attributes.get("itemprop") == "articleBody"
        if aria_role := attributes.get("role"):
            box.is_panel |= aria_role == "tabpanel"
            box.zone = ZONE_OF_ARIA_ROLE.get(aria_role, box.zone)
        style = attributes.get("style")
        if not box.zone and ("hidden" in attributes or (style and _HIDDEN.search(style))):
            box.zone = _zone_of_hidden(box.node, len(self._peek(box.node)))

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
        self.found.anchors.extend(
            [
                (href, index)
                for a in anchors
                if (href := a.attributes.get("href")) and href[0] != "#"
            ]
        )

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
