"""A parsed HTML page and what its head declares."""

import re
from collections.abc import Iterable
from functools import cached_property
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from ..findings import Rules
from .blocks import outline
from .complexity import excess
from .embedded_text import embedded_article
from .outline import SENTENCE, Outline

# Names that a page may give several times, each of which counts.
_REPEATABLE = frozenset(("robots", "refreshd", "article:tag", "citation_author", "dc.creator"))
_NOT_CONTENT = frozenset(
    ("script", "style", "noscript", "template", "nav", "header", "footer", "aside", "dialog")
)
# In characters of sentences: a loading note and a cookie notice, but not two paragraphs.
_MOST_IN_A_SHELL = 250
_MOST_ANCESTORS = 30
# A browser that runs scripts reads <noscript> as text, so a frame left open there swallows nothing.
_OPEN_IFRAME = re.compile(rb"(<iframe\b[^<>]*+>)(?=\s*+</noscript)")
_LONGEST_REPEATED = 10_000
_SPECIAL_LINKS = (
    'a:is([rel*="nofollow" i], [download], [type*="pdf" i]), iframe, '
    '[onclick*="location"], [onclick*="open("], [data-href]:not(a)'
)

Element = tuple[LexborNode, dict[str, str | None]]
"""With its attributes."""


class Markup:
    def __init__(self, html: bytes, rules: Rules) -> None:
        self.html = html
        self.problems: list[str] = []
        self._rules = rules
        self.tree = LexborHTMLParser(
            _OPEN_IFRAME.sub(rb"\1</iframe>", html), options=LexborDocumentOptions.WO_EVENTS
        )
        self.title = ""
        self.meta: dict[str, str] = {}
        """The first value of each name, but all, a line each, of those that may be repeated."""
        self.head_links: list[dict[str, str | None]] = []
        self.linked_data: list[str] = []
        self.embedded: list[str] = []
        """Where image maps and frames lead."""
        self.base: str | None = None
        self.has_scripts = False
        self._scripts: list[LexborNode] = []
        self._landmarks: list[LexborNode] = []
        self._paragraphs: list[LexborNode] = []
        for node in self.tree.css("meta, link, script, title, base, area, frame, h1, main, p"):
            if (tag := node.tag) == "p":
                self._paragraphs.append(node)
                continue
            attributes = node.attributes
            if tag == "script":
                if "ld+json" in (attributes.get("type") or ""):
                    self.linked_data.append(node.text())
                else:
                    self.has_scripts = True
                    self._scripts.append(node)
            elif tag == "link":
                if attributes.get("rel") != "stylesheet":
                    self.head_links.append(attributes)
            elif tag in ("h1", "main"):
                self._landmarks.append(node)
            elif tag == "base":
                self.base = self.base or attributes.get("href")
            elif tag in ("area", "frame"):
                if reference := attributes.get("href") or attributes.get("src"):
                    self.embedded.append(reference)
            # Many sites tell browsers without scripts, and only those, to go elsewhere.
            elif (parent := node.parent) and parent.tag not in ("noscript", "svg", "symbol", "g"):
                if tag == "meta":
                    self._note_meta(attributes)
                else:
                    self.title = self.title or node.text()
        self.is_filled = self.is_bare and self._fill()
        """Whether the text is from the page's data, so that its scripts bear on its content."""

    @cached_property
    def is_bare(self) -> bool:
        """Whether it has scripts, and says next to nothing without them."""
        body = self.tree.body
        if body is None or not (self.has_scripts or self.linked_data or "onload" in body.attrs):
            return False
        texts = (node for node in body.traverse(include_text=True) if node.is_text_node)
        return not _say_much(self._paragraphs) and not _say_much(texts)

    @cached_property
    def scripts(self) -> list[str]:
        """The code that is written in the page itself."""
        on_load = self.tree.body and self.tree.body.attrs.get("onload")
        return list(filter(None, [*(node.text() for node in self._scripts), on_load]))

    @cached_property
    def anchors(self) -> list[Element]:
        return [(node, node.attributes) for node in self.tree.css("a[href]")]

    @cached_property
    def special_links(self) -> list[Element]:
        """What leads somewhere and is no plain link, of all kinds: each search is a walk."""
        nodes = {node.mem_id: node for node in self.tree.css(_SPECIAL_LINKS)}
        return [(node, node.attributes) for node in nodes.values()]

    def _fill(self) -> bool:
        """Put into the tree the article that the page's scripts would, if it came with them."""
        headings = [node.text(strip=True) for node in self._landmarks if node.tag == "h1"]
        titles = [self.title, self.meta.get("og:title", ""), *headings]
        props = (
            value
            for node in self.tree.css("body > *, body > * > *")[:200]
            for value in node.attributes.values()
            if value and value.startswith('{"')
        )
        found = embedded_article([*self.linked_data, *self.scripts, *props], titles)
        body = self.tree.body
        if found is None or body is None or excess(found.html.encode(errors="replace")):
            return False
        article = self.tree.create_node("article")
        heading = "" if found.title in headings else f"<h1>{escape(found.title)}</h1>"
        article.inner_html = (heading + found.html).encode(errors="replace").decode()
        shown = body.clone()
        shown.strip_tags(["script", "template"])
        if "".join(article.text().split())[-SENTENCE:] in "".join(shown.text().split()):
            return False
        (body.css_first("main") or body).insert_child(article)
        self._landmarks = self.tree.css("h1, main")
        return True

    def _note_meta(self, attributes: dict[str, str | None]) -> None:
        content = attributes.get("content") or ""
        for attribute in ("property", "name", "itemprop", "http-equiv"):
            if attribute not in attributes:
                continue
            name = (attributes[attribute] or "").strip().lower()
            if name in _REPEATABLE and name in self.meta:
                if len(self.meta[name]) < _LONGEST_REPEATED:
                    self.meta[name] += f"\n{content}"
            elif name and not self.meta.get(name):
                self.meta[name] = content

    @property
    def declared_language(self) -> str | None:
        root = self.tree.root
        return (root and root.attrs.get("lang")) or self.meta.get("content-language")

    def outline(self, skim: bool) -> Outline:
        body = self.tree.body or self.tree.create_node("body")
        selector = self._rules.content_selector
        chosen = self._matches(selector) if selector else set[int]()
        ignored = set[int]().union(*map(self._matches, self._rules.ignore_selectors))
        return outline(body, chosen, ignored, self._vital() if skim and not chosen else None)

    def _vital(self) -> set[int]:
        """The elements around a headline or the main part, whatever their names."""
        vital: set[int] = set()
        for node in self._landmarks:
            while node is not None and node.mem_id not in vital:
                vital.add(node.mem_id)
                node = node.parent
        return vital

    def _matches(self, selector: str) -> set[int]:
        try:
            return {node.mem_id for node in self.tree.css(selector)}
        except SelectolaxError:
            if (problem := f"{selector!r} is not a CSS selector") not in self.problems:
                self.problems.append(problem)
            return set()


def _say_much(nodes: Iterable[LexborNode]) -> bool:
    said = 0
    for node in nodes:
        length = len(node.text(strip=True))
        if length >= SENTENCE // 2 and not _is_apart(node):
            said += length
            if said > _MOST_IN_A_SHELL:
                return True
    return False


def _is_apart(node: LexborNode | None) -> bool:
    for _ in range(_MOST_ANCESTORS):
        if node is None or node.tag in _NOT_CONTENT:
            return node is not None
        node = node.parent
    return False
