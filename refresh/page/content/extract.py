"""What one plan makes of a page. Each step is taken when it is first asked for."""

from bisect import bisect_left
from functools import cached_property

from msgspec.structs import replace

from ...arabic.fold import fold_for_comparison
from ...arabic.language import detect_language
from ..findings import Block, Document, Kind, Link
from ..html.announced import with_announced
from ..html.html_page import HtmlPage
from ..html.links import canonical, page_links
from ..html.outline import SENTENCE
from ..html.zones import Zone
from ..html.zoning import Zoning
from ..metadata.fields import PageFields
from ..text.text_forms import PassageForms, compared_digest, read_line, short_digest, text_digest
from ..version import recipe_of
from .comments import reader_comments
from .masking import passages_of
from .peripheral import peripheral_slots
from .plan import Plan, SelectedBlocks, select
from .redirect_note import without_redirect_note
from .repeats import without_repeats
from .structure import structure_of


class Extract:
    def __init__(
        self, page: HtmlPage, zoning: Zoning, plan: Plan, selection: SelectedBlocks
    ) -> None:
        self.page = page
        self.zoning = zoning
        self.plan = plan
        self.selection = selection
        self.blocks = [zoning.blocks[index] for index in selection.content]
        self.problems = list(page.markup.problems)
        if page.rules.content_selector and not zoning.outline.chosen:
            self.problems.append(
                f"content_selector {page.rules.content_selector!r} matches no text"
            )

    def replanned(self, plan: Plan) -> "Extract":
        """The same blocks, under a plan that mutes others of them."""
        return Extract(self.page, self.zoning, plan, self.selection)

    @cached_property
    def selected_digest(self) -> int:
        return short_digest([self.title or "", *(block.text for block in self.blocks)])

    @property
    def headline(self) -> int | None:
        return self.page.headline(self.plan.opened)

    @cached_property
    def fields(self) -> PageFields:
        outline, zones = self.zoning.outline, self.zoning.zones(self.plan.opened)
        content = self.selection.content
        return PageFields(self.page, outline, zones, content, self.headline, self.plan.is_hub)

    @property
    def title(self) -> str | None:
        return self.fields.title

    @cached_property
    def passages(self) -> list[PassageForms]:
        guarded = self.plan.is_hub or self.zoning.outline.chosen
        peripheral = frozenset[int]() if guarded else peripheral_slots(self.blocks)
        above = 0 if self.zoning.outline.chosen else self._above()
        found = passages_of(self.blocks, above, peripheral, self.plan.muted, self.page.rules.exact)
        if not self.zoning.outline.chosen:
            found = without_repeats(self.blocks, found)
        return without_redirect_note(self.page, self.blocks, found)

    def _above(self) -> int:
        """How many blocks stand before the headline or, without one, before the first text."""
        if self.headline is not None:
            return bisect_left(self.selection.content, self.headline)
        starts = (i for i, b in enumerate(self.blocks) if b.is_heading or b.size >= SENTENCE)
        return next(starts, 0)

    @cached_property
    def digest(self) -> bytes:
        return text_digest(self.compared_title, self.passages, self.plan.is_hub)

    @cached_property
    def peripheral_digest(self) -> int:
        return compared_digest(p.compared for p in self.passages if p.is_peripheral and p.compared)

    @cached_property
    def compared_title(self) -> str:
        return read_line(self.title or "", self.page.rules.exact).compared

    @property
    def size(self) -> int:
        return sum(len(passage.compared) for passage in self.passages)

    @property
    def count(self) -> int:
        return sum(bool(passage.compared) for passage in self.passages)

    @cached_property
    def links(self) -> tuple[Link, ...]:
        page = self.page
        if "nofollow" in page.directives:
            return ()
        content = set(self.selection.content)
        if self.plan.is_hub:
            # A picture's link comes before the headline that it belongs to.
            zones = self.zoning.zones(self.plan.opened)
            content.update(index for index, zone in enumerate(zones) if zone <= Zone.TEASERS)
        elif content:
            # Links in the story's own box are its author's, though they are not its text.
            zones, first, last = self.zoning.zones(self.plan.opened), min(content), max(content)
            box = self.zoning.blocks[first].box
            while box.parent and box.end <= last:
                box = box.parent
            content.update(i for i in range(first, box.end) if zones[i] is Zone.BODY)
        anchors = self.zoning.outline.anchors
        own = (href for href, block in anchors if block in content)
        links, problem = page_links(page.markup, page.resolver, own, (href for href, _ in anchors))
        if problem:
            self.problems.append(problem)
        return with_announced(page, links)

    def document(self) -> Document:
        page, passages = self.page, self.passages
        texts = tuple(passage.text for passage in passages)
        return Document(
            kind=Kind.HUB if self.plan.is_hub else Kind.ARTICLE,
            encoding=page.encoding,
            title=self.title,
            language=detect_language("\n".join(texts), page.markup.declared_language),
            published=self.fields.published,
            canonical=canonical(page.markup, page.resolver),
            passages=texts,
            compared=tuple(passage.compared for passage in passages),
            digest=self.digest,
            recipe=f"{recipe_of(page.rules):08x}",
            details=replace(self.fields.details, blocks=self._structure(), comments=self.comments),
        )

    @property
    def comments_digest(self) -> int:
        is_exact = self.page.rules.exact
        return short_digest(self.comments if is_exact else map(fold_for_comparison, self.comments))

    @cached_property
    def comments(self) -> tuple[str, ...]:
        return reader_comments(self.zoning.blocks, self.zoning.zones(self.plan.opened))

    def _structure(self) -> tuple[Block, ...]:
        headline = None if self.headline is None else self.zoning.blocks[self.headline]
        return structure_of((self.blocks[p.block] for p in self.passages), headline)


def read(page: HtmlPage, plan: Plan) -> Extract | None:
    """None if the plan is for another layout."""
    zoning = page.zoning_for(plan.opened)
    selection = select(zoning, plan)
    return None if selection is None else Extract(page, zoning, plan, selection)
