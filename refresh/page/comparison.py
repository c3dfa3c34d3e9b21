"""Reading and comparing saved pages as the crawler would, with the reasons shown."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from ..arabic.fold import fold_for_comparison, tidy
from ..arabic.noise import mask_noise
from .content.locate import locate
from .content.site_model import SiteModel
from .edits.fields import changed_fields
from .edits.records import Reading
from .examine import reexamine
from .findings import Capture, Content, Document, Forwarded, Link, Refused, Rules, Unchanged
from .formats.opening import open_page
from .formats.plain_page import PlainPage
from .html.outline import SENTENCE
from .html.zones import Zone
from .text.passages import passage_keys, revise
from .verdicts.rejections import rejection

__all__ = ["Capture", "Comparison", "Masked", "Rules", "compare"]

_NOISE = "a counter, a date or a clock"
_PLACES = {
    Zone.BODY: "outside the content",
    Zone.DOUBTFUL: "outside the content",
    Zone.TEASERS: "a list of other pages",
    Zone.COMMENTS: "readers' comments",
    Zone.CHROME: "template",
    Zone.IGNORED: "ignore_selectors",
}


class Inspection(Struct, frozen=True):
    document: Document | None
    """What the page says, even if it is refused."""
    rejection: Refused | Forwarded | None
    links: tuple[Link, ...] = ()
    visible: str = ""
    problems: tuple[str, ...] = ()


class Masked(Struct, frozen=True):
    """A difference in what a reader sees that is no change. Either side may be empty."""

    reason: str
    old: str
    new: str


class Comparison(Struct, frozen=True):
    changed: bool
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    masked: tuple[Masked, ...] = ()
    new_links: tuple[str, ...] = ()
    refused: str | None = None
    """Why the new page would not replace the old one, if it is not taken as content."""
    old: Document | None = None
    new: Document | None = None
    """None unless it changed."""


class _Line(Struct, frozen=True):
    text: str
    place: str | None
    """Why it is not content; None if it is."""


def inspect(capture: Capture, rules: Rules) -> Inspection:
    page = open_page(capture, rules)
    if isinstance(page, Refused):
        return Inspection(None, page)
    if isinstance(page, PlainPage):
        visible = "\n".join(page.document.passages)
        return Inspection(page.document, None, page.links, visible, page.problems)
    extract = locate(page, SiteModel())
    visible = "\n".join(block.text for block in page.full_zoning.blocks)
    links = extract.links
    return Inspection(
        extract.document(), rejection(extract), links, visible, tuple(extract.problems)
    )


def compare(old: Capture, new: Capture, rules: Rules | None = None) -> Comparison:
    """Whether `new` would be a new version of a page stored as `old`, and what differs."""
    # `noindex` bears on whether a copy is kept, and not on whether two texts differ.
    rules = replace(rules or Rules(), obey_noindex=False)
    baseline, finding = reexamine(old, new, rules, SiteModel(), None)
    before = baseline.document if baseline else None
    if isinstance(finding, Refused):
        return Comparison(False, refused=finding.reason, old=before)
    if isinstance(finding, Forwarded):
        return Comparison(False, refused=f"the page forwards to {finding.url}", old=before)

    known = {link.url for link in baseline.links} if baseline else set()
    links = finding.links if isinstance(finding, Content | Unchanged) else None
    new_links = tuple(link.url for link in links or () if link.url not in known)
    after = finding.document if isinstance(finding, Content) else None
    if before and after and not differ(before, after):
        after = None
    added, removed = _edit(before, after) if after else ((), ())
    masked = _masked(_lines(old, rules), _lines(new, rules), {*added, *removed})
    return Comparison(bool(after), added, removed, masked, new_links, None, before, after)


def differ(old: Document, new: Document) -> bool:
    """A field that only one of them has is no change."""
    was, now = (Reading(None, each.published, (), each.details) for each in (old, new))
    return old.digest != new.digest or bool(changed_fields(was, now))


def _edit(old: Document | None, new: Document) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The passages that an event would hold."""
    if old is None:
        return new.passages, ()
    old_keys, new_keys = (passage_keys(d.compared, d.passages) for d in (old, new))
    revised = Counter(revise(old.passages, old_keys, new.passages, new_keys))
    had = Counter(old.passages)
    return tuple((revised - had).elements()), tuple((had - revised).elements())


def _lines(capture: Capture, rules: Rules) -> list[_Line]:
    """All that a reader sees, in order."""
    page = open_page(capture, rules)
    if isinstance(page, Refused):
        return []
    if isinstance(page, PlainPage):
        return [_Line(text, None) for text in page.document.passages]
    extract = locate(page, SiteModel())
    content = {(block.slot, block.text) for block in extract.blocks}
    zoning = page.full_zoning
    lines = [
        _Line(tidy(block.text), None if (block.slot, block.text) in content else _PLACES[zone])
        for block, zone in zip(zoning.blocks, zoning.zones(extract.plan.opened), strict=True)
    ]
    return lines + [_Line(tidy(text), _NOISE) for text in zoning.outline.counters]


def _masked(old: Sequence[_Line], new: Sequence[_Line], counted: set[str]) -> tuple[Masked, ...]:
    found = []
    for reason in dict.fromkeys(line.place for line in (*old, *new)):
        was, now = (
            [line.text for line in lines if line.place == reason and line.text not in counted]
            for lines in (old, new)
        )
        if was == now:
            continue
        left, came = (
            list((Counter(one) - Counter(other)).elements())
            for one, other in ((was, now), (now, was))
        )
        if not left and not came:
            moved = next(pair for pair in zip(was, now, strict=True) if pair[0] != pair[1])
            found.append(Masked(reason or "order", *moved))
        for before, after in zip_longest(left, came, fillvalue=""):
            found.append(Masked(reason or _why_alike(before, after), before, after))
    return tuple(found)


def _why_alike(old: str, new: str) -> str:
    if fold_for_comparison(old) == fold_for_comparison(new):
        return "spelling"
    unmasked = all(mask_noise(text) == text for text in (old, new))
    return "a rotating box" if unmasked and len(old + new) > 2 * SENTENCE else _NOISE
