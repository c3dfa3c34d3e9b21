"""From a passage that a user wants ignored to CSS selectors for it, and what a selector drops."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from enum import StrEnum
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from ...word_diff import Span
from ..content.extract import Extract
from ..content.locate import locate
from ..content.site_model import SiteModel
from ..findings import Capture, Rules
from ..formats.opening import open_page
from ..html.html_page import HtmlPage

# A long number in a name is that of the page or of the request.
_NAME = re.compile(r"(?!.*\d{3})[A-Za-z_][\w-]*")
_NUMBERED = re.compile(r"([A-Za-z_][A-Za-z_-]{2,})\d")
_NAMING = ("data-testid", "data-component", "itemprop")
_MOST_NAMED, _MOST_SHARE = 3, 0.6
# In passages. A part this small is taken whole; of larger ones, the smallest is best.
_SMALL_PART = 3
_QUOTED_WORDS, _SHORTEST_QUOTE = 6, 10


class Basis(StrEnum):
    """What a selector knows its part by."""

    NAME = "name"  # the name that the site's markup gives it
    WORDING = "wording"  # words of it that stay the same
    PLACE = "place"  # where it stands, on this page alone


class Choice(Struct, frozen=True):
    selector: str
    basis: Basis
    passages: int  # that it drops from this page


class Effect(Struct, frozen=True):
    dropped: list[str]
    gained: list[str]  # what is read in their place
    share: float  # of the page's text that is dropped


class StoredPage:
    """One body, read with and without a further selector."""

    def __init__(self, capture: Capture, rules: Rules, model: SiteModel) -> None:
        self._capture, self._rules, self._model = capture, rules, model
        self._extract = self._read(rules)
        self._texts = _texts(self._extract)

    @property
    def is_html(self) -> bool:
        return self._extract is not None

    def effect(self, selector: str) -> Effect:
        rules = replace(self._rules, ignore_selectors=(*self._rules.ignore_selectors, selector))
        after = _texts(self._read(rules))
        dropped = _without(self._texts, after)
        share = sum(map(len, dropped)) / (sum(map(len, self._texts)) or 1)
        return Effect(dropped, _without(after, self._texts), share)

    def choices(self, line: Sequence[Span]) -> list[Choice]:
        """For one line of a diff, the best first. None if the markup does not set it apart."""
        other_side = "removed" if any(span.kind == "added" for span in line) else "added"
        wanted = " ".join(span.text for span in line if span.kind != other_side)
        nearest = [wanted] if wanted in self._texts else get_close_matches(wanted, self._texts, 1)
        if self._extract is None or not nearest:
            return []
        passage = next(each for each in self._extract.passages if each.text == nearest[0])
        changed = [span.text for span in line if span.kind not in ("same", other_side)]
        steady = [span.text for span in line if span.kind == "same"]
        found: dict[tuple[Basis, tuple[str, ...]], Choice] = {}
        for basis, selector in _selectors(self._extract, passage.block, changed, steady):
            effect = self.effect(selector)
            is_alone = len(effect.dropped) == 1 and effect.share < 1
            if passage.text in effect.dropped and (effect.share <= _MOST_SHARE or is_alone):
                choice = Choice(selector, basis, len(effect.dropped))
                found.setdefault((basis, tuple(effect.dropped)), choice)
        return sorted(found.values(), key=lambda choice: max(choice.passages, _SMALL_PART))

    def _read(self, rules: Rules) -> Extract | None:
        page = open_page(self._capture, rules)
        return locate(page, self._model) if isinstance(page, HtmlPage) else None


def is_selector(text: str) -> bool:
    try:
        LexborHTMLParser("<p>").css(text)
    except (SelectolaxError, UnicodeError):
        return False
    return text.isprintable()


def _selectors(
    extract: Extract, block: int, changed: list[str], steady: list[str]
) -> list[tuple[Basis, str]]:
    tree, parts = extract.page.markup.tree, list(_parts_around(extract, block))
    if not parts:
        return []
    inner = [
        node
        for node in parts[0].css("[class], [id]")
        if node.mem_id != parts[0].mem_id and all(words in node.text() for words in changed)
    ]
    names = list(islice(filter(None, map(_named, inner[-1:] + parts)), _MOST_NAMED))
    # A name that other parts of the page have too is a style, and says less.
    own = [(Basis.NAME, name) for name in names if len(tree.css(name)) == 1]
    shared = [(Basis.NAME, name) for name in names if len(tree.css(name)) > 1]
    quote = _quoting(parts[0], steady or changed)
    wording = [(Basis.WORDING, quote)] if quote else []
    page = _this_page(tree)
    places = [
        (Basis.PLACE, f"{page} {_path(tree, node)}") for node in (parts[0], parts[-1]) if page
    ]
    # Words that have all just changed will change again.
    return own + (wording + places if steady else places + wording) + shared


def _parts_around(extract: Extract, block: int) -> Iterator[LexborNode]:
    """From the passage's own element outwards, while that is a part of the text and not most."""
    content, blocks = extract.selection.content, extract.zoning.blocks
    box, whole = extract.blocks[block].box, sum(each.size for each in extract.blocks)
    while box.parent:
        held = [index for index in content if box.start <= index < box.end]
        share = sum(blocks[index].size for index in held) / whole
        if extract.headline in held or (len(held) > 1 and share > _MOST_SHARE):
            return
        yield box.node
        box = box.parent


