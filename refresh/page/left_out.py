"""Keeping watch on the prose that a plan leaves out, in case content turns up there."""

from collections import defaultdict
from struct import iter_unpack, pack
from typing import NamedTuple
from zlib import crc32

from .html_page import Extract
from .zones import Zone

# In characters: shorter text is a label, a date or a name.
_SHORTEST = 25


class Unfamiliar(NamedTuple):
    """Slots outside the content whose prose was not there on the last visit."""

    arrived: frozenset[int]
    """New to the page, and nothing but plain paragraphs."""
    others: frozenset[int]


def left_out_marks(extract: Extract) -> bytes:
    """Two bytes of each such slot, and two of its text."""
    return b"".join(pack("<HH", slot & 0xFFFF, text) for slot, text in _texts(extract).items())


def unfamiliar(extract: Extract, marks: bytes) -> Unfamiliar:
    known = set(iter_unpack("<HH", marks))
    slots = {slot for slot, text in _texts(extract).items() if (slot & 0xFFFF, text) not in known}
    known_slots = {slot for slot, _ in known}
    arrived = {slot for slot in slots if slot & 0xFFFF not in known_slots}
    if arrived:
        survey = extract.survey
        zones = survey.zones(extract.plan.opened)
        for index in extract.selection.doubtful:
            block = survey.blocks[index]
            if block.slot in arrived and (zones[index] is not Zone.BODY or block.linked):
                arrived.remove(block.slot)
    return Unfamiliar(frozenset(arrived), frozenset(slots - arrived))


def _texts(extract: Extract) -> dict[int, int]:
    blocks, cleared = extract.survey.blocks, extract.plan.cleared
    digests: defaultdict[int, int] = defaultdict(int)
    for index in extract.selection.doubtful:
        block = blocks[index]
        if block.unlinked >= _SHORTEST and block.slot not in cleared:
            digests[block.slot] = crc32(block.text.encode(), digests[block.slot])
    return {slot: digest & 0xFFFF for slot, digest in digests.items()}
