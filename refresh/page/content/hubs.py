"""Telling a hub, which is mainly a way to other pages, from a page with a text of its own."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...urls.scope import is_home
from ..html.markup import Markup
from ..html.metadata import declares_article
from ..html.outline import SENTENCE, TextBlock, enclosing_article, size_of
from ..html.zones import Zone
from ..text.phrases import phrases, plain
from .masking import masked_form

# Sizes are in characters.
_HEADLINE = 15
_BRIEF = 250
_LONGEST_SUMMARY = 700
_FEWEST_TEASERS = 3
_APP_ROOT = "#root, #app, #__next, #__nuxt, #___gatsby, app-root, [ng-app], [ng-view]"


class _Run(NamedTuple):
    """The prose between one headline and the next."""

    size: int
    leader: TextBlock | None
    """The link that it follows; None under the page's own headline, or at the top."""


def is_app(markup: Markup) -> bool:
    """Whether it has an empty element of the kind that a script draws the whole page in."""
    return markup.has_scripts and any(not n.text(strip=True) for n in markup.tree.css(_APP_ROOT))


def is_hub(
    markup: Markup,
    blocks: Sequence[TextBlock],
    zones: Sequence[Zone],
    headline: int | None,
    url: str,
) -> bool:
    runs = _runs(blocks, zones, headline)
    headlines = {run.leader.text for run in runs if run.leader}
    prose, linked = sum(run.size for run in runs), sum(map(len, headlines))
    longest, own = max(run.size for run in runs), max(run.size for run in runs if not run.leader)
    # Those that no name or label marks as pointing away from an article.
    plain_links = [b for b, zone in zip(blocks, zones, strict=True) if not zone and _leads(b)]

    if not prose and headline is None:
        return bool(headlines or plain_links)
    has_headline = headline is not None and blocks[headline].size >= _HEADLINE
    is_one_text = has_headline and own > max(4 * _BRIEF, 0.8 * prose) and declares_article(markup)
    is_section = not has_headline and not _is_article(markup, blocks, headline, own)
    boxed = [block for block, zone in zip(blocks, zones, strict=True) if zone is Zone.TEASERS]
    if listed := sum(block.linked for block in boxed):
        # "Latest news" is a side box of an article, but the point of a front page or a section.
        is_place = is_section and prose < min(_BRIEF, 2 * listed)
        if (is_place or (is_home(url) and not is_one_text)) and _is_main(boxed, blocks, zones):
            return True
    if is_home(url) and not is_one_text:
        shortest = _HEADLINE if longest > _BRIEF else 0
        has_teasers = len(headlines) >= _FEWEST_TEASERS and own < prose / 2
        return has_teasers or any(block.linked > shortest for block in plain_links)
    if len(headlines) < _FEWEST_TEASERS:
        is_teaser = not own and longest < _BRIEF and any(b.is_heading for b in plain_links)
        return is_teaser or (not prose and len(plain_links) > 1)
    if _is_article(markup, blocks, headline, max(own, longest if longest > prose / 2 else 0)):
        return False
    if own < 0.4 * prose and _in_teasers(runs) > prose / 2:
        return True
    if own and len(plain_links) < _FEWEST_TEASERS:
        # A brief with a box of related stories.
        return False
    if own == longest:
        # Under a mere name, a few lines introduce the list. Under a headline they are the news.
        listed = linked + _linked_summaries(plain_links)
        is_one_paragraph = any(block.unlinked == own for block in blocks)
        if is_section and is_one_paragraph:
            return own < 2 * min(_BRIEF, listed)
        return own < _BRIEF and own < (listed if is_section else listed / 2)
    return longest < 2 * _BRIEF and longest < linked and prose < 3 * linked


def _is_main(
    boxed: Sequence[TextBlock], blocks: Sequence[TextBlock], zones: Sequence[Zone]
) -> bool:
    """Whether the lists of other pages are the latest news, or else all that there is."""
    labels = (plain(block.text) for block in boxed if not block.linked)
    has_text = any(not z and not b.is_heading for b, z in zip(blocks, zones, strict=True))
    return not has_text or any(map(phrases("latest").match, labels))


def _leads(block: TextBlock) -> bool:
    """Whether it is a link, with at most a stamp beside it, which may be the longer of the two."""
    if block.is_link or not block.linked or block.unlinked > SENTENCE:
        return block.is_link
    return size_of(masked_form(block, block.text)) <= block.linked


def _linked_summaries(links: Sequence[TextBlock]) -> int:
    """How much text is in cards that are one link, beyond their headlines."""
    return sum(
        block.linked
        for before, block in pairwise(links)
        if before.is_heading and not block.is_heading and block.box.parent is before.box.parent
    )


def _runs(blocks: Sequence[TextBlock], zones: Sequence[Zone], headline: int | None) -> list[_Run]:
    runs: list[_Run] = []
    size, leader = 0, None
    for index, (block, zone) in enumerate(zip(blocks, zones, strict=True)):
        if index == headline and not block.is_link:
            runs.append(_Run(size, leader))
            size, leader = 0, None
        elif zone > Zone.TEASERS:
            continue
        elif block.linked > block.unlinked and (block.linked >= _HEADLINE or block.is_heading):
            # A byline or a section's name may stand between a headline and its text.
            under_own = leader is None and headline is not None and 0 < index - headline < 5
            under_link = leader is not None and leader.is_heading
            is_byline = (under_own and block.box.tag != "li") or under_link
            if is_byline and not size and not block.is_heading:
                continue
            runs.append(_Run(size, leader))
            size, leader = 0, block
        elif zone < Zone.TEASERS and _is_prose(block):
            size += block.unlinked
    return [*runs, _Run(size, leader)]


def _is_prose(block: TextBlock) -> bool:
    is_sentence = block.unlinked >= SENTENCE or (block.box.tag == "p" and block.text[-1] == ".")
    return not block.is_heading and (is_sentence or block.box.tag == "tr")


def _is_article(
    markup: Markup, blocks: Sequence[TextBlock], headline: int | None, text: int
) -> bool:
    """Whether the page says that it is one, and has `text` enough to be believed."""
    if text >= (_BRIEF if headline is None else 2 * SENTENCE) and declares_article(markup):
        return True
    box = None if headline is None else enclosing_article(blocks[headline].box)
    held = blocks[box.start : box.end] if box else ()
    return any(map(_is_prose, held)) and sum(block.is_link for block in held) < _FEWEST_TEASERS


def _in_teasers(runs: Sequence[_Run]) -> int:
    """How much prose is in summaries under like headlines, or in whole posts under linked ones."""
    led = [(run.size, run.leader) for run in runs if run.leader and run.size]
    alike = Counter(leader.slot for _, leader in led)
    return sum(
        size
        for size, leader in led
        if alike[leader.slot] >= _FEWEST_TEASERS and (size <= _LONGEST_SUMMARY or leader.is_heading)
    )
