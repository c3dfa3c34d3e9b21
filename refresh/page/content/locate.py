"""Making a plan for a page that has none: is it a hub, and where is its content?"""

from collections import Counter
from collections.abc import Set
from itertools import accumulate

from msgspec.structs import replace

from ...urls.scope import is_home
from ..html.html_page import HtmlPage
from ..html.outline import SENTENCE, Box, TextBlock, enclosing_article
from ..html.zones import Zone
from ..html.zoning import Zoning
from .comments import misnamed_comments
from .excluded_text import unfamiliar
from .extract import Extract, read
from .hubs import is_hub
from .plan import Plan, SelectedBlocks
from .site_model import SiteModel
from .trafilatura_check import FEWEST_CHARACTERS, slots_kept

_BRIEF = 600
# How many blocks away from the region a price or a table of figures still belongs to it.
_NEARBY = 12
_CONTAINERS = frozenset(("div", "section", "article", "main", "td", "form", "center", "body"))


def locate(page: HtmlPage, model: SiteModel, muted: frozenset[int] | None = None) -> Extract:
    markup, opened = page.markup, page.zoning.misnamed()
    opened |= misnamed_comments(page, opened)
    zoning = page.zoning_for(opened)
    zones = zoning.zones(opened)
    if not any(zone <= Zone.TEASERS for zone in zones):
        # Nothing but chrome, as in a bare list of links: then that is the content.
        zoning = page.full_zoning
        marked = (mark.box for mark in zoning.marks)
        opened = frozenset(box.path for box in marked if box.tag != "noscript")
        return _read(page, Plan(True, opened=opened))
    headline = page.headline(opened)
    if is_hub(markup, zoning.blocks, zones, headline, page.url):
        return _read(page, Plan(True, opened=opened))

    region = _region(zoning, zones)
    added = _head_matter(zoning, zones, headline, region) | _figures(
        zoning, zones, headline, region
    )
    extract = _read(page, Plan(False, region.path, opened, added, muted or frozenset()))
    if _in_doubt(zoning.blocks, extract.selection, region):
        doubted = {zoning.blocks[index].slot for index in extract.selection.doubtful}
        extract = _read(page, replace(extract.plan, added=added | _kept(extract, doubted, model)))
    return extract if extract.blocks else _read(page, Plan(True, opened=opened))


def review(extract: Extract, excluded: bytes, model: SiteModel) -> Extract:
    """Check a plan against the page as it is now, and widen it if content lies outside it."""
    page, plan = extract.page, extract.plan
    if plan.is_hub:
        return extract
    if sum(block.unlinked for block in extract.blocks) < _BRIEF or is_home(page.url):
        # A new section may have had too few headlines to be known for a hub.
        zones = extract.zoning.zones(plan.opened)
        if is_hub(page.markup, extract.zoning.blocks, zones, extract.headline, page.url):
            return _read(page, Plan(True, opened=plan.opened))
    arrived, others = unfamiliar(extract, excluded)
    if not arrived and not others:
        return extract
    kept = _kept(extract, others, model)
    added, cleared = plan.added | arrived | kept, plan.cleared | (others - kept)
    return _read(page, replace(plan, added=added, cleared=cleared))


def _read(page: HtmlPage, plan: Plan) -> Extract:
    return read(page, plan) or Extract(page, page.zoning, plan, SelectedBlocks([], []))


def _kept(extract: Extract, slots: Set[int], model: SiteModel) -> frozenset[int]:
    """Those of the slots that trafilatura takes for content, here or on a page of this layout."""
    page, region = extract.page, extract.plan.region
    blocks, doubtful = extract.zoning.blocks, extract.selection.doubtful
    if (
        sum(len(block.text) for block in (*extract.blocks, *(blocks[i] for i in doubtful)))
        < FEWEST_CHARACTERS
    ):
        zones = extract.zoning.zones(extract.plan.opened)
        return frozenset(slots & {blocks[i].slot for i in doubtful if not zones[i]})
    decisions = model.recall(region, slots)
    if len(decisions) < len(slots):
        kept = slots_kept(page.markup, blocks, doubtful)
        decisions = {blocks[index].slot: blocks[index].slot in kept for index in doubtful}
        model.remember(region, decisions)
    return frozenset(slot for slot in slots if decisions[slot])


