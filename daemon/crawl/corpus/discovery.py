"""From the links of a visited page to the frontier."""

import math
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ....refresh.page.findings import Link, LinkKind
from ....refresh.site.aliases import reduces_to
from ....refresh.site.shapes import Shape, shape_of
from ....refresh.site.url_facts import UrlFacts, facts_of
from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ....refresh.urls.names import logs_out
from ....refresh.urls.parsing import registered_domain, site_of
from ....refresh.urls.traps import is_document_url
from ...fetch.records import Cause
from ...store.connection import Database
from ...store.crawl import links, pages, scans, transitions
from ...store.crawl.intake import Intake
from ...store.records import Found, PageRow, Role, Why
from ...worker.messages import Links, Prepared, Text
from ..context import Context
from .appraisal import Appraiser, is_endorsed
from .claims.hints import Hints
from .frontier import LOGS_OUT, Frontier
from .learning import Learning
from .partition import Partition
from .priority import priority
from .seeding import Seeding
from .site_states import SiteStates

_ROLES = {LinkKind.FEED: Role.FEED, LinkKind.SITEMAP: Role.SITEMAP}
_LOST = (Status.GONE, Status.FAILED)
_FRONTIER_FACTOR, _FRONTIER_FLOOR = 5, 100_000


class LinkSource(Struct, frozen=True):
    """How a set of links was come by."""

    page: PageRow
    found: Found
    rank: int  # of the worker that found them
    foreign: bool = False  # the page is in a language that is not kept
    depth: int | None = None  # of the links, if not the page's own
    declared: bool = False  # robots.txt names them as sitemaps


class _Way(Struct, frozen=True, gc=False):
    """A link that is in scope, and how far from a seed it would put its page."""

    link: Link
    key: int
    facts: UrlFacts | None
    host: str
    role: Role
    depth: int
    detour: int
    named: bool  # its source brings it into scope


