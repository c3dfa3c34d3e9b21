"""Telling a page that changes as a matter of course from an article that was quietly edited."""

from collections.abc import Sequence

from msgspec import Struct

from ..findings import BlockType
from .records import Edit, EditKind, Reading

# So many like edits in a row make the next one a habit.
LIKE_EDITS = 3
# More than an article is likely to be corrected.
_MANY_CHANGES = 5
# A passage gave way to an unrelated one, where a correction would have reworded it.
_SWAP = (EditKind.ADDITION, EditKind.DELETION)


class Habits(Struct, frozen=True):
    """What a page and its site had done before an edit."""

    site_gives_dates: bool
    revisits: int
    changes: int  # that those revisits found
    latest_edits: Sequence[tuple[EditKind, ...]]  # newest first


def is_routine(edit: Edit, old: Reading, new: Reading, habits: Habits) -> bool:
    """Such as a table of prices, a saying of the day, or a live blog's next entry."""
    if EditKind.HEADLINE in edit.edits:
        return False
    is_dated = bool(old.published or new.published)
    recurs = list(habits.latest_edits) == [edit.edits] * LIKE_EDITS
    if recurs and (edit.edits == (EditKind.ADDITION,) or not is_dated):
        return True
    # Where articles have dates, a page without one may be a fixture of the site.
    if is_dated or not habits.site_gives_dates:
        return False
    is_restless = 2 * (habits.changes + 1) > habits.revisits + 1
    rotates = [edit.edits, *habits.latest_edits[:1]] == [_SWAP, _SWAP]
    if is_restless and (rotates or habits.changes >= _MANY_CHANGES):
        return True
    prose = _prose(new)
    is_table = sum(map(len, prose)) <= sum(map(len, new.passages)) / 2
    return is_table and prose == _prose(old)


def _prose(version: Reading) -> list[str]:
    """The passages that are outside tables."""
    blocks = zip(version.passages, version.details.blocks if version.details else (), strict=False)
    rows = {passage for passage, block in blocks if block.type is BlockType.TABLE_ROW}
    return [passage for passage in version.passages if passage not in rows]
