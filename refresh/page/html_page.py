"""An HTML page, and what one plan makes of it. Each step is taken when it is first asked for."""

from bisect import bisect_left
from functools import cached_property

from ..arabic.language import detect_language
from .findings import Capture, Document, Forwarded, Kind, Link, Refused, Rules, Verdict
from .fringe import fringe_slots
from .links import Resolver, canonical, directives, meta_refresh, page_links
from .markup import Markup
from .masking import passages_of
from .memo import recipe_of
from .metadata import headline_index, published, title_of
from .notices import Wording, is_shell, notice
from .outline import SENTENCE, Block, enclosing_article
from .plan import Plan, Selection, select
from .reading import Passage, compared_digest, read_line, short_digest, text_digest
from .survey import Survey
from .urls import url_key
from .zones import Zone

# A page that waits longer than this before it moves on is meant to be read.
_LONGEST_FORWARDING_DELAY = 10
_LONGEST_FORWARDING_NOTE = 400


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
    def survey(self) -> Survey:
        """With the menus skimmed."""
        return Survey(self.markup.outline(skim=True))

    @cached_property
    def full_survey(self) -> Survey:
        return Survey(self.markup.outline(skim=False))

    def survey_for(self, opened: frozenset[int]) -> Survey:
        return self.survey if opened.isdisjoint(self.survey.outline.skimmed) else self.full_survey

    def headline(self, opened: frozenset[int]) -> int | None:
        if opened not in self._headlines:
            survey = self.survey_for(opened)
            zones = survey.zones(opened)
            self._headlines[opened] = headline_index(self.markup, survey.blocks, zones)
        return self._headlines[opened]

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.markup, self.url, self.encoding)

    def read(self, plan: Plan) -> "Extract | None":
        """None if the plan is for another layout."""
        survey = self.survey_for(plan.opened)
        selection = select(survey, plan)
        return None if selection is None else Extract(self, survey, plan, selection)


class Extract:
    def __init__(self, page: HtmlPage, survey: Survey, plan: Plan, selection: Selection) -> None:
        self.page = page
        self.survey = survey
        self.plan = plan
        self.selection = selection
        self.blocks = [survey.blocks[index] for index in selection.content]
        self.problems = list(page.markup.problems)
        if page.rules.content_selector and not survey.outline.chosen:
            self.problems.append(
                f"content_selector {page.rules.content_selector!r} matches no text"
            )

    def replanned(self, plan: Plan) -> "Extract":
        """The same blocks, under a plan that mutes others of them."""
        return Extract(self.page, self.survey, plan, self.selection)

    @cached_property
    def selected_digest(self) -> int:
        markup = self.page.markup
        titles = (markup.title, markup.meta.get("og:title", ""))
        return short_digest([*titles, *(block.text for block in self.blocks)])

    @property
    def headline(self) -> int | None:
        return self.page.headline(self.plan.opened)

    @cached_property
    def title(self) -> str | None:
        index = self.headline
        return title_of(self.page.markup, None if index is None else self.survey.blocks[index])

    @cached_property
    def passages(self) -> list[Passage]:
        guarded = self.plan.is_hub or self.survey.outline.chosen
        fringe = frozenset[int]() if guarded else fringe_slots(self.blocks)
        above = 0 if self.survey.outline.chosen else self._above()
        return passages_of(self.blocks, above, fringe, self.plan.muted, self.page.rules.exact)

    def _above(self) -> int:
        """How many blocks stand before the headline or, without one, before the first text."""
        if self.headline is not None:
            return bisect_left(self.selection.content, self.headline)
        starts = (i for i, b in enumerate(self.blocks) if b.is_heading or len(b.text) >= SENTENCE)
        return next(starts, 0)

    @cached_property
    def digest(self) -> bytes:
        return text_digest(self.compared_title, self.passages, self.plan.is_hub)

    @cached_property
    def core_digest(self) -> int:
        core = (p.compared for p in self.passages if not p.in_fringe and p.compared)
        return compared_digest([self.compared_title, *core])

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
            zones = self.survey.zones(self.plan.opened)
            content.update(index for index, zone in enumerate(zones) if zone <= Zone.TEASERS)
        anchors = self.survey.outline.anchors
        own = (href for href, block in anchors if block in content)
        links, problem = page_links(page.markup, page.resolver, own, (href for href, _ in anchors))
        if problem:
            self.problems.append(problem)
        return links

    def objection(self) -> Refused | Forwarded | None:
        """Why this is not to be taken as the page's content, if there is a reason."""
        page, wording = self.page, self._wording()
        if refused := notice(wording, page.markup, page.failed):
            return refused
        if refresh := meta_refresh(page.markup, page.resolver):
            delay, url = refresh
            brief = delay <= _LONGEST_FORWARDING_DELAY and wording.prose < _LONGEST_FORWARDING_NOTE
            if (brief or not delay or not self.blocks) and url_key(url) != url_key(page.url):
                return Forwarded(url)
        if "noindex" in page.directives and page.rules.obey_noindex:
            return Refused(Verdict.NOINDEX, "the page asks not to be indexed", self.links)
        if is_shell(wording, page.markup):
            reason = "the page needs JavaScript: it is a shell that scripts fill"
            return Refused(Verdict.NEEDS_JAVASCRIPT, reason, self.links)
        if not wording.prose > SENTENCE and not self.passages:
            return Refused(Verdict.EMPTY, "the page has no text", self.links)
        return None

    def _wording(self) -> Wording:
        zones = self.survey.zones(self.plan.opened)
        pairs = zip(self.selection.content, self.blocks, strict=True)
        own = [block for index, block in pairs if zones[index] is not Zone.TEASERS]
        prose = sum(block.unlinked for block in own if not block.is_heading)
        headings = [self.page.markup.title]
        for block in own[:6]:
            if block.unlinked >= SENTENCE and not block.is_heading:
                break
            if block.is_heading and not block.is_link:
                headings.append(block.text)
        passages = [block.text for block in own[:40] if not block.is_link]
        return Wording(headings, passages, prose, sum(block.is_link for block in self.blocks))

    def document(self) -> Document:
        page, passages = self.page, self.passages
        texts = tuple(passage.text for passage in passages)
        return Document(
            kind=Kind.HUB if self.plan.is_hub else Kind.ARTICLE,
            encoding=page.encoding,
            title=self.title,
            language=detect_language("\n".join(texts), page.markup.declared_language),
            published=published(page.markup, page.url, self._near_headline()),
            canonical=canonical(page.markup, page.resolver),
            passages=texts,
            compared=tuple(passage.compared for passage in passages),
            digest=self.digest,
            recipe=f"{recipe_of(page.rules):08x}",
        )

    def _near_headline(self) -> list[Block]:
        """Where an article's date line may be, the likeliest first."""
        if self.plan.is_hub or not self.blocks:
            return []
        content, survey = self.selection.content, self.survey
        zones = survey.zones(self.plan.opened)
        start = content[0] if self.headline is None else self.headline
        following = range(start, min(start + 12, len(zones)))
        indexes = dict.fromkeys([*following, *content[:12], *content[-4:]])
        near = [survey.blocks[index] for index in indexes if zones[index] <= Zone.DOUBTFUL]
        # The article's own footer or bar of buttons may hold the date too.
        edges = (start + 1, start + 2, content[-1] + 1, content[-1] + 2)
        article = enclosing_article(survey.blocks[start].box)
        return near + [survey.blocks[index] for index in edges if article and index < article.end]