def _named(node: LexborNode) -> str | None:
    attributes, tag = node.attributes, _tag(node)
    identity = attributes.get("id") or ""
    if _NAME.fullmatch(identity):
        return f"{tag}#{identity}"
    if classes := list(filter(_NAME.fullmatch, (attributes.get("class") or "").split())):
        return ".".join([tag, *classes[:3]])
    if stem := _NUMBERED.match(identity):
        return f"{tag}[id^={_string(stem[1])}]"
    named = (name for name in _NAMING if _NAME.fullmatch(attributes.get(name) or ""))
    return next((f"{tag}[{name}={_string(attributes[name] or '')}]" for name in named), None)


def _quoting(node: LexborNode, phrases: list[str]) -> str | None:
    """Lexbor looks for the words in an element's own text nodes, as they are written."""
    texts = [each.text_content or "" for each in node.iter(include_text=True) if each.is_text_node]
    runs = (
        " ".join(words[start : start + length])
        for length in range(_QUOTED_WORDS, 1, -1)
        for words in map(str.split, phrases)
        for start in range(len(words) - length + 1)
    )
    usable = (run for run in runs if len(run) >= _SHORTEST_QUOTE and run.isprintable())
    quote = next((run for run in usable if any(run in text for text in texts)), None)
    return quote and f"{_tag(node)}:lexbor-contains({_string(quote)})"


def _this_page(tree: LexborHTMLParser) -> str | None:
    """Selectors are a site's, so one for a single page must say what that page calls itself."""
    for element, name in (
        ('link[rel="canonical"]', "href"),
        ('meta[property="og:url"]', "content"),
    ):
        node = tree.css_first(element)
        if (address := node and node.attributes.get(name)) and address.isprintable():
            return f"html:has({element}[{name}={_string(address)}])"
    title = tree.css_first("title")
    line = max((title.text() if title else "").splitlines(), key=len, default="").strip()
    return f"html:has(title:lexbor-contains({_string(line)}))" if line else None


def _path(tree: LexborHTMLParser, node: LexborNode) -> str:
    """From the nearest element above it that has a name of its own."""
    steps = []
    while (parent := node.parent) and node.tag != "body":
        alike = [each.mem_id for each in parent.iter() if each.tag == node.tag]
        steps.append(f"{_tag(node)}:nth-of-type({alike.index(node.mem_id) + 1})")
        if (name := _named(node := parent)) and len(tree.css(name)) == 1:
            return " > ".join([name, *reversed(steps)])
    return " > ".join(["body", *reversed(steps)])


def _tag(node: LexborNode) -> str:
    return (node.tag or "*").replace(":", "\\:")


def _string(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _texts(extract: Extract | None) -> list[str]:
    return [passage.text for passage in extract.passages] if extract else []


def _without(passages: list[str], others: list[str]) -> list[str]:
    return list((Counter(passages) - Counter(others)).elements())
