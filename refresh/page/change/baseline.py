"""The differences that only both texts can judge: a missing body, a redesign, a rotating box."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from ...urls.scope import is_home
from ..content.extract import Extract, read
from ..content.masking import passages_of
from ..content.peripheral import Turnover, turnovers
from ..content.plan import text_key
from ..content.site_model import SiteModel
from ..findings import Kind
from ..formats.plain_page import PlainPage
from ..html.outline import SENTENCE, TextBlock
from ..text.text_forms import PassageForms
from .digests import PageDigests

# Visits in a row on which a slot must be replaced before it is taken for a rotating box.
REPLACEMENTS = 3
# Visits in a row that find a page short before that is believed; more if no prose is left at all.
SHORTFALLS = 2
SHORTFALLS_WITHOUT_PROSE = 4
# In characters: less new prose than this is an apology for the missing body, not a rewrite.
_REWRITE = 120


class Difference(Enum):
    SAME = auto()
    CHANGED = auto()
    SHRUNK = auto()


class Weighed(Struct, frozen=True):
    outcome: Difference
    old: Extract | PlainPage
    new: Extract | PlainPage
    replacements: dict[int, int] = {}


def has_shrunk(old_size: int, new_size: int) -> bool:
    """Whether it is worth looking for a missing body."""
    return new_size < 0.7 * old_size


def weigh(
    old: Extract | PlainPage, new: Extract | PlainPage, known: PageDigests, model: SiteModel
) -> Weighed:
    if _body_is_missing(old, new, known.shortfalls + 1):
        return Weighed(Difference.SHRUNK, old, new)
    if isinstance(old, PlainPage) or isinstance(new, PlainPage):
        return Weighed(Difference.CHANGED, old, new)

    if old.plan != new.plan:
        alike = read(old.page, new.plan) if new.plan.region in (0, old.plan.region) else None
        if alike is None or not alike.passages:
            return Weighed(
                Difference.SAME if _only_moved(old, new) else Difference.CHANGED, old, new
            )
        old = alike

    old, new = _with_edited_blocks(old, new)
    replacements, rotating = {}, set[int]()
    for slot, turnover in turnovers(old.passages, new.passages).items():
        if turnover is Turnover.EDITED:
            continue
        count = known.replacements.get(slot, 0) + 1
        is_template = slot in model.template and turnover is Turnover.REPLACED
        if turnover is Turnover.RELINKED or is_template or count >= REPLACEMENTS:
            rotating.add(slot)
        else:
            replacements[slot] = count
    if rotating:
        plan = replace(new.plan, muted=new.plan.muted | rotating)
        old, new = old.replanned(plan), new.replanned(plan)
    is_same = old.digest == new.digest or _only_drifted(old, new)
    return Weighed(Difference.SAME if is_same else Difference.CHANGED, old, new, replacements)


def _with_edited_blocks(old: Extract, new: Extract) -> tuple[Extract, Extract]:
    """Where a skipped block was edited, both of its texts are read, so that they can be weighed."""
    had = {block.text for block in old.blocks}
    edited = {block.slot for block in new.blocks if block.text not in had}
    gone = {key for key in new.plan.skipped if key[0] in edited}
    gone -= {(block.slot, text_key(block)) for block in new.zoning.blocks if block.slot in edited}
    if not gone:
        return old, new
    plan = replace(new.plan, skipped=new.plan.skipped - gone)
    return read(old.page, plan) or old, new.replanned(plan)


def _passages(side: Extract | PlainPage) -> list[PassageForms]:
    if isinstance(side, Extract):
        return side.passages
    return [
        PassageForms(text, compared, is_prose=len(text) >= SENTENCE)
        for text, compared in zip(side.document.passages, side.document.compared, strict=True)
    ]


def _body_is_missing(old: Extract | PlainPage, new: Extract | PlainPage, sightings: int) -> bool:
    if isinstance(old, PlainPage) and old.document.kind in (Kind.FEED, Kind.SITEMAP):
        # No copy is kept of these, and fewer entries cost nothing.
        return False
    if isinstance(old, Extract) and isinstance(new, Extract) and _was_sent_home(old, new):
        # That is a lost page and no short one, as the caller tells by the redirect.
        return False
    is_hub = isinstance(old, Extract) and old.plan.is_hub
    before, after = _passages(old), _passages(new)
    had, has = {p.compared for p in before}, {p.compared for p in after}
    titles = {side.compared_title for side in (old, new) if isinstance(side, Extract)}
    body = [p for p in before if p.compared not in titles and (is_hub or not p.is_link)]
    lost = sum(len(p.compared) for p in body if p.compared not in has)
    gained = [p for p in after if p.compared not in had and (is_hub or not p.is_link)]
    has_new_links = any(p.is_link and p.compared not in had for p in after)
    if not is_hub and isinstance(new, Extract) and new.plan.is_hub and has_new_links:
        # Many sites show their front page in the place of an article that they cannot find.
        # A line or two that gives way to headlines was a section's placeholder.
        return lost > _REWRITE and sightings < SHORTFALLS_WITHOUT_PROSE and _is_most(lost, body)
    if not lost or sum(len(p.compared) for p in gained if is_hub or p.is_prose) >= _REWRITE:
        return False
    if all(p.compared in titles or (p.is_link and not is_hub) for p in after if p.compared):
        return True

    sizes: Counter[int] = Counter()
    for passage in body:
        sizes[passage.slot] += len(passage.compared)
    main = max(sizes, key=sizes.__getitem__)
    main_is_gone = not any(p.slot == main for p in after) and lost > 0.3 * sizes.total()
    if main_is_gone and not gained:
        is_missing = True
    else:
        net = lost - sum(len(p.compared) for p in gained)
        is_missing = net > 2 * _REWRITE and (main_is_gone or _is_most(net, body))
    has_prose = any(p.is_prose or is_hub for p in after if p.slot == main)
    return is_missing and sightings < (SHORTFALLS if has_prose else SHORTFALLS_WITHOUT_PROSE)


def _was_sent_home(old: Extract, new: Extract) -> bool:
    return is_home(new.page.url) and not is_home(old.page.url)


def _is_most(lost: int, body: Sequence[PassageForms]) -> bool:
    return lost > 0.6 * sum(len(passage.compared) for passage in body)


def _only_drifted(old: Extract, new: Extract) -> bool:
    """Whether the same blocks were merely chosen otherwise.

    A byline is mostly links or not by the length of its "5 minutes ago", and falls in or out.
    """
    was, now = ([p.compared for p in side.passages if p.compared] for side in (old, new))
    common = set(was) & set(now)
    return (
        old.compared_title == new.compared_title
        and [form for form in was if form in common] == [form for form in now if form in common]
        and _passed_over(old) >= set(now) - common
        and _passed_over(new) >= set(was) - common
    )


def _passed_over(side: Extract) -> set[str]:
    """The text outside the content that nothing marks as being other than content."""
    zones, content = side.zoning.zones(side.plan.opened), set(side.selection.content)
    blocks = [b for i, b in enumerate(side.zoning.blocks) if not zones[i] and i not in content]
    return _compared(blocks, side)


def _compared(blocks: Sequence[TextBlock], side: Extract) -> set[str]:
    passages = passages_of(blocks, 0, frozenset(), frozenset(), side.page.rules.exact)
    return {passage.compared for passage in passages}


def _only_moved(old: Extract, new: Extract) -> bool:
    """After a redesign, whether each plan's text is also somewhere on the other page."""
    return _is_on(old, new) and _is_on(new, old)


def _is_on(side: Extract, other: Extract) -> bool:
    everything = _compared(other.page.full_zoning.blocks, other)
    # A template's own labels and bylines go with it.
    return all(p.compared in everything for p in side.passages if p.compared and not _is_label(p))


def _is_label(passage: PassageForms) -> bool:
    has_digit = any(character.isdigit() for character in passage.text)
    return passage.is_peripheral and not passage.is_prose and not has_digit
