"""The number that identifies a page's address."""

import xxhash

from .parsing import url_key


def address_key(url: str) -> int:
    """A signed 64-bit hash of a resolved URL's key. Part of the store's format."""
    return int.from_bytes(xxhash.xxh3_64_digest(url_key(url).encode()), signed=True)
