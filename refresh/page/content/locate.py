"""Making a plan for a page that has none: is it a hub, and where is its content?"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence, Set

import numpy as np
from msgspec.structs import replace

from ...urls.scope import is_home
from ..html.html_page import HtmlPage
from ..html.metadata import declares_article
from ..html.outline import SENTENCE, TextBlock
from ..html.zones import Zone
from ..html.zoning import Zoning
from .choice import UNLIKELY, likely_blocks, plan_for, unnamed_boxes
from .comments import misnamed_comments
from .excluded_text import unfamiliar
from .extract import Extract, read
from .facts import BRIEF, boxes_of_facts, facts_near
from .features import BlockFeatures, Floats, PageView
from .hubs import is_app, is_hub
from .plan import Plan, SelectedBlocks
from .site_model import SiteModel
from .trafilatura_check import FEWEST_CHARACTERS, slots_kept

# In characters: the least text for which the classifier may overrule a box's name.
_MISNAMED = 300
_FEWEST_LISTED = 8


def locate(page: HtmlPage, model: SiteModel, muted: frozenset[int] | None = None) -> Extract:
    opened = first_opened(page)
    view, zoning = view_of(page, opened), page.zoning_for(opened)
    blocks = zoning.blocks
    if not blocks or (view.is_hub and is_home(page.url)):
        return _as_hub(page, opened)

    chances = model.classifier.chances(BlockFeatures(view))
    wanted = likely_blocks(blocks, view.zones, chances)
    if misnamed := _misnamed(zoning, view.zones, wanted):
        opened |= misnamed
        view = view_of(page, opened)
    if view.is_hub or (not view.is_article and _is_listing(blocks, view.zones, wanted)):
        return _as_hub(page, opened)
    wanted = {index for index in wanted if view.zones[index] <= Zone.DOUBTFUL}
    if view.headline is not None:
        wanted.add(view.headline)
    if not wanted:
        return _as_hub(page, opened)

    text = range(min(wanted), max(wanted) + 1)
    wanted |= unnamed_boxes(blocks, view.zones, text, model.classifier.names)
    wanted |= facts_near(zoning, view.zones, text)
    if "article:published_time" not in page.markup.meta:
        for box in boxes_of_facts(zoning, view.zones, text):
            held = range(box.start, box.end)
            opened |= _marks_over(zoning, held)
            wanted.update(index for index in held if not blocks[index].is_link)
    plan = plan_for(zoning, opened, wanted, chances)
    if unsure := _unsure(blocks, view.zones, wanted, chances):
        kept = _decided(page, blocks, unsure, plan.region, model)
        if more := {index for index in unsure if blocks[index].slot in kept}:
            plan = plan_for(zoning, opened, wanted | more, chances)
    extract = _read(page, replace(plan, muted=muted or frozenset()))
    return extract if extract.blocks else _as_hub(page, opened)


def first_opened(page: HtmlPage) -> frozenset[int]:
    """The boxes that plainly hold the content, in spite of their names."""
    opened = page.zoning.misnamed()
    return opened | misnamed_comments(page, opened)


def view_of(page: HtmlPage, opened: frozenset[int]) -> PageView:
    zoning, headline = page.zoning_for(opened), page.headline(opened)
    zones = zoning.zones(opened)
    return PageView(
        zoning.outline,
        zones,
        headline,
        _is_all_chrome(zones) or is_hub(page.markup, zoning.blocks, zones, headline, page.url),
        declares_article(page.markup),
    )


def _is_all_chrome(zones: Sequence[Zone]) -> bool:
    return not any(zone <= Zone.TEASERS for zone in zones)


def _as_hub(page: HtmlPage, opened: frozenset[int]) -> Extract:
    if _is_all_chrome(page.zoning_for(opened).zones(opened)) and not is_app(page.markup):
        # As in a bare list of links: then that is the content.
        marked = (mark.box for mark in page.full_zoning.marks)
        opened = frozenset(box.path for box in marked if box.tag != "noscript")
    return _read(page, Plan(True, opened=opened))


def _is_listing(blocks: Sequence[TextBlock], zones: Sequence[Zone], wanted: Set[int]) -> bool:
    """Whether much of what the classifier takes is links, as under a long introduction."""
    held = [index for index in wanted if zones[index] <= Zone.TEASERS]
    links = [blocks[index].linked for index in held if blocks[index].is_link]
    size = sum(blocks[index].size for index in held)
    return len(links) >= _FEWEST_LISTED and sum(links) > 0.3 * size


def _unsure(
    blocks: Sequence[TextBlock], zones: Sequence[Zone], wanted: Set[int], chances: Floats
) -> list[int]:
    """The prose that is left out on no strong grounds, if it is worth trafilatura's time."""
    unsure = [
        index
        for index in np.flatnonzero(chances > UNLIKELY).tolist()
        if index not in wanted and zones[index] <= Zone.DOUBTFUL
        if blocks[index].unlinked > SENTENCE / 2
    ]
    size = sum(blocks[index].size for index in wanted)
    doubted = sum(blocks[index].unlinked for index in unsure)
    return unsure if size > FEWEST_CHARACTERS and doubted > max(2 * SENTENCE, size / 10) else []


def _misnamed(zoning: Zoning, zones: Sequence[Zone], wanted: Set[int]) -> frozenset[int]:
    """The marked boxes in which the classifier finds a good part of the text."""
    sizes = {index: zoning.blocks[index].unlinked for index in wanted}
    marked = [index for index in wanted if zones[index] > Zone.DOUBTFUL]
    if sum(map(sizes.__getitem__, marked)) < max(_MISNAMED, sum(sizes.values()) / 4):
        return frozenset()
    return _marks_over(zoning, marked)


def _marks_over(zoning: Zoning, indexes: Iterable[int]) -> frozenset[int]:
    ordered = sorted(indexes)
    return frozenset(
        box.path
        for start, end, zone, box in zoning.marks
        if bisect_left(ordered, start) < bisect_left(ordered, end)
        and (box.zone is zone or box.tag == "header")
        and box.path not in zoning.outline.skimmed
    )


def review(extract: Extract, excluded: bytes, model: SiteModel) -> Extract:
    """Check a plan against the page as it is now, and widen it if content lies outside it."""
    page, plan = extract.page, extract.plan
    if plan.is_hub:
        return extract
    if sum(block.unlinked for block in extract.blocks) < BRIEF or is_home(page.url):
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
    """Those of the slots, whose prose is new to the page, that are content after all."""
    page, region = extract.page, extract.plan.region
    blocks, doubtful = extract.zoning.blocks, extract.selection.doubtful
    if (
        sum(block.size for block in (*extract.blocks, *(blocks[i] for i in doubtful)))
        < FEWEST_CHARACTERS
    ):
        zones = extract.zoning.zones(extract.plan.opened)
        return frozenset(slots & {blocks[i].slot for i in doubtful if not zones[i]})
    return _decided(page, blocks, [i for i in doubtful if blocks[i].slot in slots], region, model)


def _decided(
    page: HtmlPage, blocks: Sequence[TextBlock], asked: Sequence[int], region: int, model: SiteModel
) -> frozenset[int]:
    """The slots of the `asked` blocks that trafilatura keeps, here or on a page of this layout."""
    slots = {blocks[index].slot for index in asked}
    decisions = model.recall(region, slots)
    if len(decisions) < len(slots):
        kept = slots_kept(page.markup, blocks, asked)
        decisions = {slot: slot in kept for slot in slots}
        model.remember(region, decisions)
    return frozenset(slot for slot in slots if decisions[slot])
