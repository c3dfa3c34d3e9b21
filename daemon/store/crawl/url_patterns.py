"""What each pattern of URLs has yielded, and the pages that worthless ones hold back."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ....refresh.site.patterns import Record
from ....refresh.site.shapes import Shape, Via, shape_of
from ..connection import Database
from ..records import Found, PageRow, Role, Why
from ..rows import record
from .pages import SELECT

_KEY = "site_id = ? AND pattern = ? AND via = ?"
_SUPPRESSED = f"status = 'skipped' AND cause = '{Why.SUPPRESSED}'"
_DECODER = msgspec.msgpack.Decoder(Record)


class Key(NamedTuple):
    site_id: int
    pattern: str
    via: Via


def page_shape(page: PageRow) -> Shape | None:
    """None for what is never judged by its pattern: seeds, sitemaps and a seed's own feeds."""
    if page.found is Found.SEED:
        return None
    if page.role is Role.PAGE:
        return shape_of(page.url, Via.ASIDE if page.found is Found.ASIDE else Via.LINK)
    return shape_of(page.url, Via.FEED) if page.role is Role.FEED and page.depth > 1 else None


def get(db: Database, key: Key) -> Record:
    row = db.execute(f"SELECT record FROM url_patterns WHERE {_KEY}", key).fetchone()
    return _decoded(row[0]) if row else Record()


def put(db: Database, key: Key, learned: Record) -> None:
    values = (*key, learned.worthless, msgspec.msgpack.encode(learned))
    db.execute("INSERT OR REPLACE INTO url_patterns VALUES (?,?,?,?,?)", values)


def worthless_sites(db: Database) -> list[int]:
    query = "SELECT DISTINCT site_id FROM url_patterns WHERE worthless"
    return [site_id for (site_id,) in db.execute(query)]


def holding_most(db: Database, count: int) -> list[int]:
    query = "SELECT site_id FROM passed_over GROUP BY site_id ORDER BY count(*) DESC LIMIT ?"
    return [site_id for (site_id,) in db.execute(query, (count,))]


def of_site(db: Database, site_id: int, worthless: bool, most: int) -> list[tuple[Key, Record]]:
    """The worthless patterns, or the others; those with the longest records first."""
    query = (
        "SELECT pattern, via, record FROM url_patterns WHERE site_id = ?"
        f" AND {'' if worthless else 'NOT '}worthless ORDER BY length(record) DESC LIMIT ?"
    )
    rows = db.execute(query, (site_id, most))
    return [(Key(site_id, pattern, Via(via)), _decoded(blob)) for pattern, via, blob in rows]


def pass_over(db: Database, key: Key, page_id: int) -> None:
    db.execute("INSERT OR IGNORE INTO passed_over VALUES (?,?,?,?)", (*key, page_id))


def release(db: Database, key: Key) -> Sequence[int]:
    """Empty a pattern's list, and return the pages that were on it."""
    rows = db.execute(f"DELETE FROM passed_over WHERE {_KEY} RETURNING page_id", key)
    return array("q", (page_id for (page_id,) in rows))


def count_passed_over(db: Database, key: Key) -> int:
    query = f"SELECT count(*) FROM passed_over WHERE {_KEY}"
    return db.execute(query, key).fetchone()[0]


def example(db: Database, key: Key) -> PageRow | None:
    """The latest of the pages that a pattern holds back."""
    query = (
        f"{SELECT} WHERE id = (SELECT page_id FROM passed_over p WHERE {_KEY} AND EXISTS"
        f" (SELECT 1 FROM pages WHERE id = p.page_id AND {_SUPPRESSED})"
        " ORDER BY page_id DESC LIMIT 1)"
    )
    row = db.execute(query, key).fetchone()
    return row and record(PageRow, row)


def _decoded(blob: bytes) -> Record:
    try:
        return _DECODER.decode(blob)
    except msgspec.DecodeError:
        return Record()  # it is learned again
