"""An HTML page, before any plan. Each step is taken when it is first asked for."""

from functools import cached_property

from ..findings import Capture, Rules
from .links import LinkResolver, directives
from .markup import Markup
from .metadata import headline_index
from .zoning import Zoning


class HtmlPage:
    def __init__(self, capture: Capture, rules: Rules, markup: Markup, encoding: str) -> None:
        self.url = capture.url
        self.failed = capture.status >= 400
        self.rules = rules
        self.markup = markup
        self.encoding = encoding
        self._headlines: dict[frozenset[int], int | None] = {}
        self.directives = directives(capture.robots_header, markup)

    @cached_property
    def survey(self) -> Zoning:
        """With the menus skimmed."""
        return Zoning(self.markup.outline(skim=True))

    @cached_property
    def full_survey(self) -> Zoning:
        return Zoning(self.markup.outline(skim=False))

    def survey_for(self, opened: frozenset[int]) -> Zoning:
        return self.survey if opened.isdisjoint(self.survey.outline.skimmed) else self.full_survey

    def headline(self, opened: frozenset[int]) -> int | None:
        if opened not in self._headlines:
            survey = self.survey_for(opened)
            zones = survey.zones(opened)
            self._headlines[opened] = headline_index(self.markup, survey.blocks, zones)
        return self._headlines[opened]

    @cached_property
    def resolver(self) -> LinkResolver:
        return LinkResolver(self.markup, self.url, self.encoding)
