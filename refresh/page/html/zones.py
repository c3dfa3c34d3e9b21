"""What an element's tag, class and id say about the part that it plays on a page."""

import re
from enum import IntEnum
from functools import lru_cache

from msgspec import Struct


class Zone(IntEnum):
    """From the likeliest to be content to the least."""

    BODY = 0
    DOUBTFUL = 1
    """Widgets, forms and hidden parts: an article's content only if trafilatura says so."""
    TEASERS = 2
    """Lists of other pages: the content of a hub, never that of an article."""
    COMMENTS = 3
    """What readers wrote under the content."""
    CHROME = 4
    """Navigation, side boxes, tickers and adverts."""
    IGNORED = 5
    """Named by the user's selectors."""


class ElementRole(Struct, frozen=True, gc=False):
    label: bytes
    """The element's step in a path: its tag and the first name that does not look generated."""
    zone: Zone
    is_content: bool = False
    is_counter: bool = False
    is_counter_icon: bool = False
    is_stamp: bool = False
    """Whether it holds a date or a time."""
    is_figure: bool = False
    needs_links: bool = False
    """Whether its name is also an ordinary word, which says nothing of a box without links."""
    is_caption: bool = False
    words: tuple[str, ...] = ()
    """Its tag in angle brackets, and the words of its names."""
    is_panel: bool = False

    @property
    def is_side(self) -> bool:
        return not _SIDE_WORDS.isdisjoint(self.words)


