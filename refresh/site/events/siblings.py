"""The pages that can speak for a page, and whether its loss is the site's trouble or its own."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from msgspec import Struct

from ...page.findings import Kind
from ...urls.scope import is_home

# So many missing pages are the site's trouble; of one folder among others, more than a feed's
# reader would take in one by one.
_MISSING_OF_SITE, _MISSING_OF_FOLDER = 3, 6
_FIGURES = re.compile(r"\d+")


class Sibling(Struct, frozen=True):
    """A page with a copy."""

    id: int
    url: str
    kind: str | None
    failing: bool
    fetched_at: float  # its last good visit
    missing_since: float | None


class Loss(Struct, frozen=True):
    outage: bool  # more of the pages like it are missing than have answered since
    alone: bool  # none of them has answered since
    unasked: list[int]  # those whose answers would tell most
    plain: bool  # so many are missing that one more calls for no questions


def witnesses(page: Sibling, others: Sequence[Sibling]) -> list[Sibling]:
    """The pages most like it. Those longest unvisited come first: a visit is of most use there."""
    folder, site = _groups(page, others)
    chosen = folder if len(folder) > 1 else site or others
    return sorted(chosen, key=lambda each: (each.failing, each.fetched_at))


def weigh_loss(page: Sibling, others: Sequence[Sibling], lead: float = 0.0) -> Loss:
    """A front page says nothing about the articles, nor one folder about another.

    An answer counts if it came after the page went missing, or at most `lead` seconds before.
    """
    since = page.missing_since
    assert since is not None
    folder, site = _groups(page, others)

    def answered(group: Sequence[Sibling]) -> int:
        return sum(not each.failing and each.fetched_at >= since - lead for each in group)

    def is_lost(group: Sequence[Sibling], least: int) -> bool:
        missing = 1 + sum(each.missing_since is not None for each in group)
        return missing >= least and missing > answered(group)

    all_lost = bool(site) and all(each.missing_since is not None for each in site)
    outage = all_lost or is_lost(site, _MISSING_OF_SITE) or is_lost(folder, _MISSING_OF_FOLDER)
    able = [each for each in folder if not each.failing]
    able = able or [each for each in site if not each.failing]
    unasked = sorted((e for e in able if e.fetched_at < since), key=lambda each: each.fetched_at)
    alone = bool(able) and not answered(able)
    return Loss(outage, alone, [each.id for each in unasked], is_lost(site, _MISSING_OF_FOLDER))


def _groups(page: Sibling, others: Sequence[Sibling]) -> tuple[list[Sibling], list[Sibling]]:
    """The pages of its own kind: those in its folder, and all."""
    is_hub, shape = _is_hub(page), _shape(page.url)
    site = [each for each in others if _is_hub(each) == is_hub]
    return [each for each in site if _shape(each.url) == shape], site


def _is_hub(page: Sibling) -> bool:
    return page.kind == Kind.HUB or is_home(page.url)


def _shape(url: str) -> tuple[str, int, str]:
    """The first folder, the number of steps, and the script or parameter that picks the page."""
    address = urlsplit(url)
    steps = address.path.strip("/").split("/")
    picker = f"{steps[-1]}?{address.query.partition('=')[0]}" if address.query else ""
    return _FIGURES.sub("0", steps[0]) if steps[1:] else "", len(steps), picker
