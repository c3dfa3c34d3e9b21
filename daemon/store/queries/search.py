"""Asking the full-text index."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import islice

from ....refresh.search.query import Run
from ..connection import Database
from .filters import PageFilter, page_conditions

_TITLE_WEIGHT = 5.0
# Keeping the best few takes half the time of sorting every match, and is nearly always enough.
_BEST = 300


def matching_pages(
    db: Database,
    exact: bool,
    required: Sequence[Sequence[Run]],
    excluded: Sequence[Run],
    wanted: PageFilter,
) -> Generator[tuple[int, float], None, None]:
    """The id and BM25 of each page that holds a run of every required group, best first."""
    table = "search_words" if exact else "search_stems"
    terms, values = page_conditions(db, wanted)
    joins = " CROSS JOIN pages p ON p.id = f.rowid" if terms else ""
    if wanted.reads_versions:
        joins += (
            " CROSS JOIN versions v INDEXED BY versions_facets"
            " ON v.page_id = p.id AND v.version = p.version"
        )
    terms.append(f"{table} MATCH ?")
    values.append(" AND ".join(map(_any_of, required)))
    if excluded:
        terms.append("+f.rowid NOT IN (SELECT rowid FROM search_stems(?))")
        values.append(_any_of(excluded))
    ranked = (
        f"SELECT f.rowid, -bm25({table}, {_TITLE_WEIGHT}) FROM {table} f{joins}"
        f" WHERE {' AND '.join(terms)} ORDER BY 2 DESC, 1"
    )
    best = db.execute(f"{ranked} LIMIT {_BEST}", values).fetchall()
    yield from best
    if len(best) == _BEST:
        with closing(db.execute(ranked, values)) as rows:
            yield from islice(rows, _BEST, None)


def duplicate_group(db: Database, page_id: int) -> int | None:
    """The first page of its group of near-duplicates; None if it is not in the copy."""
    query = "SELECT coalesce(duplicate_of, id) FROM copies WHERE id = ?"
    row = db.execute(query, (page_id,)).fetchone()
    return None if row is None else row[0]


def count_duplicates(db: Database, group: int) -> int:
    query = "SELECT count(*) FROM pages WHERE duplicate_of = ? AND status IN ('stored', 'failing')"
    return db.execute(query, (group,)).fetchone()[0]


def _any_of(runs: Iterable[Run]) -> str:
    # Terms hold no quotation marks, and within a pair of them nothing is an operator.
    quoted = (f'"{" ".join(run)}"' for run in runs)
    return f"({' OR '.join(quoted)})"
