"""Which reading of a page made a stored text, so that a better reading is never called a change."""

import unicodedata
from functools import cache, lru_cache

import selectolax
from msgspec import msgpack
from xxhash import xxh32_intdigest

from .findings import Rules

# Raise it when the same body may give another text. That drops what was learned of each site's
# layouts, and each stored body is read again once.
EXTRACTOR_VERSION = 2


@cache
def reader_version() -> int:
    """The extractor's version, with those of the parser and of Unicode's tables."""
    versions = f"{EXTRACTOR_VERSION} {selectolax.__version__} {unicodedata.unidata_version}"
    return xxh32_intdigest(versions.encode())


@lru_cache(maxsize=1024)
def recipe_of(rules: Rules) -> int:
    """Differs whenever the same body and plan might give another text."""
    return xxh32_intdigest(msgpack.encode(rules), reader_version())
