"""Telling cheaply whether what is saved has changed."""

from typing import NamedTuple

from .. import meta
from ..connection import Database
from ..content import rereading
from . import ignore_rules, watches


class Marks(NamedTuple):
    watches: bytes | None
    rules: bytes | None
    rereading: bool


def marks(db: Database) -> Marks:
    return Marks(meta.get(db, watches.KEY), meta.get(db, ignore_rules.KEY), rereading.is_asked(db))
