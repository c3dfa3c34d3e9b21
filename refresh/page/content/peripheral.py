"""Peripheral text: what stands apart from an article's running text, and may prove to rotate."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum, auto

from ...arabic.dates import parse_date
from ..html.outline import SENTENCE, TextBlock
from ..text.text_forms import PassageForms

_RUNNING = frozenset(("tr", "pre", "h1", "dd", "dt", "blockquote"))
_COUNT = re.compile(r"\W*\d[\d,]*\W*")
_TOKEN = re.compile(r"\b(?=\w*\d)(?=\w*[A-Za-z])[0-9A-Za-z]{12,}\b")
_WORD = re.compile(r"[^\W\d]+")
_LONGEST_DATE = 45
_MOST_MATCHED = 50


class Turnover(Enum):
    """How the text of a slot differs between two visits."""

    EDITED = auto()
    RELINKED = auto()
    """Its links to other pages were swapped or reordered."""
    REPLACED = auto()
    """It says something else altogether."""
    TICKED = auto()
    """It is a bare count or date that has moved on, or a random token."""


def peripheral_slots(blocks: Sequence[TextBlock]) -> frozenset[int]:
    prose: Counter[int] = Counter()
    sizes: Counter[int] = Counter()
    for block in blocks:
        sizes[block.box.path] += block.unlinked
        if block.unlinked >= SENTENCE:
            prose[block.box.path] += block.unlinked
    if not prose:
        return frozenset()
    main = max(prose, key=prose.__getitem__)
    home = next(block.box for block in blocks if block.box.path == main)
    homes = (home.path, home.parent and home.parent.path)
    most = sizes.total() / 4
    running = {
        box.path
        for block in blocks
        if (box := block.box).tag in _RUNNING
        or block.is_figure
        or ((box.tag == "p" or block.is_heading) and box.parent and box.parent.path in homes)
        if not block.is_link
    }
    return frozenset(slot for slot, size in sizes.items() if size < most) - running - {main}


def by_slot(passages: Sequence[PassageForms]) -> dict[int, list[PassageForms]]:
    slots: defaultdict[int, list[PassageForms]] = defaultdict(list)
    for passage in passages:
        if passage.is_peripheral and passage.compared:
            slots[passage.slot].append(passage)
    return slots


def turnovers(old: Sequence[PassageForms], new: Sequence[PassageForms]) -> dict[int, Turnover]:
    """For each peripheral slot that differs, how it does."""
    before, after = by_slot(old), by_slot(new)
    found = {}
    for slot in before.keys() | after.keys():
        was, now = before.get(slot, []), after.get(slot, [])
        if [p.compared for p in was] != [p.compared for p in now]:
            found[slot] = _turnover(was, now)
    return found


def _turnover(was: list[PassageForms], now: list[PassageForms]) -> Turnover:
    old, new = {p.compared for p in was}, {p.compared for p in now}
    left, came = (
        [p for p in was if p.compared not in new],
        [p for p in now if p.compared not in old],
    )
    if not left and not came:
        return Turnover.RELINKED if all(p.is_link for p in now) else Turnover.EDITED
    if not left or not came:
        return Turnover.EDITED
    if len(left) == len(came) <= 2 and all(map(_ticked, left, came)):
        return Turnover.TICKED
    old_words, new_words = (
        [set(_WORD.findall(p.compared)) for p in side[:_MOST_MATCHED]] for side in (left, came)
    )
    if min(sum(map(len, side)) for side in (old_words, new_words)) < 3 or any(
        len(a & b) > min(len(a), len(b)) / 2 for a in old_words for b in new_words
    ):
        return Turnover.EDITED
    return Turnover.RELINKED if all(p.is_link for p in left + came) else Turnover.REPLACED


def _ticked(old: PassageForms, new: PassageForms) -> bool:
    if _COUNT.fullmatch(old.text) and _COUNT.fullmatch(new.text) and len(old.text + new.text) < 40:
        before, after = (int(re.sub(r"\D", "", passage.text)) for passage in (old, new))
        return before < after
    if _TOKEN.sub("", old.text) == _TOKEN.sub("", new.text):
        return True
    if max(len(old.text), len(new.text)) > _LONGEST_DATE or len(_WORD.findall(new.text)) > 4:
        return False
    earlier, later = parse_date(old.text), parse_date(new.text)
    return earlier is not None and later is not None and earlier < later