def _region(zoning: Zoning, zones: list[Zone]) -> Box:
    """The element that says it holds the content and does, or else the least one that does."""
    weights = [
        0 if zone or block.is_link else block.unlinked * (3 if block.unlinked >= SENTENCE else 1)
        for block, zone in zip(zoning.blocks, zones, strict=True)
    ]
    before = [0, *accumulate(weights)]
    boxes = zoning.outline.boxes
    held: Counter[int] = Counter()
    for box in boxes:
        held[box.path] += before[box.end] - before[box.start]
    total = before[-1]
    for box in boxes:
        if _is_declared(box) and before[box.end] - before[box.start] > 0.4 * total:
            return box
    return next(
        (box for box in boxes if box.tag in _CONTAINERS and held[box.path] > 0.85 * total),
        boxes[-1],
    )


def _is_declared(box: Box) -> bool:
    return box.tag in _CONTAINERS and (box.is_content or box.tag in ("article", "main"))


def _head_matter(
    zoning: Zoning, zones: list[Zone], headline: int | None, region: Box
) -> frozenset[int]:
    """The slots of the headline, of what lies between it and the text, and of `<article>`s."""
    indexes: list[int] = []
    if headline is not None and 0 < region.start - headline < 12:
        indexes += range(headline, region.start)
    if outer := enclosing_article(region.parent):
        indexes += (*range(outer.start, region.start), *range(region.end, outer.end))
    blocks = zoning.blocks
    if region.tag == "article":
        for box in zoning.outline.boxes:
            is_sequel = (
                box.tag == "article" and box.parent is region.parent and box.path != region.path
            )
            if is_sequel and not any(block.is_link for block in blocks[box.start : box.end]):
                indexes += range(box.start, box.end)
    slots = {blocks[i].slot for i in indexes if not zones[i] and not blocks[i].is_link}
    if headline is not None:
        slots.add(blocks[headline].slot)
    return frozenset(slots)


def _figures(
    zoning: Zoning, zones: list[Zone], headline: int | None, region: Box
) -> frozenset[int]:
    """The slots of prices and tables near the text: too short to weigh, but its point."""
    start = max(region.start - _NEARBY, 0) if headline is None else min(headline, region.start)
    blocks = zoning.blocks
    is_brief = sum(b.unlinked for b in blocks if b.unlinked >= SENTENCE) < _BRIEF
    # A thread's region is each of its posts.
    end = max(box.end for box in zoning.outline.boxes if box.path == region.path)
    slots = set[int]()
    for index in range(start, min(end + _NEARBY, len(blocks))):
        block, zone = blocks[index], zones[index]
        is_row = block.box.tag == "tr" and len(block.parts) > 1
        if zone is Zone.DOUBTFUL:
            # A price stands in its order form, and a page of rates has little but its widget.
            wanted = (is_row and is_brief) or (block.is_figure and index < region.end)
        else:
            wanted = (
                not zone and (is_row or block.is_figure) and not region.start <= index < region.end
            )
        if wanted and not block.linked and any(map(str.isdigit, block.text)):
            slots.add(block.slot)
    return frozenset(slots)


def _in_doubt(blocks: list[TextBlock], selection: SelectedBlocks, region: Box) -> bool:
    """Whether enough is left out to be worth trafilatura's time."""
    sizes = (blocks[index].unlinked for index in selection.doubtful)
    excluded = sum(size for size in sizes if size >= SENTENCE / 2)
    content = sum(len(blocks[index].text) for index in selection.content)
    return excluded > max(SENTENCE, (0.25 if _is_declared(region) else 0.1) * content)
