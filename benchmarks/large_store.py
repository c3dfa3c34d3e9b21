"""A large store of small pages, filled through the store's own code without fetching."""

import random
import time
from pathlib import Path
from typing import NamedTuple

from refreshd.daemon.store import meta
from refreshd.daemon.store.connection import Database
from refreshd.daemon.store.content import duplicates, events, search_index, versions
from refreshd.daemon.store.content.versions import BodyRow
from refreshd.daemon.store.crawl import links, pages, seeds, sites, visits
from refreshd.daemon.store.database import transaction, writing
from refreshd.daemon.store.lexicon import search_terms
from refreshd.daemon.store.packing import compress
from refreshd.daemon.store.records import EventKind, Found, PageRow, Role, StateRow
from refreshd.refresh.link_sets import pack_targets, sift
from refreshd.refresh.page.findings import Link
from refreshd.refresh.page.text.passages import passage_keys
from refreshd.refresh.schedule.scheduler import Fit, Observation, Scheduler
from refreshd.refresh.schedule.sketch import HASHES, SCHEME
from refreshd.refresh.status import Status
from refreshd.refresh.urls.address import address_key
from tests.crawling import page as html_page
from tests.crawling import prose
from tests.daemon.stocking import set_columns

HOSTS, PORT = 1000, 8641
# The first host has this share of the pages, and as many again in its frontier.
GIANT = 0.2
_DAY, _KINDS, _LINKS = 86400.0, 200, 10


class Kind(NamedTuple):
    """What many pages have in common, since making it is no part of what is measured."""

    title: str
    passages: list[str]
    terms: bytes
    body: BodyRow
    fit: Fit


def host(number: int) -> str:
    return f"site{number}.example:{PORT}"


def fill(folder: Path, count: int) -> None:
    chance, now = random.Random(1), time.time()
    kinds = [_kind(number, chance, now) for number in range(_KINDS)]

    def url(number: int) -> str:
        giant = number >= HOSTS and (number >= count or number * 7919 % 100 < GIANT * 100)
        return f"http://{host(0 if giant else number % HOSTS)}/news/{number}"

    with writing(folder) as db:
        with transaction(db):
            site_ids = {host(n): sites.create(db, host(n)).id for n in range(HOSTS)}
            for number in range(HOSTS):
                seeds.add(db, url(number), configured=False)
            meta.put(db, "sketches", f"{SCHEME} asr")
        for start in range(0, int(count * (1 + GIANT)), 5000):
            with transaction(db):
                for number in range(start, start + 5000):
                    address = url(number)
                    page = pages.insert(
                        *(db, address, address_key(address), site_ids[address.split("/")[2]]),
                        role=Role.PAGE,
                        depth=min(number // HOSTS, 3),
                        detour=0,
                        found=Found.LINK if number >= HOSTS else Found.SEED,
                        priority=0.5,
                        now=now - 9 * _DAY,
                    )
                    if number < count:
                        near = (int(number * chance.random() ** 2) for _ in range(_LINKS))
                        _store(
                            db,
                            page,
                            kinds[number % _KINDS],
                            [Link(url(n)) for n in near],
                            chance,
                            now,
                        )


def _kind(number: int, chance: random.Random, now: float) -> Kind:
    title, passages = prose(number, 6), [prose(f"{number} {n}", 30) for n in range(4)]
    scheduler, history, fit = Scheduler("curve", 300, 30 * _DAY), None, None
    for day in range(9, 1, -1):
        changed = history is None or chance.random() < number / _KINDS
        signature = chance.randbytes(4 * HASHES) if changed else None
        fit = scheduler.observe(history, Observation(now - day * _DAY, signature))
        history = fit.history
    assert fit is not None
    body = BodyRow("text/html", (), compress(html_page(title, *passages).encode()))
    return Kind(title, passages, search_terms(title, passages), body, fit)


def _store(
    db: Database,
    page: PageRow,
    kind: Kind,
    found: list[Link],
    chance: random.Random,
    now: float,
) -> None:
    fetched, fit = now - 2 * _DAY, kind.fit
    page = set_columns(
        *(db, page),
        status=Status.STORED,
        version=1,
        fetched_at=fetched,
        changed_at=fetched,
        outlook=fit.outlook,
        due=now - chance.random() * _DAY,
    )
    keys = passage_keys(kind.passages, kind.passages)
    about = (page.id, 1, fetched, page.url, kind.title, "ar", None, None, "", chance.randbytes(16))
    versions.put(db, versions.VersionRow(*about, kind.passages, keys))
    versions.put_body(db, page.id, 1, kind.body)
    edit = events.edit_between(page.id, (), kind.passages)
    events.append(db, EventKind.ADDED, page, kind.title, edit, fetched)
    search_index.index(db, page.id, kind.terms)
    duplicates.enter(db, page.id, chance.randbytes(4 * HASHES), None)
    links.put(db, page.id, sift(found, b"")[1], pack_targets(found))
    logged = (
        visits.append(b"", visits.VisitLogEntry(fetched, visits.VisitOutcome.NEW, 200, None, 1), 1)
        * 8
    )
    state = StateRow('"1"', memo=chance.randbytes(200), history=fit.history, visits=logged)
    pages.put_state(db, page.id, state)
