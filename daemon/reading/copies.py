"""Reading pages of the copy."""

import sqlite3
from collections.abc import Generator
from typing import Any

from ...refresh.page.text.passages import passage_ids
from ...refresh.urls.parsing import InvalidUrl, parse_seed
from ..errors import UsageError
from ..store import meta, records
from ..store.connection import Database
from ..store.content import cursors
from ..store.crawl import pages
from ..store.packing import unpack
from .records import ExportedPage, Page
from .selection import LARGEST_INTEGER, Selection
from .times import rfc3339

_COLUMNS = (
    "p.id, p.url, v.title, v.passages, v.language, v.published, p.version, p.fetched_at,"
    " p.changed_at, p.due, p.duplicate_of, s.host, p.status"
)
_JOINS = (
    "CROSS JOIN versions v ON v.page_id = p.id AND v.version = p.version"
    " CROSS JOIN sites s ON s.id = p.site_id"
)


def locate(db: Database, page: str | int) -> records.PageRow | None:
    """By id, or by any spelling of its URL or of a former one."""
    if isinstance(page, int):
        return pages.get(db, page) if abs(page) <= LARGEST_INTEGER else None
    try:
        return pages.find(db, parse_seed(page))
    except InvalidUrl as error:
        raise UsageError(f"{page!r} is not a URL: {error}") from None


def read_page(db: Database, page_id: int) -> Page | None:
    """The last copy that is kept of a page, even if the page is gone."""
    query = f"SELECT {_COLUMNS} FROM pages p {_JOINS} WHERE p.id = ?"
    row = db.execute(query, (page_id,)).fetchone()
    return None if row is None else Page(*_fields(row))


def select(db: Database, columns: str, selection: Selection, duplicates: bool) -> sqlite3.Cursor:
    """Columns of `p`, `v` and `s` for the selected part of the copy, in the order of its ids."""
    terms, values = selection.conditions(db)
    terms.append("p.role = 'page' AND +p.status IN ('stored', 'failing')")
    if not duplicates:
        terms.append("+p.duplicate_of IS NULL")
    query = f"SELECT {columns} FROM pages p {_JOINS} WHERE {' AND '.join(terms)} ORDER BY p.id"
    return db.execute(query, values)


def export_rows(
    db: Database, selection: Selection, duplicates: bool
) -> Generator[tuple, None, None]:
    """Rows for `exported`, still compressed."""
    stamp = (cursors.latest(db), meta.store_id(db))
    for row in select(db, _COLUMNS, selection, duplicates):
        yield row + stamp


def exported(row: tuple) -> ExportedPage:
    return ExportedPage(*_fields(row))


def _fields(row: tuple) -> tuple[Any, ...]:
    page_id, url, title, packed, language, published, version, fetched, changed, due, *rest = row
    passages = unpack(packed, list[str])
    return (
        *(page_id, url, title, "\n".join(passages), passage_ids(page_id, passages)),
        *(language, published, version, rfc3339(fetched), rfc3339(changed), rfc3339(due), *rest),
    )
