"""Asking the full-text index, of the present and of the past."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import islice, starmap
from typing import NamedTuple

from ....refresh.search.matcher import Sought
from ..connection import Database
from ..content import search_backlog
from ..content.search_past import VERSION_BITS
from .filters import PageFilter, page_conditions

# Of the text and of the title. A page that store format 1 indexed has them the other way round.
_WEIGHTS = "1.0, 5.0"
_IS_OLD = "(SELECT version IS NULL FROM search_entries WHERE page_id = f.rowid)"
_WEIGHTS_MEANWHILE = f"iif({_IS_OLD}, 5.0, 1.0), iif({_IS_OLD}, 1.0, 5.0)"
# Keeping the best few takes half the time of sorting every match, and is nearly always enough.
_BEST = 300
_DATE = "coalesce(julianday(v.published), julianday({}, 'unixepoch'))"
# A past version has the present page's site and its own time.
_AS_THEN = (
    "CROSS JOIN (SELECT page_id AS id, versions.version, site_id, time AS changed_at"
    " FROM versions CROSS JOIN pages ON pages.id = page_id) p ON p.id = {page} {version}"
    " CROSS JOIN versions v ON v.page_id = p.id AND v.version = p.version"
)


class Search(NamedTuple):
    required: Sequence[Sought]  # all of them
    excluded: Sought
    wanted: PageFilter
    newest_first: bool


class Found(NamedTuple):
    page_id: int
    version: int | None  # None for the present one
    bm25: float
    date: float  # 0, unless it is sorted by


def in_present(db: Database, search: Search) -> Generator[Found, None, None]:
    """Best or newest first.

    Where some words may have any form, a page that holds only exact ones may be left out.
    """
    loose = [each for each in search.required if each.lemmas]
    terms, values = page_conditions(db, search.wanted)
    joins = " CROSS JOIN pages p ON p.id = f.rowid" if terms or search.newest_first else ""
    if search.wanted.reads_versions or search.newest_first:
        index = "" if search.wanted.reads_details else "INDEXED BY versions_facets"
        joins += f" CROSS JOIN versions v {index} ON v.page_id = p.id AND v.version = p.version"
    # One table ranks. What the other must hold is a condition.
    if not loose:
        table, ranked = "search_words", [each.words for each in search.required]
    else:
        table = "search_stems"
        ranked = [each.lemmas for each in loose if not each.words]
        ranked = ranked or [tuple(run for each in loose for run in each.lemmas)]
        for each in search.required:
            if each.words:
                terms.append(f"+f.rowid IN ({_holding(each, values)})")
    if any(search.excluded):
        terms.append(f"+f.rowid NOT IN ({_holding(search.excluded, values)})")
    terms.append(f"{table} MATCH ?")
    values.append(" AND ".join(map(_any_of, ranked)))
    date = _DATE.format("p.changed_at") if search.newest_first else "0"
    weights = _WEIGHTS_MEANWHILE if search_backlog.first(db, 1) else _WEIGHTS
    columns = f"f.rowid, NULL, -bm25({table}, {weights}), {date}"
    return _ordered(db, f"SELECT {columns} FROM {table} f{joins}", terms, values, search)


def in_past(db: Database, search: Search) -> Generator[Found, None, None]:
    """Versions whose lost passages hold some of the words, and with their titles all.

    Exclusions are left to the caller.
    """
    terms, values = page_conditions(db, search.wanted)
    anywhere = [
        _in_columns(each, "title_words words", "title_lemmas lemmas") for each in search.required
    ]
    lost = " OR ".join(_in_columns(each, "words", "lemmas") for each in search.required)
    terms.append("search_past MATCH ?")
    values.append(" AND ".join((*anywhere, f"({lost})")))
    version = f"AND p.version = f.rowid & {(1 << VERSION_BITS) - 1}"
    joins = _AS_THEN.format(page=f"f.rowid >> {VERSION_BITS}", version=version)
    columns = f"p.id, p.version, -bm25(search_past), {_past_date(search)}"
    return _ordered(db, f"SELECT {columns} FROM search_past f {joins}", terms, values, search)


def unindexed_past(db: Database, search: Search) -> Generator[Found, None, None]:
    """Every past version of the pages in the backlog, whatever it holds."""
    terms, values = page_conditions(db, search.wanted)
    terms.append("NOT EXISTS (SELECT 1 FROM copies WHERE id = p.id AND version = p.version)")
    joins = _AS_THEN.format(page="b.page_id", version="")
    select = f"SELECT p.id, p.version, 0, {_past_date(search)} FROM search_backlog b {joins}"
    return _ordered(db, select, terms, values, search)


def duplicate_group(db: Database, page_id: int) -> int | None:
    """The first page of its group of near-duplicates; None if it is not in the copy."""
    query = "SELECT coalesce(duplicate_of, id) FROM copies WHERE id = ?"
    row = db.execute(query, (page_id,)).fetchone()
    return None if row is None else row[0]


def count_duplicates(db: Database, group: int) -> int:
    query = "SELECT count(*) FROM pages WHERE duplicate_of = ? AND status IN ('stored', 'failing')"
    return db.execute(query, (group,)).fetchone()[0]


def _ordered(
    db: Database, select: str, terms: list[str], values: list[str | float], search: Search
) -> Generator[Found, None, None]:
    order = "4 DESC, 1, 2 DESC" if search.newest_first else "3 DESC, 1, 2 DESC"
    query = f"{select} WHERE {' AND '.join(terms)} ORDER BY {order}"
    best = db.execute(f"{query} LIMIT {_BEST}", values).fetchall()
    yield from starmap(Found, best)
    if len(best) == _BEST:
        with closing(db.execute(query, values)) as rows:
            yield from starmap(Found, islice(rows, _BEST, None))


def _past_date(search: Search) -> str:
    return _DATE.format("v.time") if search.newest_first else "0"


def _holding(sought: Sought, values: list[str | float]) -> str:
    """A query for the ids of the pages that hold it. Its values are appended."""
    tables = {"search_words": sought.words, "search_stems": sought.lemmas}
    values += [_any_of(runs) for runs in tables.values() if runs]
    return " UNION ALL ".join(
        f"SELECT rowid FROM {name}(?)" for name, runs in tables.items() if runs
    )


def _in_columns(sought: Sought, words: str, lemmas: str) -> str:
    pairs = ((words, sought.words), (lemmas, sought.lemmas))
    return f"({' OR '.join(f'{{{columns}}} : {_any_of(runs)}' for columns, runs in pairs if runs)})"


def _any_of(runs: Iterable[str]) -> str:
    # Terms hold no quotation marks, and within a pair of them nothing is an operator.
    quoted = (f'"{run}"' for run in runs)
    return f"({' OR '.join(quoted)})"
