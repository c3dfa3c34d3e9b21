"""Reading pages of the copy."""

from collections.abc import Generator
from functools import lru_cache
from typing import Any

from msgspec.structs import asdict, replace

from ...refresh.page.findings import Details
from ...refresh.page.metadata.tdmrep import RESERVATION, TdmRules
from ...refresh.page.text.passages import passage_ids
from ...refresh.urls.parsing import InvalidUrl, parse_seed, site_of
from ..errors import UsageError
from ..store import meta, records
from ..store.connection import Database
from ..store.content import cursors
from ..store.crawl import pages
from ..store.packing import UNREADABLE, decompress, unpack
from ..store.queries import copies
from ..store.queries.copies import CopyRow
from ..store.queries.filters import PageFilter
from .damage import DamagedPage, VersionDropped
from .records import ExportedPage, Page
from .selection import LARGEST_INTEGER
from .times import rfc3339

ExportRow = tuple[CopyRow, int, str]  # with the cursor and the store's id


def locate(db: Database, page: str | int) -> records.PageRow | None:
    """By id, or by any spelling of its URL or of a former one."""
    if isinstance(page, int):
        return pages.get(db, page) if abs(page) <= LARGEST_INTEGER else None
    try:
        url = parse_seed(page)
    except InvalidUrl as error:
        raise UsageError(f"{page!r} is not a URL: {error}") from None
    # A fragment names a page only where it is the route of an app that was rendered.
    return pages.find(db, url) or pages.find(db, url.partition("#")[0])


def read_page(db: Database, page_id: int, version: int | None = None) -> Page | None:
    """The last copy that is kept of a page, even if the page is gone; or that version."""
    row = copies.last_copy(db, page_id)
    if version is not None and not (row and row.version == version):
        row = copies.earlier_copy(db, page_id, version)
    return None if row is None else Page(*_fields(row), **_details(row))


def export_rows(
    db: Database, wanted: PageFilter, duplicates: bool
) -> Generator[ExportRow, None, None]:
    """Rows for `exported`, still compressed."""
    cursor, store_id = snapshot_cursor(db, wanted), meta.store_id(db)
    for row in copies.current(db, wanted, duplicates):
        if wanted.as_of is not None:  # it may have moved since
            row = replace(row, host=site_of(row.url))
        yield row, cursor, store_id


def snapshot_cursor(db: Database, wanted: PageFilter) -> int:
    return cursors.latest(db) if wanted.as_of is None else copies.cursor_at(db, wanted.as_of)


def exported(row: ExportRow) -> ExportedPage:
    fields: tuple[Any, ...] = (*_fields(row[0]), *row[1:])
    return ExportedPage(*fields, **_details(row[0]))


def _fields(row: CopyRow) -> tuple[Any, ...]:
    if row.passages is None:
        raise VersionDropped(row.id, row.url, "its text")
    try:
        passages = unpack(row.passages, list[str])
    except UNREADABLE as error:
        raise DamagedPage(row.id, row.url, "its text") from error
    return (
        *(row.id, row.url, row.title, "\n".join(passages), passage_ids(row.id, passages)),
        *(row.language, row.published, row.version, rfc3339(row.fetched_at)),
        *(rfc3339(row.changed_at), rfc3339(row.due), row.duplicate_of, row.host, row.status),
    )


def _details(row: CopyRow) -> dict[str, Any]:
    try:
        details = unpack(row.details, Details) if row.details else Details()
    except UNREADABLE as error:
        raise DamagedPage(row.id, row.url, "its record of fields") from error
    return _detail_fields(row.kind, details, row.url, row.tdmrep)


def page_details(
    db: Database, page: records.PageRow, kind: str | None, details: Details
) -> dict[str, Any]:
    """The arguments for `PageDetails`."""
    return _detail_fields(kind, details, page.url, copies.tdmrep(db, page.id))


def _detail_fields(
    kind: str | None, details: Details, url: str, tdmrep: bytes | None
) -> dict[str, Any]:
    fields = {name: list(v) if type(v) is tuple else v for name, v in asdict(details).items()}
    # What the page itself says overrides its site's file.
    has_spoken = fields.pop("tdm_allowed") or RESERVATION in details.opt_outs
    rules = None if has_spoken else site_rules(tdmrep)
    if rules and rules.reserves(url):
        fields["opt_outs"].insert(0, RESERVATION)
    return fields | {"kind": kind}


@lru_cache(256)
def site_rules(tdmrep: bytes | None) -> TdmRules | None:
    """None for a file that has not been read, or is damaged and waits to be read again."""
    try:
        return None if tdmrep is None else TdmRules(decompress(tdmrep))
    except UNREADABLE:
        return None
