"""A page's plan: the few choices that turn its blocks into its content, the same on every visit."""

import re
from functools import lru_cache
from zlib import crc32

from msgspec import Struct

from ...arabic.fold import fold_for_comparison
from ..html.outline import SENTENCE, Box, TextBlock
from ..html.zones import Zone
from ..html.zoning import Zoning
from ..metadata.dates import is_stamp_line
from ..text.phrases import phrases, plain
from .masking import masked_form, split_counters

_FIGURE = re.compile(r"\W*\d[\d.,٫٬]*\W*")
_LONGEST_NOISE = 100
_JSON = ('{"', '{ "', '[{"')
_LISTS = frozenset(("ul", "ol", "li", "dl", "dt", "dd", "table", "tbody", "thead", "tr"))
WRITING = frozenset(("p", "ul", "ol", "li", "dl", "dt", "dd", "blockquote", "figure", "figcaption"))
_is_stamp_line = lru_cache(maxsize=1024)(is_stamp_line)


class Plan(Struct, frozen=True, array_like=True):
    """Paths and slots are the hashes of `Box.path`."""

    is_hub: bool
    region: int = 0
    """The path of the element that holds the content. That of the body is 0."""
    opened: frozenset[int] = frozenset()
    """Paths of boxes that hold content in spite of their names."""
    added: frozenset[int] = frozenset()
    """Slots that are content though they lie outside the region, or in a doubtful part of it."""
    muted: frozenset[int] = frozenset()
    """Slots of the content that proved to rotate. They are kept, but not compared."""
    cleared: frozenset[int] = frozenset()
    """Slots outside the content whose prose has changed, and proved to be no content."""
    dropped: frozenset[int] = frozenset()
    """Slots that are no content, though they lie in the region."""
    skipped: frozenset[tuple[int, int]] = frozenset()
    """Single blocks that are no content, by slot and `text_key`: so an edit there is still seen."""


class SelectedBlocks(Struct, frozen=True):
    """Indexes of blocks, in order."""

    content: list[int]
    doubtful: list[int]
    """Text that the plan leaves out, though nothing marks it as chrome or as a list of links."""


def select(zoning: Zoning, plan: Plan) -> SelectedBlocks | None:
    """Apply a plan. None if its region is not on the page."""
    blocks = zoning.blocks
    zones = zoning.zones(plan.opened)
    if chosen := zoning.outline.chosen:
        indexes = sorted({index for box in chosen for index in range(box.start, box.end)})
        return SelectedBlocks([index for index in indexes if zones[index] is not Zone.IGNORED], [])

    regions = [box for box in zoning.outline.boxes if box.path == plan.region]
    if not regions:
        return None
    inside = [False] * len(blocks)
    for box in regions:
        inside[box.start : box.end] = [True] * (box.end - box.start)
    around = _paths_around(regions[0])

    content, doubtful = [], []
    limit = Zone.TEASERS if plan.is_hub else Zone.DOUBTFUL
    link_lists = set[int]() if plan.is_hub else _link_lists(blocks, zones)
    skipping = {slot for slot, _ in plan.skipped}
    for index, (block, zone) in enumerate(zip(blocks, zones, strict=True)):
        slot = block.box.path
        if slot in skipping and (slot, text_key(block)) in plan.skipped:
            continue
        if zone > limit:
            if slot in plan.added and block.box.tag == "h1" and zone is not Zone.IGNORED:
                content.append(index)
        elif plan.is_hub or (slot in plan.added and index not in link_lists):
            content.append(index)
        elif index in link_lists or (block.text.startswith(_JSON) and block.box.tag != "pre"):
            continue
        elif slot in plan.dropped:
            doubtful.append(index)
        elif not zone and (
            inside[index]
            or _is_loose_paragraph(block, around)
            or (index > regions[0].start and _is_postscript(block, around))
        ):
            content.append(index)
        else:
            doubtful.append(index)
    if not plan.is_hub:
        counts = split_counters(blocks)
        content = [i for i in content if i not in counts and not _is_stamp(blocks[i])]
    return SelectedBlocks(content, doubtful)


def text_key(block: TextBlock) -> int:
    """The same for two texts that differ only in noise or spelling."""
    is_short = block.unlinked <= _LONGEST_NOISE
    text = masked_form(block, block.text) if is_short else block.text
    return crc32(fold_for_comparison(text).encode())


def _is_stamp(block: TextBlock) -> bool:
    """A line that says when the page was published or last edited is metadata."""
    return (
        block.box.tag != "tr"
        and not block.is_heading
        and block.size < 2 * SENTENCE
        and _is_stamp_line(block.text)
    )


def _paths_around(region: Box) -> set[int]:
    paths, box = set[int](), region.parent
    while box:
        paths.add(box.path)
        box = box.parent
    return paths


def _is_loose_paragraph(block: TextBlock, around: set[int]) -> bool:
    """A paragraph beside the region and in no box of its own, as a lead or a postscript is."""
    box = block.box
    is_loose = box.tag == "p" and box.parent is not None and box.parent.path in around
    return is_loose and block.text.count(" ") >= 2 and not block.is_link


def _is_postscript(block: TextBlock, around: set[int]) -> bool:
    """A list, a caption, a quotation or a last word after the region, in no box of its own."""
    box: Box | None = block.box
    if block.linked or block.box.tag not in WRITING:
        return False
    while box and box.tag in WRITING:
        box = box.parent
    return box is not None and box.path in around


def _link_lists(blocks: list[TextBlock], zones: list[Zone]) -> set[int]:
    """The blocks of boxes that are mostly links, but not links that stand among paragraphs."""
    found: set[int] = set()
    verdicts: dict[int, bool] = {}
    doubtful = Zone.DOUBTFUL
    # Links above the page's first heading and sentence are its menu, whatever holds them.
    starts = (i for i, b in enumerate(blocks) if b.box.tag == "h1" or b.unlinked >= SENTENCE)
    start = next(starts, 0)
    for index, block in enumerate(blocks):
        if not block.is_link or zones[index] > doubtful or block.box.tag == "h1":
            continue
        if index < start and not _is_data(block):
            found.add(index)
            continue
        box = block.box
        while box.parent and (box.tag in _LISTS or box.end - box.start == 1):
            box = box.parent
        if (is_list := verdicts.get(id(box))) is None:
            members = [i for i in range(box.start, box.end) if zones[i] <= doubtful]
            linked = sum(blocks[i].linked for i in members)
            unlinked = sum(blocks[i].unlinked for i in members)
            is_list = verdicts[id(box)] = linked > unlinked and not any(
                blocks[i].box.tag == "h1" or blocks[i].unlinked > 120 for i in members
            )
            if is_list and not _is_appendix(blocks, box):
                found.update(i for i in members if not _is_data(blocks[i]))
    return found


def _is_data(block: TextBlock) -> bool:
    """A row is data, though its name be a link, if it has a figure or much else beside that."""
    if block.box.tag in ("li", "dt", "dd"):
        return not block.linked and block.text.count(" ") > 0
    return block.box.tag == "tr" and (
        not block.is_link or any(map(_FIGURE.fullmatch, block.parts[1:]))
    )


def _is_appendix(blocks: list[TextBlock], box: Box) -> bool:
    return any(map(heads_appendix, blocks[max(box.start - 1, 0) : box.start + 1]))


def heads_appendix(block: TextBlock) -> bool:
    is_label = block.is_heading and block.size < SENTENCE
    return is_label and phrases("appendices").match(plain(block.text)) is not None
