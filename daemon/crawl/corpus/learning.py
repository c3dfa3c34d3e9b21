"""From what a visit gave to the records of its URL's patterns, and on to the frontier."""

from msgspec.structs import replace

from ....refresh.link_sets import unpack_targets
from ....refresh.page.findings import Kind, Verdict
from ....refresh.site import patterns as model
from ....refresh.site.aliases import reduces_to
from ....refresh.site.shapes import LinkingPage, Shape, Via, first_page, shape_of
from ....refresh.site.yields import Yield, repetition, with_gist
from ....refresh.status import Status
from ....refresh.urls.address import address_key
from ....refresh.urls.scope import is_home
from ...fetch.records import Cause
from ...store.connection import Database
from ...store.crawl import links, pages
from ...store.crawl.url_patterns import Key, page_shape
from ...store.records import Found, PageRow, Role, Why
from ...worker.messages import Text
from ..context import Context
from .frontier import Frontier

_BY_CAUSE: dict[str | None, Yield] = {
    Verdict.NOINDEX: Yield.NOINDEX,
    Verdict.EMPTY: Yield.EMPTY,
    Verdict.UNSUPPORTED: Yield.EMPTY,
    Cause.UNSUPPORTED_TYPE: Yield.EMPTY,
    Verdict.NOT_FOUND: Yield.MISSING,
    Why.WALL: Yield.FORM,
    Why.HTTP: Yield.FORM,
    Why.REDIRECT: Yield.FORM,  # for now, so most likely to a login page
    Cause.OUT_OF_SCOPE: Yield.FORM,
}
# So many of a page's own links are looked at to tell a list from an article.
_SAMPLED, _LEAST_IN_A_LIST = 8, 5
_SENTENCE, _FEW_LABELS = 60, 250  # in characters


