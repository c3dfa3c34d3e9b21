"""Ranking the copy for a query: exact wording first, then stems, each by BM25."""

from collections.abc import Generator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import msgspec

from ...refresh.search.query import Closeness, InvalidQuery, Query, parse_query
from ...refresh.search.snippets import Snipper
from ...refresh.search.terms import by_passage, unpack_terms
from ..errors import UsageError
from ..store.connection import Database
from ..store.content import search_index
from ..store.queries.filters import PageFilter
from ..store.queries.search import count_duplicates, duplicate_group, matching_pages
from .copies import read_page
from .damage import OnDamage, intact, log_damage, unpacking
from .records import Hit


class _Ranked(NamedTuple):
    page_id: int
    group: int
    closeness: Closeness
    bm25: float


def search(
    db: Database,
    typed: str,
    selection: PageFilter,
    limit: int,
    offset: int,
    duplicates: bool,
    on_damage: OnDamage = log_damage,
) -> list[Hit]:
    try:
        query = parse_query(typed)
    except InvalidQuery as error:
        raise UsageError(str(error)) from None
    snipper = Snipper(query)
    with closing(_ranking(db, query, selection, duplicates)) as ranking:
        hits = intact(
            lambda each: _hit(db, each, snipper), islice(ranking, offset, None), on_damage
        )
        return list(islice(hits, limit))


def _ranking(
    db: Database, query: Query, selection: PageFilter, duplicates: bool
) -> Generator[_Ranked, None, None]:
    """Best first. A looser level is searched only when the closer ones have run out."""
    seen: set[int] = set()
    excluded = [run for phrase in query.excluded for run in phrase.forms(Closeness.STEM)]
    for closeness in reversed(Closeness):
        required = [
            [run for each in group for run in each.forms(closeness)] for group in query.required
        ]
        exact = closeness is Closeness.EXACT
        with closing(matching_pages(db, exact, required, excluded, selection)) as matches:
            for page_id, bm25 in matches:
                group = duplicate_group(db, page_id)
                if group is not None and (key := page_id if duplicates else group) not in seen:
                    seen.add(key)
                    yield _Ranked(page_id, group, closeness, bm25)


def _hit(db: Database, ranked: _Ranked, snipper: Snipper) -> Hit:
    page = read_page(db, ranked.page_id)
    assert page is not None
    with unpacking(page.id, page.url, "its search entry"):
        _, terms = unpack_terms(search_index.entry(db, page.id) or b"")
    snippet = snipper.snip(page.text.split("\n"), by_passage(terms))
    return Hit(
        **msgspec.structs.asdict(page),
        # The whole part is the level, so that scores fall all the way down the list.
        score=ranked.closeness + ranked.bm25 / (1 + ranked.bm25),
        exact=ranked.closeness is Closeness.EXACT,
        snippet=snippet.text,
        highlights=snippet.highlights,
        duplicates=count_duplicates(db, ranked.group),
    )
