"""Making a plan for a page that has none: is it a hub, and where is its content?"""

from collections import Counter
from collections.abc import Set
from itertools import accumulate
from urllib.parse import urlsplit

from msgspec.structs import replace

from .blocks import Block, Box
from .html_page import Extract, HtmlPage
from .left_out import unfamiliar
from .markup import Markup
from .metadata import declares_article, headline_index
from .plan import SENTENCE, Plan, Selection
from .second_opinion import slots_kept
from .site_model import SiteModel
from .survey import Survey
from .zones import Zone

# Sizes are in characters; an Arabic word and its space take about six.
_HEADLINE = 15
_CONTAINERS = frozenset(("div", "section", "article", "main", "td", "form", "center", "body"))
_FRONT_PAGES = ("", "ar", "index.html", "index.htm", "index.php", "default.aspx", "home")


def locate(page: HtmlPage, model: SiteModel, muted: frozenset[int] | None = None) -> Extract:
    markup, survey = page.markup, page.survey
    opened = survey.misnamed()
    zones = survey.zones(opened)
    if not any(zone <= Zone.TEASERS for zone in zones):
        # Nothing but chrome, as in a bare list of links: then that is the content.
        marked = (mark.box for mark in survey.marks)
        opened = frozenset(box.path for box in marked if box.tag != "noscript")
        return _read(page, Plan(True, opened=opened))
    headline = headline_index(markup, survey.blocks, zones)
    if _is_hub(markup, survey.blocks, zones, headline, page.url):
        return _read(page, Plan(True, opened=opened))

    region = _region(survey, zones)
    added = _head_matter(survey, zones, headline, region)
    extract = _read(page, Plan(False, region.path, opened, added, muted or frozenset()))
    if _in_doubt(survey.blocks, extract.selection, region):
        doubted = {survey.blocks[index].slot for index in extract.selection.doubtful}
        extract = _read(page, replace(extract.plan, added=added | _kept(extract, doubted, model)))
    return extract if extract.blocks else _read(page, Plan(True, opened=opened))


def review(extract: Extract, left_out: bytes, model: SiteModel) -> Extract:
    """Check a plan against the page as it is now, and widen it if content lies outside it."""
    page, plan = extract.page, extract.plan
    if plan.is_hub:
        return extract
    arrived, others = unfamiliar(extract, left_out)
    if not arrived and not others:
        return extract
    kept = _kept(extract, others, model)
    added, cleared = plan.added | arrived | kept, plan.cleared | (others - kept)
    return _read(page, replace(plan, added=added, cleared=cleared))


def _read(page: HtmlPage, plan: Plan) -> Extract:
    return page.read(plan) or Extract(page, plan, Selection([], []))


def _kept(extract: Extract, slots: Set[int], model: SiteModel) -> frozenset[int]:
    """Those of the slots that trafilatura takes for content, here or on a page of this layout."""
    page, region = extract.page, extract.plan.region
    rulings = model.recall(region, slots)
    if len(rulings) < len(slots):
        blocks, doubtful = page.survey.blocks, extract.selection.doubtful
        kept = slots_kept(page.markup, blocks, doubtful)
        rulings = {blocks[index].slot: blocks[index].slot in kept for index in doubtful}
        model.remember(region, rulings)
    return frozenset(slot for slot in slots if rulings[slot])


def _is_hub(
    markup: Markup, blocks: list[Block], zones: list[Zone], headline: int | None, url: str
) -> bool:
    """Whether the page is mainly a way to other pages, with no text of its own to speak of."""
    headlines: set[str] = set()
    runs = [0]
    led_by: Counter[int] = Counter()
    leader = None
    own_run = None
    for index, (block, zone) in enumerate(zip(blocks, zones, strict=True)):
        if zone > Zone.TEASERS:
            continue
        if index == headline:
            own_run, leader = len(runs), None
            runs.append(0)
        elif block.linked >= _HEADLINE and block.linked * 2 > len(block.text):
            headlines.add(block.text)
            # A byline or a section's name may stand between a headline and its text.
            if runs[-1] or own_run != len(runs) - 1 or index > (headline or 0) + 4:
                runs.append(0)
                leader = block.slot
        elif zone < Zone.TEASERS and (block.unlinked >= SENTENCE or block.box.tag == "tr"):
            if not runs[-1] and leader is not None:
                led_by[leader] += 1
            runs[-1] += block.unlinked
    prose, linked, longest = sum(runs), sum(map(len, headlines)), max(runs)
    if not prose:
        return any(b.linked for b, zone in zip(blocks, zones, strict=True) if zone <= Zone.TEASERS)
    if len(headlines) < 3:
        return False
    parts = urlsplit(url)
    if parts.path.strip("/").lower() in _FRONT_PAGES and not parts.query:
        return longest < 4 * linked or longest < prose / 2
    own = runs[own_run] if own_run is not None else 0
    if declares_article(markup) and max(own, longest if longest > prose / 2 else 0) >= 100:
        return False
    if max(led_by.values(), default=0) >= 3 and longest < 0.4 * prose and own < max(longest, 400):
        return linked > 0.03 * prose
    return (longest < (250 if own == longest else 500) and longest < linked) or longest < 0.1 * linked


def _region(survey: Survey, zones: list[Zone]) -> Box:
    """The element that says it holds the content and does, or else the least one that does."""
    weights = [
        0 if zone or block.is_link else block.unlinked * (1 if block.unlinked >= SENTENCE else 0.3)
        for block, zone in zip(survey.blocks, zones, strict=True)
    ]
    before = [0, *accumulate(weights)]
    boxes = survey.outline.boxes
    held: Counter[int] = Counter()
    for box in boxes:
        held[box.path] += before[box.end] - before[box.start]  # pyright: ignore
    total = before[-1]
    for box in boxes:
        if _is_declared(box) and before[box.end] - before[box.start] > 0.4 * total:
            return box
    return next(
        (box for box in boxes if box.tag in _CONTAINERS and held[box.path] > 0.7 * total), boxes[-1]
    )


def _is_declared(box: Box) -> bool:
    return box.tag in _CONTAINERS and (box.is_content or box.tag in ("article", "main"))


def _head_matter(
    survey: Survey, zones: list[Zone], headline: int | None, region: Box
) -> frozenset[int]:
    """The slots of the headline, of what lies between it and the text, and of its `<article>`."""
    indexes: list[int] = []
    if headline is not None and 0 < region.start - headline < 12:
        indexes += range(headline, region.start)
    outer = region.parent
    while outer and outer.tag != "article":
        outer = outer.parent
    if outer:
        indexes += (*range(outer.start, region.start), *range(region.end, outer.end))
    blocks = survey.blocks
    slots = {blocks[i].slot for i in indexes if not zones[i] and not blocks[i].is_link}
    if headline is not None:
        slots.add(blocks[headline].slot)
    return frozenset(slots)


def _in_doubt(blocks: list[Block], selection: Selection, region: Box) -> bool:
    """Whether enough is left out to be worth trafilatura's time."""
    left_out = [blocks[index].unlinked for index in selection.doubtful]
    if not _is_declared(region):
        return bool(left_out)
    content = sum(len(blocks[index].text) for index in selection.content)
    return sum(size for size in left_out if size >= SENTENCE) > 0.01 * content
