"""From the classifier's chances to the blocks that are content, and to a plan that selects them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from ..html.outline import SENTENCE, Box, TextBlock
from ..html.zones import HEADINGS, Zone
from ..html.zoning import Zoning
from .features import Floats
from .plan import WRITING, Plan, SelectedBlocks, heads_appendix, select, text_key

# A lost sentence costs more than a stray one. These are the chances over which a sentence is kept,
# over which a block of the running text is, and over which an edit to a skipped block is a change.
_POSSIBLE = 0.25
UNLIKELY = 0.1
_SURELY_NOT = 0.05
_NEARBY = 12
# In characters, outside links: less is a credit or a button.
_PHRASE = 15
_ARABIC_WORDS = re.compile(r"(?:[\N{ARABIC LETTER HAMZA}-\N{ARABIC LETTER YEH BARREE}]+ ){3}")
_NOTES = frozenset(("references", "footnotes", "endnotes"))
# In log odds.
_TELLING_NAME = -0.7
# In blocks. The classifier was trained on no page as plain as this.
_PLAIN_PAGE = 30
_CONTAINERS = frozenset(("div", "section", "article", "main", "td", "form", "center", "body"))
_RUNNING = WRITING | HEADINGS | {"table", "thead", "tbody", "tfoot", "tr", "pre", "caption"}


def likely_blocks(blocks: Sequence[TextBlock], zones: Sequence[Zone], chances: Floats) -> set[int]:
    """The less sure the classifier is of a page, the more is kept: that maximises expected F1."""
    sizes = np.array([block.size for block in blocks])
    order = np.argsort(-chances)
    right = np.cumsum((chances * sizes)[order])
    expected = float((2 * right / (np.cumsum(sizes[order]) + right[-1])).max())
    likely = set(np.flatnonzero(chances > 0.5 * expected**2).tolist())
    is_plain = len(blocks) <= _PLAIN_PAGE
    if is_plain:
        likely = {index for index in likely if zones[index] is not Zone.DOUBTFUL}
    running, odds = running_text(blocks, zones, likely), chances.tolist()
    # The classifier has seen next to no Arabic pages, so its doubts count for less on them.
    likeliest = blocks[int(np.argmax(chances * sizes))]
    is_arabic = _ARABIC_WORDS.search(likeliest.text, 0, 4 * SENTENCE) is not None
    possible = UNLIKELY if is_arabic else _POSSIBLE
    for index, block in enumerate(blocks):
        if zones[index] or block.is_link:
            continue
        if index in running:
            least = -1 if is_plain or block.box.tag == "pre" else UNLIKELY
        else:
            least = possible if block.unlinked >= SENTENCE else 1
        if odds[index] > least:
            likely.add(index)
    likely |= _between(blocks, zones, likely) | set(_appendices(blocks, zones, likely))
    if running:
        home = home_of(blocks[min(running)].box)
        likely.update(_asides(blocks, zones, home, is_arabic))
    return likely | set(_code_and_subheadings(blocks, zones, likely))


def _asides(
    blocks: Sequence[TextBlock], zones: Sequence[Zone], home: Box, is_arabic: bool
) -> Iterator[int]:
    """What an author sets beside the paragraphs in their `home`: lists, captions and notes."""
    is_declared = home.is_content or (home.parent or home).is_content
    if not (is_declared or is_arabic):
        return
    for index in range(home.start, home.end):
        block = blocks[index]
        if zones[index] or block.unlinked < _PHRASE:
            continue
        box = block.box
        is_caption = box.role.is_caption or (box.parent or box).role.is_caption
        is_aside = is_arabic and not block.is_link and (is_declared or is_caption)
        if is_aside or (is_declared and box.tag == "li"):
            yield index


def _code_and_subheadings(
    blocks: Sequence[TextBlock], zones: Sequence[Zone], likely: Set[int]
) -> Iterator[int]:
    """Within the text, code is content in any wrapper, and so is the heading over content."""
    for index in range(min(likely, default=0) + 1, max(likely, default=0)):
        block = blocks[index]
        heads_content = block.is_heading and not block.is_link and index + 1 in likely
        if not zones[index] and (block.box.tag == "pre" or heads_content):
            yield index


def _between(blocks: Sequence[TextBlock], zones: Sequence[Zone], likely: Set[int]) -> set[int]:
    """What stands between two of its like that are content is content too."""
    ordered = sorted(likely)
    first = {blocks[index].slot: index for index in reversed(ordered)}
    last = {blocks[index].slot: index for index in ordered}
    return {
        index
        for index, block in enumerate(blocks)
        if first.get(slot := block.box.path, index) < index < last[slot]
        and not (zones[index] or block.is_link)
    }


def _appendices(
    blocks: Sequence[TextBlock], zones: Sequence[Zone], likely: Set[int]
) -> Iterator[int]:
    """A list of references or attachments, by its name or under its heading."""
    for index, block in enumerate(blocks):
        item = block.box.parent if block.box.tag == "p" else block.box
        holder = item.parent if item and item.tag == "li" else None
        if holder and not zones[index] and not _NOTES.isdisjoint(holder.role.words):
            yield index
    start, end = min(likely, default=0), min(max(likely, default=0) + _NEARBY, len(blocks))
    for index in range(start + 1, end):
        if zones[index] or not heads_appendix(blocks[index]):
            continue
        yield index
        for item in range(index + 1, len(blocks)):
            if blocks[item].is_heading or not (zones[item] or blocks[item].box.tag == "li"):
                break
            if not zones[item]:
                yield item


def unnamed_boxes(
    blocks: Sequence[TextBlock], zones: Sequence[Zone], text: range, names: Mapping[str, float]
) -> set[int]:
    """On a plain page, a box in the text with no name against it gives nothing to judge it by."""
    if len(blocks) > _PLAIN_PAGE:
        return set()
    home = home_of(max(blocks[text.start : text.stop], key=lambda block: block.unlinked).box)
    found = set[int]()
    for index in range(max(home.start, text.start), home.end):
        block, box = blocks[index], blocks[index].box
        words = [*box.role.words[1:], *(block.styled.words[1:] if block.styled else ())]
        while box is not home and box.parent:
            words += box.role.words[1:]
            box = box.parent
        is_bare = not (zones[index] or block.linked or block.parts or block.datetime)
        if is_bare and all(names.get(word, 0) > _TELLING_NAME for word in words):
            found.add(index)
    return found


def running_text(blocks: Sequence[TextBlock], zones: Sequence[Zone], likely: Set[int]) -> set[int]:
    """Paragraphs, lists, tables and the like that stand with the main text, in no box of theirs."""
    homes = [home_of(block.box) for block in blocks]
    sizes: Counter[int] = Counter()
    for index in likely:
        if not zones[index]:
            sizes[id(homes[index])] += blocks[index].unlinked
    main = max(sizes, key=sizes.__getitem__, default=None)
    return {
        index
        for index, home in enumerate(homes)
        if id(home) == main and not zones[index] and not blocks[index].is_link
    }


def home_of(box: Box) -> Box:
    """The nearest box that is no paragraph, list, table or the like."""
    while box.parent and box.tag in _RUNNING:
        box = box.parent
    return box


def plan_for(zoning: Zoning, opened: frozenset[int], wanted: Set[int], chances: Floats) -> Plan:
    """A plan that selects the `wanted` blocks, and whatever is later written among them."""
    blocks, zones = zoning.blocks, zoning.zones(opened)
    plan = Plan(False, _region(zoning, wanted).path, opened)
    selection = select(zoning, plan) or SelectedBlocks([], [])
    selected = set(selection.content)
    added = frozenset(blocks[index].slot for index in wanted - selected)
    selected.update(index for index in selection.doubtful if blocks[index].slot in added)
    unwanted: defaultdict[int, list[int]] = defaultdict(list)
    for index in selected - wanted:
        unwanted[blocks[index].slot].append(index)
    in_use = {blocks[i].slot for i in (*wanted, *running_text(blocks, zones, wanted))}
    dropped = frozenset(
        slot
        for slot, indexes in unwanted.items()
        if slot not in in_use and len(blocks) > _PLAIN_PAGE and chances[indexes].max() < _SURELY_NOT
    )
    skipped = frozenset(
        (slot, text_key(blocks[i])) for slot in unwanted.keys() - dropped for i in unwanted[slot]
    )
    slots = {slot for slot, _ in skipped}
    skipped -= {(blocks[i].slot, text_key(blocks[i])) for i in wanted if blocks[i].slot in slots}
    return replace(plan, added=added, dropped=dropped, skipped=skipped)


def _region(zoning: Zoning, wanted: Set[int]) -> Box:
    """The element that says it holds the content and does, or else the least one that does."""
    weights = (
        b.unlinked if i in wanted and not b.is_heading else 0 for i, b in enumerate(zoning.blocks)
    )
    before = [0, *accumulate(weights)]
    boxes = zoning.outline.boxes
    held: Counter[int] = Counter()
    for box in boxes:
        held[box.path] += before[box.end] - before[box.start]
    total = before[-1]
    containers = [box for box in boxes if box.tag in _CONTAINERS]
    for box in containers:
        is_declared = box.is_content or box.tag in ("article", "main")
        if is_declared and before[box.end] - before[box.start] > 0.4 * total:
            return box
    return next((box for box in containers if held[box.path] > 0.85 * total), boxes[-1])
