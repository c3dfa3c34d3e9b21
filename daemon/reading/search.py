"""Ranking the copy for a query: exact wording first, then stems, each by BM25."""

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import msgspec

from ...refresh.search.query import Closeness, InvalidQuery, Phrase, Query, parse_query
from ...refresh.search.snippets import Snipper
from ...refresh.search.terms import by_passage, unpack_terms
from ..errors import UsageError
from ..store.connection import Database
from .copies import read_page
from .records import Hit
from .selection import Selection

_TITLE_WEIGHT = 5.0
# Keeping the best few takes half the time of sorting every match, and is nearly always enough.
_BEST = 300


class _Ranked(NamedTuple):
    page_id: int
    group: int
    closeness: Closeness
    bm25: float


def search(
    db: Database,
    typed: str,
    selection: Selection,
    limit: int,
    offset: int,
    duplicates: bool,
) -> list[Hit]:
    try:
        query = parse_query(typed)
    except InvalidQuery as error:
        raise UsageError(str(error)) from None
    with closing(_ranking(db, query, selection, duplicates)) as ranking:
        best = list(islice(ranking, offset, offset + limit))
    snipper = Snipper(query)
    return [_hit(db, ranked, snipper) for ranked in best]


def _ranking(
    db: Database, query: Query, selection: Selection, duplicates: bool
) -> Generator[_Ranked, None, None]:
    """Best first. A looser level is searched only when the closer ones have run out."""
    seen: set[int] = set()
    for closeness in reversed(Closeness):
        with closing(_matches(db, query, closeness, selection)) as matches:
            for page_id, bm25 in matches:
                row = db.execute(
                    "SELECT coalesce(duplicate_of, id) FROM copies WHERE id = ?", (page_id,)
                ).fetchone()
                if row is not None and (key := page_id if duplicates else row[0]) not in seen:
                    seen.add(key)
                    yield _Ranked(page_id, row[0], closeness, -bm25)


def _matches(
    db: Database, query: Query, closeness: Closeness, selection: Selection
) -> Generator[tuple[int, float], None, None]:
    table = "search_words" if closeness is Closeness.EXACT else "search_stems"
    terms, values = selection.conditions(db)
    joins = " CROSS JOIN pages p ON p.id = f.rowid" if terms else ""
    if selection.reads_versions:
        joins += (
            " CROSS JOIN versions v INDEXED BY versions_facets"
            " ON v.page_id = p.id AND v.version = p.version"
        )
    terms.append(f"{table} MATCH ?")
    values.append(" AND ".join(_any_of(group, closeness) for group in query.required))
    if query.excluded:
        terms.append("+f.rowid NOT IN (SELECT rowid FROM search_stems(?))")
        values.append(_any_of(query.excluded, Closeness.STEM))
    ranked = (
        f"SELECT f.rowid, bm25({table}, {_TITLE_WEIGHT}) FROM {table} f{joins}"
        f" WHERE {' AND '.join(terms)} ORDER BY 2, 1"
    )
    best = db.execute(f"{ranked} LIMIT {_BEST}", values).fetchall()
    yield from best
    if len(best) == _BEST:
        with closing(db.execute(ranked, values)) as rows:
            yield from islice(rows, _BEST, None)


def _any_of(phrases: Iterable[Phrase], closeness: Closeness) -> str:
    # Terms hold no quotation marks, and within a pair of them nothing is an operator.
    runs = (f'"{" ".join(run)}"' for phrase in phrases for run in phrase.forms(closeness))
    return f"({' OR '.join(runs)})"


def _hit(db: Database, ranked: _Ranked, snipper: Snipper) -> Hit:
    page = read_page(db, ranked.page_id)
    assert page is not None
    terms, others = db.execute(
        "SELECT terms, (SELECT count(*) FROM pages WHERE duplicate_of = ?"
        " AND status IN ('stored', 'failing')) FROM search_entries WHERE page_id = ?",
        (ranked.group, page.id),
    ).fetchone()
    snippet = snipper.snip(page.text.split("\n"), by_passage(unpack_terms(terms)[1]))
    return Hit(
        *msgspec.structs.astuple(page),
        # The whole part is the level, so that scores fall all the way down the list.
        score=ranked.closeness + ranked.bm25 / (1 + ranked.bm25),
        exact=ranked.closeness is Closeness.EXACT,
        snippet=snippet.text,
        highlights=snippet.highlights,
        duplicates=others,
    )
