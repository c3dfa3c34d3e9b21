"""A page's links in packed form: enough to tell which are new, and to rank pages by."""

from array import array
from collections.abc import Sequence
from sys import byteorder

from xxhash import xxh3_64_digest

from .page.findings import Link, LinkKind
from .urls.address import address_key

_MARK_BYTES = 5
MAX_TARGETS = 200


def sift(links: Sequence[Link], seen: bytes) -> tuple[list[Link], bytes]:
    """The links that are not in `seen`, and the marks of them all. A new date makes a link new."""
    known = {seen[start : start + _MARK_BYTES] for start in range(0, len(seen), _MARK_BYTES)}
    marked = {
        xxh3_64_digest(f"{link.url} {link.date}".encode())[:_MARK_BYTES]: link for link in links
    }
    return [link for mark, link in marked.items() if mark not in known], b"".join(marked)


def pack_targets(links: Sequence[Link]) -> bytes:
    """Little-endian address keys of the first links that the page's author chose."""
    chosen = [link.url for link in links if link.kind is LinkKind.PAGE and not link.template]
    return _little_endian(
        array("q", dict.fromkeys(map(address_key, chosen[:MAX_TARGETS])))
    ).tobytes()


def unpack_targets(packed: bytes) -> Sequence[int]:
    return _little_endian(array("q", packed))


def _little_endian(keys: "array[int]") -> "array[int]":
    if byteorder == "big":
        keys.byteswap()
    return keys
