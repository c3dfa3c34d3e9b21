"""Where a site tells of its news and changes, how often to ask there, and how far to believe it.

A source is a front page, a section, a feed or a sitemap. It is polled at the shortest interval at
first, and less often the longer it has had nothing to tell. One that tells of changes is a signal:
it is polled in place of the pages that it covers, which then need only spot checks.
"""

import math
from enum import StrEnum
from typing import Literal

import msgspec
from msgspec import Struct, field

from ..schedule.shares import fair_level
from ..trust import Record, credence
from .entries import Rule

Mode = Literal["auto", "trust", "off"]

MOST_SOURCES, MOST_SECTIONS = 32, 12
_MOST_UNEXPLAINED, _MOST_RECHECKS = 64, 8
_RECHECK_AFTER = 3  # minimum intervals
# However good a signal's record, its pages keep this share of their weight, for spot checks.
_LEAST_WEIGHT = 0.05
# A signal that tells of fewer changes than this is no longer polled in place of its pages.
_LEAST_TOLD = 0.25
# A longer listing costs the site more, and its shortest wait is longer in proportion.
_LIGHT_ENTRIES = 2000


class Kind(StrEnum):
    FRONT_PAGE = "front_page"
    SECTION = "section"  # a list of links that a seed links to
    FEED = "feed"
    CHANGES = "changes"  # a feed that names any page of the site once it changes, however old
    SITEMAP = "sitemap"


class _Pace(Struct, frozen=True):
    patience: float  # the more, the more slowly its waits grow
    share: float  # of the site's polls, where they cannot all be paid for


_SIGNAL, _NEWS, _ARCHIVE = _Pace(8, 6), _Pace(4, 2), _Pace(0.25, 1)
_DORMANT = 8


class Source(Struct):
    kind: Kind
    polled_at: float
    news_at: float  # when it was last first with a new page, or right about a change
    entries: int = 0
    cost: int = 1  # requests for one poll
    dated: bool = False  # it gives dates of change
    newest: float = 0.0  # the latest of its dates, by the site's clock
    answering: bool = True
    leads: bool = False  # it has been the first to show a new page
    rule: Rule | None = None  # from its entries to their pages, if they link to views of them
    views: int = 0  # entries that were views of known pages, less those that were pages
    recalled: int | None = None  # an old page that it has claimed, without having listed it before
    claims: Record = field(default_factory=Record)  # did a page that it named prove changed?
    told: Record = field(default_factory=Record)  # was a change that was found one that it named?

    def credence(self, mode: Mode) -> float:
        """From 0 to 1: how far its claim pulls a visit forward."""
        return credence(self.claims) if mode == "auto" else float(mode == "trust")

    def reliance(self, mode: Mode) -> float:
        """From 0 to 1: how far it takes the place of visits to the pages that it covers."""
        if mode == "off" or not (self.answering and (self.dated or self.kind is Kind.CHANGES)):
            return 0.0
        if mode == "trust":
            return 1.0
        return self.credence(mode) * self.told.rate if self.told.rate >= _LEAST_TOLD else 0.0

    def pace(self, mode: Mode) -> _Pace:
        if self.reliance(mode):
            return _SIGNAL
        return _NEWS if self.leads or self.kind not in (Kind.SITEMAP, Kind.SECTION) else _ARCHIVE


