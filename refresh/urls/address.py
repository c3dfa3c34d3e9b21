"""The number that identifies a page's address."""

from functools import lru_cache

import xxhash

from .parsing import url_key


@lru_cache(maxsize=1024)  # the pages of a site share many of their links
def address_key(url: str) -> int:
    """A signed 64-bit hash of a resolved URL's key. Part of the store's format."""
    return int.from_bytes(xxhash.xxh3_64_digest(url_key(url).encode()), signed=True)
