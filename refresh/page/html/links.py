"""A page's links, resolved, and the robots directives that bear on them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ...urls.parsing import InvalidUrl, resolve
from ..findings import Link, LinkKind
from .markup import Markup

MAX_LINKS = 5_000

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_WITH_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
# The HTML standard's "shared declarative refresh steps": only a quote that opens the URL ends it.
_REFRESH = re.compile(
    r"""\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S
)


def directives(header: str | None, markup: Markup | None = None) -> set[str]:
    """What `X-Robots-Tag` and the meta tags ask of every robot, or of this one by name."""
    found: set[str] = set()
    for line in (header or "").lower().splitlines():
        addressed = True
        for part in line.split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and name not in _WITH_VALUE and " " not in name:
                addressed, name = name in ("refreshd", "*", "robots"), rest
            if addressed:
                found.update(name.split())
    if markup:
        for name in ("robots", "refreshd"):
            content = markup.meta.get(name, "").lower()
            found.update(re.findall(r"[\w-]+(?:\s*:\s*[\w-]+)?", content))
    return found | {"noindex", "nofollow"} if "none" in found else found


class LinkResolver:
    """Resolves the references of one page."""

    def __init__(self, markup: Markup, url: str, encoding: str) -> None:
        self._encoding = encoding
        self._base = (markup.base and _resolved(markup.base, url, encoding)) or url
        self._origin = "/".join(self._base.split("/", 3)[:3])

    def __call__(self, reference: str) -> str | None:
        # Most references do not depend on the page's path, so a site's pages share their results.
        rooted = reference.startswith(("/", "https://", "http://"))
        if len(reference) > 1000:
            return _resolved.__wrapped__(reference, self._base, self._encoding)
        return _resolved(reference, self._origin if rooted else self._base, self._encoding)


@lru_cache(maxsize=20_000)
def _resolved(reference: str, base: str, encoding: str) -> str | None:
    try:
        return resolve(reference, base, encoding)
    except InvalidUrl:
        return None


def page_links(
    markup: Markup, resolver: LinkResolver, own: Iterable[str], others: Iterable[str]
) -> tuple[tuple[Link, ...], str | None]:
    """Each URL once, the content's `own` references first; and a note if some were cut off."""
    links = {link.url: link for link in _declared(markup, resolver)}
    for references, template in ((own, False), (markup.embedded, False), (others, True)):
        for reference in dict.fromkeys(references):
            if (url := resolver(reference)) and url not in links:
                if len(links) >= MAX_LINKS:
                    return tuple(links.values()), f"only the first {MAX_LINKS:,} links are followed"
                links[url] = Link(url, LinkKind.PAGE, template)
    return tuple(links.values()), None


def _declared(markup: Markup, resolver: LinkResolver) -> Iterator[Link]:
    for element in markup.head_links[: MAX_LINKS // 10]:
        relations = (element.get("rel") or "").lower().split()
        if "alternate" in relations or "sitemap" in relations:
            if not (url := resolver(element.get("href") or "")) or not element.get("href"):
                continue
            if "sitemap" in relations:
                yield Link(url, LinkKind.SITEMAP, True)
            elif (element.get("type") or "").lower().startswith(_FEED_TYPES):
                yield Link(url, LinkKind.FEED, True)
            elif language := (element.get("hreflang") or "").lower():
                code = None if language == "x-default" else re.split("[-_]", language)[0]
                yield Link(url, LinkKind.ALTERNATE, True, language=code)


def canonical(markup: Markup, resolver: LinkResolver) -> str | None:
    for element in markup.head_links:
        if "canonical" in (element.get("rel") or "").lower() and (href := element.get("href")):
            return resolver(href)
    return None


def meta_refresh(markup: Markup, resolver: LinkResolver) -> tuple[int, str] | None:
    """After how many seconds the page sends its reader on, and where."""
    found = _REFRESH.match(markup.meta.get("refresh", ""))
    reference = found and (found[2] or found[3] or found[4] or "").strip()
    url = reference and resolver(reference)
    return (int(found[1]), url) if found and url else None
