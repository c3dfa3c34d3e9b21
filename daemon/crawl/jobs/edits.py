"""The commands that need no worker: adding, removing, pausing, accepting and saving."""

from collections.abc import Iterator
from itertools import chain

from ....refresh.status import Status
from ....refresh.urls.parsing import site_of
from ...config.settings import Settings
from ...config.sites import host_matches
from ...control.commands import (
    Accept,
    Add,
    CommandReply,
    DropRule,
    DropWatch,
    Edit,
    Pause,
    Remove,
    Revisit,
    SaveRule,
    SaveWatch,
    Track,
)
from ...store.connection import Database
from ...store.crawl import pages, scans, sites, transitions
from ...store.database import transaction
from ...store.records import PageRow, Why
from ..context import Context
from ..corpus.copies import Copies
from ..corpus.frontier import is_retired
from ..corpus.retention import Retention
from ..corpus.seeding import Seeding
from ..corpus.site_states import SiteState, SiteStates
from . import saving
from .accepting import Accepting

_STEP = 100


class Edits:
    def __init__(
        self,
        db: Database,
        context: Context,
        sites: SiteStates,
        seeding: Seeding,
        copies: Copies,
        retention: Retention,
    ) -> None:
        self._db, self._context, self._sites = db, context, sites
        self._seeding, self._copies, self._retention = seeding, copies, retention
        self._accepting = Accepting(db, context, sites, copies)

    def apply(self, edit: Edit, answer: CommandReply) -> Iterator[None]:
        """Yields between short steps, each of which may be committed alone."""
        match edit:
            case Add() | Track():
                yield from self._add(edit, answer)
            case Pause():
                self._pause(edit, answer)
            case Accept():
                answer.counts = {"changed": 0, "gone": 0, "queued": 0}
                for site in self._find(edit.hosts, answer):
                    yield from self._accepting.run(site, answer)
            case Remove():
                yield from self._remove(edit, answer)
            case Revisit():
                yield from self._revisit(edit, answer)
            case SaveWatch():
                saving.save_watch(self._db, self._context.settings, edit, answer)
            case DropWatch():
                saving.drop_watch(self._db, edit)
            case SaveRule():
                saving.save_rule(self._db, edit)
            case DropRule():
                saving.drop_rule(self._db, edit)
        answer.done = True

    def _add(self, add: Add | Track, answer: CommandReply) -> Iterator[None]:
        answer.counts = {"added": 0, "known": 0}
        alone = isinstance(add, Track) and add.alone
        known = set(self._seeding.scope.lone if alone else self._seeding.remembered())
        share = self._seeding.share
        others = [url for url in add.urls if not share.owns(url)]
        if others and isinstance(add, Track):  # a form is sent to one shard only
            answer.error = f"{others[0]}: {share.whose(others[0])}; add it there"
            answer.misuse = True
            return
        for url in others:
            answer.note(f"passed over {url}: {share.whose(url)}")
        for number, url in enumerate(self._seeding.own(add.urls), 1):
            answer.count("known" if url in known else "added")
            if alone:
                self._seeding.add_alone(url)
            else:
                self._seeding.add(url, trusted=isinstance(add, Add))
            if number % _STEP == 0:
                yield

    def _revisit(self, revisit: Revisit, answer: CommandReply) -> Iterator[None]:
        answer.counts = {"due": 0}
        named = [pages.find(self._db, url) for url in revisit.urls]
        site_ids = [site.id for site in self._find(revisit.hosts, answer)]
        # A site whose seed has failed has no stored page to ask for.
        named += (each for each in scans.unfetched_seeds(self._db) if each.site_id in site_ids)
        for batch in chain([named], scans.stored_at(self._db, site_ids)):
            for page in batch:
                if page and not is_retired(page):
                    self._make_due(page)
                    answer.count("due")
            yield

    def _make_due(self, page: PageRow) -> None:
        if page.status.has_copy or page.status is Status.GONE:
            now = self._context.now
            transitions.force_due(self._db, page, min(page.due or now, now))
        else:
            transitions.enqueue(self._db, page)

    def _pause(self, pause: Pause, answer: CommandReply) -> None:
        answer.counts = {"sites": 0}
        for site in self._find(pause.hosts, answer):
            site.row.paused = int(pause.paused)
            self._sites.changed(site)
            answer.count("sites")

    def _remove(self, remove: Remove, answer: CommandReply) -> Iterator[None]:
        answer.counts = {"pages": 0, "sites": 0}
        named = {url: pages.find(self._db, url) for url in remove.urls}
        matched = self._find(remove.hosts, answer)
        if unknown := [url for url, page in named.items() if page is None]:
            answer.error = f"{unknown[0]} is not in the store; nothing was removed"
        if answer.error:
            return
        chosen = {page.id: page for page in named.values() if page}
        for site in matched:
            site.row.removed, site.row.trouble = 1, None
            self._sites.changed(site)
            answer.count("sites")
        hosts = {site.host for site in matched}
        self._seeding.forget(lambda url: site_of(url) in hosts or self._is_among(url, chosen))
        self._stop_asking(chosen)
        for page in chosen.values():
            for each in (page, *self._merged_into(page)):
                self._drop(each, remove.purge, answer)
        for site in matched:
            yield from self._drop_site(site, remove.purge, answer)
        if remove.purge:
            saving.purge_rules(self._db, chosen, hosts)
            yield from self._retention.scrub()

    def _drop_site(self, site: SiteState, purge: bool, answer: CommandReply) -> Iterator[None]:
        for number, page_id in enumerate(scans.ids_at(self._db, site.id)):
            if page := pages.get(self._db, page_id):
                self._drop(page, purge, answer)
            if number % _STEP == 0:
                yield
        if purge:
            sites.drop_records(self._db, site.id)
        if not site.row.removed:  # it was added again between two steps
            self._seeding.reinstate(site)

    def _drop(self, page: PageRow, purge: bool, answer: CommandReply) -> None:
        answer.count("pages", page.listed)
        # An address that stands for another page must not come back as a page of its own.
        if not page.is_alias:
            page = self._copies.retire(page, Status.REMOVED, Why.REMOVED, "removed by the user")
        if purge:
            self._retention.erase(page)

    def _stop_asking(self, chosen: dict[int, PageRow]) -> None:
        """Seeds that redirect to these pages for now would be asked whether they still do."""
        for seed in scans.unfetched_seeds(self._db) if chosen else ():
            if seed.id not in chosen and self._is_among(seed.url, chosen):
                self._copies.retire(seed, Status.SKIPPED, Why.REDIRECT, "its page was removed")

    def _merged_into(self, page: PageRow) -> list[PageRow]:
        """Former pages, with versions of their own, whose addresses now stand for this one."""
        merged = scans.merged(self._db, page.site_id)
        return [each for each in merged if self._is_among(each.url, {page.id: page})]

    def _is_among(self, url: str, chosen: dict[int, PageRow]) -> bool:
        page = pages.find(self._db, url)
        return page is not None and page.id in chosen

    def _find(self, hosts: tuple[str, ...], answer: CommandReply) -> list[SiteState]:
        found = {
            host: [site for site in self._sites if host_matches(host, site.host)] for host in hosts
        }
        if unknown := [host for host, matched in found.items() if not matched]:
            answer.error = f"the store has no site {unknown[0]}; `refreshd status` lists them"
            return []
        return list(dict.fromkeys(site for matched in found.values() for site in matched))


def apply_alone(db: Database, settings: Settings, edit: Edit) -> CommandReply:
    """Make an edit where no coordinator runs."""
    context, answer = Context(settings), CommandReply()
    with transaction(db):
        retention, states = Retention(db, context), SiteStates(db, context)
        seeding, copies = Seeding(db, context, states), Copies(db, context, retention)
        seeding.follow_settings()
        list(Edits(db, context, states, seeding, copies, retention).apply(edit, answer))
        states.save()
    return answer
