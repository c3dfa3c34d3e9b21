"""An HTML page, before any plan. Each step is taken when it is first asked for."""

from functools import cached_property

from ..findings import Capture, Rules
from .links import LinkResolver, directives
from .markup import Markup
from .metadata import declared_title, headline_index
from .outline import SENTENCE, TextBlock, size_of
from .shown_media import shows_media
from .zones import Zone
from .zoning import Zoning


class HtmlPage:
    def __init__(self, capture: Capture, rules: Rules, markup: Markup, encoding: str) -> None:
        self.capture = capture
        self.url = capture.url
        self.failed = capture.status >= 400
        self.rules = rules
        self.markup = markup
        self.encoding = encoding
        self._headlines: dict[frozenset[int], int | None] = {}
        self.directives = directives(capture.robots_header, markup)
        # A Refresh header does what the meta tag does, and comes first.
        if refresh := dict(capture.headers).get("refresh"):
            markup.meta["refresh"] = refresh.encode("latin-1", "replace").decode(errors="replace")

    @cached_property
    def zoning(self) -> Zoning:
        """With the menus skimmed."""
        zoning = Zoning(outline := self.markup.outline(skim=True))
        pairs = zip(zoning.blocks, zoning.zones(frozenset()), strict=True)
        is_wordless = all(zone > Zone.TEASERS and b.unlinked < 2 * SENTENCE for b, zone in pairs)
        if is_wordless and (title := declared_title(self.markup)) and shows_media(self.markup):
            # A photo or a video with no words of its own is stored as its title.
            body = outline.boxes[-1]
            outline.blocks.append(TextBlock(title, body, 0, size_of(title)))
            body.end += 1
            return Zoning(outline)
        return zoning

    @cached_property
    def full_zoning(self) -> Zoning:
        return Zoning(self.markup.outline(skim=False))

    def zoning_for(self, opened: frozenset[int]) -> Zoning:
        return self.zoning if opened.isdisjoint(self.zoning.outline.skimmed) else self.full_zoning

    def headline(self, opened: frozenset[int]) -> int | None:
        if opened not in self._headlines:
            zoning = self.zoning_for(opened)
            zones = zoning.zones(opened)
            self._headlines[opened] = headline_index(self.markup, zoning.blocks, zones)
        return self._headlines[opened]

    @cached_property
    def resolver(self) -> LinkResolver:
        return LinkResolver(self.markup, self.url, self.encoding)