class Discovery:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        seeding: Seeding,
        frontier: Frontier,
        hints: Hints,
        partition: Partition,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._seeding, self._frontier, self._hints = seeding, frontier, hints
        self._partition = partition
        self._learning = Learning(db, context, frontier)
        self._led_on: int | None = None  # the page whose links last brought a likely article
        self.recount()

    def recount(self) -> None:
        self._waiting = pages.count_status(self._db, Status.QUEUED)

    def take(
        self,
        page: PageRow,
        found: Links | None,
        rank: int,
        foreign: bool = False,
        gist: bytes = b"",
    ) -> None:
        """Keep a visited page's links and follow the new ones. `gist` is of its text, if kept."""
        repeats = bool(gist) and self._learning.repeats(page, gist)
        self._led_on = None
        if found is None:
            return
        again = page.fetched_at is not None
        origin = Found.NEWS if again else Found.NO_NEW_TEXT if repeats else Found.LINK
        with self._hints.reading(page, found) as new:
            links.put(self._db, page.id, found.seen, found.targets)
            self._context.counts["links.updated"] += 1
            self.follow(LinkSource(page, origin, rank, foreign), new, found)

    def learn(self, before: PageRow, after: PageRow, text: Text | None) -> None:
        """Count what a visit gave for the patterns of its URL, once it has been recorded."""
        self._learning.learn(before, after, text, leads=self._led_on == after.id)
        self._led_on = None
        # A page that has changed and names another address may have been renamed.
        proper = text and before.listed and after.listed and text.canonical
        if not proper or address_key(proper) == address_key(after.url):
            return
        if reduces_to(after.url, proper) is None and site_of(proper) == site_of(after.url):
            self.follow(LinkSource(after, Found.NEWS, 0, depth=max(after.depth, 1)), [Link(proper)])

    def follow(self, source: LinkSource, found: Iterable[Link], told: Links | None = None) -> None:
        """The one way by which links enter the frontier. `told` has them in the same order."""
        intake = Intake(self._db)
        if ways := self._in_scope(source, found, told, intake):
            self._enter(source, ways, intake)
        for cause, count in intake.write(self._context.now).items():
            self._context.counts[f"refused.{cause}"] += count

    def admit_documents(self) -> Iterator[None]:
        """Take up the links to documents that an earlier release turned away."""
        for url in filter(is_document_url, links.refused_documents(self._db)):
            site = self._sites.find(site_of(url))
            for page in scans.nearest_stored(self._db, site.id, 1) if site else ():
                self.follow(LinkSource(page, Found.LINK, 0), [Link(url)])
            yield

    def _in_scope(
        self, source: LinkSource, found: Iterable[Link], told: Links | None, intake: Intake
    ) -> list[_Way]:
        parent, languages = source.page, self._context.settings.crawl.languages
        scope = self._seeding.scope
        prepared = zip(told.new, told.prepared, strict=False) if told else iter(())
        may_name = source.declared or parent.role is not Role.PAGE
        # A listing stands for the pages in it, so it adds no depth.
        depth = source.depth or max(parent.depth + (parent.role is Role.PAGE), 1)
        nested = parent.role is not Role.PAGE and source.depth is None
        ways = []
        for link in found:
            url, (as_told, ready) = link.url, next(prepared, (link, None))
            if ready is None or as_told.url != url:  # a feed's entry may stand for another page
                ready = Prepared(site_of(url))
            host, role = ready.site, _ROLES.get(link.kind)
            detour = parent.detour + 1 if (nested if role else source.foreign) else 0
            if languages and link.kind is LinkKind.ALTERNATE:
                if (link.language or "")[:2].lower() not in languages:
                    intake.refuse(url, host, Why.LANGUAGE, "it is marked as not wanted")
                    continue
                detour = 0
                if parent.depth == 0 and _same_owner(host, site_of(parent.url)):
                    self._seeding.land(parent.url, url)
            inside = scope.has_site(host) if role else scope.covers(url, host)
            named = (
                may_name and not inside and self._brings_into_scope(source, role or Role.PAGE, host)
            )
            if not (inside or named) or ((site := self._sites.find(host)) and site.row.removed):
                intake.refuse(url, host, Cause.OUT_OF_SCOPE, "it is outside the seeds' scope")
            else:
                key = address_key(url) if ready.key is None else ready.key
                ways.append(
                    _Way(link, key, ready.facts, host, role or Role.PAGE, depth, detour, named)
                )
        return ways

    def _enter(self, source: LinkSource, ways: list[_Way], intake: Intake) -> None:
        parent, home = source.page, self._sites[source.page.site_id].host
        known = pages.distances(self._db, [way.key for way in ways])
        appraiser = Appraiser(self._frontier.patterns, parent)
        for way in ways:
            link, key = way.link, way.key
            wall = way.host != home and self._partition.cross(parent.site_id, way.host, source.rank)
            if key in known:
                if _adds_nothing(source, way, known[key]):
                    continue
                intake.write_pages()
                page = pages.at(self._db, key)
                # The former address of a page that has been lost may be in use again.
                if page and (page.status not in _LOST or address_key(page.url) == key):
                    if not wall:
                        self._meet_again(page, source, link, way.depth, way.detour)
                    continue
            facts = way.facts or facts_of(link.url)
            if refused := self._refusal(source, link, facts):
                intake.refuse(link.url, way.host, *refused)
            else:
                self._add(source, way, facts, wall, appraiser, intake)
                known[key] = None

    def _refusal(self, source: LinkSource, link: Link, facts: UrlFacts) -> tuple[Why, str] | None:
        if link.text and link.template and logs_out(link.url, link.text):
            return Why.TRAP, LOGS_OUT
        if facts.refusal:
            return Why.TRAP, facts.refusal
        if self._waiting >= _FRONTIER_FLOOR and source.found is not Found.NEWS:
            most = max(_FRONTIER_FACTOR * self._context.settings.crawl.max_pages, _FRONTIER_FLOOR)
            if self._waiting >= most:
                return Why.FULL, f"{most:,} URLs are waiting already"
        return None

    def _add(
        self,
        source: LinkSource,
        way: _Way,
        facts: UrlFacts,
        wall: bool,
        appraiser: Appraiser,
        intake: Intake,
    ) -> None:
        link, role, now, frontier = way.link, way.role, self._context.now, self._frontier
        age = None if link.date is None else now - link.date
        site_id = self._sites.open(way.host).id
        appraisal = appraiser.appraise(link, role, site_id, facts)
        unlikely = appraisal.aside and appraisal.promise < 1
        worth = priority(Found.LINK if unlikely else source.found, role, way.depth, age)
        found = Found.NAMED if way.named else Found.ASIDE if appraisal.aside else source.found
        worth *= appraisal.promise
        page = pages.queued(
            intake.new_id(), link.url, site_id, role, way.depth, way.detour, found, worth, now
        )
        self._waiting += 1
        if not facts.ordinary and is_document_url(link.url):
            links.forget_refusal(self._db, link.url)
        if wall or link.text or appraisal.suspect:
            intake.add(way.key, page)
            intake.write_pages()
            page = self._admit(source, page, link, wall, appraisal.shape)
        else:
            intake.add(way.key, frontier.judge_unwritten(page, facts.ordinary))
        if appraisal.is_lead and page.cause != Why.SUPPRESSED:
            self._led_on = source.page.id

    def _admit(
        self, source: LinkSource, page: PageRow, link: Link, wall: bool, shape: Shape | None
    ) -> PageRow:
        if link.text:
            page = transitions.set_link_text(self._db, page, link.text)
        if not wall or self._frontier.skip_reason(page):
            return self._frontier.admit(page, shape)
        page = transitions.leave_to_finder(self._db, page, self._partition.finder(source.rank))
        return self._frontier.judge(page, (Why.PARTITION, "it is in another worker's partition"))

    def _brings_into_scope(self, source: LinkSource, role: Role, host: str) -> bool:
        """A seeded feed's entries are wanted wherever they are, and so are a site's sitemaps."""
        parent, home = source.page, site_of(source.page.url)
        if source.declared:
            return self._seeding.scope.has_site(home)
        if role is Role.SITEMAP:
            return parent.role is Role.SITEMAP and parent.found is Found.NAMED and host == home
        seeded = parent.found is Found.SEED and self._seeding.scope.has_site(home)
        return role is Role.PAGE and parent.role is not Role.PAGE and seeded

    def _reappraise(self, page: PageRow, source: LinkSource, link: Link) -> PageRow:
        """Another link to a page that has not been fetched may say more of it than the first."""
        parent = source.page
        if parent.role is Role.SITEMAP and page.role is Role.PAGE:
            self._frontier.patterns.note(page.site_id, shape_of(page.url), mapped=True)
        if page.found is not Found.ASIDE or not is_endorsed(parent, link, page.role):
            return page
        page = transitions.set_origin(self._db, page, source.found)
        worth = priority(source.found, page.role, page.depth, None) * page.importance
        page = transitions.reprioritize(self._db, page, worth, page.importance)
        return self._frontier.admit(page) if page.cause == Why.SUPPRESSED else page

    def _meet_again(
        self, page: PageRow, source: LinkSource, link: Link, depth: int, detour: int
    ) -> None:
        now, news = self._context.now, source.found is Found.NEWS
        page = self._frontier.approach(page, depth, detour)
        if page.status is Status.QUEUED or page.cause == Why.SUPPRESSED:
            page = self._reappraise(page, source, link)
        # A sitemap may have named the document first.
        if link.text and not page.link_text:
            page = transitions.set_link_text(self._db, page, link.text)
        if page.status is Status.QUEUED:
            if news and not link.template and page.found in (Found.LINK, Found.NO_NEW_TEXT):
                age = None if link.date is None else now - link.date
                raised = priority(Found.NEWS, page.role, page.depth, age) * page.importance
                transitions.reprioritize(
                    self._db, page, max(page.priority, raised), page.importance
                )
        elif source.declared and (page.status in _LOST or page.cause == Why.NO_SITEMAP):
            origin = Found.LINK if page.found is Found.GUESS else page.found
            self._ask_again(transitions.set_origin(self._db, page, origin))
        elif news and not link.template and page.status in _LOST and page.cause != Why.SET_ASIDE:
            self._ask_again(page)

    def _ask_again(self, page: PageRow) -> None:
        transitions.force_due(self._db, page, min(page.due or math.inf, self._context.now))


def _adds_nothing(source: LinkSource, way: _Way, distance: tuple[int, int] | None) -> bool:
    """Whether `_meet_again` would leave a known page as it is, so that its row need not be read."""
    if distance is None or way.depth < distance[0] or way.detour < distance[1]:
        return False
    news = source.found is Found.NEWS and not way.link.template
    return not (news or way.link.text or source.declared or source.page.role is Role.SITEMAP)


def _same_owner(host: str, other: str) -> bool:
    return host == other or registered_domain(host) == registered_domain(other)
