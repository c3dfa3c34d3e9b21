"""Adding seeds, removing pages and sites, and pausing hosts. None of these needs a worker."""

from collections.abc import Iterator

from ....refresh.status import Status
from ....refresh.urls.parsing import site_of
from ...config.sites import host_matches
from ...control.commands import Add, CommandReply, Edit, Pause, Remove
from ...store.content import events, search_index
from ...store.crawl import pages, sites
from ...store.records import PageRow, Why
from ..context import Context
from ..corpus.copies import Copies
from ..corpus.seeding import Seeding
from ..corpus.site_states import SiteState, SiteStates

_STEP = 100


class Edits:
    def __init__(
        self, context: Context, lanes: SiteStates, seeding: Seeding, copies: Copies
    ) -> None:
        self._context, self._db, self._lanes = context, context.db, lanes
        self._seeding, self._copies = seeding, copies

    def apply(self, edit: Edit, answer: CommandReply) -> Iterator[None]:
        """Yields between short steps, each of which may be committed alone."""
        match edit:
            case Add():
                yield from self._add(edit, answer)
            case Pause():
                self._pause(edit, answer)
            case Remove():
                yield from self._remove(edit, answer)
        answer.done = True

    def _add(self, add: Add, answer: CommandReply) -> Iterator[None]:
        answer.counts = {"added": 0, "known": 0}
        known = set(self._seeding.remembered())
        for number, url in enumerate(add.urls, 1):
            answer.count("known" if url in known else "added")
            self._seeding.plant(url)
            if number % _STEP == 0:
                yield

    def _pause(self, pause: Pause, answer: CommandReply) -> None:
        answer.counts = {"sites": 0}
        for lane in self._find(pause.hosts, answer):
            lane.site.paused = int(pause.paused)
            self._lanes.touch(lane)
            self._lanes.wake(lane)
            answer.count("sites")

    def _remove(self, remove: Remove, answer: CommandReply) -> Iterator[None]:
        answer.counts = {"pages": 0, "sites": 0}
        named = {url: pages.find(self._db, url) for url in remove.urls}
        lanes = self._find(remove.hosts, answer)
        if unknown := [url for url, page in named.items() if page is None]:
            answer.error = f"{unknown[0]} is not in the store; nothing was removed"
        if answer.error:
            return
        chosen = {page.id: page for page in named.values() if page}
        for lane in lanes:
            lane.site.removed, lane.site.trouble = 1, None
            self._lanes.touch(lane)
            self._lanes.wake(lane)
            answer.count("sites")
        hosts = {lane.site.host for lane in lanes}
        self._seeding.uproot(lambda url: site_of(url) in hosts or self._is_among(url, chosen))
        self._stop_asking(chosen)
        for page in chosen.values():
            for each in (page, *self._merged_into(page)):
                self._drop(each, remove.purge, answer)
        for lane in lanes:
            yield from self._drop_site(lane, remove.purge, answer)
        if remove.purge:
            yield from search_index.scrubbing(self._db)
            self._context.purged = True

    def _drop_site(self, lane: SiteState, purge: bool, answer: CommandReply) -> Iterator[None]:
        query = "SELECT id FROM pages WHERE site_id = ?"
        for number, (page_id,) in enumerate(self._db.execute(query, (lane.site.id,)).fetchall()):
            if page := pages.get(self._db, page_id):
                self._drop(page, purge, answer)
            if number % _STEP == 0:
                yield
        if purge:
            sites.drop_records(self._db, lane.site.id)
        if not lane.site.removed:  # it was added again between two steps
            self._seeding.reinstate(lane)

    def _drop(self, page: PageRow, purge: bool, answer: CommandReply) -> None:
        answer.count("pages", page.listed)
        # An address that stands for another page must not come back as a page of its own.
        if not page.is_alias:
            page = self._copies.retire(page, Status.REMOVED, Why.REMOVED, "removed by the user")
        if purge:
            self._copies.erase(page)
            events.erase(self._db, page.id)

    def _stop_asking(self, chosen: dict[int, PageRow]) -> None:
        """Seeds that redirect to these pages for now would be asked whether they still do."""
        where = (
            "WHERE site_id IN (SELECT id FROM sites) AND status IN ('skipped', 'failed')"
            " AND depth = 0 AND version = 0"
        )
        for seed in pages.select(self._db, where) if chosen else ():
            if seed.id not in chosen and self._is_among(seed.url, chosen):
                self._copies.retire(seed, Status.SKIPPED, Why.REDIRECT, "its page was removed")

    def _merged_into(self, page: PageRow) -> list[PageRow]:
        """Former pages, with versions of their own, whose addresses now stand for this one."""
        where = "WHERE site_id = ? AND status = 'skipped' AND cause = ? AND version > 0"
        merged = pages.select(self._db, where, page.site_id, Why.MERGED)
        return [each for each in merged if self._is_among(each.url, {page.id: page})]

    def _is_among(self, url: str, chosen: dict[int, PageRow]) -> bool:
        page = pages.find(self._db, url)
        return page is not None and page.id in chosen

    def _find(self, hosts: tuple[str, ...], answer: CommandReply) -> list[SiteState]:
        found = {
            host: [lane for lane in self._lanes if host_matches(host, lane.site.host)]
            for host in hosts
        }
        if unknown := [host for host, lanes in found.items() if not lanes]:
            answer.error = f"the store has no site {unknown[0]}; `refreshd status` lists them"
            return []
        return list(dict.fromkeys(lane for lanes in found.values() for lane in lanes))
