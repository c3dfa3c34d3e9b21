"""Telling a page that changes as a matter of course from an article that was quietly edited."""

from collections.abc import Sequence

from msgspec import Struct

from ..findings import BlockType
from .records import Edit, EditKind, Reading

# So many like edits in a row make the next one a habit.
LIKE_EDITS = 3


class Habits(Struct, frozen=True):
    """What a page and its site had done before an edit."""

    site_gives_dates: bool
    revisits: int
    changes: int  # that those revisits found
    latest_edits: Sequence[tuple[EditKind, ...]]


def is_routine(edit: Edit, old: Reading, new: Reading, habits: Habits) -> bool:
    """Such as a table of prices, a saying of the day, or a live blog's next entry."""
    if EditKind.HEADLINE in edit.edits:
        return False
    is_dated = bool(old.published or new.published)
    recurs = list(habits.latest_edits) == [edit.edits] * LIKE_EDITS
    if recurs and (edit.edits == (EditKind.ADDITION,) or not is_dated):
        return True
    # Where articles have dates, a page without one is a fixture of the site.
    is_fixture = habits.site_gives_dates and not is_dated
    is_restless = 2 * (habits.changes + 1) > habits.revisits + 1
    return is_fixture and (is_restless or (_only_rows(old, new) and _only_rows(new, old)))


def _only_rows(version: Reading, other: Reading) -> bool:
    """Whether all that it has, and the other lacks, is in tables."""
    blocks = zip(version.passages, version.details.blocks if version.details else (), strict=False)
    rows = {passage for passage, block in blocks if block.type is BlockType.TABLE_ROW}
    return set(version.passages) - set(other.passages) <= rows