class Signals(Struct):
    """One site's sources, by their page ids."""

    sources: dict[int, Source] = field(default_factory=dict)
    # Changes that spot checks found: the time, and the sitemap that dates the page. The signals
    # may not have been polled since, so these are not yet held against them.
    unexplained: dict[int, tuple[float, int | None]] = field(default_factory=dict)
    # Pages that were found unchanged after a claim that was believed: the time, and that source. A
    # cache may have served the old text, so each gets one more visit.
    rechecks: dict[int, tuple[float, int]] = field(default_factory=dict)

    @classmethod
    def load(cls, stored: bytes | None) -> "Signals":
        """A record that cannot be read costs only what was learned."""
        try:
            return msgspec.msgpack.decode(stored, type=cls) if stored else cls()
        except msgspec.DecodeError:
            return cls()

    def dump(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def add(self, page_id: int, source: Source) -> None:
        """Past the limit, the source that has least to tell gives way."""
        self.sources[page_id] = source
        sections = [key for key, each in self.sources.items() if each.kind is Kind.SECTION]
        if len(sections) > MOST_SECTIONS or len(self.sources) > MOST_SOURCES:
            among = sections if len(sections) > MOST_SECTIONS else self.sources
            # Of equals the newcomer goes, as a page's first links tend to be its main ones.
            del self.sources[min(among, key=lambda key: (_standing(self.sources[key]), -key))]

    def covering(self, dated_by: int | None) -> list[Source]:
        """The signals that should tell of a change to an article."""
        found = [source for source in self.sources.values() if source.kind is Kind.CHANGES]
        # WordPress's few pages say nothing of its posts, once the list of those has failed.
        if found and not max(found, key=lambda source: source.entries).answering:
            found = []
        if dated_by in self.sources:
            found.append(self.sources[dated_by])
        return [source for source in found if source.answering]

    def weight(self, dated_by: int | None, mode: Mode) -> float:
        """The share of its weight that an article keeps: that of its changes which go untold."""
        relied = max((source.reliance(mode) for source in self.covering(dated_by)), default=0.0)
        return max(1 - relied, _LEAST_WEIGHT)

    def note_claim(self, key: int, page_id: int, changed: bool, time: float) -> None:
        """A visit has checked what a source claimed."""
        self.rechecks.pop(page_id, None)
        if (source := self.sources.get(key)) is None:
            return
        source.claims.note(changed)
        if changed:
            source.told.note(True)
            source.news_at = time
            if source.recalled == page_id:
                source.kind = Kind.CHANGES
        elif not credence(source.claims):
            self.rechecks = {page: at for page, at in self.rechecks.items() if at[1] != key}
        else:
            self.rechecks[page_id] = (time, key)
            if len(self.rechecks) > _MOST_RECHECKS:
                del self.rechecks[next(iter(self.rechecks))]

    def note_recheck(self, page_id: int, changed: bool, time: float) -> None:
        _, key = self.rechecks.pop(page_id)
        if changed:
            self.note_claim(key, page_id, changed, time)

    def recheck_at(self, page_id: int, min_interval: float) -> float:
        return self.rechecks.get(page_id, (math.inf,))[0] + _RECHECK_AFTER * min_interval

    def note_unclaimed(self, page_id: int, dated_by: int | None, time: float) -> bool:
        """A visit found a change that no signal had told of. Says whether one should have."""
        if should := bool(self.covering(dated_by)):
            self.unexplained.setdefault(page_id, (time, dated_by))
            if len(self.unexplained) > _MOST_UNEXPLAINED:
                del self.unexplained[next(reversed(self.unexplained))]
        return should

    def note_named(self, source: Source, page_id: int) -> None:
        """A poll names a page whose change a visit had found first."""
        if found := self.unexplained.pop(page_id, None):
            source.told.note(True)
            source.news_at = max(source.news_at, found[0])

    def settle(self) -> list[int]:
        """The pages whose changes went untold, now that their signals have been polled since."""
        missed = []
        for page_id, (time, dated_by) in list(self.unexplained.items()):
            covering = self.covering(dated_by)
            if all(source.polled_at > time for source in covering):
                del self.unexplained[page_id]
                for source in covering:
                    source.told.note(False)
                missed.append(page_id)
        return missed

    def demand(self, min_interval: float, mode: Mode) -> float:
        """The requests a second that the polls would take, if there were no limit."""
        live = (source for source in self.sources.values() if source.answering)
        return sum(
            source.cost / _wanted(source, min_interval, source.pace(mode)) for source in live
        )

    def waits(self, min_interval: float, mode: Mode, rate: float) -> dict[int, float]:
        """The seconds between each source's polls, where all may take `rate` requests a second."""
        live = {key: source for key, source in self.sources.items() if source.answering}
        kinds = {key: (source.kind, source.pace(mode)) for key, source in live.items()}
        totals = dict.fromkeys(kinds.values(), 0)
        for key, source in live.items():
            totals[kinds[key]] += source.entries + 1
        wanted, shares = {}, {}
        for key, source in live.items():
            pace = kinds[key][1]
            wanted[key] = source.cost / _wanted(source, min_interval, pace)
            # Sources of one kind divide one share, so that many sitemaps crowd out nothing.
            shares[key] = pace.share * (source.entries + 1) / totals[kinds[key]]
        level = fair_level([(wanted[key], shares[key]) for key in live], rate)
        return {key: live[key].cost / min(wanted[key], level * shares[key]) for key in live}


def _wanted(source: Source, min_interval: float, pace: _Pace) -> float:
    """The best wait goes as the root of the time between news, which the silence so far hints at.

    After a long silence the source may be dead, and the wait grows in proportion.
    """
    quiet = max(source.polled_at - source.news_at, 0) / pace.patience
    least = min_interval * max(source.entries / _LIGHT_ENTRIES, 1)
    return max(least, math.sqrt(least * quiet), quiet / _DORMANT)


def _standing(source: Source) -> tuple[bool, bool, bool, float]:
    is_main = source.kind not in (Kind.SITEMAP, Kind.SECTION)
    latest = source.news_at if source.leads else source.newest
    return source.answering, source.kind is Kind.CHANGES, is_main or source.leads, latest
