"""Whether an answer that would displace our copy is a wall, by what the site's other pages give."""

from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from .replacement import Replacement, Wall

_REMEMBERED = 24
# So many pages cut short by a wall, and the next that is cut short needs no inquiry.
_CUT_PAGES = 3


class Testimony(Enum):
    """What similar pages answered when they were asked."""

    UNASKED = auto()
    SOUND = auto()  # one of them gave its own content, or there are none
    UNSOUND = auto()


class Sighting(Struct, frozen=True, array_like=True):
    page_id: int
    time: float
    answer: Replacement


class WallRecord(Struct, frozen=True):
    """The latest answers of a site that had little of our copies, oldest first."""

    sightings: tuple[Sighting, ...] = ()

    @property
    def walls(self) -> frozenset[Wall]:
        return frozenset(each.answer.wall for each in self.sightings if each.answer.wall)

    def since(self, time: float) -> "WallRecord":
        return WallRecord(tuple(each for each in self.sightings if each.time >= time))

    def without(self, page_id: int) -> "WallRecord":
        return WallRecord(tuple(each for each in self.sightings if each.page_id != page_id))

    def noting(
        self, page_id: int, time: float, answer: Replacement, wall: Wall | None
    ) -> "WallRecord":
        latest = Sighting(page_id, time, replace(answer, wall=wall))
        return WallRecord((*self.without(page_id).sightings, latest)[-_REMEMBERED:])

    def judge(self, page_id: int, answer: Replacement, testimony: Testimony) -> Wall | None:
        """The wall that a page with a copy shows. None is final only once others were asked."""
        if answer.wall and answer.wall.is_certain:
            return answer.wall
        others = [each.answer for each in self.without(page_id).sightings]
        if any(other.was and answer.is_like(other) for other in others):
            return Wall.SHARED
        if answer.wall:
            return answer.wall
        walled_cuts = sum(other.cut and other.wall is not None for other in others)
        if testimony is Testimony.UNSOUND or (
            testimony is Testimony.UNASKED and answer.cut and walled_cuts >= _CUT_PAGES
        ):
            return Wall.UNVOUCHED
        return None

    def recognise(self, page_id: int, answer: Replacement) -> Wall | None:
        """The wall that a page without a copy shows, if another page has shown it."""
        for other in (each.answer for each in self.without(page_id).sightings):
            if other.wall and other.wall.is_certain and not other.cut and answer.is_like(other):
                return other.wall
        return None


class Acceptance(Struct, frozen=True):
    """What the user last took as true. It holds for each page's first good visit after that."""

    time: float = 0.0
    walls: frozenset[Wall] = frozenset()
    losses: bool = False
    edits: frozenset[int] = frozenset()

    def covering(self, last_seen: float) -> "Acceptance":
        return self if last_seen < self.time else Acceptance()
