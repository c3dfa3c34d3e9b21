"""Asking for stored bodies to be read again, as they are after an upgrade."""

from .. import meta
from ..connection import Database
from ..records import PageRow

_NO_READER = 0


def ask(db: Database) -> None:
    """For those whose recipe is out of date."""
    meta.put(db, "reader", _NO_READER)


def ask_for(db: Database, page: PageRow) -> None:
    query = "UPDATE versions SET recipe = '' WHERE page_id = ? AND version = ?"
    db.execute(query, (page.id, page.version))
    ask(db)


def is_asked(db: Database) -> bool:
    return meta.get(db, "reader") == _NO_READER
