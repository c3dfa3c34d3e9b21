"""Keeping back the links that the coordinator has heard of, since links are the bulk of results."""

from collections.abc import Sequence

from ...refresh.link_sets import pack_targets, sift
from ...refresh.page.findings import Link
from ...refresh.site.url_facts import facts_of
from ...refresh.urls.address import address_key
from ...refresh.urls.parsing import site_of
from .messages import Links, Prepared, Visit

_REMEMBERED = 100_000
# Twice, since the coordinator drops the links of a page that it turns down.
_REPORTS = 2


class LinkFilter:
    def __init__(self) -> None:
        self._reported: dict[int, tuple[int, int]] = {}

    def news(
        self, visit: Visit, links: Sequence[Link], language: str | None = None
    ) -> Links | None:
        """What to report of a page's links; None if they are as they were."""
        new, seen = sift(links, visit.seen_links)
        if not new and len(seen) == len(visit.seen_links):
            return None
        untold, prepared = [], []
        for link in new:
            if (before := self._tell(link, visit, language)) is not None:
                untold.append(link)
                prepared.append(_prepare(link.url, visit.site, before))
        novel = sum(not link.template for link in new)
        return Links(tuple(untold), seen, pack_targets(links), novel, tuple(prepared))

    def _tell(self, link: Link, visit: Visit, language: str | None) -> int | None:
        """None if the link is to be kept back, and else how often it is known to have been told."""
        # A link that an editor has just put on a known page is news, wherever else it was seen.
        if link.date is not None or (visit.seen_links and not link.template):
            return 0
        # The language counts because a focused crawl follows a foreign page's links less far.
        key = hash((link.url, link.kind, link.template, link.nofollow, language))
        reports, depth = self._reported.get(key, (0, visit.depth))
        if reports >= _REPORTS and depth <= visit.depth:
            return None
        if len(self._reported) >= _REMEMBERED:
            self._reported.clear()
        self._reported[key] = (reports + 1, min(depth, visit.depth))
        return reports


def _prepare(url: str, home: str, told: int) -> Prepared:
    if (site := site_of(url)) != home:
        return Prepared(site)
    return Prepared(site, address_key(url), None if told else facts_of(url))
