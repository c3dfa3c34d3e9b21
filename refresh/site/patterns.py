"""What a site's URL patterns are worth: the evidence on each, and the verdict on a new URL.

After DustBuster (Bar-Yossef, Keidar and Schonfeld, 2007), rules are learned from the site's own
answers. A fruitless visit adds to the evidence against its patterns, and a fruitful one wipes it.
"""

import math
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from .shapes import Shape, Via
from .yields import Yield

# How many such visits in a row show a pattern to be worthless: of plain links, and of the others.
_PROBES = {
    Yield.COPY: (6, 2),
    Yield.NOINDEX: (12, 2),
    Yield.FORM: (24, 2),
    Yield.EMPTY: (24, 3),
    Yield.REPEAT: (24, 2),
    Yield.ALIAS: (24, 4),
    Yield.LISTING: (24, 6),
    Yield.MISSING: (100, 3),
    Yield.ALIKE: (500, 12),  # pages that differ little may be real, as in a list of prices
    Yield.FIGURES: (500, 24),
}
_FEED_PROBES = 2
# The evidence that is enough where the pattern's script has been worthless with other parameters.
_HALF_SHOWN = 0.49
# A sitemap that names a site's lists is of the whole site, so they are unlikely to add to it.
_MAPPED_LISTINGS = 5
# A list's first pages hold what feeds name too, and its archive comes after.
_LATER_PAGES = 100
# A pattern that has given text needs as many times the evidence as it gave pages, up to this.
_MOST_CREDIT = 4
# An unseen value, or set of parameters, is tried once, until so many in a row were fruitless.
_VALUES = {Via.LINK: 30, Via.ASIDE: 8, Via.FEED: 6}
_PARAMETER_SETS = {Via.LINK: 100, Via.ASIDE: 30, Via.FEED: 4}
# Of the URLs passed over, this one is fetched all the same, and then each at four times the count.
_FIRST_SAMPLE = {Via.LINK: 8, Via.ASIDE: 64, Via.FEED: 256}
_FIRST_AT_ONCE = 4
_IDS_KEPT = 8
_LONGEST_WAIT = 8  # in maximum intervals


class Record(Struct, frozen=True, omit_defaults=True):
    """All that is known of one pattern. Its size does not grow with the number of pages."""

    yields: dict[Yield, int] = {}
    run: int = 0  # fruitless visits in a row
    evidence: float = 0.0  # their weight; 1 is enough against a pattern that never gave text
    gists: bytes = b""
    mapped: bool = False  # a sitemap names URLs of it
    views: bool = False  # pages link to it for views of themselves
    keeps: tuple[str, ...] | None = None  # the parameters that the originals of its copies have
    copies: tuple[int, ...] = ()  # stored pages of the run that may have nothing of their own
    since: float | None = None  # when it was found worthless
    tried_at: float = 0.0
    passed: int = 0  # URLs passed over since then
    trials: tuple[int, ...] = ()  # pages that are fetched in spite of it

    @property
    def worthless(self) -> bool:
        return self.since is not None

    @property
    def texts(self) -> int:
        return self.yields.get(Yield.TEXT, 0)

    @property
    def fruitful(self) -> bool:
        """The first page of any pattern has new text, even a form's, so that is not enough."""
        return self.texts > 1 or Yield.LEADS in self.yields

    @property
    def proven(self) -> bool:
        return self.texts > 1 and not self.worthless


Lookup = Callable[[str], Record]


def after_visit(record: Record, shape: Shape, found: Yield, now: float) -> Record:
    yields = record.yields | {found: record.yields.get(found, 0) + 1}
    if found in (Yield.TEXT, Yield.LEADS):
        return Record(yields, gists=record.gists, mapped=record.mapped, views=record.views)
    evidence = record.evidence + 1 / _probes(record, shape, found)
    record = replace(record, yields=yields, run=record.run + 1, evidence=evidence)
    if record.worthless or evidence < _needed(record):
        return record
    return replace(record, since=now, tried_at=now)


def verdict(shape: Shape, lookup: Lookup) -> str | None:
    """The worthless pattern that rules a URL out, if there is one."""
    if not any(lookup(pattern).worthless for pattern in shape.patterns):
        return None
    variants = [lookup(pattern) for pattern in shape.variants]
    untried = not all(record.yields for record in variants)
    vouched = any(record.fruitful and not record.worthless for record in variants)
    for pattern in (*shape.variants, shape.pattern):
        record = lookup(pattern)
        applies = record.worthless and not (vouched and record.fruitful)
        if applies and (not untried or record.run >= _VALUES[shape.via]):
            return pattern
    if shape.broad and (broad := lookup(shape.broad)).worthless:
        own = lookup(shape.pattern)
        if own.fruitful or (own.yields and own.evidence < _HALF_SHOWN):
            return None
        if (own.yields and not untried) or broad.run >= _PARAMETER_SETS[shape.via]:
            return shape.broad
    return None


def probes_at_once(shape: Shape, lookup: Lookup) -> int | None:
    """How many of a pattern's URLs may be out before their answers are in; None for any number."""
    record = lookup(shape.pattern)
    if not shape.patterns or (record.fruitful and not record.run):
        return None
    if not record.evidence:
        return _FIRST_AT_ONCE if shape.via is Via.LINK else 1
    return max(math.ceil((_needed(record) - record.evidence) * record.run / record.evidence), 1)


def promise(shape: Shape, lookup: Lookup, template: bool) -> float:
    """How likely a URL is to be an article, as a factor of its priority."""
    record = lookup(shape.pattern)
    if record.proven:
        return 1.0
    if shape.via is not Via.LINK:
        return 0.1
    if record.run > 1:
        return 0.3
    return 0.6 if template or shape.paging else 1.0


def passing(record: Record, via: Via, page_id: int, now: float, longest: float) -> Record:
    """Count a URL that the pattern rules out. It is among the `trials` if it is to be fetched."""
    record = replace(record, passed=record.passed + 1)
    samples, rest = divmod(record.passed, _FIRST_SAMPLE[via])
    sampled = not rest and samples.bit_count() == 1 and samples.bit_length() % 2 == 1
    return (
        on_trial(record, page_id, now) if sampled or now >= next_trial(record, longest) else record
    )


def on_trial(record: Record, page_id: int, now: float) -> Record:
    return replace(record, tried_at=now, trials=(*record.trials, page_id)[-_IDS_KEPT:])


def with_copy(record: Record, page_id: int) -> Record:
    return replace(record, copies=(*record.copies, page_id)[-_IDS_KEPT:])


def next_trial(record: Record, longest: float) -> float:
    """When a worthless pattern is tried again. Waits double, from half the `longest` interval."""
    waited = record.tried_at - (record.since or 0)
    return record.tried_at + min(max(waited, longest / 2), _LONGEST_WAIT * longest)


def _needed(record: Record) -> float:
    return min(max(record.texts, 1), _MOST_CREDIT) - 1e-9


def _probes(record: Record, shape: Shape, found: Yield) -> int:
    if shape.via is Via.FEED:
        return _FEED_PROBES
    if found is Yield.LISTING and shape.paging:
        return _LATER_PAGES
    if found is Yield.LISTING and record.mapped and not record.fruitful:
        return _MAPPED_LISTINGS
    return _PROBES[found][shape.via is Via.ASIDE]
