"""A page's latest visits, packed into its state so that logging one costs no further write."""

import math
import struct
from enum import IntEnum

from msgspec import Struct

_LAYOUT = struct.Struct("<dBHfI")


class VisitOutcome(IntEnum):
    NEW = 1
    CHANGED = 2
    UNCHANGED = 3
    GONE = 4
    FAILED = 5
    SKIPPED = 6

    @property
    def label(self) -> str:
        return self.name.lower()


class VisitLogEntry(Struct, frozen=True):
    time: float
    outcome: VisitOutcome
    http_status: int | None
    divergence: float | None
    version: int  # of our copy, after the visit


def append(packed: bytes, visit: VisitLogEntry, keep: int) -> bytes:
    divergence = math.nan if visit.divergence is None else visit.divergence
    entry = _LAYOUT.pack(
        visit.time, visit.outcome, visit.http_status or 0, divergence, visit.version
    )
    return (packed + entry)[-keep * _LAYOUT.size :]


def read(packed: bytes) -> list[VisitLogEntry]:
    """The visits, oldest first."""
    return [
        VisitLogEntry(
            time, VisitOutcome(outcome), status or None, None if math.isnan(step) else step, version
        )
        for time, outcome, status, step, version in _LAYOUT.iter_unpack(packed)
    ]