class Learning:
    def __init__(self, db: Database, context: Context, frontier: Frontier) -> None:
        self._db, self._context = db, context
        self._frontier, self._patterns = frontier, frontier.patterns

    def repeats(self, page: PageRow, gist: bytes) -> bool:
        """Whether a page's first text is that of an earlier page of its pattern."""
        shape = None if page.version else page_shape(page)
        return shape is not None and self._repetition(page, shape, gist) is not None

    def learn(self, before: PageRow, after: PageRow, text: Text | None, leads: bool) -> None:
        """Count a visit. `leads` says whether its links brought likely pages that were unknown."""
        first = before.fetched_at is None and not (before.version or before.failures)
        if not (first or before.role is Role.FEED or after.version > before.version):
            return None
        if (shape := page_shape(before)) is None or not shape.patterns:
            return None
        if before.role is Role.FEED:
            return self._learn_of_feed(before, after, shape, first, leads)
        if not first:
            # What stood behind a wall, or was an empty day, may have text by now.
            worthless = model.verdict(shape, self._patterns.lookup(before.site_id, shape.via))
            if worthless and text and self._of_text(after, shape, text, False) is Yield.TEXT:
                self._count(before, shape, Yield.TEXT, text.gist)
            return None

        if after.id != before.id or after.is_alias:
            found = self._of_alias(before, shape, text)
        elif after.listed and text:
            found = self._of_text(after, shape, text, leads)
        else:
            found = self._of_refusal(after, shape, leads)
        if found:
            self._count(before, shape, found, text.gist if text else b"", text and text.canonical)
        if found is Yield.LEADS and shape.paging:
            self._count(before, shape_of(first_page(before.url), shape.via), found)
        return None

    def _learn_of_feed(
        self, before: PageRow, after: PageRow, shape: Shape, first: bool, leads: bool
    ) -> None:
        if leads:
            return self._count(before, shape, Yield.LEADS) if first else None
        if before.found is Found.ASIDE:
            counts = first and after.status is not Status.QUEUED and not _is_retried(after)
        else:  # as an earlier release stored them
            own = self._patterns.get(Key(before.site_id, shape.pattern, shape.via))
            counts = not first and before.id not in own.copies and self._names_only_its_page(after)
        if counts:
            self._count(before, shape, Yield.LISTING)
        return None

    def _names_only_its_page(self, feed: PageRow) -> bool:
        """As the feed of a page's comments does."""
        targets = self._targets(feed) if feed.status is Status.STORED else []
        page = pages.at(self._db, targets[0]) if len(targets) == 1 else None
        return page is not None and LinkingPage(page.url).has_feed(feed.url)

    def _of_alias(self, page: PageRow, shape: Shape, text: Text | None) -> Yield | None:
        original = pages.find(self._db, page.url)
        if original is None or shape_of(original.url, shape.via).pattern == shape.pattern:
            return None  # another name for one of its own kind
        proper = (text and text.canonical) or original.url
        derived = shape.via is Via.ASIDE and "?" not in proper
        return Yield.COPY if derived or reduces_to(page.url, proper) is not None else Yield.ALIAS

    def _of_text(self, page: PageRow, shape: Shape, text: Text, leads: bool) -> Yield:
        if leads and text.kind is Kind.HUB:
            return Yield.LEADS
        if repeated := self._repetition(page, shape, text.gist):
            return Yield.LEADS if leads else repeated
        if text.kind is Kind.HUB and self._lists_others(page, shape, 1):
            return Yield.LISTING
        stored = pages.get(self._db, page.id)
        original = stored and stored.duplicate_of and pages.get(self._db, stored.duplicate_of)
        if not stored or not original:
            thin = shape.via is Via.ASIDE and not leads and _is_thin(text)
            return Yield.EMPTY if thin else Yield.TEXT
        if leads:
            return Yield.LEADS
        if shape_of(original.url, shape.via).pattern == shape.pattern:
            return Yield.ALIKE
        named = text.canonical and not is_home(text.canonical)
        if named and address_key(text.canonical or "") == address_key(original.url):
            return Yield.COPY
        if self._frontier.has_own_text(stored):
            return Yield.ALIKE
        derived = shape.via is Via.ASIDE or reduces_to(page.url, original.url) is not None
        return Yield.COPY if derived else Yield.ALIAS

    def _of_refusal(self, page: PageRow, shape: Shape, leads: bool) -> Yield | None:
        if leads:
            return Yield.LEADS
        found = _BY_CAUSE.get(page.cause)
        # An error or a redirect may be the whole site's, and says little of plain links.
        unsure = shape.via is Via.LINK and page.cause != Why.WALL
        if found is Yield.FORM and (unsure or _is_retried(page)):
            return None
        if found is Yield.NOINDEX and self._lists_others(page, shape, _LEAST_IN_A_LIST):
            return Yield.LISTING
        return found

    def _repetition(self, page: PageRow, shape: Shape, gist: bytes) -> Yield | None:
        gists = self._patterns.get(Key(page.site_id, shape.pattern, shape.via)).gists
        return repetition(gists, page.url, gist)

    def _lists_others(self, page: PageRow, shape: Shape, least: int) -> bool:
        """Whether its own links lead mostly to pages of other patterns, as a list's do."""
        known = filter(None, (pages.at(self._db, key) for key in self._targets(page)[:_SAMPLED]))
        others = [shape_of(each.url).pattern != shape.pattern for each in known]
        return sum(others) >= least and 2 * sum(others) > len(others)

    def _targets(self, page: PageRow) -> list[int]:
        return list(unpack_targets(links.targets(self._db, page.id)))

    def _count(
        self,
        page: PageRow,
        shape: Shape,
        found: Yield,
        gist: bytes = b"",
        canonical: str | None = None,
    ) -> None:
        keeps = self._kept(page, canonical) if found is Yield.COPY else None
        spare = found in (Yield.COPY, Yield.ALIAS) or (
            shape.via is not Via.LINK and found in (Yield.REPEAT, Yield.LISTING)
        )
        lifted, condemned = [], []
        for pattern in shape.patterns:
            key = Key(page.site_id, pattern, shape.via)
            before = self._patterns.get(key)
            if found is Yield.TEXT and self._patterns.lacks_original(page, before):
                continue  # the rule does not claim otherwise
            record = model.after_visit(before, shape, found, self._context.now)
            if gist and pattern == shape.pattern:
                record = replace(record, gists=with_gist(record.gists, gist))
            if keeps is not None:
                record = replace(record, keeps=keeps)
            if spare:
                record = model.with_copy(record, page.id)
            if record.worthless and record.copies:
                condemned.append((key, record.copies))
                record = replace(record, copies=())
            elif not record.worthless and (before.worthless or record.proven > before.proven):
                lifted.append(key)
            self._patterns.put(key, record)
        for key, copies in condemned:
            self._frontier.drop_copies(key, copies)
        for key in lifted:
            self._frontier.lift(key)

    def _kept(self, page: PageRow, canonical: str | None) -> tuple[str, ...] | None:
        original = pages.find(self._db, page.url)
        if original and original.id == page.id and original.duplicate_of:
            original = pages.get(self._db, original.duplicate_of)
        proper = canonical or (original and original.url)
        return reduces_to(page.url, proper) if proper else None


def _is_thin(text: Text) -> bool:
    """Whether it has only a few labels, and no sentence."""
    lengths = [len(passage) for passage in text.passages]
    return max(lengths, default=0) < _SENTENCE and sum(lengths) < _FEW_LABELS


def _is_retried(page: PageRow) -> bool:
    """Whether the visit met a fault that may pass."""
    return page.status is Status.FAILED and (page.due is not None or page.cause == Why.WALL)
