"""A page's links, resolved, and the robots directives that bear on them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from ...arabic.fold import tidy
from ...urls.names import logs_out
from ...urls.parsing import InvalidUrl, resolve, route_of, site_of
from ..findings import Link, LinkKind
from .markup import Markup
from .script_links import script_redirect, script_targets

MAX_LINKS = 5_000

_DOCUMENT = re.compile(
    r"\.(?:pdf|docx?|xls[xm]?|pptx?|ppsx?|od[tsp]|rtf|epub|csv|tsv|zip|rar)(?:$|[?#&;])"
    # A script that hands out files by their number.
    r"|/(?:download|attachment|get_?file|file)s?(?:\.\w{2,4})?/?(?:\?\w*id=|/)\d+/?(?:$|&)",
    re.I,
)
_PAGE = LinkKind.PAGE
_LONGEST_LINK_TEXT = 300
_SMALLEST_FRAME = 50
_LONGEST_SIGN_OUT_LABEL = 30
# Most pages have none of these, which spares a look at each of their links.
_SIGN_OUT_HINTS = ("خروج".encode(), "الجلسة".encode(), b"connexion")
_LOG_OR_SIGN_OUT = re.compile(rb"g(?:out(?<=logout)| o(?<=log o)(?:ut|ff)|n out(?<=sign out))")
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
        self.site = site_of(url)
        self._encoding = encoding
        self._base = (markup.base and _resolved(markup.base, url, encoding)) or url
        self._origin = "/".join(self._base.split("/", 3)[:3])
        # Only in a page that was rendered is a fragment known to be an app's route.
        self._has_routes = "refreshd-rendered" in markup.meta

    def __call__(self, reference: str) -> str | None:
        if self._has_routes and (route := route_of(reference)):
            url = self(reference.partition("#")[0])
            return url and url + route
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
    counts = Counter(others)
    unfollowed = _unfollowed(markup, resolver, counts)
    texts = document_links(markup, resolver, counts) | _sign_out_labels(markup, resolver)
    unlinked = [*markup.embedded, *_without_anchors(markup, resolver)]
    for references, template in ((own, False), (unlinked, False), (counts, True)):
        for url in map(resolver, dict.fromkeys(references)):
            if url and url not in links:
                if len(links) >= MAX_LINKS:
                    return tuple(links.values()), f"only the first {MAX_LINKS:,} links are followed"
                links[url] = Link(
                    url, _PAGE, template, text=texts.get(url), nofollow=url in unfollowed
                )
    return tuple(links.values()), None


def _unfollowed(markup: Markup, resolver: LinkResolver, counts: Counter[str]) -> set[str | None]:
    """The URLs to which every link says `nofollow`."""
    marked = Counter(
        attributes.get("href") or ""
        for node, attributes in markup.special_links
        if "nofollow" in (attributes.get("rel") or "").lower() and node.tag == "a"
    )
    if not marked:
        return set()
    others = (reference for reference, count in counts.items() if count > marked.get(reference, 0))
    return set(map(resolver, marked)).difference(map(resolver, others))


def document_links(
    markup: Markup, resolver: LinkResolver, references: Iterable[str]
) -> dict[str, str]:
    """The URLs of the documents among these references, each with its longest text, if any."""
    wanted = set(references)
    named = set(filter(_DOCUMENT.search, wanted))
    found: dict[str, str] = {}
    for anchor, attributes in (markup.anchors if named else markup.special_links)[: 4 * MAX_LINKS]:
        if (href := attributes.get("href") or "") not in wanted:
            continue
        is_declared = "download" in attributes or "pdf" in (attributes.get("type") or "").lower()
        if (is_declared or href in named) and anchor.tag == "a" and (url := resolver(href)):
            text = tidy(_label(anchor))[:_LONGEST_LINK_TEXT]
            found[url] = max(found.get(url, ""), text, key=len)
    return found


def _sign_out_labels(markup: Markup, resolver: LinkResolver) -> dict[str, str]:
    """The links whose label says that they end the session, which their URL may not."""
    html = markup.html.lower()
    if not (any(hint in html for hint in _SIGN_OUT_HINTS) or _LOG_OR_SIGN_OUT.search(html)):
        return {}
    found: dict[str, str] = {}
    for anchor, attributes in markup.anchors[:MAX_LINKS]:
        label, href = _label(anchor), attributes.get("href") or "#"
        is_short = 0 < len(label) < _LONGEST_SIGN_OUT_LABEL
        if is_short and href[0] != "#" and _says_sign_out(label) and (url := resolver(href)):
            found[url] = label
    return found


@lru_cache(maxsize=4096)
def _says_sign_out(label: str) -> bool:
    """Most labels are those of a site's menus."""
    return logs_out("", label)


def _label(anchor: LexborNode) -> str:
    return (
        anchor.text().strip() or anchor.attrs.get("title") or anchor.attrs.get("aria-label") or ""
    )


def _without_anchors(markup: Markup, resolver: LinkResolver) -> Iterator[str]:
    """Where the site's own frames, and clicks that scripts handle, lead within the site."""
    references: list[str] = []
    for node, attributes in markup.special_links[:MAX_LINKS]:
        if node.tag == "iframe":
            source = attributes.get("data-src") or attributes.get("src")
            references += [source] if source and _is_shown(node) else []
            continue
        handler = attributes.get("onclick") or ""
        leads = node.tag != "a" or "location" in handler or "open(" in handler
        if leads and "confirm(" not in handler:
            references += script_targets(handler) or [attributes.get("data-href") or ""]
    if markup.is_bare and not markup.is_filled:
        references += (target for script in markup.scripts for target in script_targets(script))
    for reference in filter(None, references):
        if (url := resolver(reference)) and site_of(url) == resolver.site:
            yield reference


def _is_shown(frame: LexborNode) -> bool:
    sizes = (frame.attrs.get(side) or "" for side in ("width", "height"))
    style = (frame.attrs.get("style") or "").replace(" ", "")
    return not (
        any(size.isdecimal() and len(size) < 4 and int(size) < _SMALLEST_FRAME for size in sizes)
        or "hidden" in frame.attrs
        or "display:none" in style
        or "visibility:hidden" in style
    )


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


def parse_refresh(value: str) -> tuple[int, str] | None:
    """The delay and the unresolved URL of a Refresh header or meta tag, if it names a URL."""
    found = _REFRESH.match(value)
    reference = found and (found[2] or found[3] or found[4] or "").strip()
    return (int(found[1]), reference) if found and reference else None


def meta_refresh(markup: Markup, resolver: LinkResolver) -> tuple[int, str] | None:
    """After how many seconds a meta tag, or a bare page's script, sends readers on, and where."""
    found = parse_refresh(markup.meta.get("refresh", ""))
    if not found and markup.is_bare and not markup.is_filled:
        found = script_redirect(markup.scripts)
    url = found and resolver(found[1])
    return (found[0], url) if found and url else None
