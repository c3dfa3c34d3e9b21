"""Keeping watch on the prose that a plan leaves out, in case content turns up there."""

from collections import defaultdict
from itertools import islice
from struct import iter_unpack, pack
from typing import NamedTuple
from zlib import crc32

from ..html.outline import SENTENCE
from .extract import Extract
from .plan import text_key

# In characters. Above the content only sentences are watched: that is where the clocks are.
_SHORTEST = 8
_MOST_SLOTS = 200


class Unfamiliar(NamedTuple):
    """Slots outside the content whose prose was not there on the last visit."""

    arrived: frozenset[int]
    """New to the page, and nothing but plain paragraphs."""
    others: frozenset[int]


def excluded_marks(extract: Extract) -> bytes:
    """Two bytes of each such slot, and two of its text."""
    return b"".join(pack("<HH", slot & 0xFFFF, text) for slot, text in _texts(extract).items())


def unfamiliar(extract: Extract, marks: bytes) -> Unfamiliar:
    known = set(iter_unpack("<HH", marks))
    slots = {slot for slot, text in _texts(extract).items() if (slot & 0xFFFF, text) not in known}
    known_slots = {slot for slot, _ in known}
    arrived = {slot for slot in slots if slot & 0xFFFF not in known_slots}
    if arrived:
        zoning = extract.zoning
        zones = zoning.zones(extract.plan.opened)
        for index in extract.selection.doubtful:
            block = zoning.blocks[index]
            is_paragraph = block.unlinked >= SENTENCE / 2 or block.box.tag in ("p", "tr")
            if block.slot in arrived and (zones[index] or block.linked or not is_paragraph):
                arrived.remove(block.slot)
    return Unfamiliar(frozenset(arrived), frozenset(slots - arrived))


def _texts(extract: Extract) -> dict[int, int]:
    blocks, cleared = extract.zoning.blocks, extract.plan.cleared
    digests: defaultdict[int, int] = defaultdict(int)
    start = min(extract.selection.content, default=0)
    for index in extract.selection.doubtful:
        block = blocks[index]
        if (
            block.unlinked >= (_SHORTEST if index > start else SENTENCE)
            and block.slot not in cleared
            and (key := text_key(block))
        ):
            digests[block.slot] = crc32(key.to_bytes(4), digests[block.slot])
    return {slot: digest & 0xFFFF for slot, digest in islice(digests.items(), _MOST_SLOTS)}