def _names(*alternatives: str) -> re.Pattern[str]:
    """Matches whole parts of a name: `ad` in `top-ad` and `topAd`, but not in `header`."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(alternatives)})(?![a-z])")


_CHROME = _names(
    "nav|navbar|navbox|navigation|topnav|subnav|(?:main|top|sub|mega|side)?menu|topbar|top-bar",
    "toolbar|breadcrumbs?|pagination|pager|pagenavi|skip(?!-link-target)|footer|copyright|masthead|site-header",
    "side-?bar|side-?box|side-?col(?:umn)?|aside|rail|widget-area|offcanvas|modal|popup",
    "ads?|adv|advs|advert[a-z]*|adsbygoogle|adsense|ad(?:box|slot|unit)|dfp|gpt|sponsor(?:ed)?",
    "taboola|outbrain|mgid|cookies?|consent|gdpr|newsletter|subscribe|login|signup|respond",
    "share(?!-?(?:price|value|holder|list|table))|sharing|sharedaddy|addthis",
    # A post that the text embeds is one of its quotations.
    "(?<!embed-)social(?![^ ]*embed)",
    "print-?only|sr-only|screen-reader-text|editsection|jump-link",
    "user-?(?:info|details|extras|stats|profile)|post-?profile|message-user(?!-content)|signature",
    "weather|(?:news)?ticker|marquee|news-?bar|banner|csrf|nonce",
    "most-?(?:read|viewed|popular|commented|shared|visited)|popular|trending|top-?read",
)
_TEASERS = _names(
    "related[a-z]*|recommend[a-z]*|suggest[a-z]*|similar|read-?(?:also|next)|also-?read|see-?also",
    "more-(?:news|stories|posts|articles|on|from)|(?:latest|recent|random|other)-?(?:news|posts?"
    "|articles|stories|entries)|yarpp|breaking|tag-?cloud|tags|next-post|prev(?:ious)?-post",
)
_COMMENTS = _names(
    "comments?(?!-(?:open|closed|enabled|disabled|on|off))|comment(?:list|s?box|s?area)|disqus",
    "kommentare?|commentaires?|comentarios?",
)
_COMMENT_TAGS = frozenset(("div", "section", "article", "ol", "ul", "li", "dl", "table", "form"))
_DOUBTFUL = _names("widget|promo|side|author-(?:box|bio|info)|about-author|noprint")
_CONTENT = _names(
    "(?:article|entry|post|story|news|blog)-?(?:body|content|text|details?)|parser-output",
    "body-?text|full-?text|main-?content|content-(?:main|body)",
)
_PANEL = _names("tab-?(?:pane|panel|content)|tabs-panel|accordion-(?:body|content|panel)|collapse")
_AMBIGUOUS = _names("(?<!most-)popular|menu|recommend[a-z]*|suggest[a-z]*|similar")
_NOTE = _names("corrections?|errat(?:um|a)|footnotes?|notes?|update|fact-?box|callout|warning")
_COLUMN = _names("ticker|share|social|popular")
_STAMP = _names("time|date|ago|timestamp|datetime|posted|published")
_FIGURE = _names(
    "prices?|rates?|value|amount|score|total|result|cost|figure|quantity|stock|deadline|notes?"
)
_COUNTER = re.compile(
    r"(?<![a-z])(?:(?:views?|hits?|visits?|visitors?|reads?|likes?|shares?|comments?)-?"
    r"(?:count(?:er)?|num(?:ber)?)|(?:num|count)-?(?:views|comments)"
    r"|views|hits|visits|visitors|likes|shares|(?<!fa-)(?<!icon-)clock|time-?ago"
    r"|(?:current|today|live|header)-?(?:date|time)|date-?(?:today|now))(?= |$)"
)
_COUNTER_ICON = re.compile(r"(?:fa|icon|bi|la|ti)-(?:eye|views?|comments?|heart|thumbs|fire|share)")
# Names that describe a state, a layout or a topic, and say nothing of the element's own part.
_INCIDENTAL = re.compile(
    r"(?<![^ ])(?:(?:has|with|without|no|non|is|not|tag|category|author|topic|format|type|js"
    r"|elementor|layout|template)-|[^ ]*(?:-(?:has|with|no|and)-|[:\[]))[^ ]*"
)
_GENERATED = re.compile(r"\d|^(?:active|current|selected|first|last|odd|even|clearfix)$")
# Hexadecimal may spell `ad`.
_HASH = re.compile(r"(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{4,}(?![a-z0-9])")
_NUMBER = re.compile("[0-9]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_+")

_ZONE_OF_TAG = {
    "nav": Zone.CHROME,
    "aside": Zone.CHROME,
    "footer": Zone.CHROME,
    "marquee": Zone.CHROME,
    "menu": Zone.CHROME,
    "dialog": Zone.CHROME,
    "noscript": Zone.CHROME,
    "form": Zone.DOUBTFUL,
}
ZONE_OF_ARIA_ROLE = {
    "navigation": Zone.CHROME,
    "complementary": Zone.CHROME,
    "contentinfo": Zone.CHROME,
    "banner": Zone.CHROME,
    "dialog": Zone.CHROME,
    "search": Zone.CHROME,
    "marquee": Zone.CHROME,
    "timer": Zone.CHROME,
}
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_SIDE_WORDS = frozenset(("<aside>", "aside", "side", "sidebar", "widget", "rail"))
_LONGEST_NAMES = 400
_MOST_WORDS = 12
_WORD = re.compile(r"[a-z]{2,}")
_PLAIN_TEXT = frozenset(("p", "li", "tr", "td", "th", "dd", "dt"))


def role_of(tag: str, attributes: dict[str, str | None]) -> ElementRole:
    classes = attributes.get("class") or ""
    if "id" not in attributes and len(classes) <= _LONGEST_NAMES:
        return _role(tag, classes, "")
    return _role(tag, classes[:_LONGEST_NAMES], (attributes.get("id") or "")[:_LONGEST_NAMES])


@lru_cache(maxsize=16_384)
def _role(tag: str, classes: str, element_id: str) -> ElementRole:
    # A heading's id is made from its words, which may be any of ours.
    written = f"{classes} {element_id if tag not in HEADINGS else ''}"
    if written == " ":
        return ElementRole(
            tag.encode(),
            _ZONE_OF_TAG.get(tag, Zone.BODY),
            is_stamp=tag == "time",
            is_caption="caption" in tag,
            words=(f"<{tag}>",),
            is_panel=tag == "details",
        )
    # Editors give an article's paragraphs ids of their own, which would each make a slot.
    candidates = classes if tag in _PLAIN_TEXT else written
    name = next((name for name in candidates.split() if not _GENERATED.search(name)), "")
    label = f"{tag}.{name}" if name else tag
    return _named_role(tag, label, _NUMBER.sub("0", _HASH.sub("", written)))


@lru_cache(maxsize=8192)
def _named_role(tag: str, label: str, unnumbered: str) -> ElementRole:
    """Many elements' names differ only in a number, as those of a menu's items or of posts do."""
    names = _INCIDENTAL.sub("", _HUMP.sub("-", unnumbered).lower())
    is_content = bool(_CONTENT.search(names))
    zone = _zone(tag, names)
    return ElementRole(
        label.encode(),
        zone,
        is_content and zone is Zone.BODY,
        # In a table of figures, "shares" and "visitors" are what the page is about.
        bool(_COUNTER.search(names)) and (tag not in ("td", "th") or "view" in names),
        bool(_COUNTER_ICON.search(names)),
        tag == "time" or bool(_STAMP.search(names)),
        bool(_FIGURE.search(names)),
        zone >= Zone.TEASERS and _zone(tag, _AMBIGUOUS.sub("", names)) is Zone.BODY,
        "caption" in tag or "caption" in names,
        tuple(dict.fromkeys([f"<{tag}>", *_WORD.findall(names)[:_MOST_WORDS]])),
        tag == "details" or bool(_PANEL.search(names)),
    )


def _zone(tag: str, names: str) -> Zone:
    is_note = tag in ("aside", "footer") and _NOTE.search(names)
    zone = Zone.BODY if is_note else _ZONE_OF_TAG.get(tag, Zone.BODY)
    # A cell is named for its column, such as a share's ticker.
    if _CHROME.search(names) and not (tag in ("td", "th") and _COLUMN.search(names)):
        return Zone.CHROME
    if tag in _COMMENT_TAGS and _COMMENTS.search(names):
        return Zone.COMMENTS
    if _TEASERS.search(names):
        return max(zone, Zone.TEASERS)
    return max(zone, Zone.DOUBTFUL) if _DOUBTFUL.search(names) else zone
