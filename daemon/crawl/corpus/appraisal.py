"""What a link promises before it is followed, by how it was made and by its pattern's record."""

from functools import lru_cache

from msgspec import Struct

from ....refresh.page.findings import Link
from ....refresh.site import patterns as model
from ....refresh.site.shapes import LinkingPage, Shape, Via, shape_of
from ...store.crawl.url_patterns import Key
from ...store.records import PageRow, Role
from .patterns import Patterns


class Appraisal(Struct, frozen=True):
    shape: Shape | None = None
    aside: bool = False
    promise: float = 1.0  # a factor of its priority
    is_lead: bool = False  # it is likely enough to be an article to count for the linking page


def appraise(
    patterns: Patterns, parent: PageRow, link: Link, role: Role, site_id: int
) -> Appraisal:
    """Of a URL that is new."""
    if role is Role.FEED:
        aside = is_own_feed(parent, link)
        return Appraisal(aside=aside, promise=0.1 if aside else 1.0)
    if role is not Role.PAGE:
        return Appraisal()
    shape, aside = shape_of(link.url), False
    if parent.role is Role.SITEMAP:
        patterns.note(site_id, shape, mapped=True)
    proven = patterns.get(Key(site_id, shape.pattern, Via.LINK)).proven
    may_be_view = link.template or "?" in link.url
    if parent.role is Role.PAGE and (link.nofollow or (may_be_view and not proven)):
        view = _linking(parent.url).has_view(link.url, link.template)
        apart = shape_of(link.url, Via.ASIDE)
        # A page that was reached under another name links to the views of its proper one.
        like_views = may_be_view and patterns.get(Key(site_id, apart.pattern, Via.ASIDE)).views
        if aside := view or link.nofollow or like_views:
            shape = apart
        if view:
            patterns.note(site_id, shape, views=True)
    lookup = patterns.lookup(site_id, shape.via)
    promise = model.promise(shape, lookup, link.template)
    chosen = not (aside or link.template or shape.paging) and promise == 1
    if chosen and parent.role is Role.PAGE and not proven:  # or a calendar would lead to itself
        chosen = shape.pattern != _linking(parent.url).pattern
    return Appraisal(shape, aside, promise, chosen or (proven and not aside))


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
