"""Which zone each block of a page is in, from its elements' names and its boxes' headings."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..text.phrases import phrases, plain
from .outline import SENTENCE, Box, Outline, TextBlock, size_of
from .zones import Zone

_LANDMARKS = frozenset(("nav", "aside", "footer", "marquee", "menu", "dialog", "noscript"))
_ZONE_OF_LABELS = {"chrome": Zone.CHROME, "rankings": Zone.CHROME, "teasers": Zone.TEASERS}
_LONGEST_LABEL = 40
_LABEL_END = re.compile(r"\s*[:|»–—]| - ")
_LABEL_SIGN = re.compile("[:|»–—-]")
_SHARING = re.compile(r"(?:/shar(?:e|er|eArticle)|/intent/\w+|/send|/pin/create)[\w./]*\?")
_ROOT = re.compile(r"(?:https?://[^/]+)?(?:/[a-z]{2})?/?(?:index\.\w+)?")
_STEP = re.compile(r"(?:^|\s)[»«›‹>/←→]\s")
_WARNING = re.compile(r"(?:Notice|Warning|Deprecated|Strict Standards) ?: .+ on line \d+")
_YEAR = re.compile(r"\d{4}")
_SPLIT_SECOND = re.compile(r"\d[.,٫]\d+ ?(?:s|secs?|seconds?|ms|ثانية|ثوان|ثواني)\b")
# How many blocks at the end of a page may be a footer without the name.
_CLOSING = 8
# How far down a lesser heading may stand and still be the headline.
_OPENING = 8
# In characters: longer than this, a block is a paragraph and no teaser's date or summary.
_PARAGRAPH = 200


class Mark(NamedTuple):
    """A range of blocks that looks like something other than content."""

    start: int
    end: int
    zone: Zone
    box: Box


class Zoning:
    def __init__(self, outline: Outline) -> None:
        self.blocks = outline.blocks
        self.outline = outline
        self.marks = [Mark(box.start, box.end, box.zone, box) for box in outline.boxes if box.zone]
        self._zones: dict[frozenset[int], list[Zone]] = {}
        self.marks += self._page_header()
        self.marks += list(self._labelled_boxes())
        self.marks += self._bars()
        self._zones.clear()

    def zones(self, opened: frozenset[int]) -> list[Zone]:
        """Each block's zone, with the marks on the `opened` paths set aside."""
        if opened in self._zones:
            return self._zones[opened]
        zones = self._zones[opened] = [Zone.BODY] * len(self.blocks)
        for start, end, zone, box in sorted(self.marks, key=lambda mark: mark.zone):
            if box.path not in opened or zone is Zone.IGNORED:
                zones[start:end] = [zone] * (end - start)
        return zones

    def misnamed(self) -> frozenset[int]:
        """The paths of marked boxes that hold the content after all, as a `sidebar-left` may."""
        blocks = self.blocks
        text = [0, *accumulate(block.size for block in blocks)]
        prose = [0, *accumulate(b.unlinked if b.unlinked >= SENTENCE else 0 for b in blocks)]
        signs = [box for box in self.outline.boxes if box.is_content or box.tag in ("h1", "main")]
        # The like boxes of a listing, such as classified adverts, count together.
        alike: defaultdict[int, list[Box]] = defaultdict(list)
        for start, end, zone, box in self.marks:
            if zone is Zone.COMMENTS:
                continue
            if (start, end, zone) == (box.start, box.end, box.zone) or box.tag == "header":
                alike[box.path].append(box)
        opened: set[int] = set()
        for path, boxes in alike.items():
            held = sum(prose[box.end] - prose[box.start] for box in boxes)
            share = sum(text[box.end] - text[box.start] for box in boxes) / text[-1]
            prose_share = held / (prose[-1] or 1)
            if max(share, prose_share) < 0.4:
                continue
            starts = {index for box in boxes for index in range(box.start, box.end)}
            inside = sum(sign.start in starts for sign in signs)
            if boxes[0].tag in _LANDMARKS or boxes[0].tag == "header":
                wraps = (inside == len(signs) > 0 and prose_share > 0.7) or (
                    boxes[0].tag == "aside" and self._follows_headline(boxes[0])
                )
            elif boxes[0].zone is Zone.DOUBTFUL:
                wraps = inside > 0 or share > 0.7 or prose_share > 0.7
            else:
                is_all = share > 0.6 and (prose_share > 0.8 or (share > 0.85 and not prose[-1]))
                wraps = (
                    2 * inside > len(signs)
                    or (is_all and (not signs or len(boxes) > 4))
                    or (prose_share > 0.6 and (inside > 0 or self._follows_headline(boxes[0])))
                )
            if wraps:
                opened.add(path)
        return frozenset(opened or self._under_bare_headline())

    def _follows_headline(self, box: Box) -> bool:
        """Whether it is a run of paragraphs where the headline's text should be."""
        before = self.blocks[max(box.start - 6, 0) : box.start]
        held = self.blocks[box.start : box.end]
        lead = sum(block.unlinked for block in before if block.unlinked >= SENTENCE)
        paragraphs = [block.unlinked for block in held if block.unlinked >= SENTENCE]
        return (
            any(block.box.tag == "h1" for block in before)
            and len(paragraphs) > 2
            and sum(paragraphs) > 3 * max(lead, sum(block.linked for block in held))
        )

    def _under_bare_headline(self) -> list[int]:
        """A page that is all "breaking news" or "most read" has only its headline outside that."""
        zones = self.zones(frozenset())
        rest = [index for index, zone in enumerate(zones) if zone <= Zone.TEASERS]
        if len(rest) != 1 or (headline := self.blocks[rest[0]].box).tag != "h1":
            return []
        return [
            box.path
            for start, _, _, box in self.marks
            if start == rest[0] + 1 and box.parent is headline.parent and box.tag not in _LANDMARKS
        ]

    def _page_header(self) -> Iterator[Mark]:
        """The page's own header, as against that of an article or a teaser."""
        headers = (box for box in self.outline.boxes if box.tag == "header")
        if (first := min(headers, key=lambda box: (box.start, -box.end), default=None)) is not None:
            outer = first.parent
            while outer and outer.tag not in ("article", "main", "section", "li"):
                outer = outer.parent
            held = self.blocks[first.start : first.end]
            has_lead = any(b.box.tag == "h1" and not b.linked for b in held) and any(
                b.box.tag == "p" and b.unlinked >= SENTENCE for b in held
            )
            if outer is None and not first.zone and not has_lead:
                yield Mark(first.start, first.end, Zone.CHROME, first)

    def _bars(self) -> Iterator[Mark]:
        """Share bars and breadcrumb trails, known by where their links lead."""
        blocks = self.blocks
        for href, index in self.outline.anchors:
            if index < len(blocks) and (block := blocks[index]).linked and not block.is_heading:
                is_bar = block.unlinked <= _LONGEST_LABEL and "=" in href and _SHARING.search(href)
                may_be_home = block.size <= _PARAGRAPH and len(href) < 60 and href.count("/") <= 4
                if is_bar or (may_be_home and _ROOT.fullmatch(href) and _is_trail(block)):
                    yield Mark(index, index + 1, Zone.CHROME, block.box)

    def _labelled_boxes(self) -> Iterator[Mark]:
        blocks = self.blocks
        marked = self.zones(frozenset())
        headline = next((i for i, block in enumerate(blocks) if block.box.tag == "h1"), None)
        if headline is None:
            headline = next((i for i, b in enumerate(blocks[:_OPENING]) if b.is_heading), 0)
        chrome, closing = Zone.CHROME, len(blocks) - _CLOSING
        for index, block in enumerate(blocks):
            if block.box.tag == "h1" or (block.linked and marked[index] >= chrome):
                continue
            if index >= closing and _is_imprint(block.text):
                yield Mark(index, index + 1, Zone.CHROME, block.box)
                continue
            if " on line " in block.text and _is_server_warning(block):
                yield Mark(index, index + 1, Zone.CHROME, block.box)
                continue
            if block.is_heading and index > headline + 1 and (mark := self._comments_under(index)):
                yield mark
                continue
            if block.size <= _LONGEST_LABEL and not block.is_link and (label := _label(block.text)):
                zone, needs_links = label
                if (mark := self._box_under(index, zone, needs_links)) is not None:
                    yield mark
                    continue
            if (zone := _opening_label(block, index < headline)) is not None:
                yield Mark(index, index + 1, zone, block.box)

    def _comments_under(self, index: int) -> Mark | None:
        """A heading such as "3 comments" heads the rest of its box."""
        label = self.blocks[index]
        if label.size > _LONGEST_LABEL or label.is_link or not _names_comments(label.text):
            return None
        is_counted = any(map(str.isdigit, label.text))
        if not is_counted and sum(block.slot == label.slot for block in self.blocks) > 1:
            # It is one of the text's own subheadings.
            return None
        box = label.box
        while box.parent and box.end <= index + 1:
            box = box.parent
        return Mark(index, box.end, Zone.COMMENTS, label.box)

    def _box_under(self, index: int, zone: Zone, needs_links: bool) -> Mark | None:
        """What the label at `index` heads: its own box, or else the links that follow it."""
        label = self.blocks[index]
        box = label.box
        while box.parent and box.end <= index + 1:
            box = box.parent
        rest = self.blocks[index + 1 : min(box.end, index + 200)]
        if box.start == index and box.parent and _are_teasers(rest):
            if any(block.linked for block in rest) or not needs_links:
                return Mark(index, box.end, zone, box)
            return None
        if not rest:
            return None
        # Among other content, the box is the one element after the label, or a run of links.
        after = rest[0].box
        while after.parent and after.parent is not box and after is not box:
            after = after.parent
        if after.tag in ("ul", "ol") and after is not box:
            items = self.blocks[after.start : after.end]
            if _are_teasers(items) and (items[0].linked or not needs_links):
                return Mark(index, after.end, zone, label.box)
        count = next((n for n, block in enumerate(rest) if not block.is_link), len(rest))
        if count and needs_links:
            count = 1
        return Mark(index, index + 1 + count, zone, label.box) if count else None


