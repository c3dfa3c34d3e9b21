"""What a link promises before it is followed, by how it was made and by its pattern's record."""

from functools import lru_cache

from msgspec import Struct

from ....refresh.page.findings import Link
from ....refresh.site import patterns as model
from ....refresh.site.shapes import LinkingPage, Shape, Via, shape_of
from ....refresh.site.url_facts import UrlFacts
from ...store.crawl.url_patterns import Key
from ...store.records import PageRow, Role
from .patterns import Patterns


class Appraisal(Struct, frozen=True):
    shape: Shape | None = None
    aside: bool = False
    promise: float = 1.0  # a factor of its priority
    is_lead: bool = False  # it is likely enough to be an article to count for the linking page
    suspect: bool = False  # a worthless pattern may rule it out


class Appraiser:
    """For the new links of one page, most of which are of a few kinds."""

    def __init__(self, patterns: Patterns, parent: PageRow) -> None:
        self._patterns, self._parent = patterns, parent
        self._proven: dict[tuple[int, str], bool] = {}
        self._appraisals: dict[tuple[int, Shape, bool], Appraisal] = {}

    def appraise(self, link: Link, role: Role, site_id: int, facts: UrlFacts) -> Appraisal:
        patterns, parent = self._patterns, self._parent
        if role is not Role.PAGE:
            aside = role is Role.FEED and is_own_feed(parent, link)
            return Appraisal(aside=aside, promise=0.1 if aside else 1.0, suspect=role is Role.FEED)
        shape = facts.shape
        if parent.role is Role.SITEMAP:
            patterns.note(site_id, shape, mapped=True)
        if (proven := self._proven.get((site_id, shape.pattern))) is None:
            proven = patterns.get(Key(site_id, shape.pattern, Via.LINK)).proven
            self._proven[site_id, shape.pattern] = proven
        may_be_view = link.template or "?" in link.url
        if (link.nofollow or (may_be_view and not proven)) and parent.role is Role.PAGE:
            view = _linking(parent.url).has_view(link.url, link.template)
            # A page that was reached under another name links to the views of its proper one.
            apart = Key(site_id, facts.aside_pattern, Via.ASIDE)
            if view or link.nofollow or (may_be_view and patterns.get(apart).views):
                shape = shape_of(link.url, Via.ASIDE)
            if view:
                patterns.note(site_id, shape, views=True)
        kind = site_id, shape, link.template
        if (appraisal := self._appraisals.get(kind)) is None:
            appraisal = self._appraisals[kind] = self._of_kind(*kind, proven)
        return appraisal

    def _of_kind(self, site_id: int, shape: Shape, template: bool, proven: bool) -> Appraisal:
        lookup, aside = self._patterns.lookup(site_id, shape.via), shape.via is Via.ASIDE
        promise = model.promise(shape, lookup, template)
        chosen = not (aside or template or shape.paging) and promise == 1
        if chosen and self._parent.role is Role.PAGE and not proven:
            # Or a calendar would lead to itself.
            chosen = shape.pattern != _linking(self._parent.url).pattern
        suspect = model.verdict(shape, lookup) is not None
        return Appraisal(shape, aside, promise, chosen or (proven and not aside), suspect)


def is_own_feed(parent: PageRow, link: Link) -> bool:
    """Whether a feed belongs to the one page that names it. A seed's feeds are the site's."""
    return parent.role is Role.PAGE and parent.depth > 0 and _linking(parent.url).has_feed(link.url)


def is_endorsed(parent: PageRow, link: Link, role: Role) -> bool:
    """Whether a link shows that a URL which was first met aside is wanted in its own right."""
    if role is not Role.PAGE:
        return not is_own_feed(parent, link)
    if parent.role is not Role.PAGE:
        return True
    return not (link.nofollow or link.template or _linking(parent.url).has_view(link.url, False))


_linking = lru_cache(maxsize=1)(LinkingPage)
