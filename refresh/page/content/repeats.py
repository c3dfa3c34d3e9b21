"""Text that a page holds twice: for a second screen size, in a pull quote, or quoted in a reply."""

from collections.abc import Sequence
from itertools import groupby

from ..html.outline import SENTENCE, TextBlock
from ..text.text_forms import PassageForms
from .choice import home_of

# Rows and lines of code recur by nature, and the headline keeps its place.
_ALWAYS_KEPT = frozenset(("tr", "pre", "h1"))


def without_repeats(
    blocks: Sequence[TextBlock], passages: list[PassageForms]
) -> list[PassageForms]:
    """Drop the boxes and quotations that only repeat another part of the page.

    What recurs in one slot, among other text or under a heading of its own is meant: it is a
    refrain, or a term that two services share.
    """
    first: dict[str, int] = {}
    seen = {
        passage.block
        for passage in passages
        if first.setdefault(passage.compared, passage.slot) != passage.slot
        if passage.compared and blocks[passage.block].box.tag not in _ALWAYS_KEPT
    }
    if not seen:
        return passages
    fresh = {id(home_of(blocks[p.block].box)) for p in passages if p.block not in seen}
    copies = {i for i in seen if _is_quoted(blocks[i]) or id(home_of(blocks[i].box)) not in fresh}
    kept: list[PassageForms] = []
    for is_copy, group in groupby(passages, lambda passage: passage.block in copies):
        run = list(group)
        is_long = is_copy and sum(blocks[passage.block].size for passage in run) >= SENTENCE
        if not is_long or _is_subheading(blocks[kept[-1].block]):
            kept += run
    return kept


def _is_quoted(block: TextBlock) -> bool:
    return "blockquote" in (block.box.tag, (block.box.parent or block.box).tag)


def _is_subheading(block: TextBlock) -> bool:
    return block.is_heading and block.box.tag != "h1"