def _opening_label(block: TextBlock, is_above_headline: bool) -> Zone | None:
    """The zone of a line that starts with its own label, as "Read also: ..." does."""
    is_link = block.linked and 0 < block.unlinked <= _LONGEST_LABEL
    may_end = _LABEL_SIGN.search(block.text, 0, _LONGEST_LABEL)
    end = may_end and _LABEL_END.search(block.text, 0, _LONGEST_LABEL)
    if not (is_link or (end and block.size <= _PARAGRAPH)):
        return None
    head = block.text[: end.start()] if end else (block.parts or (block.text,))[0]
    if size_of(head) > _LONGEST_LABEL or (label := _label(head)) is None:
        return None
    zone, needs_links = label
    return zone if is_link or is_above_headline or not needs_links else None


def _is_server_warning(block: TextBlock) -> bool:
    """PHP writes these bare, wherever it has got to. A text that quotes one sets it off."""
    is_quoted = block.box.tag in ("p", "pre", "blockquote", "li")
    return not is_quoted and _WARNING.fullmatch(block.text) is not None


def _is_trail(block: TextBlock) -> bool:
    return not block.text.endswith(".") and bool(_STEP.search(block.text, 0, 2 * _LONGEST_LABEL))


def _is_imprint(text: str) -> bool:
    """As against a clause on copyright in a page of terms."""
    if size_of(text) > _PARAGRAPH:
        return False
    if (
        text.count(" ") < 10
        and _SPLIT_SECOND.search(text)
        and phrases("timings").search(plain(text))
    ):
        return True
    is_brief = text.count(" ") < 12 or _YEAR.search(text) is not None
    return is_brief and (
        "\N{COPYRIGHT SIGN}" in text or bool(phrases("imprint").search(plain(text)))
    )


def _are_teasers(blocks: list[TextBlock]) -> bool:
    paragraphs = sum(block.unlinked > _PARAGRAPH for block in blocks)
    links = sum(block.is_link for block in blocks)
    return paragraphs <= links and not any(block.box.tag == "h1" for block in blocks)


@lru_cache(maxsize=8192)
def _names_comments(heading: str) -> bool:
    words = " ".join(word for word in plain(heading).split() if not word.isdigit())
    return phrases("comments").fullmatch(words) is not None


@lru_cache(maxsize=8192)
def _label(text: str) -> tuple[Zone, bool] | None:
    """The zone that a short text announces, and whether it does so only before links."""
    words = plain(text)
    for name, zone in _ZONE_OF_LABELS.items():
        found = phrases(name).search(words)
        if found and words.count(" ") - found[0].count(" ") <= 2:
            return zone, name != "chrome" or found[0] != words
    return (Zone.TEASERS, True) if phrases("link_labels").fullmatch(words) else None
