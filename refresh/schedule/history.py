"""What the visits to one page saw: its change profiles, in a few hundred bytes."""

import struct

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from .rhythm import HOURS
from .sketch import HASHES, mismatches

VERSION = 1
PROFILES = 3
ROWS = 56
# A changed digest is a change even where no hash differs: it counts as half a hash.
LEAST_DIVERGENCE = 0.5 / HASHES

# A row is one visit that saw a change, or a run of visits that saw none. `marks[k]` compares its
# copy with the one k + 1 rows before: 0 for the same text, else 1 + the hashes that differ.
ROW = np.dtype([("span", "<f4"), ("visits", "u1"), ("marks", "u1", PROFILES)])
DIVERGENCE_OF_MARK = np.concatenate([[0, LEAST_DIVERGENCE], np.arange(1, HASHES + 1) / HASHES])

_HEAD = struct.Struct("<BBBdffff")
_LONGEST_RUN = 255
_LINK_MEMORY = 0.9

HISTORY_BYTES = _HEAD.size + PROFILES * HASHES + ROWS * ROW.itemsize + HOURS
"""A packed history at its fullest."""


class History(Struct, frozen=True):
    """A page's recent visits, oldest first. The first copy has no row."""

    last_visit: float
    watched: float
    """Seconds from the first copy to the last visit."""
    age_when_found: float
    """Seconds from publication to the first copy; negative if unknown."""
    rows: np.ndarray
    sketches: tuple[bytes, ...]
    """The bases of the open profiles: fingerprints as of the last rows, newest first."""
    new_links: float = 0.0
    turnover: float = 0.0
    """Fading sums of the new links, and of the divergence, that changes brought."""
    hours: bytes = b""
    """The page's activity in each hour of the day; see `rhythm`."""

    @property
    def age(self) -> float:
        """Seconds from publication, or failing that from the first copy, to the last visit."""
        return max(self.age_when_found, 0.0) + self.watched

    @property
    def spans(self) -> np.ndarray:
        """The seconds that each row covers."""
        return self.rows["span"].astype(float)

    @property
    def visits(self) -> np.ndarray:
        """The visits in each row: more than one only where nothing changed."""
        return self.rows["visits"].astype(float)

    @property
    def divergences(self) -> np.ndarray:
        """Each row's divergence from the copy before; zero only if the text was the same."""
        return DIVERGENCE_OF_MARK[self.rows["marks"][:, 0]]

    def profile(self) -> tuple[np.ndarray, np.ndarray]:
        """All profiles merged: the times since a base version, and the divergences from it."""
        ends = np.concatenate([[0], np.cumsum(self.spans)])
        lags = range(1, PROFILES + 1)
        ages = np.concatenate([ends[lag:] - ends[:-lag] for lag in lags])
        marks = np.concatenate([self.rows["marks"][lag - 1 :, lag - 1] for lag in lags])
        return ages, DIVERGENCE_OF_MARK[marks]

    def divergence_of(self, sketch: bytes | None) -> float:
        """How far a changed text is from the current copy; None stands for the same text."""
        if sketch is None:
            return 0.0
        return float(DIVERGENCE_OF_MARK[1 + mismatches(sketch, self.sketches[0])])

    def after(self, time: float, sketch: bytes | None, new_links: int = 0) -> "History":
        """This history and one more visit. `sketch` is None if the text had not changed."""
        span = time - self.last_visit
        if span <= 0:
            # The clock went back, so the visit says nothing of how fast the page changes.
            return replace(self.rebased(sketch) if sketch else self, last_visit=time)
        later = replace(self, last_visit=time, watched=self.watched + span)
        if sketch is None and self._ends_in_open_run():
            rows = self.rows.copy()
            rows["span"][-1] += span
            rows["visits"][-1] += 1
            return replace(later, rows=rows)

        current = sketch or self.sketches[0]
        marks = [1 + mismatches(current, base) for base in self.sketches]
        marks += [0] * (PROFILES - len(marks))
        if sketch is None:
            marks[0] = 0
        else:
            later = replace(
                later,
                new_links=self.new_links * _LINK_MEMORY + new_links,
                turnover=self.turnover * _LINK_MEMORY + self.divergence_of(sketch),
            )
        row = struct.pack("<fB", span, 1) + bytes(marks)
        rows = np.frombuffer(self.rows[1 - ROWS :].tobytes() + row, ROW)
        return replace(later, rows=rows, sketches=(current, *self.sketches[: PROFILES - 1]))

    def rebased(self, sketch: bytes) -> "History":
        """The same history with another sketch of the current copy; nothing is learned."""
        # Older bases keep their differences from the current copy, so open profiles stay true.
        shift = int.from_bytes(sketch) ^ int.from_bytes(self.sketches[0])
        moved = tuple((int.from_bytes(base) ^ shift).to_bytes(HASHES) for base in self.sketches)
        return replace(self, sketches=moved)

    def _ends_in_open_run(self) -> bool:
        if not len(self.rows):
            return False
        last = self.rows[-1]
        return last["marks"][0] == 0 and last["visits"] < _LONGEST_RUN

    def pack(self) -> bytes:
        head = _HEAD.pack(
            VERSION,
            len(self.sketches),
            len(self.rows),
            self.last_visit,
            self.watched,
            self.age_when_found,
            self.new_links,
            self.turnover,
        )
        return b"".join([head, *self.sketches, self.rows.tobytes(), self.hours])


def first_history(time: float, sketch: bytes, published: float | None = None) -> History:
    age = time - published if published is not None and published <= time else -1.0
    return History(time, 0.0, age, np.empty(0, ROW), (sketch,))


def unpack_history(packed: bytes) -> History:
    """Raises ValueError for a damaged history, or one in a format that this release lacks."""
    if len(packed) < _HEAD.size or packed[0] != VERSION:
        raise ValueError(f"not a page history of format {VERSION}")
    _, bases, count, last_visit, watched, age, new_links, turnover = _HEAD.unpack_from(packed)
    start = _HEAD.size + bases * HASHES
    end = start + count * ROW.itemsize
    if not 1 <= bases <= PROFILES or len(packed) < end:
        raise ValueError("a page history is cut short")
    sketches = tuple(packed[at : at + HASHES] for at in range(_HEAD.size, start, HASHES))
    rows = np.frombuffer(packed, ROW, count, start)
    return History(last_visit, watched, age, rows, sketches, new_links, turnover, packed[end:])
