"""A parsed HTML page and what its head declares."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from ..findings import Rules
from .blocks import outline
from .outline import Outline


class Markup:
    def __init__(self, html: bytes, rules: Rules) -> None:
        self.html = html
        self.problems: list[str] = []
        self._rules = rules
        self.tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
        self.title = ""
        self.meta: dict[str, str] = {}
        self.head_links: list[dict[str, str | None]] = []
        self.linked_data: list[str] = []
        self.embedded: list[str] = []
        """Where image maps and frames lead."""
        self.base: str | None = None
        self.has_scripts = False
        self._landmarks = []
        for node in self.tree.css("meta, link, script, title, base, area, frame, h1, main"):
            tag, attributes = node.tag, node.attributes
            if tag == "script":
                if "ld+json" in (attributes.get("type") or ""):
                    self.linked_data.append(node.text())
                else:
                    self.has_scripts = True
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

    def _note_meta(self, attributes: dict[str, str | None]) -> None:
        content = attributes.get("content") or ""
        for attribute in ("property", "name", "itemprop", "http-equiv"):
            if (name := (attributes.get(attribute) or "").strip().lower()) == "robots":
                self.meta[name] = f"{self.meta.get(name, '')},{content}"
            elif name:
                self.meta.setdefault(name, content)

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
