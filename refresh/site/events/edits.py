"""Which edits recur on a site's pages, and so are its template's."""

from collections.abc import Collection, Iterable
from enum import IntEnum

from msgspec import Struct, field

from .differences import Edit, Standing

# An edit is held back from its third sighting, if that is not all on one page.
SIGHTINGS = 3
# Of the pages revisited since it was first seen. Half of an A/B test's pages differ on each pass.
_COMMON = 0.25
_MOST_KEPT = 200
_QUOTED = 200


class Phase(IntEnum):
    SEEN = 0
    HELD = 1  # and waits for its count of pages
    REPORTED = 2
    LOCAL = 3  # too few pages had it, so it is news on each


class Tally(Struct, array_like=True):
    first: float
    last: float
    sightings: int = 0
    pages: int = 0
    early: list[int] = field(default_factory=list)  # the pages that were counted before it was held
    sure: bool = False
    possible: bool = False  # some sighting did not need to be seen undone
    phase: Phase = Phase.SEEN
    removed: str = ""
    added: str = ""

    @property
    def holds(self) -> bool:
        return self.phase in (Phase.HELD, Phase.REPORTED)

    def settle(self, revisited: int) -> None:
        common = self.sure or self.pages >= _COMMON * revisited
        self.phase = Phase.REPORTED if common else Phase.LOCAL


class EditRecord(Struct):
    """By the edits' keys, the least recently seen first."""

    tallies: dict[int, Tally] = field(default_factory=dict)

    def note(self, edit: Edit, page_id: int, counted: Collection[int], now: float) -> None:
        """`counted` are the keys of held edits under which the page has been counted."""
        for key in self.holding(edit.keys) or edit.keys:
            tally = self.tallies[key] = self.tallies.pop(key, None) or Tally(now, now)
            is_new = key not in counted and page_id not in tally.early
            tally.last, tally.sightings, tally.pages = (
                now,
                tally.sightings + 1,
                tally.pages + is_new,
            )
            tally.sure |= edit.standing is Standing.SURE
            tally.possible |= edit.standing is not Standing.IF_UNDONE
            if tally.phase is not Phase.SEEN:
                continue
            if is_new and len(tally.early) < _MOST_KEPT:
                tally.early.append(page_id)
            if tally.possible and tally.sightings >= SIGHTINGS and tally.pages > 1:
                tally.phase = Phase.HELD
                tally.removed, tally.added = edit.removed[:_QUOTED], edit.added[:_QUOTED]

    def holding(self, keys: Iterable[int], counted: Collection[int] = ()) -> set[int]:
        """An edit that the site's record has forgotten is still held for a page that had it."""
        known = ((key, self.tallies[key]) for key in keys if key in self.tallies)
        return {key for key, t in known if t.holds or (key in counted and t.phase is Phase.SEEN)}

    def waiting(self) -> dict[int, Tally]:
        return {key: tally for key, tally in self.tallies.items() if tally.phase is Phase.HELD}

    def forget(self, before: float) -> None:
        """What has not been seen since then must prove itself again."""
        kept = [e for e in self.tallies.items() if e[1].last >= before or e[1].phase is Phase.HELD]
        kept.sort(key=lambda entry: entry[1].holds)
        self.tallies = dict(kept[-_MOST_KEPT:])
