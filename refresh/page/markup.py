"""A parsed HTML page: what its head declares, and a cheap digest of all that a reader sees."""

from functools import cached_property

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError
from xxhash import xxh3_64

from .blocks import Outline, outline
from .findings import Rules

_UNSEEN = ["script", "style", "svg", "select"]
_META_THAT_MATTERS = ("og:title", "robots", "refreshd", "refresh")


class Markup:
    def __init__(self, html: bytes, rules: Rules) -> None:
        self.html = html
        self.problems: list[str] = []
        self._rules = rules
        self.tree = tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
        self.meta: dict[str, str] = {}
        self.head_links: list[dict[str, str | None]] = []
        self.linked_data: list[str] = []
        self.embedded: list[str] = []
        """Where image maps and frames lead."""
        self.base: str | None = None
        self.has_scripts = False
        for node in tree.css("meta, link, base, script, area, frame"):
            self._note(node)
        tree.strip_tags(_UNSEEN)
        title = tree.css_first("title")
        self.title = title.text() if title else ""

    def _note(self, node: LexborNode) -> None:
        tag, attributes = node.tag, node.attrs
        if tag == "script":
            if "ld+json" in attributes.sget("type"):
                self.linked_data.append(node.text())
            else:
                self.has_scripts = True
        elif tag == "meta":
            # Many sites tell browsers without scripts, and only those, to go elsewhere.
            if (parent := node.parent) and parent.tag == "noscript":
                return
            for attribute in ("property", "name", "itemprop", "http-equiv"):
                if (name := attributes.sget(attribute).strip().lower()) == "robots":
                    self.meta[name] = f"{self.meta.get(name, '')},{attributes.sget('content')}"
                elif name:
                    self.meta.setdefault(name, attributes.sget("content"))
        elif tag in ("area", "frame"):
            self.embedded.append(attributes.sget("href") or attributes.sget("src"))
        elif tag == "base":
            self.base = self.base or attributes.get("href")
        elif attributes.get("rel") != "stylesheet":
            self.head_links.append(node.attributes)

    @property
    def declared_language(self) -> str | None:
        root = self.tree.root
        return (root and root.attrs.get("lang")) or self.meta.get("content-language")

    @cached_property
    def references(self) -> list[str]:
        """Where every link on the page leads, as written."""
        written = (anchor.attrs.get("href") for anchor in self.tree.tags("a"))
        return [href for href in written if href and href[0] != "#"]

    def visible_digest(self, context: str) -> int:
        """Equal for two bodies that differ only in scripts, styles, comments and attributes."""
        body = self.tree.body
        parts = [
            context,
            self.title,
            self.base or "",
            *(self.meta.get(name, "") for name in _META_THAT_MATTERS),
            *(link.get("href") or "" for link in self.head_links if link.get("rel") == "alternate"),
            *self.references,
            *self.embedded,
            body.text(separator="\0") if body else "",
        ]
        return xxh3_64("\0".join(parts).encode()).intdigest()

    @cached_property
    def outline(self) -> Outline:
        body = self.tree.body or self.tree.create_node("body")
        selector = self._rules.content_selector
        chosen = self._matches(selector) if selector else set[int]()
        ignored = set[int]().union(*map(self._matches, self._rules.ignore_selectors))
        return outline(body, chosen, ignored)

    def _matches(self, selector: str) -> set[int]:
        try:
            return {node.mem_id for node in self.tree.css(selector)}
        except SelectolaxError:
            self.problems.append(f"{selector!r} is not a CSS selector")
            return set()
