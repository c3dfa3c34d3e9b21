"""The parts of pages that users have chosen to ignore."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from ...config.settings import Settings
from ...config.sites import ignoring
from .. import meta
from ..connection import Database

KEY = "ignore rules"


class IgnoreRule(Struct, frozen=True):
    """It acts as one more of its site's `ignore_selectors`."""

    id: str
    host: str
    selector: str
    page_id: int  # where it was made
    sample: str  # of what it dropped there
    saved_at: str


def every(db: Database) -> list[IgnoreRule]:
    return msgspec.json.decode(meta.get(db, KEY, b"[]"), type=list[IgnoreRule])


def put_all(db: Database, rules: Sequence[IgnoreRule]) -> None:
    meta.put(db, KEY, msgspec.json.encode(rules))


def with_rules(settings: Settings, rules: Sequence[IgnoreRule]) -> Settings:
    return ignoring(settings, ((rule.host, rule.selector) for rule in rules))
