"""Previewing, saving and taking back the rules that leave a part of a site's pages unread."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from ....refresh.page.change.ignoring import Choice, Effect, StoredPage, is_selector
from ....refresh.page.content.site_model import SiteModel
from ....refresh.page.findings import Capture
from ....refresh.urls.parsing import site_of
from ...api import NotFound
from ...config.sites import reading_rules
from ...control.commands import DropRule, SaveRule
from ...reading.times import rfc3339
from ...store.content import versions
from ...store.crawl import pages, siblings, sites
from ...store.packing import UNREADABLE
from ...store.queries import history
from ...store.records import PageRow
from ...store.saved import ignore_rules
from ...store.saved.ignore_rules import IgnoreRule
from ..problems import Problem
from ..reader import reader
from .submitting import submit
from .tracking import page_with

_SIBLINGS, _LONGEST_SELECTOR, _LONGEST_SAMPLE = 10, 2000, 200


class PageEffect(Struct, frozen=True):
    page_id: int
    url: str
    title: str | None
    effect: Effect


class Preview(Struct, frozen=True):
    selector: str
    version: int  # whose body was read
    choices: list[Choice]
    page: PageEffect
    siblings: list[PageEffect]  # all that were tried, whether or not they lose anything


class Site:
    """A page's site, whose stored bodies are read as its worker would read them."""

    def __init__(self, page_id: int) -> None:
        self._db, self.page = reader().db, page_with(page_id)
        self.host = site_of(self.page.url)
        settings = ignore_rules.with_rules(reader().settings, ignore_rules.every(self._db))
        self._rules = reading_rules(settings, self.host)
        self._model = SiteModel.load(sites.model(self._db, self.page.site_id))

    def own(self, version: int | None) -> tuple[int, StoredPage]:
        """That version or, if its body is no longer kept, the latest."""
        latest = self.page.version
        for number in (min(max(version or latest, 0), latest), latest):
            if stored := self._stored(self.page, number):
                return number, stored
        raise Problem("not_html", status=409)

    def effect(self, page: PageRow, stored: StoredPage, selector: str) -> PageEffect:
        title = history.title_of(self._db, page.id, page.version)
        return PageEffect(page.id, page.url, title, stored.effect(selector))

    def sibling_effects(self, selector: str) -> Iterator[PageEffect]:
        own, others = siblings.around(self._db, self.page)
        for sibling in sorted(others, key=lambda each: each.kind != own.kind)[: 3 * _SIBLINGS]:
            page = pages.get(self._db, sibling.id)
            if page and (stored := self._stored(page, page.version)):
                yield self.effect(page, stored, selector)

    def _stored(self, page: PageRow, version: int) -> StoredPage | None:
        with suppress(*UNREADABLE):
            if body := versions.body(self._db, page.id, version):
                html = versions.content_of(self._db, body)
                capture = Capture(page.url, html, body.content_type, headers=body.headers)
                stored = StoredPage(capture, self._rules, self._model)
                return stored if stored.is_html else None
        return None


def preview(
    page_id: int, old: int | None, new: int | None, part: int | None, selector: str | None
) -> Preview:
    """Of a selector, or else of the best one for a `part`: a line of that diff, from 0."""
    site, line, version = Site(page_id), None, new
    if part is not None:
        diff = reader().store.diff(page_id, old, new)
        if part >= len(diff.passages):
            raise NotFound(f"that diff has no part {part}")
        line = diff.passages[part]
        is_gone = all(span.kind == "removed" for span in line)
        version = (diff.old if is_gone and diff.old else diff.new).version
    version, stored = site.own(version)
    choices = stored.choices(line) if line else []
    if not (selector or choices):
        raise Problem("no_choice" if line else "selector", "selector", 409 if line else 400)
    selector = _checked(selector or choices[0].selector)
    others = list(islice(site.sibling_effects(selector), _SIBLINGS))
    return Preview(selector, version, choices, site.effect(site.page, stored, selector), others)


def objection(shown: Preview) -> Problem | None:
    """Why this rule cannot be saved."""
    if not shown.page.effect.dropped:
        return Problem("drops_nothing", "selector", 409)
    if any(each.effect.share >= 1 for each in (shown.page, *shown.siblings)):
        return Problem("drops_all", "selector", 409)
    return None


def save(page_id: int, version: int | None, selector: str) -> IgnoreRule:
    host, selector = site_of(page_with(page_id).url), _checked(selector)
    identity = hashlib.sha256(f"{host} {selector}".encode()).hexdigest()[:16]
    if saved := next((each for each in rules() if each.id == identity), None):
        return saved
    shown = preview(page_id, None, version, None, selector)
    if problem := objection(shown):
        raise problem
    sample = shown.page.effect.dropped[0][:_LONGEST_SAMPLE]
    rule = IgnoreRule(identity, host, selector, page_id, sample, rfc3339(reader().now))
    submit(SaveRule(rule))
    return rule


def rules() -> list[IgnoreRule]:
    return ignore_rules.every(reader().db)


def drop(rule_id: str) -> IgnoreRule:
    if (rule := next((each for each in rules() if each.id == rule_id), None)) is None:
        raise NotFound(f"no rule has the id {rule_id!r}")
    submit(DropRule(rule.id))
    return rule


def _checked(selector: str) -> str:
    if not 0 < len(selector := selector.strip()) <= _LONGEST_SELECTOR or not is_selector(selector):
        raise Problem("selector", "selector")
    return selector
